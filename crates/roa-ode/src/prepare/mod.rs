//! From raw samples to runs: unwrapped, cut down to free motion, thinned, completed and smoothed (Algorithm 1).

mod clip;
mod drive;
mod glitch;
mod halt;
mod padding;
mod push;
mod rest;
mod screen;
mod signal;
mod swings;
mod thin;
mod trigger;

pub(crate) use screen::Known;

use crate::run::between;
use crate::{OmissionKind, Run, Setup};
use rayon::prelude::*;
use roa_interp::{Interpolant, Kernel};
use roa_sim::{Experiment, Trajectory};
use screen::{Screened, screen};
use std::ops::Range;

/// A run is cut short if it lacks more than this many steps: one may go to rounding the horizon.
const MISSING_STEPS: f64 = 1.5;
/// A log is off scale if it begins this many times as far out as the ranges and the median run go. Degrees for radians are 57.
const OFF_SCALE: f64 = 5.0;

/// Raw samples, with how they were taken.
#[derive(Debug, Clone, Copy)]
pub struct Recording<'a> {
    /// The samples of the measured states.
    pub samples: &'a Trajectory,
    /// The states that they lack. Each must be the derivative of another.
    pub absent: &'a [usize],
    /// What was asked for, unless it is a log.
    pub request: Option<&'a Experiment>,
}

impl Recording<'_> {
    pub(crate) fn fits(&self, setup: &Setup) -> bool {
        let dimension = setup.domain.dimension();
        let is_derived = |&state: &usize| matches!(setup.derivative_of.get(state), Some(Some(_)));
        self.absent.iter().all(is_derived)
            && self.measured(setup).count() == self.samples.dimension()
            && self.request.is_none_or(|request| request.start.len() == dimension)
    }

    /// The state of each column of the samples.
    fn measured(&self, setup: &Setup) -> impl Iterator<Item = usize> {
        (0..setup.domain.dimension()).filter(|state| !self.absent.contains(state))
    }

    /// The samples without the jumps of a full turn, ending on the turn of the ranges.
    fn unwrapped(&self, setup: &Setup) -> Trajectory {
        let mut states = self.samples.states().to_vec();
        for (column, state) in self.measured(setup).enumerate() {
            let axis = setup.domain.axes()[state];
            let mut near = axis.middle();
            for value in states[column..].iter_mut().step_by(self.samples.dimension()).rev() {
                *value = setup.value_near(state, *value, near);
                near = if axis.periodic { *value } else { near };
            }
        }
        Trajectory::new(self.samples.times().to_vec(), states)
            .unwrap_or_else(|_| self.samples.clone())
    }
}

/// Whether each recording is a log that begins far beyond the ranges and most others' reach, as one in other units does.
///
/// It would set the kernels and the frame, and then the others would be the ones that seem not to fit.
pub(crate) fn off_scale(setup: &Setup, recordings: &[Recording]) -> Vec<bool> {
    let reach = |recording: &Recording, rows: Range<usize>| {
        let axes = recording
            .measured(setup)
            .map(|state| (setup.domain.axes()[state], setup.periods[state]));
        let axes: Vec<_> = axes.collect();
        let values = rows.flat_map(|row| recording.samples.state(row).iter().zip(&axes));
        let bounded = values.filter(|(_, (_, period))| period.is_none());
        bounded
            .map(|(value, (axis, _))| 2.0 * (value - axis.middle()).abs() / axis.width())
            .fold(0.0, f64::max)
    };
    let mut reaches: Vec<f64> =
        recordings.iter().map(|it| reach(it, 0..it.samples.count())).collect();
    reaches.sort_by(f64::total_cmp);
    let usual =
        reaches.get(reaches.len().saturating_sub(1) / 2).map_or(1.0, |reach| reach.max(1.0));
    // One reading may be a glitch.
    let is_far = |it: &Recording| {
        (0..it.samples.count().min(2)).all(|row| reach(it, row..row + 1) > OFF_SCALE * usual)
    };
    recordings.iter().map(|it| it.request.is_none() && is_far(it)).collect()
}

/// One state of one run.
#[derive(Default)]
struct Channel {
    samples: Vec<f64>,
    smooth: Vec<f64>,
    rates: Vec<f64>,
}

