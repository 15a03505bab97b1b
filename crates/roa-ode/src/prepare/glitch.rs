//! Bridges large glitches, which would pass for fast motion, a push or a sensor's extreme.

use super::signal::{noise_of, peak_to_peak};
use roa_sim::Trajectory;

/// The most samples in a glitch. A longer excursion may be motion.
const LONGEST: usize = 3;
/// A glitch is at least this many deviations of the noise, a step that white noise all but never makes,
const NOISE_STEP: f64 = 8.0;
/// and this share of the peak-to-peak range more. A smaller one misleads nothing.
const LEAST_SHARE: f64 = 0.03;
/// The samples on each side that must agree, so that a fast oscillation is no row of glitches.
const NEIGHBOURS: usize = 3;
/// They agree within this share of the glitch.
const AGREEMENT: f64 = 0.3;

/// The run with the mean of its neighbours in place of each glitch, if it has any.
pub(super) fn bridged(run: &Trajectory) -> Option<Trajectory> {
    let mut states: Option<Vec<f64>> = None;
    for column in 0..run.dimension() {
        let values = run.component(column);
        let least = NOISE_STEP * noise_of(&values) + LEAST_SHARE * peak_to_peak(&values);
        for first in NEIGHBOURS..values.len() {
            let step = (values[first] - values[first - 1]).abs();
            if step <= least {
                continue;
            }
            let comes_back = |&end: &usize| {
                values.get(end..end + NEIGHBOURS).is_some_and(|after| {
                    let mut around = values[first - NEIGHBOURS..first].iter().chain(after);
                    around.all(|value| (value - values[first - 1]).abs() < AGREEMENT * step)
                })
            };
            let Some(end) = (first + 1..=first + LONGEST).find(comes_back) else { continue };
            let states = states.get_or_insert_with(|| run.states().to_vec());
            for at in first..end {
                states[at * run.dimension() + column] = values[first - 1].midpoint(values[end]);
            }
        }
    }
    Trajectory::new(run.times().to_vec(), states?).ok()
}
