//! What the samples alone say became of a run.

use super::record::Record;
use crate::Verdict;
use roa_sim::Domain;

/// A run that rests within this share of the half-ranges has stuck near the equilibrium, not found another.
const NEAR: f64 = 0.1;
/// A run that has closed all but this share of its distance is on its way in.
const CLOSED_IN: f64 = 0.25;
/// With fewer samples than this, a run's last quarter is too short to show rest.
const FEWEST_AT_REST: usize = 12;

/// Where a stretch of a run is, and how much it moves, in half-ranges.
pub(super) struct Stretch {
    /// Its mean, tapered at both ends so that unfinished swings cancel.
    pub centre: Vec<f64>,
    /// Its root-mean-square distance from that.
    pub spread: f64,
}

impl Stretch {
    pub fn new(domain: &Domain, states: &[f64]) -> Self {
        let dimension = domain.dimension();
        let count = states.len() / dimension;
        let taper =
            |at: usize| (std::f64::consts::PI * (at as f64 + 0.5) / count as f64).sin().powi(2);
        let total: f64 = (0..count).map(taper).sum();
        let mean = |i: usize| {
            (0..count).map(|at| taper(at) * states[at * dimension + i]).sum::<f64>() / total
        };
        let centre: Vec<f64> = (0..dimension).map(mean).collect();
        Self { spread: distance_from(domain, states, &centre), centre }
    }
}

/// The root-mean-square distance of a batch from `point`, in half-ranges.
pub(super) fn distance_from(domain: &Domain, states: &[f64], point: &[f64]) -> f64 {
    let squares =
        states.chunks_exact(point.len()).map(|state| domain.distance(state, point).powi(2));
    (squares.sum::<f64>() * point.len() as f64 / states.len() as f64).sqrt()
}

/// The length of a vector of the states' units, in half-ranges.
pub(super) fn length(domain: &Domain, sizes: &[f64]) -> f64 {
    sizes
        .iter()
        .zip(domain.scales())
        .map(|(size, scale)| (size / scale).powi(2))
        .sum::<f64>()
        .sqrt()
}

impl Record {
    /// The smoothed states of the last `share` of the samples.
    pub fn tail(&self, share: f64) -> &[f64] {
        let count = ((share * self.smooth.count() as f64) as usize).max(1);
        &self.smooth.states()[(self.smooth.count() - count) * self.smooth.dimension()..]
    }

    /// The last sample that is outside the ranges by more than `noise` explains.
    pub fn last_outside(&self, domain: &Domain, noise: &[f64]) -> Option<usize> {
        let outside = |state: &[f64]| {
            let excess =
                |i: usize| (domain.axes()[i].low - state[i]).max(state[i] - domain.axes()[i].high);
            (0..state.len()).any(|i| !domain.axes()[i].periodic && excess(i) > 2.0 * noise[i])
        };
        (0..self.smooth.count())
            .rfind(|&at| outside(self.smooth.state(at)) && outside(self.samples.state(at)))
    }

    /// What became of the run, given the equilibrium and each state's noise.
    pub fn verdict(&self, domain: &Domain, equilibrium: &[f64], noise: &[f64]) -> Verdict {
        let floor = length(domain, noise);
        let distances = self.smooth.samples().map(|(_, state)| domain.distance(state, equilibrium));
        let farthest = distances.fold(0.0, f64::max);
        let remaining = distance_from(domain, self.tail(0.05), equilibrium);
        let resting = self.smooth.count() >= FEWEST_AT_REST
            && Stretch::new(domain, self.tail(0.25)).spread <= floor.max(1e-3 * remaining);
        if self.last_outside(domain, noise).is_some() {
            Verdict::Escaped
        } else if self.cut_short
            && domain.distance(self.smooth.end(), equilibrium) > NEAR.max(3.0 * floor)
        {
            // Simulators stop when a state leaves its range, and may not print the sample that did.
            Verdict::Escaped
        } else if resting && remaining > NEAR.max(3.0 * floor) {
            Verdict::Settled
        } else if resting || remaining <= (CLOSED_IN * farthest).max(2.0 * floor) {
            Verdict::Returned
        } else {
            Verdict::Undecided
        }
    }
}
