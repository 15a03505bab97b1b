//! The steps of Algorithm 2 that differ between the methods.

use super::LearnSettings;
use super::cautious::Memory;
use super::data::Data;
use crate::{Findings, Flaw, Limit, Model, Observer, Progress, Space, Stage, Stop};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// A method. It sees the states, the settings and the runs, and nothing else.
pub(super) trait Strategy: Send {
    /// At most `room` starts for the next stage, or why there should be none.
    fn choose_starts(&mut self, context: &Context, room: usize) -> Result<Vec<Start>, Stop>;

    /// Takes in the newest stage's runs: updates the field, and expands the region.
    fn update(&mut self, context: &Context) -> Option<Stage>;

    /// The final model, with whatever the method adds to `findings`.
    fn conclude(&mut self, context: &Context, findings: &mut Findings) -> Model;

    /// What kept the final region from a batch of states that return under its model.
    fn limit(&self, missed: &[f64], flaws: &[Flaw]) -> Option<Limit>;

    /// What it has worked out so far, if that can be stored.
    fn memory(&self) -> Option<Memory> {
        None
    }
}

/// All that a learner is given.
pub(super) struct Given {
    pub space: Space,
    pub settings: LearnSettings,
    pub data: Data,
}

impl Given {
    pub fn context<'a>(&'a self, observer: &'a dyn Observer) -> Context<'a> {
        Context { space: &self.space, settings: &self.settings, data: &self.data, observer }
    }
}

/// What a [`Strategy`] works from.
pub(super) struct Context<'a> {
    pub space: &'a Space,
    pub settings: &'a LearnSettings,
    pub data: &'a Data,
    pub observer: &'a dyn Observer,
}

impl Context<'_> {
    /// A generator that depends on the seed, the purpose and the number of runs alone, so that a
    /// resumed job draws what the interrupted one would have.
    pub fn rng(&self, purpose: &str) -> StdRng {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&self.settings.seed.to_le_bytes());
        seed[8..16].copy_from_slice(&(self.data.told() as u64).to_le_bytes());
        seed[16..].iter_mut().zip(purpose.bytes()).for_each(|(byte, letter)| *byte = letter);
        StdRng::from_seed(seed)
    }

    pub fn report(&self, activity: &str) {
        let total = self.settings.protocol.map_or(0, |protocol| protocol.budget);
        self.observer.progress(Progress { activity, done: self.data.told(), total });
    }
}

/// A start that a [`Strategy`] chose.
pub(super) struct Start {
    pub state: Vec<f64>,
    /// Absent if no model can judge the start.
    pub risk: Option<f64>,
}
