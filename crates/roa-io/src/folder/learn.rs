//! Learning into a folder: from experiments, from logs, or from the runs that it holds.

use super::experiments::Runner;
use super::job::{Log, Status};
use super::origin::{Origin, Source};
use super::session::{Session, read_job};
use super::{CHECKPOINT, Finished, Folder, logs, marks};
use crate::executor::BuiltIn;
use crate::{Error, Executor, Problem, files};
use roa_core::{LearnSettings, Learner, Observer, Protocol, Space};
use roa_logs::Data;

impl Folder {
    /// Learns from the experiments of `executor`, or of the problem's built-in simulator.
    ///
    /// The folder's experiments are resumed, and none is repeated. With no executor and no rates,
    /// its runs are fitted again, whatever they came from. If the executor breaks down, the result
    /// of the finished experiments is saved before the error is returned.
    pub fn learn(
        &self,
        problem: &Problem,
        settings: &LearnSettings,
        executor: Option<&dyn Executor>,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        if let (None, Err(error)) = (executor, problem.equations()) {
            if self.reuse != super::Reuse::Fresh
                && read_job(&self.root)?
                    .is_some_and(|job| job.spent() > 0 && job.origin.equations.is_none())
            {
                return self.refit(problem, settings, observer);
            }
            return Err(Error::NothingToSimulate(error));
        }
        let Protocol { budget, dt, .. } = problem.require_protocol(settings)?;
        settings.check(problem.space())?;
        let (source, executor): (_, &dyn Executor) = match executor {
            Some(executor) => (Source::simulator(executor.identity(), problem), executor),
            None => {
                let simulator = problem.simulator()?;
                roa_core::check_sampling(&problem.field()?, problem.space(), dt)
                    .map_err(|error| problem.fault(format!("{error} under [experiments]")))?;
                (Source::built_in(problem), &BuiltIn(simulator))
            }
        };
        let mut session =
            self.begin(problem, Origin::learning(problem, source, settings), observer)?;
        session.replan(settings)?;
        let mut learner = session.learner(settings)?;
        if session.job.spent() > 0 {
            session.messages.push(format!(
                "Resumed with the {} experiments in the folder.",
                session.job.spent()
            ));
        }
        let (mut runner, mut told) = (Runner::new(&mut session, executor, budget, observer), 0);
        let mut measure = |learner: &mut Learner, proposals| {
            runner.session.store_checkpoint(learner)?;
            runner.session.request(proposals)?;
            let ending = runner.run();
            let first = std::mem::replace(&mut told, runner.session.job.runs.len());
            runner.session.tell(learner, first)?;
            ending
        };
        // The requests that an earlier job left open come first.
        let ending =
            measure(&mut learner, Vec::new()).and_then(|()| learner.explore(measure, observer));
        match ending {
            Ok(()) => session.conclude(&mut learner, observer),
            Err(error) => {
                // A stored run that could not be read may be a lost one.
                let knows_all = learner.told() == session.job.spent();
                if knows_all && session.job.has(Status::Done) && !session.has_result() {
                    learner.interrupt();
                    session.conclude(&mut learner, observer)?;
                }
                Err(error)
            }
        }
    }

    /// Learns from logs, folders of them and tables in memory, with no new experiments.
    ///
    /// The marks of [`Data::Failed`] replace those that the same logs were given with before.
    pub fn learn_from_data(
        &self,
        problem: &Problem,
        settings: &LearnSettings,
        data: Vec<Data>,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let settings = LearnSettings { protocol: None, ..settings.clone() };
        settings.check(problem.space())?;
        let mut logs = logs::read(problem, data, observer)?;
        marks::check(problem, &logs.runs, read_job(&self.root).ok().flatten().as_ref())?;
        let origin = Origin::learning(problem, Source::logs(&logs), &settings);
        let mut session = self.begin(problem, origin, observer)?;
        session.take_marks(&logs.runs, true)?;
        let stored = session.job.observations(&self.root, 0)?;
        let skipped = session.keep_new(&mut logs);
        // A job that is run again finds all its runs in the folder, which is no news.
        if stored.is_empty() {
            logs.notes.extend(skipped);
        }
        session.note(&logs)?;
        let first = session.job.runs.len();
        for run in &logs.runs {
            session.append(0).log = Some(Log::of(run, false, problem));
        }
        session.store_all(first.., &logs.runs)?;
        let mut learner = session.learner(&settings)?;
        marks::apply(problem, &mut logs.runs);
        let new = logs.runs.into_iter().map(logs::observation);
        stored.into_iter().chain(new).try_for_each(|run| learner.tell(run))?;
        session.conclude(&mut learner, observer)
    }

    /// Learns from the runs that the folder holds, whatever they came from.
    fn refit(
        &self,
        problem: &Problem,
        settings: &LearnSettings,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        settings.check(problem.space())?;
        let mut session = Session::reopen(&self.root, Some(problem), observer)?;
        let mut learner = session.learner(settings)?;
        let Origin { seed, task, .. } = Origin::learning(problem, Source::Hand, settings);
        (session.job.origin.seed, session.job.origin.task) = (seed, task);
        session.tell(&mut learner, 0)?;
        session
            .messages
            .push(format!("Fitted the {} runs in the folder again.", session.job.spent()));
        session.conclude(&mut learner, observer)
    }
}

impl Session {
    /// A new learner, whose states have the logs' units where the problem gives none.
    pub fn learner(&self, settings: &LearnSettings) -> Result<Learner, Error> {
        marks::check(&self.problem, &[], Some(&self.job))?;
        let mut states = self.problem.space().states().to_vec();
        for (state, unit) in states.iter_mut().zip(&self.job.units) {
            state.unit = state.unit.take().or_else(|| unit.clone());
        }
        let mut learner =
            Learner::new(&Space::new(states).expect("a unit is only a label"), settings.clone())?;
        // A checkpoint only saves time, so one that cannot be read is no fault.
        let stored = files::read_json(&self.root.join(CHECKPOINT)).ok().flatten();
        if let Some(checkpoint) = stored.and_then(|stored| serde_json::from_value(stored).ok()) {
            learner.resume(checkpoint);
        }
        Ok(learner)
    }

    /// Stores what the learner has worked out, unless it has seen only a part of the last stage.
    pub fn store_checkpoint(&self, learner: &Learner) -> Result<(), Error> {
        let checkpoint = learner.checkpoint().filter(|_| !self.job.has(Status::Open));
        checkpoint
            .map_or(Ok(()), |checkpoint| files::write_json(&self.root, CHECKPOINT, checkpoint))
    }

    /// Tells the learner the stored runs, from the entry with index `first`.
    pub fn tell(&self, learner: &mut Learner, first: usize) -> Result<(), Error> {
        let runs = self.job.observations(&self.root, first)?;
        Ok(runs.into_iter().try_for_each(|run| learner.tell(run))?)
    }

    /// Saves the learner's result, unless it was cut short and the folder has one for the same runs.
    pub fn conclude(
        &mut self,
        learner: &mut Learner,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let outcome = match self.has_result() {
            true => learner.conclude(observer),
            false => learner.conclude_patiently(observer),
        };
        self.store_checkpoint(learner)?;
        if observer.cancelled() && self.has_result() {
            return Err(Error::Interrupted);
        }
        self.save(outcome, Vec::new())
    }
}
