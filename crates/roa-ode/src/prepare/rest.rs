//! Roughly where a batch of recordings rests, before any of them is smoothed.

use super::signal::{Column, Signal, peak_to_peak};
use super::swings::turning_points;
use crate::Setup;
use roa_math::median;
use std::sync::OnceLock;

/// A swing that shows its centre is at least this share of the run's peak-to-peak range.
const SWING: f64 = 0.2;
/// The last share of a run without such swings, which shows where it ends.
const TAIL: f64 = 0.1;
/// With fewer runs than this, where they end is no reason to doubt a guess.
const FEWEST_RUNS: usize = 3;
/// Nor is it if some run ends this many times nearer to the guess than most do.
const NEARER: f64 = 3.0;
/// A value is far from rest by this share of the run's reach, since friction can stop a rig nearer,
const FAR: f64 = 0.25;
/// and by this share of the half-range, since a guess is rough.
const LEAST_FAR: f64 = 0.05;

/// The values at which each state may rest. They are only worked out if a recording looks faulty.
pub(super) struct Rest<'a> {
    setup: &'a Setup,
    guess: Option<&'a [f64]>,
    signals: &'a [Signal<'a>],
    values: Vec<OnceLock<Vec<f64>>>,
}

impl<'a> Rest<'a> {
    pub fn new(setup: &'a Setup, guess: Option<&'a [f64]>, signals: &'a [Signal<'a>]) -> Self {
        Self { setup, guess, signals, values: vec![OnceLock::new(); setup.domain.dimension()] }
    }

    /// Whether `value` is far from anywhere that the column's state may rest.
    pub fn is_far(&self, column: &Column, value: f64) -> bool {
        let state = column.state;
        let least = LEAST_FAR * 0.5 * self.setup.domain.axes()[state].width();
        self.values[state].get_or_init(|| self.candidates(state)).iter().all(|&rest| {
            let rest = self.setup.value_near(state, rest, value);
            let reach = column.values.iter().fold(0.0, |most, x| (x - rest).abs().max(most));
            (value - rest).abs() > least.max(FAR * reach)
        })
    }

    fn candidates(&self, state: usize) -> Vec<f64> {
        let columns = self.signals.iter().filter_map(|signal| signal.column(state));
        let centres: Vec<f64> = columns.filter_map(|column| centre(&column.values)).collect();
        let usual = median(centres.iter().copied());
        let Some(guess) = self.guess.map(|guess| guess[state]) else {
            return if centres.len() < FEWEST_RUNS { centres } else { Vec::from_iter(usual) };
        };
        let may_be_meant = |usual: &f64| {
            centres.len() >= FEWEST_RUNS
                && centres.iter().all(|end| NEARER * (end - guess).abs() > (usual - guess).abs())
        };
        usual.filter(may_be_meant).into_iter().chain([guess]).collect()
    }
}

/// The centre of a run's last wide swing, or else where it ends.
fn centre(values: &[f64]) -> Option<f64> {
    match turning_points(values, SWING * peak_to_peak(values))[..] {
        [_, .., a, b, c] => Some(0.25 * (values[a] + 2.0 * values[b] + values[c])),
        _ => median(values.iter().rev().take((TAIL * values.len() as f64) as usize + 1).copied()),
    }
}
