//! The built-in simulator, with the faults of a real rig.

use anyhow::Result;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use roa_expr::Function;
use roa_io::Problem;
use roa_sim::{Experiment, Oracle, Simulator, Trajectory, TrajectoryError};
use std::sync::Mutex;

/// What is wrong with a rig.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Fault {
    /// Nothing.
    None,
    /// Three times the noise.
    Noisy,
    /// Each sample's noise has a correlation of 0.8 with the last.
    Correlated,
    /// One value in a hundred is off by 20 times the noise.
    Outliers,
    /// Starts miss the request by twice the noise.
    Misses,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&if *self == Self::None {
            "sound".to_owned()
        } else {
            format!("{self:?}").to_lowercase()
        })
    }
}

/// An oracle that remembers where its runs really started.
pub struct Rig {
    exact: Simulator<Function>,
    noise: Vec<f64>,
    fault: Fault,
    starts: Mutex<Vec<f64>>,
}

impl Rig {
    pub fn new(problem: &Problem, fault: Fault) -> Result<Self> {
        let space = problem.space();
        let exact =
            Simulator::new(problem.equations()?.function(space)?, space.domain().clone(), &[]);
        let mut noise: Vec<f64> =
            problem.noise().iter().cycle().take(space.dimension()).copied().collect();
        noise.resize(space.dimension(), 0.0);
        Ok(Self { exact, noise, fault, starts: Mutex::default() })
    }

    /// The batch of starts so far.
    pub fn starts(&self) -> Vec<f64> {
        self.starts.lock().expect("no run panics").clone()
    }
}

impl Oracle for Rig {
    type Error = TrajectoryError;

    fn run(&self, experiment: &Experiment) -> Result<Trajectory, TrajectoryError> {
        let mut rng = StdRng::seed_from_u64(experiment.seed);
        let size =
            |fault, faulty: f64, sound: f64| if self.fault == fault { faulty } else { sound };
        let missed = |(value, noise): (&f64, &f64)| {
            value + size(Fault::Misses, 2.0, 0.0) * noise * rng.sample::<f64, _>(StandardNormal)
        };
        let start: Vec<f64> = experiment.start.iter().zip(&self.noise).map(missed).collect();
        self.starts.lock().expect("no run panics").extend_from_slice(&start);
        let exact = self.exact.run(&Experiment { start, ..experiment.clone() })?;

        let memory = size(Fault::Correlated, 0.8, 0.0);
        let mut errors: Vec<f64> = self.noise.iter().map(|_| rng.sample(StandardNormal)).collect();
        let mut states = exact.states().to_vec();
        for state in states.chunks_exact_mut(self.noise.len()) {
            for ((value, error), noise) in state.iter_mut().zip(&mut errors).zip(&self.noise) {
                *error = memory * *error
                    + (1.0 - memory * memory).sqrt() * rng.sample::<f64, _>(StandardNormal);
                let glitch = if rng.random_bool(size(Fault::Outliers, 0.01, 0.0)) {
                    20.0 * error.signum()
                } else {
                    0.0
                };
                *value += noise * (size(Fault::Noisy, 3.0, 1.0) * *error + glitch);
            }
        }
        Trajectory::new(exact.times().to_vec(), states)
    }
}
