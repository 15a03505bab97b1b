//! What the user may choose about learning.

use crate::Space;
use rand::Rng;
use roa_sim::Experiment;
use serde::{Deserialize, Serialize};

/// The most experiments in one job.
const MAX_BUDGET: usize = 100_000;
/// The most samples in one experiment.
const MAX_SAMPLES: f64 = 1e7;
/// Fewer samples than this show no motion to fit.
const MIN_SAMPLES: f64 = 4.0;

/// Which settings of Algorithm 2 to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Shooting, safe and informative experiments, and a proof for the learned field.
    #[default]
    Cautious,
    /// The paper's method, in one of the variants of its Table I.
    Paper(PaperVariant),
}

impl Method {
    /// The paper's full method: the last row of its Table I.
    pub const PAPER: Self = Self::Paper(PaperVariant::Regularised);
}

/// A row of the paper's Table I.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PaperVariant {
    /// Starts are uniform in a ball of this radius, in the user's units.
    Ball(f64),
    /// Starts come from the gap around the region.
    RoaSampling,
    /// The same, and V regularises the field.
    Regularised,
}

/// How experiments are run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Protocol {
    /// The most experiments, failed ones included.
    pub budget: usize,
    /// The time between samples.
    pub dt: f64,
    /// The length of a run.
    pub horizon: f64,
}

impl Protocol {
    /// The experiment from `start`. Its seed has 31 bits, which every language's generator takes.
    pub(crate) fn experiment(&self, start: Vec<f64>, rng: &mut impl Rng) -> Experiment {
        Experiment {
            start,
            dt: self.dt,
            horizon: self.horizon,
            seed: u64::from(rng.next_u32() >> 1),
        }
    }
}

/// The settings of a [`Learner`](crate::Learner), which checks them.
#[derive(Debug, Clone, PartialEq)]
pub struct LearnSettings {
    /// The method.
    pub method: Method,
    /// The seed of every random choice.
    pub seed: u64,
    /// How to run experiments. Without it none are asked for, and only what is told counts.
    pub protocol: Option<Protocol>,
    /// The chance of losing a run that is accepted, by the model's own account, for faster growth.
    /// It bears on the choice of experiments alone, never on the region that is claimed.
    pub risk: f64,
    /// For each state, how far from the equilibrium's guess an ellipsoid of safe starts is known to reach.
    pub safe_radii: Option<Vec<f64>>,
    /// For each state, the range that starts must lie in, such as `[0, 0]` for release from rest. Empty for none.
    pub start_ranges: Vec<Option<[f64; 2]>>,
}

impl Default for LearnSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            seed: 0,
            protocol: None,
            risk: 0.01,
            safe_radii: None,
            start_ranges: Vec::new(),
        }
    }
}

/// A setting that cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{key} {cause}")]
pub struct SettingError {
    /// The field of [`LearnSettings`] or [`Protocol`] at fault.
    pub key: &'static str,
    /// The rest of the sentence, with the value.
    pub cause: String,
}

fn require(holds: bool, key: &'static str, cause: String) -> Result<(), SettingError> {
    if holds { Ok(()) } else { Err(SettingError { key, cause }) }
}

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

impl LearnSettings {
    /// Checks the settings against the states.
    pub fn check(&self, space: &Space) -> Result<(), SettingError> {
        if let Some(Protocol { budget, dt, horizon }) = self.protocol {
            require(
                (1..=MAX_BUDGET).contains(&budget),
                "budget",
                format!("must be between 1 and {MAX_BUDGET}, not {budget}"),
            )?;
            require(is_positive(dt), "dt", format!("must be positive, not {dt}"))?;
            require(
                (MIN_SAMPLES..=MAX_SAMPLES).contains(&(horizon / dt)),
                "horizon",
                format!(
                    "must be between {MIN_SAMPLES} and {MAX_SAMPLES} times dt = {dt}, not {horizon}"
                ),
            )?;
        }
        require(
            self.risk > 0.0 && self.risk <= 0.5,
            "risk",
            format!("must be above 0 and at most 0.5, not {}", self.risk),
        )?;
        if let Method::Paper(PaperVariant::Ball(radius)) = self.method {
            require(
                is_positive(radius),
                "method",
                format!("needs a ball of positive radius, not {radius}"),
            )?;
        }
        if let Some(radii) = &self.safe_radii {
            let usable =
                radii.len() == space.dimension() && radii.iter().all(|&radius| is_positive(radius));
            require(
                usable,
                "safe_radii",
                format!("needs a positive radius for each state, not {radii:?}"),
            )?;
        }
        let count = self.start_ranges.len();
        require(
            count == 0 || count == space.dimension(),
            "start_ranges",
            format!("needs an entry for each state, not {count}"),
        )?;
        for ((range, state), axis) in
            self.start_ranges.iter().zip(space.states()).zip(space.domain().axes())
        {
            let Some([low, high]) = *range else { continue };
            require(
                low <= high && axis.contains(low) && axis.contains(high),
                "start_ranges",
                format!(
                    "[{low}, {high}] must lie within the range of `{}`, the lower end first",
                    state.name
                ),
            )?;
        }
        Ok(())
    }

    /// Moves each of a batch of starts to the nearest that the rig can do.
    pub(crate) fn restrict(&self, starts: &mut [f64]) {
        for (value, range) in starts.iter_mut().zip(self.start_ranges.iter().cycle()) {
            if let Some([low, high]) = *range {
                *value = value.clamp(low, high);
            }
        }
    }
}
