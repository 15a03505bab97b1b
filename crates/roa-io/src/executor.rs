//! Whatever runs experiments: the built-in simulator, processes, or a cluster.

use roa_core::Observer;
use roa_logs::Samples;
use roa_sim::{Experiment, Oracle};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Why an experiment gave no samples.
#[derive(Debug)]
pub enum Failure {
    /// This run failed. It counts against the budget, and says nothing about stability.
    Failed(String),
    /// Going on is pointless. The job ends with this error, and a resumed job asks for the run again.
    Fatal(Box<dyn std::error::Error + Send + Sync>),
}

/// What tells one simulator from another, so that their experiments are never mixed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Identity {
    /// A command line, or a function's name.
    pub name: String,
    /// Files that define the system. Those that the simulator itself writes to are disregarded.
    pub files: Vec<PathBuf>,
    /// The name and text of anything else that does, such as a function's parameters. The same goes for them.
    pub values: Vec<(String, String)>,
}

/// Runs batches of experiments.
pub trait Executor: Sync {
    /// Which simulator this is.
    fn identity(&self) -> Identity;

    /// Runs the batch's experiments in any order, and reports each to it as soon as it ends.
    fn run(&self, batch: &Batch<'_>);
}

/// Experiments that may run side by side, and the place to report them.
pub struct Batch<'a> {
    pub(crate) experiments: &'a [Experiment],
    pub(crate) record: &'a (dyn Fn(usize, Result<Samples, Failure>) + Sync),
    /// Whether the job has met an error that ends it.
    pub(crate) broken: &'a (dyn Fn() -> bool + Sync),
    pub(crate) observer: &'a dyn Observer,
}

impl Batch<'_> {
    /// The requests.
    pub fn experiments(&self) -> &[Experiment] {
        self.experiments
    }

    /// Stores the result of the experiment with this index. It is on disk when this returns.
    pub fn finish(&self, index: usize, result: Result<Samples, Failure>) {
        (self.record)(index, result);
    }

    /// Whether no more experiments should be started. Those under way are still wanted.
    pub fn stopped(&self) -> bool {
        (self.broken)() || self.cancelled()
    }

    /// Whether those under way should be abandoned too, and left unreported.
    pub fn cancelled(&self) -> bool {
        self.observer.cancelled()
    }

    /// Does the whole batch on `jobs` threads. `run` returns `None` for a run that it abandoned.
    pub fn each(
        &self,
        jobs: usize,
        run: impl Fn(&Experiment) -> Option<Result<Samples, Failure>> + Sync,
    ) {
        let next = AtomicUsize::new(0);
        let work = || {
            while !self.stopped() {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(experiment) = self.experiments.get(index) else { return };
                run(experiment).into_iter().for_each(|result| self.finish(index, result));
            }
        };
        std::thread::scope(|scope| {
            (1..jobs.min(self.experiments.len())).for_each(|_| drop(scope.spawn(work)));
            work();
        });
    }
}

/// The built-in simulator, on every core. Its errors are failed experiments.
pub(crate) struct BuiltIn<O>(pub O);

impl<O: Oracle<Error: ToString>> Executor for BuiltIn<O> {
    /// The problem tells which system this is.
    fn identity(&self) -> Identity {
        Identity::default()
    }

    fn run(&self, batch: &Batch<'_>) {
        batch.each(rayon::current_num_threads(), |experiment| {
            let result = self.0.run(experiment);
            Some(result.map(Samples::from).map_err(|error| Failure::Failed(error.to_string())))
        });
    }
}
