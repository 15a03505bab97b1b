//! Finds the constant readings with which a logger fills up a run that has ended.

use super::halt::is_abrupt;
use super::rest::Rest;
use super::signal::{Column, Signal, noise_of, peak_to_peak};
use roa_sim::Domain;

/// The fewest samples that show readings to be constant.
const FEWEST: usize = 3;
/// Constant readings keep within this many deviations of their mean: all but one in a million do.
const BAND: f64 = 5.0;
/// Their deviation may be this many times that of white noise, since correlated noise has small steps.
const CORRELATED: f64 = 4.0;
/// Frozen readings span at most this many deviations of their own white noise. More is a smooth motion.
const WIDEST: f64 = 40.0;
/// A jump is this many times the scatter that follows it.
const JUMP: f64 = 3.0;
/// That scatter is at least this many deviations of the noise, which a few samples may not show.
const LEAST_SCATTER: f64 = 3.0;
/// The steps that show how the run was moving before it.
const STEPS_BEFORE: usize = 3;
/// It differs from the last of them by this many times the largest. Stopping dead differs by once.
const SURPRISE: f64 = 2.0;
/// It is at least this share of the state's motion so far,
const LEAST_SHARE: f64 = 0.1;
/// and this share of its half-range. A smaller one cannot fake a return.
const LEAST_JUMP: f64 = 0.02;

/// The first sample of constant readings that the run jumps to, and never leaves.
pub(super) fn after_jump(signal: &Signal, domain: &Domain) -> Option<usize> {
    let scales = domain.scales();
    constant_ends(signal).find(|&first| {
        let jumps = |column: &Column| jumps(signal.times, column, first, scales[column.state]);
        first >= 2 && signal.columns.iter().any(jumps)
    })
}

/// The first sample of readings that freeze in mid-motion, far from rest.
///
/// One state must be both moving and far: friction stops a speed dead too, but at zero.
pub(super) fn after_freeze(signal: &Signal, rest: &Rest) -> Option<usize> {
    let last_live = constant_ends(signal).find(|&first| {
        signal.columns.iter().any(|column| {
            let (before, after) = column.values.split_at(first);
            let scatter = peak_to_peak(after).max(column.resolution);
            is_abrupt(before.iter().rev().copied(), after.len(), scatter, column.range)
                && peak_to_peak(after) <= WIDEST * noise_of(after).max(column.resolution)
                && rest.is_far(column, after[0])
        })
    })?;
    Some(last_live + 1)
}

/// The first sample from which all readings are equal, and the first from which they are within the noise.
fn constant_ends(signal: &Signal) -> impl Iterator<Item = usize> {
    [0.0, 1.0].into_iter().filter_map(|share| {
        let length = signal.columns.iter().fold(signal.count(), |most, column| {
            constant_length(&column.values[signal.count() - most..], share * column.noise)
        });
        (FEWEST..signal.count()).contains(&length).then(|| signal.count() - length)
    })
}

/// How many of the last values differ by no more than `noise` explains.
fn constant_length(values: &[f64], noise: f64) -> usize {
    let (mut mean, mut squares) = (values[values.len() - 1], 0.0_f64);
    for (count, value) in values.iter().rev().enumerate().skip(1) {
        let deviation = (squares / count as f64).sqrt().max(noise).min(CORRELATED * noise);
        let offset = value - mean;
        if offset.abs() > BAND * deviation {
            return count;
        }
        mean += offset / (count + 1) as f64;
        squares += offset * (value - mean);
    }
    values.len()
}

fn jumps(times: &[f64], column: &Column, first: usize, half_range: f64) -> bool {
    let (before, after) = column.values.split_at(first);
    // Steps are scaled to the time of the jump, so that a gap in the log is none.
    let step = |to: usize| {
        (column.values[to] - column.values[to - 1]) * (times[first] - times[first - 1])
            / (times[to] - times[to - 1])
    };
    let earlier = (1..first).rev().take(STEPS_BEFORE).map(|to| step(to).abs()).fold(0.0, f64::max);
    let size = step(first).abs();
    (step(first) - step(first - 1)).abs() > SURPRISE * earlier
        && size > LEAST_JUMP * half_range
        && size > JUMP * peak_to_peak(after).max(LEAST_SCATTER * column.noise)
        && size > LEAST_SHARE * peak_to_peak(before)
}
