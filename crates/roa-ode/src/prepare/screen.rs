//! Decides which samples of a batch of recordings are free motion, and keeps as few as show it.

use super::clip::{self, Limit};
use super::rest::Rest;
use super::signal::Signal;
use super::{Recording, drive, glitch, padding, push, thin, trigger};
use crate::run::breaks;
use crate::{Omission, OmissionKind, Setup};
use rayon::prelude::*;
use roa_sim::Trajectory;
use std::ops::Range;

/// Fewer samples than this between two omissions show no slope, and are left out with them.
const FEWEST_BETWEEN: usize = 4;

/// What earlier batches showed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Known {
    /// Where their runs rest.
    pub rest: Option<Vec<f64>>,
    /// Where their sensors clip.
    pub limits: Vec<Limit>,
}

/// What is kept of a recording, and what is not.
pub(super) struct Screened {
    pub samples: Trajectory,
    pub left_out: Vec<Omission>,
}

impl Screened {
    /// The samples that follow an omission in the middle.
    pub fn breaks(&self) -> Vec<usize> {
        breaks(self.samples.times(), &self.left_out)
    }
}

/// A recording, unwrapped, without its trigger and a jump to padding. These would mislead the other tests.
struct Trimmed {
    samples: Trajectory,
    /// The same without glitches, if it has any.
    bridged: Option<Trajectory>,
    left_out: Vec<Omission>,
}

pub(super) fn screen(setup: &Setup, recordings: &[Recording], known: &mut Known) -> Vec<Screened> {
    let trimmed: Vec<Trimmed> =
        recordings.par_iter().map(|each| Trimmed::new(setup, each)).collect();
    let pairs = || recordings.par_iter().zip(&trimmed);
    let signals: Vec<Signal> = pairs()
        .map(|(recording, run)| Signal::new(run.clean(), recording.measured(setup)))
        .collect();
    let rest = Rest::new(setup, known.rest.as_deref().or(setup.guess.as_deref()), &signals);
    let frozen: Vec<Option<usize>> =
        signals.par_iter().map(|signal| padding::after_freeze(signal, &rest)).collect();
    // States that all stop at once are not clipped. One alone may be.
    let is_padded = |at: usize| frozen[at].is_some() && signals[at].columns.len() > 1;
    let live: Vec<&Signal> =
        (0..signals.len()).filter(|&at| !is_padded(at)).map(|at| &signals[at]).collect();
    let mut limits = clip::limits(&live, setup.domain.dimension(), &rest);
    limits.retain(|new| !known.limits.iter().any(|old| old.is_of_same_end(new)));
    known.limits.extend(limits);

    let limits = &known.limits;
    let finish = |(at, (recording, run)): (usize, (&Recording, &Trimmed))| {
        let mut left_out = faults_of_sensors(&signals[at], limits, frozen[at]);
        let all = 0..run.samples.count();
        let thinned = thin::thinned(run.clean(), std::slice::from_ref(&all));
        // An experiment is the system's own motion, however it looks.
        if recording.request.is_none() {
            let short = thinned.as_ref().map(|samples| signals[at].thinned(samples));
            left_out.extend(forced(setup, short.as_ref().unwrap_or(&signals[at]), &left_out));
        }
        let samples = if left_out.is_empty() {
            thinned.unwrap_or_else(|| run.samples.clone())
        } else {
            let pieces = pieces(run.samples.times(), &mut left_out);
            thin::thinned(run.clean(), &pieces).unwrap_or_else(|| joined(&run.samples, &pieces))
        };
        left_out.extend(&run.left_out);
        left_out.sort_by(|a, b| a.first.total_cmp(&b.first));
        Screened { samples: thin::excerpts(samples), left_out }
    };
    pairs().enumerate().map(finish).collect()
}

fn omission(kind: OmissionKind, times: &[f64]) -> Omission {
    Omission { kind, first: times[0], last: times[times.len() - 1] }
}

