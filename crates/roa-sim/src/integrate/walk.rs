//! A run under way, which the solvers advance in turn.
//!
//! They see offsets from the start in units of the half-ranges, over a time span of 1.

use super::AtFace;
use crate::{Domain, Field};

/// No stable system has an offset or a rate this large, and the solvers' squares of them overflow soon after.
const BLOWN_UP: f64 = 1e100;

/// Why a leg ended, if the run has not.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Halt {
    /// It used its steps.
    Steps,
    /// Stability sets the length of the steps, and not accuracy.
    Stiff,
    /// No step was accepted any more.
    Stuck,
    /// The last steps were held back by rates that are not numbers.
    Undefined,
}

/// The field as the solvers see it.
#[derive(Clone)]
pub(super) struct Scaled<'a> {
    field: &'a dyn Field,
    domain: &'a Domain,
    scales: Vec<f64>,
    start: &'a [f64],
    span: f64,
    at_face: AtFace,
}

impl Scaled<'_> {
    fn state(&self, offset: &[f64]) -> Vec<f64> {
        (0..offset.len()).map(|i| self.start[i] + offset[i] * self.scales[i]).collect()
    }

    pub fn write_rate(&self, offset: &[f64], rate: &mut [f64]) {
        self.field.write_rates(&self.state(offset), rate);
        for (rate, scale) in rate.iter_mut().zip(&self.scales) {
            *rate *= self.span / scale;
        }
    }

    fn is_outside(&self, offset: &[f64]) -> bool {
        self.at_face == AtFace::Stop && !self.domain.contains(&self.state(offset))
    }
}

pub(super) struct Walk<'a> {
    pub problem: Scaled<'a>,
    /// The times of the samples that are wanted. An escape cuts them short.
    fractions: Vec<f64>,
    pub samples: Vec<f64>,
    /// When the present leg began, and how long it has lasted.
    epoch: f64,
    elapsed: f64,
    pub offset: Vec<f64>,
    pub escaped: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        field: &'a dyn Field,
        domain: &'a Domain,
        start: &'a [f64],
        times: &[f64],
        at_face: AtFace,
    ) -> Self {
        let span = times[times.len() - 1] - times[0];
        Self {
            problem: Scaled { field, domain, scales: domain.scales(), start, span, at_face },
            fractions: times.iter().map(|time| (time - times[0]) / span).collect(),
            samples: start.to_vec(),
            epoch: 0.0,
            elapsed: 0.0,
            offset: vec![0.0; start.len()],
            escaped: false,
        }
    }

    /// Sets the solvers' clock back to zero.
    pub fn begin_leg(&mut self) {
        self.epoch += std::mem::take(&mut self.elapsed);
    }

    /// The time that is left.
    pub fn remaining(&self) -> f64 {
        1.0 - self.epoch - self.elapsed
    }

    /// Takes in a step's end. Returns whether the solver has passed the last sample that is wanted.
    pub fn step_to(&mut self, time: f64, offset: &[f64]) -> bool {
        self.elapsed = time;
        self.offset.copy_from_slice(offset);
        // The last step may end past the last sample, where an escape no longer counts.
        let next = |walk: &Self| walk.fractions.partition_point(|at| at - walk.epoch < time);
        if !self.escaped && self.problem.is_outside(offset) && next(self) < self.fractions.len() {
            self.escaped = true;
            self.fractions.truncate(next(self) + 1);
        }
        self.fractions.last().is_some_and(|last| last - self.epoch <= time)
    }

    /// Takes the samples that the leg has passed, from its solution at a time.
    pub fn sample(&mut self, mut solution: impl FnMut(f64) -> Option<Vec<f64>>) {
        while let Some(time) = self.fractions.get(self.taken()).map(|at| (at - self.epoch).max(0.0))
            && time <= self.elapsed
            && let Some(offset) = solution(time)
            && offset.iter().all(|part| part.abs() < BLOWN_UP)
        {
            self.samples.extend(self.problem.state(&offset));
            if self.problem.is_outside(&offset) {
                self.escaped = true;
                self.fractions.truncate(self.taken());
            }
        }
    }

    fn taken(&self) -> usize {
        self.samples.len() / self.offset.len()
    }

    pub fn is_done(&self) -> bool {
        self.taken() >= self.fractions.len()
    }

    pub fn has_blown_up(&self) -> bool {
        let mut rate = vec![0.0; self.offset.len()];
        self.problem.write_rate(&self.offset, &mut rate);
        !rate.iter().chain(&self.offset).all(|part| part.abs() < BLOWN_UP)
    }
}
