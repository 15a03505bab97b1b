//! One Gauss-Newton step: as far towards a target as the linear model holds.

use super::dictionary::Dictionary;
use super::noise::Noise;
use super::path::Path;
use super::shooting::Linearised;
use super::window::Window;
use crate::expansion::Expansion;

/// The shares of the way that are tried, in order, before staying put.
const LENGTHS: [f64; 4] = [1.0, 0.5, 0.2, 0.05];
/// A step must deliver this share of the gain that the linear model expects.
const LEAST_DELIVERED: f64 = 0.2;
/// Dropping a term is meant to cost something: up to this many times what the linear model expects.
const MOST_OVERRUN: f64 = 2.0;

/// Where a step ended.
pub(super) struct Step {
    pub field: Expansion,
    pub paths: Vec<Path>,
    /// The dictionary's parameters there.
    pub reached: Vec<f64>,
    /// Whether another would change little.
    pub settled: bool,
}

/// What a step starts from.
pub(super) struct Stepper<'a> {
    pub dictionary: &'a Dictionary,
    pub linearised: &'a Linearised,
    pub windows: &'a [Window<'a>],
    pub noise: &'a Noise,
    /// A batch of states at which the field matters.
    pub probes: &'a [f64],
}

impl Stepper<'_> {
    /// Moves the field and the starts towards the parameters `target`, which have these standard errors.
    pub fn towards(&self, target: &[f64], errors: &[f64]) -> Step {
        let Self { dictionary, linearised, windows, noise, probes } = *self;
        let moves = || linearised.weights.iter().zip(target);
        let change: Vec<f64> = moves().map(|(from, to)| to - from).collect();
        let expected = linearised.expected_gain(&change);
        let demand = if expected > 0.0 { LEAST_DELIVERED } else { MOST_OVERRUN };
        // The cost of a good fit is about the number of residuals, and differences below its root are noise.
        let slack = 3.0 + 0.1 * linearised.cost.sqrt();
        let attempt = |length: f64| {
            let reached: Vec<f64> =
                moves().map(|(from, to)| (1.0 - length) * from + length * to).collect();
            let field = dictionary.field(&reached, errors, probes);
            let (paths, cost) = linearised.try_step(&field, &change, length, windows, noise);
            let settled =
                length == 0.0 || (length == 1.0 && (linearised.cost - cost).abs() < 4.0 * slack);
            (Step { field, paths, reached, settled }, cost)
        };
        let accepted = LENGTHS.into_iter().find_map(|length| {
            let (step, cost) = attempt(length);
            (cost <= linearised.cost + slack * length - demand * length * expected).then_some(step)
        });
        accepted.unwrap_or_else(|| attempt(0.0).0)
    }
}
