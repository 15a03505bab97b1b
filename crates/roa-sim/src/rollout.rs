//! The fates of many starts at once.
//!
//! Each start takes its own adaptive steps of Dormand and Prince's 5(4) pair, but the field is
//! called on a whole batch, which a finished start leaves to make room for the next.

use crate::{Domain, Ellipsoid, Field};
use rayon::prelude::*;

/// Starts in flight: enough to fill the field's SIMD lanes, few enough for the first-level cache.
const LANES: usize = 128;
/// Starts in one parallel task. A start's result does not depend on it.
const TASK: usize = 1024;

/// The pair's stage weights. The last row is the step itself, so its rate begins the next step.
const STAGES: [[f64; 6]; 6] = [
    [1.0 / 5.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    [3.0 / 40.0, 9.0 / 40.0, 0.0, 0.0, 0.0, 0.0],
    [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0, 0.0, 0.0, 0.0],
    [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0, 0.0, 0.0],
    [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0, 0.0],
    [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
/// The difference between the fifth- and fourth-order steps.
const ERROR: [f64; 7] = [
    71.0 / 57600.0,
    0.0,
    -71.0 / 16695.0,
    71.0 / 1920.0,
    -17253.0 / 339200.0,
    22.0 / 525.0,
    -1.0 / 40.0,
];

/// What became of a start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It reached the target without leaving the ranges.
    Returned,
    /// It left the ranges.
    Escaped,
    /// It came to rest somewhere else.
    Settled,
    /// It had done none of those when time or steps ran out.
    Undecided,
    /// The field was not a number on its way.
    Failed,
}

/// The result for one start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rollout {
    /// What became of it.
    pub fate: Fate,
    /// When that was known.
    pub time: f64,
    /// The integral of the target's quadratic d'Pd until then.
    pub cost: f64,
}

/// What to look for in rollouts, and how hard.
#[derive(Debug, Clone)]
pub struct Rollouts<'a> {
    /// The ranges that a start must not leave.
    pub domain: &'a Domain,
    /// The set in which a start has returned.
    pub target: &'a Ellipsoid,
    /// The time after which a start is undecided.
    pub horizon: f64,
    /// The error allowed in a step, as a share of each range.
    pub tolerance: f64,
    /// The steps after which a start is undecided.
    pub max_steps: u32,
}

impl<'a> Rollouts<'a> {
    /// Rollouts that place a boundary to about a hundred-thousandth of the ranges.
    pub fn new(domain: &'a Domain, target: &'a Ellipsoid, horizon: f64) -> Self {
        Self { domain, target, horizon, tolerance: 1e-6, max_steps: 50_000 }
    }

    /// Follows `field` from each of a batch of starts, in parallel.
    pub fn run(&self, field: &dyn Field, starts: &[f64]) -> Vec<Rollout> {
        self.run_with_ends(field, starts).0
    }

    /// Whether each start returns.
    pub fn returned(&self, field: &dyn Field, starts: &[f64]) -> Vec<bool> {
        self.run(field, starts).iter().map(|rollout| rollout.fate == Fate::Returned).collect()
    }

    /// [`Self::run`], and the batch of states at which the rollouts ended.
    pub fn run_with_ends(&self, field: &dyn Field, starts: &[f64]) -> (Vec<Rollout>, Vec<f64>) {
        let dimension = self.domain.dimension();
        let count = starts.len() / dimension;
        let task = count.div_ceil(2 * rayon::current_num_threads()).clamp(LANES / 2, TASK);
        let mut results = vec![Rollout { fate: Fate::Undecided, time: 0.0, cost: 0.0 }; count];
        let mut ends = starts.to_vec();
        results.par_chunks_mut(task).zip(ends.par_chunks_mut(task * dimension)).for_each(
            |(results, states)| {
                let mut batch = Batch::new(self, field);
                crate::linalg::vectorised(
                    #[inline(always)]
                    || batch.drain(states, results),
                );
            },
        );
        (results, ends)
    }
}