/// The clipped stretches, and the readings from `frozen` on unless they are one of those.
fn faults_of_sensors(signal: &Signal, limits: &[Limit], frozen: Option<usize>) -> Vec<Omission> {
    let mut faults = Vec::new();
    let mut frozen = frozen.map(|first| omission(OmissionKind::Padding, &signal.times[first..]));
    for limit in limits {
        let kind = OmissionKind::Clipped { state: limit.state, limit: limit.value };
        for stretch in limit.stretches(signal) {
            let clipped = omission(kind, &signal.times[stretch]);
            frozen.take_if(|frozen| frozen.last == clipped.last && frozen.first >= clipped.first);
            faults.push(clipped);
        }
    }
    faults.extend(frozen);
    faults
}

/// The drives and pushes of a log, of which `faults` are left out already.
fn forced(setup: &Setup, signal: &Signal, faults: &[Omission]) -> Vec<Omission> {
    // A run that ends in a fault was not seen to come back.
    let end = signal.times[signal.count() - 1];
    if faults.iter().any(|fault| fault.last >= end) {
        return Vec::new();
    }
    let drives = drive::stretches(signal);
    let pushes = push::stretches(signal, &setup.domain, &drives);
    let of = |kind| move |stretch: Range<usize>| omission(kind, &signal.times[stretch]);
    // Clipped swings look held.
    let is_unclipped = |drive: &Omission| {
        faults.iter().all(|fault| fault.last < drive.first || drive.last < fault.first)
    };
    let drives = drives.into_iter().map(of(OmissionKind::Drive)).filter(is_unclipped);
    drives.chain(pushes.into_iter().map(of(OmissionKind::Push))).collect()
}

/// The stretches of samples that remain, of which there is always one. Omissions grow over those that are too short.
fn pieces(times: &[f64], left_out: &mut [Omission]) -> Vec<Range<usize>> {
    left_out.sort_by(|a, b| a.first.total_cmp(&b.first));
    let (mut pieces, mut next) = (Vec::new(), 0);
    for omission in left_out.iter_mut() {
        let first = times.partition_point(|&time| time < omission.first);
        // However short, the beginning shows where the run was lost from.
        if first >= next + FEWEST_BETWEEN || (next == 0 && first > 0) {
            pieces.push(next..first);
        } else if first > next {
            omission.first = times[next];
        }
        next = next.max(times.partition_point(|&time| time <= omission.last));
    }
    if next < times.len() {
        pieces.push(next..times.len());
    }
    if pieces.is_empty() {
        pieces.push(0..1);
    }
    pieces
}

fn joined(run: &Trajectory, pieces: &[Range<usize>]) -> Trajectory {
    let kept = || pieces.iter().cloned().flatten();
    let states = kept().flat_map(|at| run.state(at)).copied().collect();
    Trajectory::new(kept().map(|at| run.times()[at]).collect(), states)
        .expect("some of a trajectory's samples are a trajectory")
}

fn part(run: &Trajectory, samples: Range<usize>) -> Trajectory {
    joined(run, &[samples])
}

impl Trimmed {
    fn new(setup: &Setup, recording: &Recording) -> Self {
        let (mut samples, mut left_out) = (recording.unwrapped(setup), Vec::new());
        let bridged = glitch::bridged(&samples);
        let signal = Signal::new(bridged.as_ref().unwrap_or(&samples), recording.measured(setup));
        if let Some(first) = padding::after_jump(&signal, &setup.domain) {
            left_out.push(omission(OmissionKind::Padding, &samples.times()[first..]));
            // The turn that it ends on was the padding's.
            let live = part(recording.samples, 0..first);
            samples = Recording { samples: &live, ..*recording }.unwrapped(setup);
        }
        // An experiment begins at its start, so only a log has a part before a trigger.
        if let Some(first) =
            recording.request.is_none().then(|| trigger::first_sample(&samples)).flatten()
        {
            left_out.insert(0, omission(OmissionKind::Trigger, &samples.times()[..first]));
            samples = part(&samples, first..samples.count());
        }
        let bridged = if left_out.is_empty() { bridged } else { glitch::bridged(&samples) };
        Self { samples, bridged, left_out }
    }

    fn clean(&self) -> &Trajectory {
        self.bridged.as_ref().unwrap_or(&self.samples)
    }
}
