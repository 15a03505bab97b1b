//! Running a folder's open requests, and storing each result as it arrives.

use super::job::Status;
use super::origin::Source;
use super::session::Session;
use crate::executor::Ledger;
use crate::{Batch, Error, Executor, Failure, Samples};
use roa_core::{Observation, Observer, Progress, StartCheck, StartFault};
use roa_sim::Field;
use std::sync::{Mutex, MutexGuard};

/// Failures in a row that end a job: few if the simulator has never worked, and more if it has,
/// since a solver may fail on all the hard starts of a stage.
const PATIENCE: [usize; 2] = [3, 8];

/// Runs the stages of one job, and remembers how the executor has been doing.
pub(super) struct Runner<'a> {
    executor: &'a dyn Executor,
    observer: &'a dyn Observer,
    /// The most experiments that the job can have.
    total: usize,
    /// The failures since the last success.
    streak: usize,
    last_failure: String,
    answered: bool,
    starts: Option<StartCheck>,
    /// The indices of the entries that this job got samples for.
    fresh: Vec<usize>,
}

impl<'a> Runner<'a> {
    pub fn new(
        session: &mut Session,
        executor: &'a dyn Executor,
        total: usize,
        observer: &'a dyn Observer,
    ) -> Self {
        let users = session.job.origin.watched().is_some();
        Self {
            executor,
            observer,
            total,
            streak: 0,
            last_failure: String::new(),
            answered: false,
            starts: users.then(|| StartCheck::new(session.problem.space())),
            fresh: Vec::new(),
        }
    }

    /// Runs every open request. Unless it fails or is cancelled, none is left open.
    pub fn run(&mut self, session: &mut Session) -> Result<(), Error> {
        let open =
            session.job.runs.iter().enumerate().filter(|(_, run)| run.status == Status::Open);
        let (indices, experiments): (Vec<usize>, Vec<_>) =
            open.filter_map(|(index, run)| Some((index, run.request.clone()?))).unzip();
        if indices.is_empty() {
            return Ok(());
        }
        let (executor, observer, done) = (self.executor, self.observer, session.job.spent());
        self.report(done);
        let state = Mutex::new(State { runner: self, session, done, error: None });
        let book = Book { state, indices: &indices };
        executor.run(&Batch { experiments: &experiments, ledger: &book, observer });
        let error = book.state().error.take();
        let unanswered = session.job.with(Status::Open).next().is_some() && !observer.cancelled();
        let error = error.or_else(|| {
            unanswered.then(|| Error::Simulator("the executor left experiments unanswered".into()))
        });
        if let Some(fault) = self.start_fault(session) {
            self.fresh.iter().try_for_each(|&index| session.mark(index, Status::Void))?;
            return self
                .give_up(session, Error::Starts { fault, voided: session.root.join("voided") });
        }
        match error {
            Some(error) => self.give_up(session, error),
            None if session.job.with(Status::Done).next().is_none()
                && session.job.spent() >= self.total =>
            {
                self.give_up(session, self.keeps_failing())
            }
            None => Ok(()),
        }
    }

    /// Why the runs of the user's simulator are not those that were asked for.
    fn start_fault(&self, session: &Session) -> Option<StartFault> {
        let (starts, field) = (self.starts.as_ref()?, session.problem.field().ok());
        let equations = field.as_ref().map(|field| field as &dyn Field);
        starts.fault(session.job.with(Status::Done).count(), equations)
    }

    /// The user will now repair the simulator, so a change to its files does not make it another.
    fn give_up(&self, session: &mut Session, error: Error) -> Result<(), Error> {
        session.job.origin.watched().into_iter().flatten().for_each(|(_, hash)| *hash = None);
        session.commit().and(Err(error))
    }

    fn keeps_failing(&self) -> Error {
        let Self { streak, last_failure, .. } = self;
        Error::Simulator(format!(
            "{streak} experiments in a row failed. In the last, {last_failure}"
        ))
    }

    fn report(&self, done: usize) {
        self.observer.progress(Progress {
            activity: "running experiments",
            done,
            total: self.total,
        });
    }
}

struct State<'a, 'b> {
    runner: &'a mut Runner<'b>,
    session: &'a mut Session,
    done: usize,
    error: Option<Error>,
}

impl State<'_, '_> {
    fn record(&mut self, index: usize, result: Result<Samples, Failure>) -> Result<(), Error> {
        let Self { runner, session, .. } = self;
        let entry = &session.job.runs[index];
        let (name, stage, request) = (entry.name(), entry.stage, entry.request.clone());
        let result = match result {
            _ if entry.status != Status::Open => return Ok(()),
            Ok(samples) => Ok(samples),
            Err(Failure::Failed(cause)) => Err(cause),
            Err(Failure::Fatal(error)) => return Err(Error::Fatal { name, error }),
        };
        if !std::mem::replace(&mut runner.answered, true) {
            session.retire_results()?;
            // A file or value that changes while it runs is the simulator's own, such as a log.
            if let Some(watched) = session.job.origin.watched()
                && let Source::Simulator { files: now, .. } =
                    Source::simulator(runner.executor.identity(), &session.problem)
            {
                watched.retain(|name, hash| now.get(name) == Some(hash));
                session.commit()?;
            }
        }
        match result {
            Ok(Samples { trajectory, absent }) => {
                let run =
                    Observation { name, stage, request, trajectory: Some(trajectory), absent };
                run.check(session.problem.space())?;
                session.store(index, &run)?;
                runner.starts.iter_mut().for_each(|starts| starts.add(&run));
                runner.fresh.push(index);
                runner.streak = 0;
            }
            Err(cause) => {
                session.store_failure(index, &cause)?;
                (runner.streak, runner.last_failure) = (runner.streak + 1, cause);
            }
        }
        self.done += 1;
        runner.report(self.done);
        let worked = session.job.with(Status::Done).next().is_some();
        if runner.streak >= PATIENCE[usize::from(worked)] {
            Err(runner.keeps_failing())
        } else {
            Ok(())
        }
    }
}

/// The runner's end of one batch.
struct Book<'a, 'b> {
    state: Mutex<State<'a, 'b>>,
    indices: &'a [usize],
}

impl<'a, 'b> Book<'a, 'b> {
    fn state(&self) -> MutexGuard<'_, State<'a, 'b>> {
        self.state.lock().expect("no holder panics")
    }
}

impl Ledger for Book<'_, '_> {
    fn record(&self, index: usize, result: Result<Samples, Failure>) {
        let mut state = self.state();
        if let Err(error) = state.record(self.indices[index], result) {
            state.error.get_or_insert(error);
        }
    }

    fn broken(&self) -> bool {
        self.state().error.is_some()
    }
}