/// One start in flight.
#[derive(Clone, Copy)]
struct Lane {
    start: usize,
    time: f64,
    step: f64,
    steps: u32,
    cost: f64,
    /// The target's quadratic at the present state.
    value: f64,
}

struct Batch<'a> {
    settings: &'a Rollouts<'a>,
    field: &'a dyn Field,
    dimension: usize,
    inverse_scales: Vec<f64>,
    lanes: Vec<Lane>,
    states: Vec<f64>,
    trial: Vec<f64>,
    /// Each lane's step, repeated for each of its states.
    steps: Vec<f64>,
    errors: Vec<f64>,
    rates: [Vec<f64>; 7],
}

impl<'a> Batch<'a> {
    fn new(settings: &'a Rollouts<'a>, field: &'a dyn Field) -> Self {
        let dimension = settings.domain.dimension();
        let zeros = || vec![0.0; LANES * dimension];
        Self {
            settings,
            field,
            dimension,
            inverse_scales: settings.domain.scales().iter().map(|scale| scale.recip()).collect(),
            lanes: Vec::with_capacity(LANES),
            states: zeros(),
            trial: zeros(),
            steps: zeros(),
            errors: zeros(),
            rates: std::array::from_fn(|_| zeros()),
        }
    }

    /// Runs every start in `states` to its end, which takes its place.
    #[inline(always)]
    fn drain(&mut self, states: &mut [f64], results: &mut [Rollout]) {
        let dimension = self.dimension;
        let first_rates = self.field.rates(states);
        let mut waiting = 0..results.len();
        loop {
            while self.lanes.len() < LANES
                && let Some(start) = waiting.next()
            {
                let span = start * dimension..(start + 1) * dimension;
                if let Some(fate) = self.admit(start, &states[span.clone()], &first_rates[span]) {
                    results[start].fate = fate;
                }
            }
            if self.lanes.is_empty() {
                return;
            }
            self.try_steps();
            for lane in (0..self.lanes.len()).rev() {
                if let Some(fate) = self.judge_step(lane) {
                    let Lane { start, time, cost, .. } = self.lanes.swap_remove(lane);
                    results[start] = Rollout { fate, time, cost };
                    let (here, last) = (lane * dimension, self.lanes.len() * dimension);
                    states[start * dimension..][..dimension]
                        .copy_from_slice(&self.states[here..][..dimension]);
                    self.states.copy_within(last..last + dimension, here);
                    self.rates[0].copy_within(last..last + dimension, here);
                }
            }
        }
    }

    /// Gives a start a lane, unless its fate is known already.
    fn admit(&mut self, start: usize, state: &[f64], rate: &[f64]) -> Option<Fate> {
        let Rollouts { domain, target, horizon, .. } = *self.settings;
        let value = target.value(domain, state);
        if !domain.contains(state) {
            return Some(Fate::Escaped);
        } else if value <= target.level() {
            return Some(Fate::Returned);
        } else if !rate.iter().all(|rate| rate.is_finite()) {
            return Some(Fate::Failed);
        }
        let speed = rate
            .iter()
            .zip(&self.inverse_scales)
            .map(|(rate, unit)| (rate * unit).abs())
            .fold(0.0, f64::max);
        let here = self.lanes.len() * self.dimension;
        self.states[here..][..self.dimension].copy_from_slice(state);
        self.rates[0][here..][..self.dimension].copy_from_slice(rate);
        let step = (0.02 / speed).min(0.01 * horizon);
        self.lanes.push(Lane { start, time: 0.0, step, steps: 0, cost: 0.0, value });
        None
    }

    /// Fills `trial`, its rate and `errors` for one step of every lane.
    #[inline(always)]
    fn try_steps(&mut self) {
        for (steps, lane) in self.steps.chunks_exact_mut(self.dimension).zip(&self.lanes) {
            steps.iter_mut().for_each(|step| *step = lane.step);
        }
        self.stage::<1>();
        self.stage::<2>();
        self.stage::<3>();
        self.stage::<4>();
        self.stage::<5>();
        self.stage::<6>();
        let used = self.lanes.len() * self.dimension;
        let rates: [&[f64]; 7] = std::array::from_fn(|stage| &self.rates[stage][..used]);
        for (i, (error, step)) in
            self.errors[..used].iter_mut().zip(&self.steps[..used]).enumerate()
        {
            *error = step * (0..7).map(|stage| ERROR[stage] * rates[stage][i]).sum::<f64>();
        }
    }

