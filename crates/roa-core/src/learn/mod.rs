//! Algorithm 2 of the paper, as one loop that asks for starts and is told trajectories.
//!
//! [`Learner::explore`] is that loop, whatever makes the runs. A [`Strategy`] supplies the steps in which the methods differ.

mod cautious;
mod checkpoint;
mod climb;
pub(crate) mod data;
pub(crate) mod motion;
mod observation;
mod paper;
mod patience;
mod settings;
mod strategy;
pub(crate) mod verdict;

pub use checkpoint::Checkpoint;
pub use observation::{Observation, ObservationError};
pub use settings::{LearnSettings, Method, PaperVariant, Protocol, SettingError};

use crate::{Findings, Observer, Outcome, Space, Stage, Stop, coverage};
use checkpoint::Fingerprint;
use data::Data;
use patience::Patient;
use rayon::prelude::*;
use roa_sim::{Experiment, Oracle};
use strategy::{Context, Given, Start, Strategy};

/// An experiment that the learner asks for.
#[derive(Debug, Clone, PartialEq)]
pub struct Proposal {
    /// The request.
    pub experiment: Experiment,
    /// The stage to tell its result under.
    pub stage: usize,
    /// The chance that it does not return, by the model's own account. Unknown until there is a model.
    pub risk: Option<f64>,
}

/// Learns a field and a region of attraction from whatever runs it is told.
///
/// Its state follows from the settings and those runs, so telling stored runs to a new learner resumes a job.
pub struct Learner {
    given: Given,
    strategy: Box<dyn Strategy>,
    /// The runs that were told, and are not learned from yet.
    waiting: Vec<Observation>,
    stages: Vec<Stage>,
    stop: Option<Stop>,
    fingerprint: Fingerprint,
    /// That of the last whole stage or, until the first, the one to resume from.
    checkpoint: Option<Checkpoint>,
}

// Algorithm 2.
impl Learner {
    /// Algorithm 2's loop, after which [`Self::conclude`] gives the result.
    ///
    /// `measure` runs one stage's experiments, and tells the learner how each went. Its first error ends the loop.
    pub fn explore<E>(
        &mut self,
        mut measure: impl FnMut(&mut Self, Vec<Proposal>) -> Result<(), E>,
        observer: &dyn Observer,
    ) -> Result<(), E> {
        while let Ok(proposals) = self.ask(observer) {
            measure(self, proposals)?;
        }
        Ok(())
    }

    /// The next stage's experiments, which may run side by side, or why there are no more.
    pub fn ask(&mut self, observer: &dyn Observer) -> Result<Vec<Proposal>, Stop> {
        self.learn(observer);
        let proposals = match self.choose_experiments(observer) {
            // A model that was cut short must choose no experiment.
            _ if observer.cancelled() => Err(Stop::Cancelled),
            Ok(proposals) if proposals.is_empty() => Err(Stop::Converged),
            proposals => proposals,
        };
        self.stop = proposals.as_ref().err().copied();
        proposals
    }

    /// Stage by stage: interpolates the new runs (Algorithm 1), updates the field and expands the region.
    fn learn(&mut self, observer: &dyn Observer) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_key(|run| run.stage);
        let skipped = self.skip_known_stages(&waiting);
        for runs in waiting[skipped..].chunk_by(|a, b| a.stage == b.stage) {
            self.take_in(runs);
            self.stages.extend(self.strategy.update(&self.given.context(observer)));
            if !observer.cancelled() {
                self.keep_checkpoint();
            }
        }
    }

    /// Starts from around the present region, while the budget lasts.
    fn choose_experiments(&mut self, observer: &dyn Observer) -> Result<Vec<Proposal>, Stop> {
        let context = self.given.context(observer);
        let protocol = context.settings.protocol.ok_or(Stop::Budget)?;
        let room = protocol.budget.saturating_sub(self.told());
        if room == 0 {
            return Err(Stop::Budget);
        } else if observer.cancelled() {
            return Err(Stop::Cancelled);
        }
        let starts = self.strategy.choose_starts(&context, room)?;
        context.report("running experiments");
        let (stage, mut rng) = (context.data.next_stage(), context.rng("noise"));
        let proposal = |Start { state, risk }| Proposal {
            experiment: protocol.experiment(state, &mut rng),
            stage,
            risk,
        };
        Ok(starts.into_iter().take(room).map(proposal).collect())
    }
}

impl Learner {
    /// A learner that has seen nothing.
    pub fn new(space: &Space, settings: LearnSettings) -> Result<Self, SettingError> {
        settings.check(space)?;
        let strategy: Box<dyn Strategy> = match settings.method {
            Method::Cautious => Box::new(cautious::Cautious::default()),
            Method::Paper(variant) => Box::new(paper::Paper::new(variant)),
        };
        let fingerprint = Fingerprint::new(space, &settings);
        let given = Given { space: space.clone(), settings, data: Data::new(space) };
        Ok(Self {
            given,
            strategy,
            waiting: Vec::new(),
            stages: Vec::new(),
            stop: None,
            fingerprint,
            checkpoint: None,
        })
    }

