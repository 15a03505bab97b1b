//! What the samples alone say became of a run.
//!
//! Distances are in half-ranges. The noise floor is the length of the vector of the states' noise.

use crate::Verdict;
use roa_ode::{Omission, OmissionKind, Run, rms_distance};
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
/// A standstill reaches back while the run keeps within this many times the motion that counts as rest.
const STANDSTILL: f64 = 2.0;
/// Creep is judged on this last share of a run, which is long enough to average the noise down,
const CREEPING: f64 = 0.6;
/// by the means of this many blocks, whose scatter shows correlated noise too.
const BLOCKS: usize = 12;
/// Its slope is this many standard errors, which noise alone reaches once in a thousand runs.
const SIGNIFICANT: f64 = 4.1;
/// It keeps this share of its speed in the later half, as an approach to a rest nearby does not.
const SUSTAINED: f64 = 0.5;
/// A run is stuck in a clip that lasts this many times as long as any that it came out of,
const STUCK: f64 = 2.0;
/// and this share of the time before it. A shorter one may be the top of a swing.
const STUCK_SHARE: f64 = 0.5;

/// The distance within which a run is at the equilibrium, for all that its samples can tell.
pub(super) fn near(domain: &Domain, noise: &[f64]) -> f64 {
    NEAR.max(NEAR_FLOORS * domain.length(noise))
}

/// The farthest that a run is from `point`.
pub(super) fn peak_distance(run: &Run, domain: &Domain, point: &[f64]) -> f64 {
    run.smooth.samples().map(|(_, state)| domain.distance(state, point)).fold(0.0, f64::max)
}

/// The last sample that is outside the ranges by more than `noise` explains, or comes just before a clip out there.
pub(crate) fn last_outside(run: &Run, domain: &Domain, noise: &[f64]) -> Option<usize> {
    let outside = |state: &[f64]| {
        domain.axes().iter().zip(state).zip(noise).any(|((axis, value), noise)| {
            !axis.periodic && (axis.low - value).max(value - axis.high) > OUTSIDE_DEVIATIONS * noise
        })
    };
    let seen = (0..run.smooth.count())
        .rfind(|&at| outside(run.smooth.state(at)) && outside(run.samples.state(at)));
    // A sensor that clips outside the ranges hides the samples, but not that they were there.
    let hidden = run.left_out.iter().filter_map(|omission| {
        let OmissionKind::Clipped { state, limit } = omission.kind else { return None };
        let mut reading = domain.middle();
        reading[state] = limit;
        let before = run.samples.times().partition_point(|&time| time < omission.first);
        outside(&reading).then_some(before.saturating_sub(1))
    });
    hidden.chain(seen).max()
}

/// What became of a run, given the equilibrium and each state's noise.
pub(crate) fn verdict(run: &Run, domain: &Domain, equilibrium: &[f64], noise: &[f64]) -> Verdict {
    let floor = domain.length(noise);
    let near = near(domain, noise);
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
    } else if let Some(clip) = run.final_clip() {
        if is_stuck(run, clip) { Verdict::Escaped } else { Verdict::Undecided }
    } else if resting && remaining > near {
        if creeps_in(run, domain, equilibrium) { Verdict::Undecided } else { Verdict::Settled }
    } else if resting || remaining <= closed_in {
        Verdict::Returned
    } else {
        Verdict::Undecided
    }
}

/// Whether the clip that a run ends in is more than the top of a swing.
fn is_stuck(run: &Run, clip: &Omission) -> bool {
    let length = |omission: &Omission| omission.last - omission.first;
    let passed = run.left_out.iter().filter(|other| other.kind == clip.kind && *other != clip);
    let longest = passed.map(length).fold(0.0, f64::max);
    length(clip) > (STUCK * longest).max(STUCK_SHARE * run.samples.duration())
}

/// Whether a run that looks still is closing in steadily, by less than the noise of one sample.
fn creeps_in(run: &Run, domain: &Domain, equilibrium: &[f64]) -> bool {
    let size = (CREEPING * run.samples.count() as f64) as usize / BLOCKS;
    if size == 0 {
        return false;
    }
    let late = &run.samples.states()[(run.samples.count() - size * BLOCKS) * equilibrium.len()..];
    let distance = |block| rms_distance(domain, block, equilibrium);
    let distances: Vec<f64> = late.chunks_exact(size * equilibrium.len()).map(distance).collect();
    let ((slope, error), (later, _)) = (trend(&distances), trend(&distances[BLOCKS / 2..]));
    -slope > SIGNIFICANT * error && later < SUSTAINED * slope
}

/// The slope of the least-squares line through evenly spaced values, and its standard error.
fn trend(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let points =
        || (0..).zip(values).map(|(at, y)| (f64::from(at) - 0.5 * (count - 1.0), y - mean));
    let spread: f64 = points().map(|(x, _)| x * x).sum();
    let slope = points().map(|(x, y)| x * y).sum::<f64>() / spread;
    let residual: f64 = points().map(|(x, y)| (y - slope * x).powi(2)).sum();
    (slope, (residual / (count - 2.0) / spread).sqrt())
}

/// Where and when a run stood still at its end.
pub(crate) struct Standstill<'a> {
    pub centre: Vec<f64>,
    /// The distance from there that it kept within.
    pub radius: f64,
    pub times: &'a [f64],
}

/// The standstill of a run that has settled.
pub(crate) fn standstill<'a>(
    run: &'a Run,
    domain: &Domain,
    equilibrium: &[f64],
    noise: &[f64],
) -> Standstill<'a> {
    let centre = run.tail_centre(RESTING);
    let radius =
        STANDSTILL * domain.length(noise).max(STILL * domain.distance(&centre, equilibrium));
    let earlier = run.smooth.count() - run.tail(RESTING).len() / centre.len();
    let moved = (0..earlier).rfind(|&at| domain.distance(run.smooth.state(at), &centre) > radius);
    Standstill { centre, radius, times: &run.smooth.times()[moved.map_or(0, |at| at + 1)..] }
}
