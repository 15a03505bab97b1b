//! The samples of one run, with their interpolants.

use crate::{Omission, OmissionKind};
use roa_interp::{InterpError, Interpolant};
use roa_sim::{Domain, Trajectory};
use std::borrow::Cow;
use std::ops::Range;

/// One run, ready to learn from. A [`Dataset`](crate::Dataset) makes them from raw samples.
#[derive(Debug, Clone)]
pub struct Run {
    /// The samples. Periodic states must be unwrapped.
    pub samples: Trajectory,
    /// Their interpolants, at the same times.
    pub smooth: Trajectory,
    /// The interpolants' derivatives, as a batch.
    pub rates: Vec<f64>,
    /// Whether each state was measured. The samples of the others only seed the fit.
    pub measured: Vec<bool>,
    /// The state that it was asked to start from, unless its first samples were left out. How closely such requests are met is estimated.
    pub start: Option<Vec<f64>>,
    /// Whether it ended before the horizon that was asked for.
    pub cut_short: bool,
    /// The stretches of its recording that are not among the samples, in order of time.
    pub left_out: Vec<Omission>,
    /// The indices of the samples that follow such a stretch, in order. Nothing may be fitted across one.
    pub breaks: Vec<usize>,
}

impl Run {
    /// A run of exactly these samples, with each state smoothed by its own interpolant.
    pub fn interpolated(samples: Trajectory) -> Result<Self, InterpError> {
        let (times, dimension) = (samples.times(), samples.dimension());
        let curves: Vec<Interpolant> = (0..dimension)
            .map(|state| Interpolant::new(times, &samples.component(state)))
            .collect::<Result<_, _>>()?;
        let (values, rates) = times
            .iter()
            .flat_map(|&time| curves.iter().map(move |curve| curve.value_and_derivative(time)))
            .unzip();
        let smooth = Trajectory::new(times.to_vec(), values).unwrap_or_else(|_| samples.clone());
        let measured = vec![true; dimension];
        Ok(Self {
            samples,
            smooth,
            rates,
            measured,
            start: None,
            cut_short: false,
            left_out: Vec::new(),
            breaks: Vec::new(),
        })
    }

    /// The start that was asked for, or else the best estimate of it.
    pub fn initial_state(&self) -> &[f64] {
        self.start.as_deref().unwrap_or(self.smooth.start())
    }

    /// Whether nothing was left out between sample `at` and the one before it.
    pub fn joins(&self, at: usize) -> bool {
        self.breaks.binary_search(&at).is_err()
    }

    /// The run as one for each free motion: it is split where it was driven or pushed, but not where a sensor clipped.
    pub fn free_motions(&self) -> Vec<Cow<'_, Self>> {
        let forced = self.left_out.iter().filter(|omission| omission.kind.is_forced());
        let splits = breaks(self.samples.times(), forced);
        if splits.is_empty() {
            return vec![Cow::Borrowed(self)];
        }
        between(&splits, self.samples.count()).map(|part| Cow::Owned(self.part(part))).collect()
    }

    /// Whether it begins where the system was let go, and not after a drive or a clipped stretch.
    pub(crate) fn shows_start(&self) -> bool {
        let mut earlier =
            self.left_out.iter().filter(|omission| omission.last < self.samples.times()[0]);
        earlier.all(|omission| omission.kind == OmissionKind::Trigger)
    }

    /// The clipped stretch that its recording never came out of, if there is one.
    pub fn final_clip(&self) -> Option<&Omission> {
        let end = self.samples.times()[self.samples.count() - 1];
        self.left_out.iter().find(|omission| {
            matches!(omission.kind, OmissionKind::Clipped { .. }) && omission.last >= end
        })
    }

    /// The run without its first `time`, but with its last two samples at least.
    pub fn after(&self, time: f64) -> Self {
        let times = self.samples.times();
        let first = times.partition_point(|later| later - times[0] < time);
        self.part(first.min(times.len().saturating_sub(2))..times.len())
    }

    /// Some consecutive samples, with what was left out among them, or beyond them at the run's own ends.
    fn part(&self, samples: Range<usize>) -> Self {
        let (times, dimension) = (&self.samples.times()[samples.clone()], self.samples.dimension());
        let values = samples.start * dimension..samples.end * dimension;
        let cut = |whole: &Trajectory| {
            Trajectory::new(times.to_vec(), whole.states()[values.clone()].to_vec())
                .expect("some of a trajectory's samples are a trajectory")
        };
        let (is_first, is_last) = (samples.start == 0, samples.end == self.samples.count());
        let belongs = |omission: &&Omission| {
            (is_first || omission.first > times[0])
                && (is_last || omission.last < times[times.len() - 1])
        };
        let left_out: Vec<Omission> = self.left_out.iter().filter(belongs).copied().collect();
        Self {
            samples: cut(&self.samples),
            smooth: cut(&self.smooth),
            rates: self.rates[values.clone()].to_vec(),
            measured: self.measured.clone(),
            start: self.start.clone().filter(|_| is_first),
            cut_short: self.cut_short && is_last,
            breaks: breaks(times, &left_out),
            left_out,
        }
    }

    /// The smoothed states of the last `share` of the samples, as a batch of at least one.
    pub fn tail(&self, share: f64) -> &[f64] {
        let all = self.smooth.count();
        let count = ((share * all as f64) as usize).clamp(1, all);
        &self.smooth.states()[(all - count) * self.smooth.dimension()..]
    }

    /// Their mean under a Hann window, in which unfinished cycles of an oscillation cancel.
    pub fn tail_centre(&self, share: f64) -> Vec<f64> {
        let (states, dimension) = (self.tail(share), self.smooth.dimension());
        let count = states.len() / dimension;
        let taper =
            |at: usize| (std::f64::consts::PI * (at as f64 + 0.5) / count as f64).sin().powi(2);
        let total: f64 = (0..count).map(taper).sum();
        let mean = |i: usize| {
            (0..count).map(|at| taper(at) * states[at * dimension + i]).sum::<f64>() / total
        };
        (0..dimension).map(mean).collect()
    }

    pub(crate) fn is_consistent(&self, dimension: usize) -> bool {
        let values = self.samples.count() * dimension;
        [self.samples.states().len(), self.smooth.states().len(), self.rates.len()] == [values; 3]
            && self.measured.len() == dimension
            && self.start.as_ref().is_none_or(|start| start.len() == dimension)
    }
}

/// The indices of the `times` that come next after one of some omissions, and are not the first.
pub(crate) fn breaks<'a>(
    times: &[f64],
    left_out: impl IntoIterator<Item = &'a Omission>,
) -> Vec<usize> {
    let next = |omission: &Omission| times.partition_point(|&time| time <= omission.last);
    let mut breaks: Vec<usize> =
        left_out.into_iter().map(next).filter(|at| (1..times.len()).contains(at)).collect();
    breaks.sort_unstable();
    breaks.dedup();
    breaks
}

/// The stretches into which `breaks` divide `count` samples.
pub(crate) fn between(breaks: &[usize], count: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::once(0).chain(breaks.iter().copied());
    starts.zip(breaks.iter().copied().chain([count])).map(|(start, end)| start..end)
}

/// The root-mean-square distance of a batch of states from `point`, in half-ranges.
pub fn rms_distance(domain: &Domain, states: &[f64], point: &[f64]) -> f64 {
    let squares =
        states.chunks_exact(point.len()).map(|state| domain.distance(state, point).powi(2));
    (squares.sum::<f64>() * point.len() as f64 / states.len() as f64).sqrt()
}
