//! What a learner worked out in its finished stages, so that a new one need not work it out again.

use super::cautious::Memory;
use super::{LearnSettings, Observation};
use crate::{Space, Stage};
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A learner's state after a stage, less its runs. See [`Learner::resume`](crate::Learner::resume).
///
/// It only saves time: the final field is always fitted to the runs, and the final region grown from that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) told: usize,
    pub(super) fingerprint: u64,
    pub(super) stages: Vec<Stage>,
    pub(super) memory: Memory,
}

impl Checkpoint {
    /// Whether the first of `runs`, which are in order of their stages, are the whole stages that it was made from.
    pub(super) fn is_of(&self, start: &Fingerprint, runs: &[Observation]) -> bool {
        let Some((known, later)) = runs.split_at_checked(self.told) else { return false };
        let mut fingerprint = start.clone();
        fingerprint.add(known);
        fingerprint.value() == self.fingerprint
            && later.first().map(|run| run.stage) != known.last().map(|run| run.stage)
    }
}

/// A hash of all that a learner's fits depend on. Another build may hash otherwise, and then starts afresh.
#[derive(Clone)]
pub(super) struct Fingerprint(DefaultHasher);

impl Fingerprint {
    pub fn new(space: &Space, settings: &LearnSettings) -> Self {
        let mut hasher = DefaultHasher::new();
        let given = format!("{:?} {:?}", space.states(), settings.method);
        (env!("CARGO_PKG_VERSION"), given, settings.seed).hash(&mut hasher);
        Self(hasher)
    }

    pub fn add(&mut self, runs: &[Observation]) {
        for Observation { name: _, stage, request, trajectory, absent, marked_failed } in runs {
            (stage, format!("{request:?}"), absent, marked_failed).hash(&mut self.0);
            let samples = trajectory.iter().flat_map(|run| run.times().iter().chain(run.states()));
            samples.for_each(|value| self.0.write_u64(value.to_bits()));
        }
    }

    pub fn value(&self) -> u64 {
        self.0.finish()
    }
}
