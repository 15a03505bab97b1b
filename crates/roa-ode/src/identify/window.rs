//! The stretches of the runs that shooting fits.

use super::Run;
use crate::expansion::Frame;
use std::ops::Range;

/// The samples in a window: long enough to pin down slow drift, short enough for a rough field to follow.
pub(super) const LENGTH: usize = 40;
/// A step this many times the usual is a gap in the log, and ends a window.
const GAP: f64 = 8.0;
/// A window that moves less than this many deviations of the noise is at rest.
const AT_REST: f64 = 3.0;

/// Consecutive samples of one run.
#[derive(Debug, Clone)]
pub(super) struct Window<'a> {
    /// The run's place among the runs.
    pub run: usize,
    pub times: &'a [f64],
    pub samples: &'a [f64],
    pub measured: &'a [bool],
    /// The start that was asked for, if this is the first window of such a run.
    pub request: Option<&'a [f64]>,
    /// The present estimate of the true state at each sample.
    pub fitted: Vec<f64>,
}

impl<'a> Window<'a> {
    fn new(runs: &'a [Run], place: usize, span: Range<usize>) -> Self {
        let (run, dimension) = (&runs[place], runs[place].samples.dimension());
        let values = span.start * dimension..span.end * dimension;
        Self {
            run: place,
            request: run.start.as_deref().filter(|_| span.start == 0),
            times: &run.samples.times()[span],
            samples: &run.samples.states()[values.clone()],
            measured: &run.measured,
            fitted: run.smooth.states()[values].to_vec(),
        }
    }

    /// The most that any state moves, in units of `units`.
    fn swing(&self, units: &[f64]) -> f64 {
        let of_state = |(state, unit): (usize, &f64)| {
            let values = || self.fitted[state..].iter().step_by(units.len()).copied();
            (values().fold(f64::NEG_INFINITY, f64::max) - values().fold(f64::INFINITY, f64::min))
                / unit
        };
        units.iter().enumerate().map(of_state).fold(0.0, f64::max)
    }
}

/// At most `most` windows of the runs. Rest says the same thing over and over, so each run gives one window of it.
pub(super) fn windows<'a>(
    frame: &Frame,
    runs: &'a [Run],
    noise: &[f64],
    most: usize,
) -> Vec<Window<'a>> {
    let mut all = Vec::new();
    for (place, run) in runs.iter().enumerate() {
        let times = run.samples.times();
        let mut steps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        let longest = steps.get(steps.len() / 2).map_or(0.0, |usual| GAP * usual);
        let usable = |at: usize| frame.reaches(run.smooth.state(at));
        let (mut first, mut rested) = (0, false);
        for end in 1..=times.len() {
            let goes_on = end < times.len()
                && usable(end - 1)
                && usable(end)
                && times[end] - times[end - 1] <= longest;
            if goes_on && end - first < LENGTH {
                continue;
            }
            let window = Window::new(runs, place, std::mem::replace(&mut first, end)..end);
            let resting = window.swing(noise) < AT_REST;
            if window.times.len() > 1 && !(resting && rested) {
                rested |= resting;
                all.push(window);
            }
        }
    }
    if all.len() <= most {
        return all;
    }
    // The liveliest half of the allowance, and an even spread of the others.
    let mut ranked: Vec<(f64, Window)> =
        all.into_iter().map(|window| (window.swing(&frame.scales), window)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let stride = (ranked.len() - most / 2).div_ceil(most - most / 2);
    ranked
        .into_iter()
        .enumerate()
        .filter(|(rank, _)| *rank < most / 2 || (rank - most / 2) % stride == 0)
        .map(|(_, (_, window))| window)
        .collect()
}
