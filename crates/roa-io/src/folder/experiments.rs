//! Running a folder's open requests, and storing each result as it arrives.

use super::job::Status;
use super::origin::Source;
use super::session::Session;
use crate::{Batch, Error, Executor, Failure, Samples};
use roa_core::{Observer, Progress, StartCheck, StartFault};
use roa_sim::Field;
use std::sync::Mutex;

/// Failures in a row that end a job: few if the simulator has never worked, and more if it has,
/// since a solver may fail on all the hard starts of a stage.
const PATIENCE: [usize; 2] = [3, 8];

/// Runs the stages of one job, and remembers how the executor has been doing.
pub(super) struct Runner<'a> {
    pub session: &'a mut Session,
    executor: &'a dyn Executor,
    observer: &'a dyn Observer,
    /// The experiments that the job has had, and the most that it can have.
    done: usize,
    total: usize,
    /// The failures since the last success.
    streak: usize,
    last_failure: String,
    answered: bool,
    starts: Option<StartCheck>,
    /// The indices of the entries that this job got samples for.
    fresh: Vec<usize>,
    /// The first error of the batch under way.
    error: Option<Error>,
}

impl<'a> Runner<'a> {
    pub fn new(
        session: &'a mut Session,
        executor: &'a dyn Executor,
        total: usize,
        observer: &'a dyn Observer,
    ) -> Self {
        let users = session.job.origin.watched().is_some();
        Self {
            executor,
            observer,
            done: session.job.spent(),
            total,
            streak: 0,
            last_failure: String::new(),
            answered: false,
            starts: users.then(|| StartCheck::new(session.problem.space())),
            fresh: Vec::new(),
            error: None,
            session,
        }
    }

    /// Runs every open request. Unless it fails or is cancelled, none is left open.
    pub fn run(&mut self) -> Result<(), Error> {
        let open =
            self.session.job.runs.iter().enumerate().filter(|(_, run)| run.status == Status::Open);
        let (indices, experiments): (Vec<usize>, Vec<_>) =
            open.filter_map(|(index, run)| Some((index, run.request.clone()?))).unzip();
        if indices.is_empty() {
            return Ok(());
        }
        self.report();
        let (executor, observer) = (self.executor, self.observer);
        let shared = Mutex::new(&mut *self);
        let lock = || shared.lock().expect("no holder panics");
        let record = |index: usize, result| {
            let mut runner = lock();
            if let Err(error) = runner.record(indices[index], result) {
                runner.error.get_or_insert(error);
            }
        };
        let broken = || lock().error.is_some();
        executor.run(&Batch {
            experiments: &experiments,
            record: &record,
            broken: &broken,
            observer,
        });
        let unanswered = self.session.job.has(Status::Open) && !observer.cancelled();
        let error = self.error.take().or_else(|| {
            unanswered.then(|| Error::Simulator("the executor left experiments unanswered".into()))
        });
        if let Some(fault) = self.start_fault() {
            self.fresh.iter().try_for_each(|&index| self.session.mark(index, Status::Void))?;
            return self.give_up(Error::Starts { fault, voided: self.session.root.join("voided") });
        }
        match error {
            Some(error) => self.give_up(error),
            None if !self.session.job.has(Status::Done) && self.done >= self.total => {
                self.give_up(self.keeps_failing())
            }
            None => Ok(()),
        }
    }

    /// Why the runs of the user's simulator are not those that were asked for.
    fn start_fault(&self) -> Option<StartFault> {
        let (starts, field) = (self.starts.as_ref()?, self.session.problem.field().ok());
        let equations = field.as_ref().map(|field| field as &dyn Field);
        starts.fault(self.session.job.with(Status::Done).count(), equations)
    }

    /// The user will now repair the simulator, so a change to its files does not make it another.
    fn give_up(&mut self, error: Error) -> Result<(), Error> {
        self.session.job.origin.watched().into_iter().flatten().for_each(|(_, hash)| *hash = None);
        self.session.commit().and(Err(error))
    }

    fn keeps_failing(&self) -> Error {
        let Self { streak, last_failure, .. } = self;
        Error::Simulator(format!(
            "{streak} experiments in a row failed. In the last, {last_failure}"
        ))
    }

    fn report(&self) {
        let Self { observer, done, total, .. } = *self;
        observer.progress(Progress { activity: "running experiments", done, total });
    }

    fn record(&mut self, index: usize, result: Result<Samples, Failure>) -> Result<(), Error> {
        let session = &mut *self.session;
        let entry = &session.job.runs[index];
        let result = match result {
            _ if entry.status != Status::Open => return Ok(()),
            Ok(samples) => Ok(entry.observation(Some(samples))),
            Err(Failure::Failed(cause)) => Err(cause),
            Err(Failure::Fatal(error)) => return Err(Error::Fatal { name: entry.name(), error }),
        };
        if !std::mem::replace(&mut self.answered, true) {
            session.retire_results()?;
            // A file or value that changes while it runs is the simulator's own, such as a log.
            if let Some(watched) = session.job.origin.watched()
                && let Source::Simulator { files: now, .. } =
                    Source::simulator(self.executor.identity(), &session.problem)
            {
                watched.retain(|name, hash| now.get(name) == Some(hash));
                session.commit()?;
            }
        }
        match result {
            Ok(run) => {
                run.check(session.problem.space())?;
                session.store(index, &run)?;
                self.starts.iter_mut().for_each(|starts| starts.add(&run));
                self.fresh.push(index);
                self.streak = 0;
            }
            Err(cause) => {
                session.store_failure(index, &cause)?;
                (self.streak, self.last_failure) = (self.streak + 1, cause);
            }
        }
        self.done += 1;
        self.report();
        let patience = PATIENCE[usize::from(self.session.job.has(Status::Done))];
        if self.streak >= patience { Err(self.keeps_failing()) } else { Ok(()) }
    }
}
