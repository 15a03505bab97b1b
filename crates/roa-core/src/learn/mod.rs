//! Algorithm 2 of the paper, as one loop that asks for starts and is told trajectories.

mod cautious;
mod data;
mod glitch;
pub(crate) mod judge;
mod paper;
mod recall;
mod record;
mod settings;
mod thin;
mod verdict;

pub use record::{Observation, ObservationError};
pub use settings::{LearnSettings, Method, PaperVariant, Protocol, SettingError};

use crate::{Findings, Model, Observer, Outcome, Progress, Space, Stage, Stop};
use data::Data;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use roa_sim::{Experiment, Oracle};

/// What differs between the methods. It sees the states, the settings and the runs, and nothing else.
trait Strategy: Send {
    /// At most `room` starts for the next stage, or why there should be none.
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop>;

    /// Takes in the newest stage's runs: updates the field, and expands the region.
    fn update(&mut self, context: &Context) -> Option<Stage>;

    /// The final model, with whatever the method adds to `findings`.
    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model;
}

/// What a [`Strategy`] works from.
struct Context<'a> {
    space: &'a Space,
    settings: &'a LearnSettings,
    data: &'a Data,
    observer: &'a dyn Observer,
}

impl Context<'_> {
    /// A generator that depends on the seed, the purpose and the number of runs alone, so that a
    /// resumed job draws what the interrupted one would have.
    fn rng(&self, purpose: &str) -> StdRng {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&self.settings.seed.to_le_bytes());
        seed[8..16].copy_from_slice(&(self.data.told() as u64).to_le_bytes());
        seed[16..].iter_mut().zip(purpose.bytes()).for_each(|(byte, letter)| *byte = letter);
        StdRng::from_seed(seed)
    }

    fn report(&self, activity: &str) {
        let total = self.settings.protocol.map_or(0, |protocol| protocol.budget);
        self.observer.progress(Progress { activity, done: self.data.told(), total });
    }
}

/// A start that a [`Strategy`] chose.
struct Start {
    state: Vec<f64>,
    risk: Option<f64>,
}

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
    space: Space,
    settings: LearnSettings,
    strategy: Box<dyn Strategy>,
    data: Data,
    waiting: Vec<Observation>,
    stages: Vec<Stage>,
    stop: Option<Stop>,
}

impl Learner {
    /// A learner that has seen nothing.
    pub fn new(space: &Space, settings: LearnSettings) -> Result<Self, SettingError> {
        settings.check(space)?;
        let strategy: Box<dyn Strategy> = match settings.method {
            Method::Cautious => Box::new(cautious::Cautious::default()),
            Method::Paper(variant) => Box::new(paper::Paper::new(variant)),
        };
        let data = Data::new(space);
        Ok(Self {
            space: space.clone(),
            settings,
            strategy,
            data,
            waiting: Vec::new(),
            stages: Vec::new(),
            stop: None,
        })
    }

    /// The number of runs told so far, failed ones included.
    pub fn told(&self) -> usize {
        self.data.told() + self.waiting.len()
    }

    /// The next stage's experiments, which may run side by side, or why there are no more.
    pub fn ask(&mut self, observer: &dyn Observer) -> Result<Vec<Proposal>, Stop> {
        self.take_in(observer);
        let proposals = self.propose(observer);
        self.stop = proposals.as_ref().err().copied();
        proposals
    }

    /// Adds a run, whether or not it was asked for.
    pub fn tell(&mut self, observation: Observation) -> Result<(), ObservationError> {
        observation.check(&self.space)?;
        self.waiting.push(observation);
        Ok(())
    }

    /// The model that the runs so far support. More can be asked and told afterwards.
    pub fn conclude(&mut self, observer: &dyn Observer) -> Outcome {
        self.take_in(observer);
        let mut findings = Findings {
            seed: self.settings.seed,
            stages: self.stages.clone(),
            runs: self.data.summaries(),
            stop: self.stop,
            noise: self.data.measured_noise(),
            ..Findings::default()
        };
        let context =
            Context { space: &self.space, settings: &self.settings, data: &self.data, observer };
        let model = self.strategy.conclude(&context, &mut findings);
        Outcome { model, findings }
    }

    /// Algorithm 2 against an oracle. The first experiment that fails ends it, and the learner keeps the rest.
    pub fn run<O: Oracle>(
        &mut self,
        oracle: &O,
        observer: &dyn Observer,
    ) -> Result<Outcome, RunError<O::Error>> {
        while let Ok(proposals) = self.ask(observer) {
            let results: Vec<_> =
                proposals.par_iter().map(|proposal| oracle.run(&proposal.experiment)).collect();
            let mut failure = None;
            for (proposal, result) in proposals.into_iter().zip(results) {
                let name = format!("experiment {}", self.told() + 1);
                let trajectory = result.map_err(|error| failure.get_or_insert(error)).ok();
                self.tell(Observation::of(name, proposal, trajectory))?;
            }
            failure.map_or(Ok(()), |error| Err(RunError::Oracle(error)))?;
        }
        Ok(self.conclude(observer))
    }

    /// Interpolates the waiting runs (Algorithm 1) and updates field and region, stage by stage.
    fn take_in(&mut self, observer: &dyn Observer) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_key(|observation| observation.stage);
        for stage in waiting.chunk_by(|a, b| a.stage == b.stage) {
            self.data.add(&self.space, stage);
            let context = Context {
                space: &self.space,
                settings: &self.settings,
                data: &self.data,
                observer,
            };
            self.stages.extend(self.strategy.update(&context));
        }
    }

    fn propose(&mut self, observer: &dyn Observer) -> Result<Vec<Proposal>, Stop> {
        let Protocol { budget, dt, horizon } = self.settings.protocol.ok_or(Stop::Budget)?;
        let room = budget.checked_sub(self.told()).filter(|&room| room > 0).ok_or(Stop::Budget)?;
        if observer.cancelled() {
            return Err(Stop::Cancelled);
        }
        let context =
            Context { space: &self.space, settings: &self.settings, data: &self.data, observer };
        let starts = self.strategy.choose_starts(&context, room)?;
        context.report("running experiments");
        let mut rng = context.rng("noise");
        let proposal = |Start { state, risk }| Proposal {
            // 31 bits, which every language's generator takes.
            experiment: Experiment {
                start: state,
                dt,
                horizon,
                seed: u64::from(rng.next_u32() >> 1),
            },
            stage: self.data.next_stage(),
            risk,
        };
        Ok(starts.into_iter().take(room).map(proposal).collect())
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
