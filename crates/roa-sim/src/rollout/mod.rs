//! The fates of many starts at once.
//!
//! Each start takes its own adaptive steps, but all arithmetic is done on blocks of starts, which a
//! finished start leaves to make room for the next.

mod batch;
mod rough;
mod screen;
mod tsitouras;

use crate::field::LANES;
use crate::{Domain, Ellipsoid, Field};
use batch::Batch;
use rayon::prelude::*;

/// The most starts in one parallel task. A start's result does not depend on it.
const TASK: usize = 2048;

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
        let task = count.div_ceil(2 * rayon::current_num_threads()).next_multiple_of(LANES);
        let task = task.clamp(LANES, TASK);
        let mut results = vec![Rollout { fate: Fate::Undecided, time: 0.0, cost: 0.0 }; count];
        let mut ends = starts.to_vec();
        results.par_chunks_mut(task).zip(ends.par_chunks_mut(task * dimension)).for_each(
            |(results, states)| {
                let mut batch = Batch::new(self, field, results.len());
                roa_math::vectorised(
                    #[inline(always)]
                    || batch.drain(states, results),
                );
            },
        );
        (results, ends)
    }

    /// Below this speed, in half ranges, the whole horizon would move a state next to nothing.
    fn resting_speed(&self) -> f64 {
        1e3 * self.tolerance / self.horizon
    }

    /// The horizon, less the rounding of a sum of steps.
    fn last_moment(&self) -> f64 {
        self.horizon * (1.0 - 1e-14)
    }
}
