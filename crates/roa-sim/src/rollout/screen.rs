//! Settles the usual step for a whole block at once: accurate enough, and with nothing happening.

use super::Rollouts;
use super::tsitouras::{Columns, Step, larger, smaller, step_factor};
use crate::field::{LANES, Lanes};

/// The cubic through a step's ends passes them by at most 4/27 of the step times their rates.
const OVERSHOOT: f64 = 0.15;
/// A state this close to a face, in units of the half range, is compared with the face itself.
const CLEAR_OF_FACES: f64 = 1.0 - 1e-6;

/// Where each lane of a block stands.
#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Standing {
    time: Lanes,
    cost: Lanes,
    /// The target's quadratic.
    value: Lanes,
    steps: Lanes,
}

impl Standing {
    /// One lane's time, cost, value and steps.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> [f64; 4] {
        [self.time[lane], self.cost[lane], self.value[lane], self.steps[lane]]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, values: [f64; 4]) {
        [self.time[lane], self.cost[lane], self.value[lane], self.steps[lane]] = values;
    }
}

/// What a step found in each lane of a block.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct StepErrors {
    /// In units of the tolerance.
    pub squared_error: Lanes,
    /// The sum of the rates' sizes at the end, in units of the half ranges.
    pub speed: Lanes,
    /// The length that the error suggests for the next step.
    pub next_length: Lanes,
}

pub(super) struct Screen<'a> {
    settings: &'a Rollouts<'a>,
    pub inverse_scales: Vec<f64>,
    /// From the target's centre, and then a column for sums.
    offsets: Columns,
    /// How close each lane may have come to a face: at 1 it is there.
    reaches: Columns,
}

// Sums over the states stay in memory: the compiler would split a local column into 32 spilled floats.
impl<'a> Screen<'a> {
    pub fn new(settings: &'a Rollouts<'a>) -> Self {
        let scales = settings.domain.scales();
        Self {
            settings,
            inverse_scales: scales.iter().map(|scale| scale.recip()).collect(),
            offsets: Columns::new(scales.len() + 1),
            reaches: Columns::new(1),
        }
    }

    /// Writes where one block stands if its step is taken, and the lengths of its next steps.
    /// Returns a bit for each lane in which the step may have failed, or have ended the rollout.
    #[inline(always)]
    pub fn advance(
        &mut self,
        (step, block): (&Step, usize),
        lengths: &mut Lanes,
        (before, after): (&Standing, &mut Standing),
        findings: &mut StepErrors,
    ) -> u64 {
        let Rollouts { domain, target, horizon, tolerance, max_steps } = *self.settings;
        let first = block * domain.dimension();
        self.write_values(&step.to[first..], &mut after.value);
        let StepErrors { squared_error: errors, speed: speeds, next_length: next_lengths } =
            findings;
        let reaches = &mut self.reaches[0];
        (*errors, *speeds, *reaches) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        for (index, axis) in domain.axes().iter().enumerate() {
            let (column, unit) = (first + index, self.inverse_scales[index]);
            let error = step.error_rate(column);
            for lane in 0..LANES {
                errors[lane] = (error[lane] * unit).mul_add(error[lane] * unit, errors[lane]);
            }
            let (first_rate, last_rate) = (&step.rates[0][column], &step.rates[6][column]);
            for lane in 0..LANES {
                speeds[lane] = last_rate[lane].abs().mul_add(unit, speeds[lane]);
            }
            if !axis.periodic {
                let (from, to, middle) = (&step.from[column], &step.to[column], axis.middle());
                for lane in 0..LANES {
                    let ends = larger((from[lane] - middle).abs(), (to[lane] - middle).abs());
                    let rates = first_rate[lane].abs() + last_rate[lane].abs();
                    let reach = (OVERSHOOT * lengths[lane]).mul_add(rates, ends) * unit;
                    reaches[lane] = larger(reaches[lane], reach);
                }
            }
        }

        let (inverse_tolerance, level) = (tolerance.recip(), target.level());
        let (resting, last_moment) = (self.settings.resting_speed(), self.settings.last_moment());
        let mut marks = 0;
        for lane in 0..LANES {
            let (length, value) = (lengths[lane], after.value[lane]);
            let (time, steps) = (before.time[lane] + length, before.steps[lane] + 1.0);
            let squared_error = errors[lane] * (length * inverse_tolerance).powi(2);
            let next_length = length * step_factor(squared_error);
            after.cost[lane] =
                (0.5 * length).mul_add(before.value[lane] + value, before.cost[lane]);
            (after.time[lane], after.steps[lane]) = (time, steps);
            (errors[lane], next_lengths[lane]) = (squared_error, next_length);
            lengths[lane] = smaller(next_length, horizon - time);
            let usual = (squared_error <= 1.0)
                & (reaches[lane] < CLEAR_OF_FACES)
                & (value > level)
                & (speeds[lane] >= resting)
                & (time < last_moment)
                & (steps < f64::from(max_steps));
            marks |= u64::from(!usual) << lane;
        }
        marks
    }

    /// Writes the target's quadratic at a block of states.
    #[inline(always)]
    pub fn write_values(&mut self, states: &[Lanes], values: &mut Lanes) {
        let Rollouts { domain, target, .. } = *self.settings;
        let Some((row, offsets)) = self.offsets.split_last_mut() else { return };
        *values = [0.0; LANES];
        for (index, axis) in domain.axes().iter().enumerate() {
            let (centre, weights) = (target.centre()[index], target.matrix().row(index));
            let (earlier, [offset, ..]) = offsets.split_at_mut(index) else { return };
            let (state, weight) = (&states[index], weights[index]);
            offset.iter_mut().zip(state).for_each(|(offset, value)| *offset = value - centre);
            if axis.periodic {
                let turn = *axis;
                offset.iter_mut().for_each(|offset| *offset = turn.offset(*offset, 0.0));
            }
            row.iter_mut().zip(&*offset).for_each(|(row, offset)| *row = weight * offset);
            for (earlier, weight) in earlier.iter().zip(weights) {
                for lane in 0..LANES {
                    row[lane] = (2.0 * weight).mul_add(earlier[lane], row[lane]);
                }
            }
            for lane in 0..LANES {
                values[lane] = offset[lane].mul_add(row[lane], values[lane]);
            }
        }
    }
}
