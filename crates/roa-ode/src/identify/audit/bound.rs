//! A bound on an error that grows with the motion.

use crate::{Frame, Identified};
use roa_expr::Function;

/// An error below this share of the motion is within what integration and thinning leave.
const NEGLIGIBLE: f64 = 2e-3;

/// The most that each state, or its rate, is taken to be wrong by.
#[derive(Debug, Clone)]
pub struct ErrorBound {
    frame: Frame,
    field: Function,
    typical_rate: f64,
    /// For each state, the bound for each unit of activity, and the bound outright.
    limits: Vec<[f64; 2]>,
    shares: Vec<f64>,
}

impl ErrorBound {
    pub(super) fn of_states(identified: &Identified, limits: Vec<[f64; 2]>) -> Option<Self> {
        Self::new(identified, limits, 1.0)
    }

    pub(super) fn of_rates(identified: &Identified, limits: Vec<[f64; 2]>) -> Option<Self> {
        Self::new(identified, limits, identified.slopes.typical_rate)
    }

    fn new(identified: &Identified, limits: Vec<[f64; 2]>, unit: f64) -> Option<Self> {
        let frame = identified.field.frame.clone();
        let share = |([relative, _], scale): (&[f64; 2], &f64)| relative / (scale * unit);
        let shares: Vec<f64> = limits.iter().zip(&frame.scales).map(share).collect();
        shares.iter().any(|share| *share > NEGLIGIBLE).then(|| Self {
            field: identified.field.function(),
            typical_rate: identified.slopes.typical_rate,
            frame,
            limits,
            shares,
        })
    }

    /// The bound on each component, at each of a batch of states.
    pub fn at(&self, states: &[f64]) -> Vec<f64> {
        let bounds = |activity: f64| {
            self.limits.iter().map(move |[relative, most]| (relative * activity).min(*most))
        };
        let activities = activity(&self.frame, &self.field, self.typical_rate, states);
        activities.into_iter().flat_map(bounds).collect()
    }

    /// The state whose bound is the largest share of the motion, and that share.
    pub fn worst(&self) -> (usize, f64) {
        let shares = self.shares.iter().copied().enumerate();
        shares.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a state")
    }
}

/// How much goes on at each of a batch of states: the mean of its distance and its speed, in the frame's units.
///
/// A lag errs in proportion to the speed, and a wrong weight to the distance.
pub(super) fn activity(frame: &Frame, field: &Function, rate: f64, states: &[f64]) -> Vec<f64> {
    let (rates, dimension) = (field.values(states), frame.dimension());
    let pairs = states.chunks_exact(dimension).zip(rates.chunks_exact(dimension));
    pairs.map(|(state, speed)| 0.5 * (frame.distance(state) + frame.length(speed) / rate)).collect()
}
