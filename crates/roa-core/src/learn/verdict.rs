//! What the samples alone say became of a run.
//!
//! Distances are in half-ranges. The noise floor is the length of the vector of the states' noise.

use crate::Verdict;
use roa_ode::{Run, rms_distance};
use roa_sim::Domain;

/// A run that rests within this distance has stuck near the equilibrium, not found another. Tuned:
/// less calls a run that friction stops lost, and more takes a neighbouring equilibrium for this one.
const NEAR: f64 = 0.1;
/// On a noisy rig it is this many noise floors instead, so that noise cannot make a run lost.
const NEAR_FLOORS: f64 = 3.0;
/// A run that has closed all but this share of its distance is on its way in. Tuned: less leaves
/// short runs undecided, and more counts a run that ends on a limit cycle as returned.
const CLOSED_IN: f64 = 0.25;
/// So is one within this many noise floors, which may have started too near to show that much.
const ARRIVED_FLOORS: f64 = 2.0;
/// A state is outside its range by this many deviations of its noise. It is few because both the
/// sample and the interpolant, which is less noisy, must be.
const OUTSIDE_DEVIATIONS: f64 = 2.0;
/// The share of a run that says where it ended: several samples, and little of the way there. Tuned.
pub(super) const END: f64 = 0.05;
/// The share of it that must be still to show rest. It is longer, or a turning point would pass. Tuned.
const RESTING: f64 = 0.25;
/// With fewer samples than this, that share is under three of them.
const FEWEST_AT_REST: usize = 12;
/// Without noise a run never quite stops, so motion below this share of its distance is rest too.
const STILL: f64 = 1e-3;

/// The farthest that a run is from `point`.
pub(super) fn peak_distance(run: &Run, domain: &Domain, point: &[f64]) -> f64 {
    run.smooth.samples().map(|(_, state)| domain.distance(state, point)).fold(0.0, f64::max)
}

/// The last sample that is outside the ranges by more than `noise` explains.
pub(crate) fn last_outside(run: &Run, domain: &Domain, noise: &[f64]) -> Option<usize> {
    let outside = |state: &[f64]| {
        domain.axes().iter().zip(state).zip(noise).any(|((axis, value), noise)| {
            !axis.periodic && (axis.low - value).max(value - axis.high) > OUTSIDE_DEVIATIONS * noise
        })
    };
    (0..run.smooth.count())
        .rfind(|&at| outside(run.smooth.state(at)) && outside(run.samples.state(at)))
}

/// What became of a run, given the equilibrium and each state's noise.
pub(crate) fn verdict(run: &Run, domain: &Domain, equilibrium: &[f64], noise: &[f64]) -> Verdict {
    let floor = domain.length(noise);
    let near = NEAR.max(NEAR_FLOORS * floor);
    let closed_in =
        (CLOSED_IN * peak_distance(run, domain, equilibrium)).max(ARRIVED_FLOORS * floor);
    let remaining = rms_distance(domain, run.tail(END), equilibrium);
    let motion = rms_distance(domain, run.tail(RESTING), &run.tail_centre(RESTING));
    let resting = run.smooth.count() >= FEWEST_AT_REST && motion <= floor.max(STILL * remaining);
    if last_outside(run, domain, noise).is_some() {
        Verdict::Escaped
    } else if run.cut_short && domain.distance(run.smooth.end(), equilibrium) > near {
        // Simulators stop when a state leaves its range, and may not print the sample that did.
        Verdict::Escaped
    } else if resting && remaining > near {
        Verdict::Settled
    } else if resting || remaining <= closed_in {
        Verdict::Returned
    } else {
        Verdict::Undecided
    }
}
