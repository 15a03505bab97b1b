//! The parts of the runs that shooting fits.

use crate::Run;
use crate::expansion::Frame;
use std::ops::Range;

/// The samples in a window: long enough to pin down slow drift, short enough for a rough field to follow.
pub(super) const LENGTH: usize = 40;
/// A lightly damped oscillation shows its damping best in the drift of its phase, so up to this many windows are joined.
const MOST_JOINED: usize = 4;
/// They are joined while it keeps this share of its amplitude.
const SUSTAINED: f64 = 0.7;
/// A step this many times the usual is a gap in the log, and ends a window.
const GAP: f64 = 8.0;
/// A window that moves less than this many deviations of the noise is at rest.
const AT_REST: f64 = 3.0;

/// Consecutive samples of one run.
#[derive(Debug, Clone)]
pub(super) struct Window<'a> {
    /// The run's place among the runs.
    pub run: usize,
    /// Its first sample's place in the run.
    pub first: usize,
    pub times: &'a [f64],
    pub samples: &'a [f64],
    pub measured: &'a [bool],
    /// The start that was asked for, if this is the first window of such a run.
    pub request: Option<&'a [f64]>,
    /// The present estimate of the true state at each sample.
    pub fitted: Vec<f64>,
}

/// The states that a field gives for consecutive samples of one run.
#[derive(Debug, Clone)]
pub struct Stretch {
    /// The run's place among those that were fitted.
    pub run: usize,
    /// The first sample's place in the run.
    pub first: usize,
    /// A batch with a state for each sample.
    pub states: Vec<f64>,
}

impl<'a> Window<'a> {
    /// The window that gave `stretch`.
    pub fn of(runs: &'a [Run], Stretch { run, first, states }: &Stretch) -> Self {
        let count = states.len() / runs[*run].samples.dimension();
        Self { fitted: states.clone(), ..Self::new(runs, *run, *first..first + count) }
    }

    pub fn into_stretch(self) -> Stretch {
        Stretch { run: self.run, first: self.first, states: self.fitted }
    }

    fn new(runs: &'a [Run], place: usize, span: Range<usize>) -> Self {
        let (run, dimension) = (&runs[place], runs[place].samples.dimension());
        let values = span.start * dimension..span.end * dimension;
        Self {
            run: place,
            first: span.start,
            request: run.start.as_deref().filter(|_| span.start == 0),
            times: &run.samples.times()[span],
            samples: &run.samples.states()[values.clone()],
            measured: &run.measured,
            fitted: run.smooth.states()[values].to_vec(),
        }
    }

    /// The time up to sample `at` from the one before.
    pub fn span(&self, at: usize) -> f64 {
        self.times[at] - self.times[at - 1]
    }

    /// The most that any state moves, in units of `units`.
    fn peak_to_peak(&self, units: &[f64]) -> f64 {
        let of_state = |(state, unit): (usize, &f64)| {
            let values = || self.fitted[state..].iter().step_by(units.len()).copied();
            (values().fold(f64::NEG_INFINITY, f64::max) - values().fold(f64::INFINITY, f64::min))
                / unit
        };
        units.iter().enumerate().map(of_state).fold(0.0, f64::max)
    }
}

/// Windows with about `most_samples` of the runs' samples at most. Rest says the same thing over and over, so each run gives one window of it.
pub(super) fn windows<'a>(
    frame: &Frame,
    runs: &'a [Run],
    noise: &[f64],
    most_samples: usize,
) -> Vec<Window<'a>> {
    let mut all = Vec::new();
    for (place, run) in runs.iter().enumerate() {
        let times = run.samples.times();
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
        let longest = roa_math::median(steps).map_or(0.0, |usual| GAP * usual);
        let usable = |at: usize| frame.reaches(run.smooth.state(at));
        let joins = |at: usize| {
            run.joins(at) && usable(at - 1) && usable(at) && times[at] - times[at - 1] <= longest
        };
        let (mut first, mut rested) = (0, false);
        // The last window's span, and its amplitude when it was first made.
        let mut last = (0..0, 0.0);
        for end in 1..=times.len() {
            if end < times.len() && joins(end) && end - first < LENGTH {
                continue;
            }
            let span = std::mem::replace(&mut first, end)..end;
            let window = Window::new(runs, place, span.clone());
            let amplitude = window.peak_to_peak(noise);
            let follows = !last.0.is_empty()
                && last.0.end == span.start
                && last.0.len() < MOST_JOINED * LENGTH
                && joins(span.start);
            if follows && amplitude > (SUSTAINED * last.1).max(4.0 * AT_REST) {
                last.0.end = span.end;
                all.pop();
                all.push(Window::new(runs, place, last.0.clone()));
            } else if span.len() > 1 && !(amplitude < AT_REST && rested) {
                rested |= amplitude < AT_REST;
                last = (span, amplitude);
                all.push(window);
            }
        }
    }
    thinned(all, &frame.scales, most_samples)
}

/// The liveliest half of the allowance, and an even spread of the others.
fn thinned<'a>(all: Vec<Window<'a>>, scales: &[f64], most_samples: usize) -> Vec<Window<'a>> {
    let samples: usize = all.iter().map(|window| window.times.len()).sum();
    let most = (all.len() * most_samples / samples.max(1)).max(2);
    if all.len() <= most {
        return all;
    }
    let mut ranked: Vec<(f64, Window)> =
        all.into_iter().map(|window| (window.peak_to_peak(scales), window)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let step = (ranked.len() - most / 2).div_ceil(most - most / 2);
    ranked
        .into_iter()
        .enumerate()
        .filter(|(rank, _)| *rank < most / 2 || (rank - most / 2).is_multiple_of(step))
        .map(|(_, (_, window))| window)
        .collect()
}
