//! Whether a run ends while it climbs away, before it is seen to be lost.
//!
//! Distances are in half-ranges. The noise floor is the length of the vector of the states' noise.

use super::motion::Motion;
use super::verdict::near;
use crate::Verdict;
use roa_ode::{Run, rms_distance};
use roa_sim::Domain;

/// A run's trend compares its distance over this share at each end. A long share averages over an
/// oscillation, and the gap between the two lets a slow trend show.
const TREND_SHARE: f64 = 1.0 / 3.0;
/// It moves away if that distance grows by this factor and this many noise floors. Tuned: less cuts a
/// stable run's overshoot out of the region, and more overlooks a slow escape.
const DIVERGENCE: (f64, f64) = (1.5, 2.0);
/// A late climb multiplies the distance by this,
const LATE_CLIMB: f64 = 3.0;
/// after a calm this many times as long as itself. A swing through the equilibrium is calm for as long.
const CALM: f64 = 2.0;
/// A state's last swing is a new record by this factor, which wobble and a second mode stay under,
const RECORD: f64 = 1.1;
/// and by this many deviations of its noise. It has not turned back by more.
const DEVIATIONS: f64 = 2.0;

/// Whether the run was moving away from `rest` when it ended.
///
/// One that `was_stopped` early may be too short for a trend, and one state at its farthest is enough.
pub(super) fn ends_climbing(
    Motion { run, verdict, .. }: &Motion,
    domain: &Domain,
    rest: &[f64],
    noise: &[f64],
    was_stopped: bool,
) -> bool {
    let last = run.tail(TREND_SHARE);
    let first = &run.smooth.states()[..last.len()];
    let [first, last] = [first, last].map(|states| rms_distance(domain, states, rest));
    let near = near(domain, noise);
    let is_outward = |state: usize| {
        let axis = domain.axes()[state];
        let offset = |value: f64| axis.offset(value, rest[state]);
        let offsets: Vec<f64> = run.smooth.component(state).into_iter().map(offset).collect();
        run.measured[state] && ends_at_record(&offsets, near * 0.5 * axis.width(), noise[state])
    };
    let diverges = last > DIVERGENCE.0 * first + DIVERGENCE.1 * domain.length(noise);
    (diverges && *verdict == Verdict::Undecided)
        || climbs_late(run, domain, rest, near)
        || (was_stopped && (0..rest.len()).any(is_outward))
}

/// Whether it had come in and stayed, and was then on its way out again.
fn climbs_late(run: &Run, domain: &Domain, rest: &[f64], near: f64) -> bool {
    let distance = domain.distance(run.smooth.end(), rest);
    let is_calm = |state: &[f64]| LATE_CLIMB * domain.distance(state, rest) < distance;
    let backwards = run.smooth.samples().rev();
    let climb = backwards.take_while(|(_, state)| !is_calm(state)).count();
    let calm = run.smooth.samples().rev().skip(climb).take_while(|(_, state)| is_calm(state));
    distance > near && calm.count() as f64 > CALM * (climb + 1) as f64
}

/// Whether the last offset is beyond `least`, has not turned back, and passes every earlier swing to that side.
fn ends_at_record(offsets: &[f64], least: f64, noise: f64) -> bool {
    let end = offsets[offsets.len() - 1];
    let farthest =
        |part: &[f64]| part.iter().map(|offset| end.signum() * offset).fold(0.0, f64::max);
    let crossing = offsets.iter().rposition(|offset| offset * end <= 0.0).unwrap_or(0);
    let (earlier, last_swing) = offsets.split_at(crossing);
    end.abs() > least.max(RECORD * farthest(earlier) + DEVIATIONS * noise)
        && end.abs() >= farthest(last_swing) - DEVIATIONS * noise
}
