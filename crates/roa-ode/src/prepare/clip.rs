//! Finds the end of a sensor's range: one extreme value at which readings stop dead while the motion goes on.

use super::halt::is_abrupt;
use super::rest::Rest;
use super::signal::{Column, Signal, peak_to_peak};
use roa_math::median;
use std::ops::Range;

/// Readings at a limit keep within this many deviations of the noise on either side of it.
const BAND: f64 = 3.0;
/// Correlated noise may be this many times as large as its small steps suggest.
const CORRELATED: f64 = 2.5;
/// The fewest readings that make a pile.
const FEWEST: usize = 3;
/// A sensor is noisy if its noise is this many of its steps. It then repeats a reading less than once in ten,
const NOISY: f64 = 3.0;
/// and this many times in a row only at a limit.
const FROZEN: usize = 8;
/// Equal readings at a log's start are a pile if the sensor resolves this share of the motion. A slow start looks alike otherwise.
const FINE: f64 = 2e-3;
/// Another state goes on moving if it covers this many deviations of its noise, which rest does not.
const MOVING: f64 = 12.0;

/// A reading that a sensor does not get past.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limit {
    pub(super) state: usize,
    pub(super) value: f64,
    /// 1 for an upper limit, and -1 for a lower one.
    side: f64,
    /// How far noise takes a reading from it.
    band: f64,
}

impl Limit {
    /// The stretches of samples at the limit. Noise must take a reading twice the band away to end one.
    pub(super) fn stretches(&self, signal: &Signal) -> Vec<Range<usize>> {
        let Some(column) = signal.column(self.state) else { return Vec::new() };
        let (mut stretches, mut is_open) = (Vec::<Range<usize>>::new(), false);
        for (at, value) in column.values.iter().enumerate() {
            let short = self.side * (self.value - value);
            if short > self.band {
                is_open &= short <= 2.0 * self.band;
            } else if let Some(stretch) = stretches.last_mut().filter(|_| is_open) {
                stretch.end = at + 1;
            } else {
                stretches.push(at..at + 1);
                is_open = true;
            }
        }
        stretches
    }

    pub(super) fn is_of_same_end(&self, other: &Self) -> bool {
        (self.state, self.side) == (other.state, other.side)
    }

    /// Whether the readings pile up here. One pile will do if it is left again, or another state moves meanwhile.
    fn is_borne_out(&self, signals: &[&Signal], rest: &Rest) -> bool {
        let mut columns = signals.iter().filter_map(|signal| signal.column(self.state));
        let is_noisy = columns
            .any(|column| column.resolution > 0.0 && column.noise > NOISY * column.resolution);
        let mut piles = 0;
        for signal in signals {
            let Some(column) = signal.column(self.state) else { continue };
            for stretch in self.stretches(signal) {
                // A noisy sensor that stops scattering is at its end, however gently it got there.
                if self.band == 0.0
                    && is_noisy
                    && stretch.len() >= FROZEN
                    && !is_approached(&column.values, &stretch)
                    && rest.is_far(column, self.value)
                {
                    return true;
                }
                if !(self.is_pile(column, &stretch) && rest.is_far(column, self.value)) {
                    continue;
                }
                let moves = |other: &Column| {
                    other.state != self.state
                        && peak_to_peak(&other.values[stretch.clone()]) > MOVING * other.noise
                };
                piles += 1;
                let is_left = stretch.start > 0 && stretch.end < signal.count();
                let is_exact = self.band == 0.0 && column.resolution < FINE * column.range;
                let is_entered = stretch.start > 0 || is_exact;
                if piles > 1 || is_left || (is_entered && signal.columns.iter().any(moves)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether the readings of a stretch are level, with a corner wherever the log shows it begin or end.
    fn is_pile(&self, column: &Column, stretch: &Range<usize>) -> bool {
        let (values, length) = (&column.values, stretch.len());
        if length < FEWEST || length == values.len() {
            return false;
        }
        let scatter = peak_to_peak(&values[stretch.clone()]).max(self.band).max(column.resolution);
        let (before, after) = (&values[..stretch.start], &values[stretch.end..]);
        (before.is_empty()
            || is_abrupt(before.iter().rev().copied(), length, scatter, column.range))
            && (after.is_empty() || is_abrupt(after.iter().copied(), length, scatter, column.range))
    }
}

/// Whether the readings close in on a stretch without a step back, as a run without noise does on a rest.
fn is_approached(values: &[f64], stretch: &Range<usize>) -> bool {
    let before = &values[stretch.start.saturating_sub(FROZEN)..stretch.start];
    let distance = |value: f64| (value - values[stretch.start]).abs();
    !before.is_empty() && before.windows(2).all(|pair| distance(pair[1]) <= distance(pair[0]))
}

/// The limits that a batch shows, among this many states.
pub(super) fn limits(signals: &[&Signal], dimension: usize, rest: &Rest) -> Vec<Limit> {
    let ends = (0..dimension).flat_map(|state| [(state, 1.0), (state, -1.0)]);
    ends.filter_map(|(state, side)| limit(signals, state, side, rest)).collect()
}

fn limit(signals: &[&Signal], state: usize, side: f64, rest: &Rest) -> Option<Limit> {
    let columns = || signals.iter().filter_map(|signal| signal.column(state));
    let outward = || columns().flat_map(|column| &column.values).map(|value| side * value);
    let extreme = outward().fold(f64::NEG_INFINITY, f64::max);
    let widest = BAND * CORRELATED * median(columns().map(|column| column.noise))?;
    let top: Vec<f64> = outward().filter(|&value| value >= extreme - 2.0 * widest).collect();
    let within = |band: f64| {
        // With noise on top, the limit is the middle of the readings near the extreme.
        let near: Vec<f64> = top.iter().copied().filter(|&x| x >= extreme - 2.0 * band).collect();
        let value = side * median(near.iter().copied()).filter(|_| near.len() >= FEWEST)?;
        Some(Limit { state, value, side, band }).filter(|limit| limit.is_borne_out(signals, rest))
    };
    [0.0, widest / CORRELATED, widest].into_iter().find_map(within)
}
