//! Training V to a specification: a structure, a minimisation condition and a decrease condition.
//!
//! Training is no evidence. The level of the result still has to be checked.

mod benchmark;
mod conditions;
mod points;
mod training;

use roa_nn::{MAX_DEPTH, MAX_WIDTH};
use serde::{Deserialize, Serialize};

pub use crate::custom::Custom;
use crate::neural::NeuralError;
pub use crate::neural::{Parts, Point, Structure};
pub use benchmark::{Benchmark, Classified, Confusion};
pub use conditions::{Awareness, Decrease, Minimisation, Outside, Rectifier};
pub use points::Sampling;
pub use roa_nn::{Column, History, Optimiser};
pub use training::Trained;

/// The most training points.
const MAX_POINTS: usize = 1_000_000;
/// The most steps of all optimisers together.
const MAX_STEPS: usize = 10_000_000;

/// What V should look like, what it should satisfy, and how it is trained.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Specification {
    /// The form of V.
    pub structure: Structure,
    /// The δ of the structures that have one.
    pub delta: f64,
    /// The units in each hidden layer of φ.
    pub hidden: Vec<usize>,
    /// The outputs of φ, unless the structure needs exactly one.
    pub outputs: usize,
    /// What |d|² means.
    pub distance: Distance,
    /// The units of d and of time.
    pub units: Units,
    /// How V is kept above its value at the equilibrium.
    pub minimisation: Minimisation,
    /// Whether V(x*)² is added to the loss, for structures that leave it free.
    pub zero_at_equilibrium: bool,
    /// How V must fall.
    pub decrease: Decrease,
    /// The C of the conditions that have one.
    pub strength: f64,
    /// The k of exponential decrease, in the user's unit of time.
    pub decay_rate: f64,
    /// What turns a violation into a residual.
    pub rectifier: Rectifier,
    /// Where the decrease condition counts.
    pub awareness: Awareness,
    /// The ρ of awareness: the level that training aims for.
    pub level: f64,
    /// The steepness of the sigmoid, in units of 1 / ρ.
    pub sharpness: f64,
    /// The residual where V > ρ.
    pub outside: Outside,
    /// The factor on that residual.
    pub outside_weight: f64,
    /// How the training points are placed.
    pub sampling: Sampling,
    /// Their number. A grid has as many as fit.
    pub points: usize,
    /// The points in one step of Adam.
    pub batch: usize,
    /// The optimisers, in order.
    pub optimisers: Vec<Optimiser>,
}

/// The squared distance |d|² from the equilibrium.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Distance {
    /// The sum of squares.
    Euclidean,
    /// The quadratic from the linearisation's Lyapunov equation, scaled to the same volume. It
    /// makes V valid near the equilibrium from the start. If there is none, it is the sum of squares.
    Lyapunov,
}

/// The units in which the conditions are stated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Units {
    /// Half of each range, and the field's typical time. The result then follows any change of units.
    Ranges,
    /// The user's own.
    Given,
}

impl Default for Specification {
    fn default() -> Self {
        Self {
            structure: Structure::Multiplicative,
            delta: 1.0,
            hidden: vec![24, 24],
            outputs: 2,
            distance: Distance::Lyapunov,
            units: Units::Ranges,
            minimisation: Minimisation::Unchecked,
            zero_at_equilibrium: false,
            decrease: Decrease::Relative,
            strength: 0.05,
            decay_rate: 0.0,
            rectifier: Rectifier::Relu,
            awareness: Awareness::Sigmoid,
            level: 1.0,
            sharpness: 10.0,
            outside: Outside::Constant,
            outside_weight: 0.01,
            sampling: Sampling::QuasiRandom,
            points: 4096,
            batch: 512,
            optimisers: vec![Optimiser::annealed(2000, 0.01), Optimiser::Lbfgs { steps: 100 }],
        }
    }
}

/// Why a specification cannot be trained.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SpecificationError {
    /// A setting is out of bounds.
    #[error("`{key}` {cause}")]
    Setting {
        /// The field of [`Specification`], or the argument, at fault.
        key: &'static str,
        /// The rest of the sentence, with the value.
        cause: String,
    },
    /// The candidate cannot be built.
    #[error(transparent)]
    Candidate(#[from] NeuralError),
}

fn require(holds: bool, key: &'static str, cause: String) -> Result<(), SpecificationError> {
    if holds { Ok(()) } else { Err(SpecificationError::Setting { key, cause }) }
}

impl Specification {
    /// Checks every setting. Training does this first.
    pub fn check(&self) -> Result<(), SpecificationError> {
        // Training is in single precision, and squares these.
        const LARGEST: f64 = 1e15;
        let mut positive = vec![("level", self.level), ("sharpness", self.sharpness)];
        if self.decrease == Decrease::Exponential {
            positive.push(("decay_rate", self.decay_rate));
        }
        positive.extend(self.optimisers.iter().filter_map(|optimiser| match optimiser {
            Optimiser::Adam { rate, .. } => Some(("rate", *rate)),
            Optimiser::Lbfgs { .. } => None,
        }));
        for (key, value) in positive {
            let cause = format!("must be above 0 and at most {LARGEST:e}, not {value}");
            require(value > 0.0 && value <= LARGEST, key, cause)?;
        }
        for (key, value) in [
            ("delta", self.delta),
            ("strength", self.strength),
            ("decay_rate", self.decay_rate),
            ("outside_weight", self.outside_weight),
        ] {
            let cause = format!("must be from 0 to {LARGEST:e}, not {value}");
            require((0.0..=LARGEST).contains(&value), key, cause)?;
        }

        let steps = self.optimisers.iter().map(Optimiser::steps).fold(0, usize::saturating_add);
        let mut counts = vec![
            ("outputs", "outputs", self.outputs, MAX_WIDTH),
            ("hidden", "layers", self.hidden.len(), MAX_DEPTH),
            ("points", "points", self.points, MAX_POINTS),
            ("batch", "points", self.batch, MAX_POINTS),
            ("optimisers", "steps", steps, MAX_STEPS),
        ];
        counts.extend(self.hidden.iter().map(|&width| ("hidden", "units", width, MAX_WIDTH)));
        for (key, things, count, most) in counts {
            let cause = format!("must give from 1 to {most} {things}, not {count}");
            require((1..=most).contains(&count), key, cause)?;
        }
        Ok(())
    }
}
