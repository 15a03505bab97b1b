//! Gradient matching: the interpolants' derivatives as a regression, which starts the field.

use super::dictionary::Dictionary;
use super::likelihood::Likelihood;
use crate::Run;
use crate::expansion::{Frame, tabulate};
use roa_math::Matrix;

/// The most points: enough for a first shape, which is all that is asked of them.
const MOST_POINTS: usize = 1500;
/// Neighbouring derivatives of an interpolant share their error, so a point counts for this much of one.
pub(super) const INDEPENDENCE: f64 = 0.2;

/// Smoothed states with their rates, spread evenly along the paths rather than in time.
#[derive(Debug, Clone)]
pub(super) struct Slopes {
    pub states: Vec<f64>,
    pub rates: Vec<f64>,
    /// The typical speed over the typical distance from the centre: the system's own unit of rate.
    pub typical_rate: f64,
}

impl Slopes {
    pub fn new(frame: &Frame, runs: &[Run]) -> Option<Self> {
        let dimension = frame.dimension();
        let mut points = Vec::new();
        for run in runs {
            // An interpolant's slope is poor at its ends.
            for at in (1..run.smooth.count().saturating_sub(1))
                .filter(|&at| frame.reaches(run.smooth.state(at)))
            {
                let (state, rate) =
                    (run.smooth.state(at), &run.rates[at * dimension..][..dimension]);
                points.push((state, rate, frame.distance(state), frame.length(rate)));
            }
        }
        let total = |part: &dyn Fn(f64, f64) -> f64| {
            points.iter().map(|&(_, _, distance, speed)| part(distance, speed)).sum::<f64>()
        };
        let typical_rate = (total(&|distance, speed| distance * speed * speed)
            / total(&|distance, _| distance.powi(3)))
        .sqrt();
        let spacing =
            total(&|distance, speed| speed + typical_rate * distance) / MOST_POINTS as f64;
        let mut slopes = Self { states: Vec::new(), rates: Vec::new(), typical_rate };
        let mut travelled = 0.0;
        for (state, rate, distance, speed) in points {
            travelled += speed + typical_rate * distance;
            if travelled >= spacing {
                travelled %= spacing;
                slopes.states.extend_from_slice(state);
                slopes.rates.extend_from_slice(rate);
            }
        }
        (typical_rate.is_normal() && slopes.states.len() > dimension * dimension).then_some(slopes)
    }

    /// One state's rate at every point, in units of `size`.
    pub fn targets(&self, dimension: usize, state: usize, size: f64) -> Vec<f64> {
        self.rates[state..].iter().step_by(dimension).map(|rate| rate / size).collect()
    }

    /// The likelihood of a dictionary's parameters, with each rate's error judged from a fit of them all.
    pub fn likelihood(&self, dictionary: &Dictionary) -> Option<Likelihood> {
        let (dimension, columns) = (dictionary.frame.dimension(), dictionary.columns());
        let count = self.states.len() / dimension;
        let all = tabulate(&dictionary.function(), &self.states).transpose();
        let mut likelihood = Likelihood {
            curvature: Matrix::zeros(dictionary.parameters(), dictionary.parameters()),
            pull: Vec::new(),
        };
        for (rate, &(state, size)) in dictionary.rates.iter().enumerate() {
            let targets = self.targets(dimension, state, size);
            let design = all.select_rows(&dictionary.outputs()[rate * columns..][..columns]);
            let (gram, pull) = (design.times_transposed(&design), design.apply(&targets));
            let factors = (&gram + &Matrix::identity(columns).scaled(1e-3)).cholesky()?;
            let errors = design
                .transpose()
                .apply(&factors.solve(&pull))
                .into_iter()
                .zip(&targets)
                .map(|(fit, target)| (fit - target).powi(2));
            let weight = INDEPENDENCE / (errors.sum::<f64>() / count as f64).max(1e-6);
            for row in 0..columns {
                let block = &mut likelihood.curvature.row_mut(rate * columns + row)
                    [rate * columns..][..columns];
                roa_math::add_scaled(block, weight, gram.row(row));
            }
            likelihood.pull.extend(pull.iter().map(|pull| weight * pull));
        }
        Some(likelihood)
    }
}
