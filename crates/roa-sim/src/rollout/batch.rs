//! The starts in flight: which lane each has, and when it is done.

use super::screen::{Screen, Standing, StepErrors};
use super::tsitouras::{Step, larger, smaller};
use super::{Fate, Rollout, Rollouts};
use crate::Field;
use crate::field::{LANES, Lanes, read_lane, write_lane};

/// Columns of states in flight: enough to make a call of the field worth its cost, and few enough
/// for the first-level cache to hold all their stages.
const COLUMNS: usize = 8;
/// The first step moves at most this share of a half range, and lasts at most this share of the horizon.
const FIRST_MOVE: f64 = 0.02;
const FIRST_TIME: f64 = 0.01;
/// A step below this share of the horizon no longer moves the clock.
const SHORTEST: f64 = 1e-15;

/// The lanes in use are the first ones, counted through all blocks.
pub(super) struct Batch<'a> {
    settings: &'a Rollouts<'a>,
    field: &'a dyn Field,
    dimension: usize,
    screen: Screen<'a>,
    step: Step,
    /// The start in each lane.
    starts: Vec<usize>,
    /// The length of each lane's next step.
    lengths: Vec<Lanes>,
    /// At the start of the step, and at its end.
    progress: [Vec<Standing>; 2],
    findings: StepErrors,
}

/// What is known of a block of starts before they take a step.
struct Waiting {
    states: Vec<Lanes>,
    rates: Vec<Lanes>,
    values: Lanes,
    lengths: Lanes,
}

impl<'a> Batch<'a> {
    pub fn new(settings: &'a Rollouts<'a>, field: &'a dyn Field, count: usize) -> Self {
        let dimension = settings.domain.dimension();
        let blocks = COLUMNS.div_ceil(dimension).min(count.div_ceil(LANES));
        Self {
            settings,
            field,
            dimension,
            screen: Screen::new(settings),
            step: Step::new(dimension, blocks),
            starts: Vec::with_capacity(blocks * LANES),
            lengths: vec![[0.0; LANES]; blocks],
            progress: std::array::from_fn(|_| vec![Standing::default(); blocks]),
            findings: StepErrors::default(),
        }
    }

    /// Runs every start in `states` to its end, which takes its place.
    #[inline(always)]
    pub fn drain(&mut self, states: &mut [f64], results: &mut [Rollout]) {
        let dimension = self.dimension;
        let (columns, column) = (vec![[0.0; LANES]; dimension], [0.0; LANES]);
        let mut waiting =
            Waiting { states: columns.clone(), rates: columns, values: column, lengths: column };
        let (mut queue, mut ended) = (0..results.len(), Vec::new());
        loop {
            // A lane that has ended goes to the next start, and failing that to the last lane's.
            while let Some(lane) = ended.last().copied().or(self.free_lane()) {
                let Some(start) = queue.next() else { break };
                if start % LANES == 0 {
                    self.prepare(&states[start * dimension..], &mut waiting);
                }
                match self.fate_at_start(&states[start * dimension..][..dimension], &waiting, start)
                {
                    Some(fate) => results[start].fate = fate,
                    None => {
                        ended.pop();
                        self.admit(lane, start, &waiting);
                    }
                }
            }
            while let Some(lane) = ended.pop() {
                self.close(lane);
            }
            if self.starts.is_empty() {
                return;
            }
            self.step.attempt(self.field, self.starts.len(), &self.lengths);
            self.judge(
                #[inline(always)]
                |batch, lane, rollout| {
                    let start = batch.starts[lane];
                    results[start] = rollout;
                    read_lane(&batch.step.to, lane, &mut states[start * dimension..][..dimension]);
                    ended.push(lane);
                },
            );
            self.step.swap_ends();
            self.progress.swap(0, 1);
        }
    }

    #[inline(always)]
    fn free_lane(&self) -> Option<usize> {
        Some(self.starts.len()).filter(|&lane| lane < self.lengths.len() * LANES)
    }

    /// Looks at the first block of `states`.
    #[inline(always)]
    fn prepare(&mut self, states: &[f64], waiting: &mut Waiting) {
        let count = LANES.min(states.len() / self.dimension);
        for (lane, state) in states.chunks_exact(self.dimension).take(count).enumerate() {
            write_lane(&mut waiting.states, lane, state);
        }
        self.field.write_block_rates(count, &waiting.states, &mut waiting.rates);
        self.screen.write_values(&waiting.states, &mut waiting.values);
        let (mut speeds, mut poison) = ([0.0; LANES], [0.0; LANES]);
        for (rates, unit) in waiting.rates.iter().zip(&self.screen.inverse_scales) {
            for lane in 0..LANES {
                speeds[lane] = larger(speeds[lane], rates[lane].abs() * unit);
                poison[lane] += 0.0 * rates[lane];
            }
        }
        // NaN where a rate is not finite.
        let longest = FIRST_TIME * self.settings.horizon;
        for lane in 0..LANES {
            waiting.lengths[lane] = smaller(FIRST_MOVE / speeds[lane], longest) + poison[lane];
        }
    }

