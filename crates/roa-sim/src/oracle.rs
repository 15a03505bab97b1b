//! The only way from a learner to the true system: ask for a start, get noisy samples back.

use crate::{
    AtFace, Domain, Ending, Field, Solution, Trajectory, TrajectoryError, integrate, regular_times,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// A request for one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The state to start from.
    pub start: Vec<f64>,
    /// The time between samples.
    pub dt: f64,
    /// How long to run.
    pub horizon: f64,
    /// The seed of the run's noise.
    pub seed: u64,
}

/// Something that runs experiments: a simulator, another process or a rig.
pub trait Oracle: Sync {
    /// Why an experiment gave no samples. A failure says nothing about stability.
    type Error: Send;

    /// The measured samples of one run, which may stop early.
    fn run(&self, experiment: &Experiment) -> Result<Trajectory, Self::Error>;
}

/// The built-in oracle: it integrates a field that it keeps to itself, and adds Gaussian noise.
#[derive(Debug, Clone)]
pub struct Simulator<F> {
    field: F,
    domain: Domain,
    noise: Vec<f64>,
    jitter: f64,
}

impl<F: Field> Simulator<F> {
    /// A simulator whose runs stop on leaving `domain`.
    ///
    /// `noise` is a standard deviation for each state, or one for all, or empty for none.
    pub fn new(field: F, domain: Domain, noise: &[f64]) -> Self {
        Self { field, domain, noise: noise.to_vec(), jitter: 0.0 }
    }

    /// Makes the sample times irregular: each moves by up to `share` of half a step either way.
    pub fn with_jitter(self, share: f64) -> Self {
        Self { jitter: share.clamp(0.0, 0.999), ..self }
    }
}

impl<F: Field> Oracle for Simulator<F> {
    type Error = TrajectoryError;

    fn run(&self, experiment: &Experiment) -> Result<Trajectory, TrajectoryError> {
        let mut rng = StdRng::seed_from_u64(experiment.seed);
        let mut times = regular_times(experiment.dt, experiment.horizon);
        for time in &mut times[1..] {
            *time += self.jitter * experiment.dt * (rng.random::<f64>() - 0.5);
        }
        let Solution { trajectory: exact, ending } =
            integrate(&self.field, &self.domain, &experiment.start, &times, AtFace::Stop)?;
        // A run that stops early is taken to be lost.
        if ending == Ending::Stalled {
            return Err(TrajectoryError::Stalled { time: exact.duration() });
        }
        let mut states = exact.states().to_vec();
        for state in states.chunks_exact_mut(exact.dimension()) {
            for (value, deviation) in state.iter_mut().zip(self.noise.iter().cycle()) {
                *value += deviation * rng.sample::<f64, _>(StandardNormal);
            }
        }
        Trajectory::new(exact.times().to_vec(), states)
    }
}
