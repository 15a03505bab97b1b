//! A run as it is kept: thinned, completed and smoothed (Algorithm 1).

use super::{Observation, glitch, thin, trigger};
use crate::Space;
use rayon::prelude::*;
use roa_interp::{Interpolant, Kernel};
use roa_math::robust_deviation;
use roa_sim::{Domain, Experiment, Trajectory};

/// No measurement is taken to be finer than this share of a half-range: integration is not, either.
const FINEST_NOISE: f64 = 1e-5;

/// A run that has samples, ready to learn from.
#[derive(Debug, Clone)]
pub(super) struct Record {
    pub name: String,
    pub stage: usize,
    /// Its place among all the runs told.
    pub index: usize,
    /// The start that was asked for, on the same turn as the samples.
    pub request: Option<Vec<f64>>,
    /// Whether it ended well before the horizon that was asked for.
    pub cut_short: bool,
    /// Whether it began with a rest and a jump, which were left out.
    pub triggered: bool,
    /// Whether each state was measured, rather than derived.
    pub measured: Vec<bool>,
    /// The samples of all states. Full turns are unwrapped.
    pub samples: Trajectory,
    /// The interpolants' values at the same times.
    pub smooth: Trajectory,
    /// The interpolants' derivatives at the same times, as a batch.
    pub rates: Vec<f64>,
}

impl Record {
    /// The start that was asked for, or else the best estimate of it.
    pub fn start(&self) -> &[f64] {
        self.request.as_deref().unwrap_or(self.smooth.start())
    }
}

/// Each state's scatter around its interpolants.
pub(super) fn noise(domain: &Domain, records: &[Record]) -> Vec<f64> {
    let scatter = |(state, scale): (usize, f64)| {
        let errors = |record: &Record| {
            let (raw, smooth) = (record.samples.component(state), record.smooth.component(state));
            raw.into_iter().zip(smooth).map(|(raw, smooth)| raw - smooth)
        };
        robust_deviation(records.iter().flat_map(errors)).max(FINEST_NOISE * scale)
    };
    domain.scales().into_iter().enumerate().map(scatter).collect()
}

/// The records of those of one stage's observations that have samples, the first being run `first_index`.
pub(super) fn prepare(
    space: &Space,
    observations: &[Observation],
    first_index: usize,
) -> Vec<Record> {
    let mut drafts: Vec<Draft> = observations
        .par_iter()
        .enumerate()
        .filter_map(|(place, run)| Draft::new(space, run, first_index + place))
        .collect();
    // An integral comes before its derivative, which may have to be computed from it.
    let depth =
        |state| std::iter::successors(Some(state), |&state| space.integral_of(state)).count();
    let mut order: Vec<usize> = (0..space.dimension()).collect();
    order.sort_by_key(|&state| depth(state));
    for states in order.chunk_by(|&a, &b| depth(a) == depth(b)) {
        for draft in &mut drafts {
            for &state in states {
                if let Some(integral) =
                    space.integral_of(state).filter(|_| draft.values[state].is_empty())
                {
                    draft.values[state] = draft.slopes[integral].clone();
                }
            }
        }
        let fits: Vec<_> = states.par_iter().map(|&state| smooth_state(&drafts, state)).collect();
        for (&state, fits) in states.iter().zip(fits) {
            for (draft, fit) in drafts.iter_mut().zip(fits) {
                (draft.smooth[state], draft.slopes[state]) = fit;
            }
        }
    }
    drafts.into_iter().filter_map(|draft| draft.finish(space)).collect()
}

/// A record in the making, one series for each state.
struct Draft<'a> {
    observation: &'a Observation,
    index: usize,
    triggered: bool,
    times: Vec<f64>,
    values: Vec<Vec<f64>>,
    smooth: Vec<Vec<f64>>,
    slopes: Vec<Vec<f64>>,
}

impl<'a> Draft<'a> {
    fn new(space: &Space, observation: &'a Observation, index: usize) -> Option<Self> {
        let raw = observation.trajectory.as_ref()?;
        let present: Vec<usize> =
            (0..space.dimension()).filter(|state| !observation.absent.contains(state)).collect();
        let mut states = raw.states().to_vec();
        for (column, &state) in present.iter().enumerate() {
            let Some(period) = space.states()[state].period else { continue };
            // From the end backwards, so that a run ends on the turn of the equilibrium.
            let axis = space.domain().axes()[state];
            let mut near = axis.middle();
            for value in states[column..].iter_mut().step_by(present.len()).rev() {
                *value -= period * ((*value - near) / period).round();
                near = if axis.periodic { *value } else { near };
            }
        }
        let mut run = Trajectory::new(raw.times().to_vec(), states).ok()?;
        let trigger = observation.request.is_none().then(|| trigger::first_sample(&run)).flatten();
        if let Some(first) = trigger {
            let states = run.states()[first * present.len()..].to_vec();
            run = Trajectory::new(run.times()[first..].to_vec(), states).ok()?;
        }
        let short = thin::shorten(run);
        let empty = vec![Vec::new(); space.dimension()];
        let mut values = empty.clone();
        present
            .iter()
            .enumerate()
            .for_each(|(column, &state)| values[state] = short.component(column));
        Some(Self {
            observation,
            index,
            triggered: trigger.is_some(),
            times: short.times().to_vec(),
            values,
            smooth: empty.clone(),
            slopes: empty,
        })
    }

    fn finish(self, space: &Space) -> Option<Record> {
        let Observation { name, stage, request, absent, .. } = self.observation;
        let batch = |series: &[Vec<f64>]| {
            (0..self.times.len())
                .flat_map(|at| series.iter().map(move |one| one[at]))
                .collect::<Vec<f64>>()
        };
        let samples = Trajectory::new(self.times.clone(), batch(&self.values)).ok()?;
        let requested_start = |request: &Experiment| {
            let mut start = request.start.clone();
            space.wrap_near(samples.start(), &mut start);
            start
        };
        Some(Record {
            name: name.clone(),
            stage: *stage,
            index: self.index,
            request: request.as_ref().map(requested_start),
            cut_short: request
                .as_ref()
                .is_some_and(|request| samples.duration() < request.horizon - 1.5 * request.dt),
            measured: (0..space.dimension()).map(|state| !absent.contains(&state)).collect(),
            smooth: Trajectory::new(self.times.clone(), batch(&self.smooth)).ok()?,
            rates: batch(&self.slopes),
            triggered: self.triggered,
            samples,
        })
    }
}

/// The smoothed values and slopes of one state of every draft, with one kernel.
fn smooth_state(drafts: &[Draft], state: usize) -> Vec<(Vec<f64>, Vec<f64>)> {
    let patched: Vec<Vec<f64>> =
        drafts.par_iter().map(|draft| glitch::patched(&draft.values[state])).collect();
    let series: Vec<(&[f64], &[f64])> = drafts
        .iter()
        .zip(&patched)
        .map(|(draft, values)| (&draft.times[..], &values[..]))
        .collect();
    let kernel = Kernel::select(&series).ok();
    let smooth = |&(times, values): &(&[f64], &[f64])| match kernel
        .as_ref()
        .and_then(|kernel| Interpolant::fit(times, values, kernel).ok())
    {
        Some(fit) => (fit.values(times), fit.derivatives(times)),
        None => (values.to_vec(), vec![0.0; values.len()]),
    };
    series.par_iter().map(smooth).collect()
}