    #[inline(always)]
    fn fate_at_start(&self, state: &[f64], waiting: &Waiting, start: usize) -> Option<Fate> {
        if !self.settings.domain.contains(state) {
            Some(Fate::Escaped)
        } else if waiting.values[start % LANES] <= self.settings.target.level() {
            Some(Fate::Returned)
        } else {
            waiting.lengths[start % LANES].is_nan().then_some(Fate::Failed)
        }
    }

    #[inline(always)]
    fn admit(&mut self, lane: usize, start: usize, waiting: &Waiting) {
        match self.starts.get_mut(lane) {
            Some(place) => *place = start,
            None => self.starts.push(start),
        }
        let (block, here, there) = (lane / LANES, lane % LANES, start % LANES);
        let first = block * self.dimension;
        copy_lane((&waiting.states, there), (&mut self.step.from[first..], here));
        copy_lane((&waiting.rates, there), (&mut self.step.rates[0][first..], here));
        self.lengths[block][here] = waiting.lengths[there];
        self.progress[0][block].set(here, [0.0, 0.0, waiting.values[there], 0.0]);
    }

    /// Moves the last lane's start into `lane`.
    fn close(&mut self, lane: usize) {
        self.starts.swap_remove(lane);
        let last = self.starts.len();
        let (block, here, last_block, there) =
            (lane / LANES, lane % LANES, last / LANES, last % LANES);
        for columns in [&mut *self.step.from, &mut *self.step.rates[0]] {
            for index in 0..self.dimension {
                columns[block * self.dimension + index][here] =
                    columns[last_block * self.dimension + index][there];
            }
        }
        let progress = self.progress[0][last_block].get(there);
        self.progress[0][block].set(here, progress);
        self.lengths[block][here] = self.lengths[last_block][there];
        // An idle lane stands still, so that it cannot drift among the slow subnormal numbers.
        self.lengths[last_block][there] = 0.0;
    }

    /// Takes or rejects each lane's step, and tells of those that have ended, in rising order.
    #[inline(always)]
    fn judge(&mut self, mut tell: impl FnMut(&Self, usize, Rollout)) {
        for block in 0..self.starts.len().div_ceil(LANES) {
            let [before, after] = &mut self.progress;
            let taken = self.lengths[block];
            let mut marks = self.screen.advance(
                (&self.step, block),
                &mut self.lengths[block],
                (&before[block], &mut after[block]),
                &mut self.findings,
            );
            marks &= (1 << LANES.min(self.starts.len() - block * LANES)) - 1;
            while marks != 0 {
                let here = marks.trailing_zeros() as usize % LANES;
                marks &= marks - 1;
                let fate = if self.findings.squared_error[here] <= 1.0 {
                    self.fate_after_step(block, here, taken[here])
                } else {
                    self.reject(block, here)
                };
                let [time, cost, _, steps] = self.progress[1][block].get(here);
                let out_of_steps = steps >= f64::from(self.settings.max_steps);
                if let Some(fate) = fate.or(out_of_steps.then_some(Fate::Undecided)) {
                    tell(self, block * LANES + here, Rollout { fate, time, cost });
                }
            }
        }
    }

    #[inline(always)]
    fn fate_after_step(&self, block: usize, here: usize, length: f64) -> Option<Fate> {
        let Rollouts { domain, target, tolerance, .. } = *self.settings;
        let Step { from, to, rates, .. } = &self.step;
        let mut escaped = false;
        for (column, axis) in (block * self.dimension..).zip(domain.axes()) {
            let (first_slope, last_slope) = (rates[0][column][here], rates[6][column][here]);
            let (from, to) = (from[column][here], to[column][here]);
            escaped |= !axis.contains(to)
                || (first_slope * last_slope < 0.0
                    && !axis.contains(turning_point(
                        from,
                        to,
                        length * first_slope,
                        length * last_slope,
                    )));
        }
        let ([time, _, value, _], speed) =
            (self.progress[1][block].get(here), self.findings.speed[here]);
        if escaped {
            Some(Fate::Escaped)
        } else if value <= target.level() {
            Some(Fate::Returned)
        } else if speed < self.settings.resting_speed() && speed * length < 10.0 * tolerance {
            Some(Fate::Settled)
        } else {
            (time >= self.settings.last_moment()).then_some(Fate::Undecided)
        }
    }

    /// Makes a lane's step end where it began.
    #[inline(always)]
    fn reject(&mut self, block: usize, here: usize) -> Option<Fate> {
        let columns = block * self.dimension..(block + 1) * self.dimension;
        let Step { from, to, rates: [first_rates, .., last_rates], .. } = &mut self.step;
        copy_lane((&from[columns.clone()], here), (&mut to[columns.clone()], here));
        copy_lane((&first_rates[columns.clone()], here), (&mut last_rates[columns], here));
        let [time, cost, value, steps] = self.progress[0][block].get(here);
        self.progress[1][block].set(here, [time, cost, value, steps + 1.0]);
        let length = self.findings.next_length[here];
        self.lengths[block][here] = length;
        (length < SHORTEST * self.settings.horizon).then_some(Fate::Failed)
    }
}

#[inline(always)]
fn copy_lane((source, there): (&[Lanes], usize), (target, here): (&mut [Lanes], usize)) {
    source.iter().zip(target).for_each(|(source, target)| target[here] = source[there]);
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