    /// Algorithm 2 against an oracle. The first experiment that fails ends it, and the learner keeps the rest.
    pub fn run<O: Oracle>(
        &mut self,
        oracle: &O,
        observer: &dyn Observer,
    ) -> Result<Outcome, RunError<O::Error>> {
        self.explore(|learner, proposals| learner.measure(oracle, proposals), observer)?;
        Ok(self.conclude_patiently(observer))
    }

    /// Adds a run, whether or not it was asked for.
    pub fn tell(&mut self, observation: Observation) -> Result<(), ObservationError> {
        observation.check(&self.given.space)?;
        self.waiting.push(observation);
        Ok(())
    }

    /// The number of runs told so far, failed ones included.
    pub fn told(&self) -> usize {
        self.given.data.told() + self.waiting.len()
    }

    /// Notes that the experiments ended before the learner was done with them, which its result then says.
    pub fn interrupt(&mut self) {
        self.stop = Some(Stop::Cancelled);
    }

    /// The state after the last whole stage of experiments, if the method can give one.
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.checkpoint.as_ref()
    }

    /// Lets a new learner skip the stages of a checkpoint, once it is told their runs. Of other runs or settings, it is ignored.
    pub fn resume(&mut self, checkpoint: Checkpoint) {
        if self.given.data.told() == 0 && self.given.settings.protocol.is_some() {
            self.checkpoint = Some(checkpoint);
        }
    }

    /// [`Self::conclude`] with 8 more seconds once `observer` cancels, since a fit that is cut short gives no region.
    pub fn conclude_patiently(&mut self, observer: &dyn Observer) -> Outcome {
        let mut outcome = self.conclude(&Patient::new(observer));
        outcome.findings.interrupted |= observer.cancelled();
        outcome
    }

    /// The model that the runs so far support. More can be asked and told afterwards.
    pub fn conclude(&mut self, observer: &dyn Observer) -> Outcome {
        self.learn(observer);
        let context = self.given.context(observer);
        let mut findings = Findings {
            seed: context.settings.seed,
            stages: self.stages.clone(),
            runs: context.data.summaries(),
            stop: self.stop,
            interrupted: self.stop == Some(Stop::Cancelled),
            noise: context.data.measured_noise(),
            flaws: context.data.omissions(),
            ..Findings::default()
        };
        let model = self.strategy.conclude(&context, &mut findings);
        let flaws = findings.flaws.clone();
        coverage::assess(Outcome { model, findings }, observer, |missed| {
            self.strategy.limit(missed, &flaws)
        })
    }

    fn take_in(&mut self, stage: &[Observation]) {
        self.given.data.add(&self.given.space, stage);
        self.fingerprint.add(stage);
    }

    /// Takes in the first of `runs` with no fit, if the checkpoint is of them, and returns their number.
    fn skip_known_stages(&mut self, runs: &[Observation]) -> usize {
        let is_new = self.given.data.told() == 0;
        let offered = self.checkpoint.take_if(|_| is_new && !runs.is_empty());
        let Some(checkpoint) = offered.filter(|it| it.is_of(&self.fingerprint, runs)) else {
            return 0;
        };
        runs[..checkpoint.told]
            .chunk_by(|a, b| a.stage == b.stage)
            .for_each(|stage| self.take_in(stage));
        self.stages.clone_from(&checkpoint.stages);
        self.strategy = Box::new(cautious::Cautious::resumed(checkpoint.memory.clone()));
        self.checkpoint.insert(checkpoint).told
    }

    fn keep_checkpoint(&mut self) {
        let memory = self.strategy.memory().filter(|_| self.given.settings.protocol.is_some());
        self.checkpoint = memory.map(|memory| Checkpoint {
            told: self.given.data.told(),
            fingerprint: self.fingerprint.value(),
            stages: self.stages.clone(),
            memory,
        });
    }

    /// Runs one stage side by side, and is told all of its results before any failure is passed on.
    fn measure<O: Oracle>(
        &mut self,
        oracle: &O,
        proposals: Vec<Proposal>,
    ) -> Result<(), RunError<O::Error>> {
        let results: Vec<_> =
            proposals.par_iter().map(|proposal| oracle.run(&proposal.experiment)).collect();
        let mut failure = None;
        for (proposal, result) in proposals.into_iter().zip(results) {
            let name = format!("experiment {}", self.told() + 1);
            let trajectory = result.map_err(|error| failure.get_or_insert(error)).ok();
            self.tell(Observation::of(name, proposal, trajectory))?;
        }
        failure.map_or(Ok(()), |error| Err(RunError::Oracle(error)))
    }
}

/// Why [`Learner::run`] ended without a result.
#[derive(Debug, thiserror::Error)]
pub enum RunError<E> {
    /// An experiment failed.
    #[error("an experiment failed: {0}")]
    Oracle(E),
    /// The oracle's answer does not fit the states.
    #[error(transparent)]
    Observation(#[from] ObservationError),
}