/// A run for each recording, which must fit `setup`. They share one kernel for each state, in which those that are off scale have no say.
pub(crate) fn prepare(
    setup: &Setup,
    recordings: &[Recording],
    is_off: &[bool],
    known: &mut Known,
) -> Vec<Run> {
    let dimension = setup.domain.dimension();
    let screened = screen(setup, recordings, known);
    let breaks: Vec<Vec<usize>> = screened.iter().map(Screened::breaks).collect();

    // An integral comes before its derivative, which may have to be computed from it.
    let depth = |state: usize| setup.integrals(state).count();
    let mut order: Vec<usize> = (0..dimension).collect();
    order.sort_by_key(|&state| depth(state));
    let mut channels: Vec<Vec<Channel>> = (0..dimension).map(|_| Vec::new()).collect();
    for states in order.chunk_by(|&a, &b| depth(a) == depth(b)) {
        let of_state = |&state: &usize| {
            let series = screened.iter().enumerate().map(|(run, Screened { samples, .. })| {
                let column = recordings[run].measured(setup).position(|other| other == state);
                let values = match (column, setup.derivative_of[state]) {
                    (Some(column), _) => samples.component(column),
                    (None, integral) => {
                        channels[integral.expect("absent states are derived")][run].rates.clone()
                    }
                };
                (samples.times(), values)
            });
            (state, smooth_pieces(series.collect(), &breaks, is_off))
        };
        for (state, smoothed) in states.par_iter().map(of_state).collect::<Vec<_>>() {
            channels[state] = smoothed;
        }
    }

    let assemble = |(run, recording): (usize, &Recording)| {
        let Screened { samples: kept, left_out } = &screened[run];
        let batch = |part: fn(&Channel) -> &[f64]| -> Vec<f64> {
            let state = |at| channels.iter().map(move |runs| part(&runs[run])[at]);
            (0..kept.count()).flat_map(state).collect()
        };
        let trajectory = |part| {
            Trajectory::new(kept.times().to_vec(), batch(part)).expect("channels are finite")
        };
        let samples = trajectory(|channel| &channel.samples);
        let began = recording.samples.times()[0];
        let request_met = recording.request.filter(|_| kept.times()[0] == began);
        // The motion went on while a sensor clipped, and had ended where padding begins.
        let clipped = left_out.iter().filter(|omission| omission.kind != OmissionKind::Padding);
        let ended =
            clipped.fold(kept.times()[kept.count() - 1], |end, omission| omission.last.max(end));
        let lasted = ended - began;
        Run {
            smooth: trajectory(|channel| &channel.smooth),
            rates: batch(|channel| &channel.rates),
            measured: (0..dimension).map(|state| !recording.absent.contains(&state)).collect(),
            start: request_met.map(|asked| setup.point_near(&asked.start, samples.start())),
            cut_short: recording
                .request
                .is_some_and(|asked| lasted < asked.horizon - MISSING_STEPS * asked.dt),
            left_out: left_out.clone(),
            breaks: breaks[run].clone(),
            samples,
        }
    };
    recordings.iter().enumerate().map(assemble).collect()
}

/// Smooths each run's series with one kernel, and never across one of that run's breaks.
fn smooth_pieces(
    series: Vec<(&[f64], Vec<f64>)>,
    breaks: &[Vec<usize>],
    is_off: &[bool],
) -> Vec<Channel> {
    let pieces = series.iter().zip(breaks).flat_map(|((times, values), breaks)| {
        between(breaks, times.len()).map(|piece| (&times[piece.clone()], values[piece].to_vec()))
    });
    let pieces: Vec<_> = pieces.collect();
    let is_off = breaks
        .iter()
        .zip(is_off)
        .flat_map(|(breaks, is)| std::iter::repeat_n(is, breaks.len() + 1));
    let usual = pieces.iter().zip(is_off).filter(|(_, is_off)| !**is_off);
    let usual: Vec<(&[f64], &[f64])> =
        usual.map(|((times, values), _)| (*times, &values[..])).collect();
    let kernel = Kernel::select(&usual).ok();
    let mut pieces = smooth(pieces, kernel).into_iter();
    let join = |breaks: &Vec<usize>| {
        let mut whole = Channel::default();
        for piece in pieces.by_ref().take(breaks.len() + 1) {
            whole.samples.extend(piece.samples);
            whole.smooth.extend(piece.smooth);
            whole.rates.extend(piece.rates);
        }
        whole
    };
    breaks.iter().map(join).collect()
}

/// Smooths series of times and values with one kernel. Values so large that they overflow stay as they are.
fn smooth(series: Vec<(&[f64], Vec<f64>)>, kernel: Option<Kernel>) -> Vec<Channel> {
    let channel = |(times, samples): (&[f64], Vec<f64>)| {
        let (smooth, rates) = kernel
            .and_then(|kernel| Interpolant::fit(times, &samples, &kernel).ok())
            .map(|curve| times.iter().map(|&time| curve.value_and_derivative(time)).unzip())
            .filter(|(values, rates): &(Vec<f64>, Vec<f64>)| {
                values.iter().chain(rates).all(|value| value.is_finite())
            })
            .unwrap_or_else(|| (samples.clone(), vec![0.0; samples.len()]));
        Channel { samples, smooth, rates }
    };
    series.into_par_iter().map(channel).collect()
}