    #[inline(always)]
    fn stage<const KNOWN: usize>(&mut self) {
        let used = self.lanes.len() * self.dimension;
        let rates: [&[f64]; KNOWN] = std::array::from_fn(|stage| &self.rates[stage][..used]);
        let (states, steps) = (&self.states[..used], &self.steps[..used]);
        for (i, trial) in self.trial[..used].iter_mut().enumerate() {
            let slope: f64 =
                (0..KNOWN).map(|stage| STAGES[KNOWN - 1][stage] * rates[stage][i]).sum();
            *trial = states[i] + steps[i] * slope;
        }
        self.field.write_rates(&self.trial[..used], &mut self.rates[KNOWN][..used]);
    }

    /// Takes or rejects a lane's step, chooses the next, and returns its fate once that is known.
    #[inline(always)]
    fn judge_step(&mut self, index: usize) -> Option<Fate> {
        let Rollouts { domain, target, horizon, tolerance, max_steps } = *self.settings;
        let here = index * self.dimension;
        let lane = &mut self.lanes[index];
        let step = lane.step;
        let scaled_errors =
            self.errors[here..].iter().zip(&self.inverse_scales).map(|(error, unit)| error * unit);
        let squared_error =
            scaled_errors.map(|error| error * error).sum::<f64>() / (tolerance * tolerance);
        lane.step *= step_factor(squared_error);
        lane.steps += 1;
        if squared_error <= 1.0 {
            let (mut escaped, mut speed) = (false, 0.0);
            for (i, axis) in domain.axes().iter().enumerate() {
                let (from, to) = (self.states[here + i], self.trial[here + i]);
                let (rate, next_rate) = (self.rates[0][here + i], self.rates[6][here + i]);
                escaped |= !axis.contains(to)
                    || (rate * next_rate < 0.0
                        && !axis.contains(turning_point(from, to, step * rate, step * next_rate)));
                speed += (next_rate * self.inverse_scales[i]).abs();
                (self.states[here + i], self.rates[0][here + i]) = (to, next_rate);
            }
            let value = target.value(domain, &self.states[here..][..self.dimension]);
            lane.cost += 0.5 * step * (lane.value + value);
            lane.time += step;
            lane.value = value;
            if escaped {
                return Some(Fate::Escaped);
            } else if value <= target.level() {
                return Some(Fate::Returned);
            } else if speed * horizon < 1e3 * tolerance && speed * step < 10.0 * tolerance {
                return Some(Fate::Settled);
            } else if lane.time >= horizon * (1.0 - 1e-14) {
                return Some(Fate::Undecided);
            }
        } else if lane.step < 1e-15 * horizon {
            return Some(Fate::Failed);
        }
        lane.step = lane.step.min(horizon - lane.time);
        (lane.steps >= max_steps).then_some(Fate::Undecided)
    }
}

/// 0.9 error^(-1/5), within bounds. A float's bits are its logarithm to 6%, which is close enough.
#[inline(always)]
fn step_factor(squared_error: f64) -> f64 {
    const ONE: i64 = 1.0f64.to_bits() as i64;
    let root = f64::from_bits((ONE - (squared_error.abs().to_bits() as i64 - ONE) / 10) as u64);
    if squared_error < f64::INFINITY { (0.85 * root).clamp(0.2, 5.0) } else { 0.2 }
}

/// The extreme value within a step in which a state turns round, from the cubic through its ends.
/// A run can leave its range and come back between two steps.
#[inline(always)]
fn turning_point(from: f64, to: f64, first_slope: f64, last_slope: f64) -> f64 {
    let at = first_slope / (first_slope - last_slope);
    let change = to - from;
    from + at * change
        + at * (1.0 - at) * ((1.0 - at) * (first_slope - change) - at * (last_slope - change))
}
