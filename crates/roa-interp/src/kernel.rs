//! The kernel of one quantity, chosen from its data.

use std::f64::consts::SQRT_2;

use crate::evidence::Evidence;
use crate::excerpts::{Excerpt, excerpts};
use crate::glitch::patched;
use crate::series::{InterpError, Series};
use rayon::prelude::*;
use roa_math::{median, white_noise};

/// A grid finer than this share of the time step has detail that no sample can see.
const FINEST_SPACING: f64 = 0.75;
/// The normal equations resolve no less noise than this share of the values' reach.
const RESOLUTION: f64 = 1e-7;
/// With fewer samples in every run, noise cannot be told from motion.
const FEWEST_SAMPLES: usize = 5;

/// A radial basis function kernel and a noise level, for one quantity in its own units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Kernel {
    /// The distance between bumps.
    pub(crate) spacing: f64,
    /// The noise over the prior's gain: the square root of the ridge at unit amplitude.
    pub(crate) penalty: f64,
    noise: f64,
}

impl Kernel {
    /// Chooses the kernel by marginal likelihood from runs of `(times, values)`.
    ///
    /// Beyond a few passes over the samples, the cost does not grow with the data.
    pub fn select<T: AsRef<[f64]>, V: AsRef<[f64]>>(runs: &[(T, V)]) -> Result<Self, InterpError> {
        let values: Vec<&[f64]> = runs.iter().map(|(_, values)| values.as_ref()).collect();
        let values: Vec<Vec<f64>> = values.into_par_iter().map(patched).collect();
        let runs =
            runs.iter().zip(&values).map(|(run, values)| Series::new(run.0.as_ref(), values));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        if runs.is_empty() { Err(InterpError::Empty) } else { Ok(Self::likeliest(&runs)) }
    }

    /// The `σ` of `exp(-(s - t)² / 2σ²)`, in units of time.
    pub fn bandwidth(&self) -> f64 {
        SQRT_2 * self.spacing
    }

    /// The standard deviation of a sample's error, in units of the values.
    ///
    /// It is zero for constant data, and for runs too short to show any noise.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    pub(crate) fn likeliest(runs: &[Series]) -> Self {
        let excerpts = excerpts(runs);
        let excerpts: Vec<Series> = excerpts.iter().map(Excerpt::series).collect();
        let longest = |runs: &[Series]| runs.iter().map(|run| run.duration()).fold(0.0, f64::max);
        if excerpts.iter().all(|excerpt| excerpt.count() < FEWEST_SAMPLES) {
            // A wide kernel without noise is the polynomial through the samples.
            let spacing = if longest(runs) > 0.0 { 2.0 * longest(runs) } else { 1.0 };
            return Self { spacing, penalty: 0.0, noise: 0.0 };
        }
        let reach = excerpts.iter().map(|part| part.reach(part.values[0])).fold(0.0, f64::max);
        let least_noise = (quantum(&excerpts) / 12.0_f64.sqrt()).max(RESOLUTION * reach);
        let step = median(excerpts.iter().flat_map(|part| steps(part.times))).unwrap_or(0.0);
        let rough_noise =
            white_noise(excerpts.iter().map(|excerpt| excerpt.values), 4).max(least_noise);
        let best = Evidence { excerpts: &excerpts, reach, least_noise, rough_noise }
            .maximise((FINEST_SPACING * step).max(f64::MIN_POSITIVE), 0.5 * longest(&excerpts));
        Self { spacing: best.spacing, penalty: best.penalty, noise: best.noise }
    }
}

fn steps(numbers: &[f64]) -> impl Iterator<Item = f64> {
    numbers.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The sensor's resolution if values repeat, else zero. A rest on one count only looks exact.
fn quantum(excerpts: &[Series]) -> f64 {
    let changes = || excerpts.iter().flat_map(|excerpt| steps(excerpt.values));
    let smallest = changes().filter(|&change| change > 0.0).fold(f64::INFINITY, f64::min);
    let on_the_grid = |change: f64| (change / smallest - (change / smallest).round()).abs() < 0.1;
    let mut small = changes().filter(|&change| change < 10.0 * smallest);
    if changes().any(|change| change == 0.0) && small.all(on_the_grid) { smallest } else { 0.0 }
}
