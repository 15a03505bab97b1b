//! What a model says of batches of states, and of the run from one.

use super::Model;
use crate::Evidence;
use rayon::prelude::*;
use roa_sim::{AtFace, Field, Linearisation, Solution, TrajectoryError};

/// The most rows that [`Model::predict`] returns.
const MAX_PREDICTION: f64 = 1e7;
/// Wrapping errs by a rounding of the whole angle, which beyond this many turns is no longer negligible.
const MAX_TURNS: f64 = 1_048_576.0;
/// States in one parallel task.
const TASK: usize = 4096;

/// Why there is no prediction.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PredictError {
    /// The times are not usable.
    #[error(
        "dt must be positive and the horizon between 0 and {MAX_PREDICTION} times dt, not dt = {dt} and horizon = {horizon}"
    )]
    Times {
        /// The interval asked for.
        dt: f64,
        /// The length asked for.
        horizon: f64,
    },
    /// The start is not usable.
    #[error("the start cannot be used: {0}")]
    Start(#[from] TrajectoryError),
}

impl Model {
    /// The inputs that the controller gives at each of a batch of states.
    pub fn inputs(&self, states: &[f64]) -> Vec<f64> {
        let Some(law) = &self.law else { return Vec::new() };
        self.each(states, law.outputs(), |wrapped, inputs| law.evaluate(wrapped, inputs))
    }

    /// V at each of a batch of states.
    pub fn values(&self, states: &[f64]) -> Vec<f64> {
        self.each(states, 1, |wrapped, values| self.value.evaluate(wrapped, values))
    }

    /// The rate at each of a batch of states.
    pub fn rates(&self, states: &[f64]) -> Vec<f64> {
        self.each(states, self.domain().dimension(), |wrapped, rates| {
            self.plant.write_rates(wrapped, rates)
        })
    }

    /// Whether each of a batch of states is in the region. NaN, states outside the ranges and angles
    /// of more than a million turns are not.
    pub fn contains(&self, states: &[f64]) -> Vec<bool> {
        self.where_inside(states, |_| true)
    }

    /// `result` of V at those of a batch of states that are in the region, and the default at the others.
    pub(crate) fn where_inside<T: Clone + Default + Send>(
        &self,
        states: &[f64],
        result: impl Fn(f64) -> T + Sync,
    ) -> Vec<T> {
        let mut results = self.each(states, 1, |wrapped, results| {
            if self.evidence() != Evidence::None {
                let pairs =
                    wrapped.chunks_exact(self.domain().dimension()).zip(self.value.values(wrapped));
                for (slot, (state, value)) in results.iter_mut().zip(pairs) {
                    let inside =
                        value <= self.level() && value.is_finite() && self.domain().contains(state);
                    *slot = if inside { result(value) } else { T::default() };
                }
            }
        });
        for (index, (state, axis)) in
            self.space().states().iter().zip(self.domain().axes()).enumerate()
        {
            let Some(period) = state.period else { continue };
            let values = states.iter().skip(index).step_by(self.domain().dimension());
            for (slot, value) in results.iter_mut().zip(values) {
                if !((value - axis.middle()).abs() <= MAX_TURNS * period) {
                    *slot = T::default();
                }
            }
        }
        results
    }

    /// The run from `start`, sampled every `dt`. It goes on outside the ranges, and ends early only if it blows up
    /// or the solver gives up.
    pub fn predict(&self, start: &[f64], dt: f64, horizon: f64) -> Result<Solution, PredictError> {
        if !(dt > 0.0 && dt.is_finite() && (0.0..=MAX_PREDICTION).contains(&(horizon / dt))) {
            return Err(PredictError::Times { dt, horizon });
        }
        let times = roa_sim::regular_times(dt, horizon);
        Ok(roa_sim::integrate(self, self.domain(), start, &times, AtFace::Continue)?)
    }

    /// Whether [`Self::equilibrium`] is one. Without a region, it may be no more than the guess.
    pub fn has_equilibrium(&self) -> bool {
        /// Points within this share of the half-ranges are one equilibrium, even if it is degenerate.
        const SAME_POINT: f64 = 1e-4;
        let (domain, point) = (self.domain(), self.equilibrium());
        self.evidence() != Evidence::None
            || roa_sim::find_equilibrium(self.field(), domain, point)
                .is_some_and(|found| domain.distance(&found, point) < SAME_POINT)
    }

    /// The linear system at the equilibrium, unless the Jacobian there is not finite.
    pub fn linearisation(&self) -> Option<Linearisation> {
        self.plant.linearise(self.equilibrium())
    }

    /// Applies `work` in parallel to the states, with periodic ones wrapped, for `width` results each.
    fn each<T: Clone + Default + Send>(
        &self,
        states: &[f64],
        width: usize,
        work: impl Fn(&[f64], &mut [T]) + Sync,
    ) -> Vec<T> {
        let dimension = self.domain().dimension();
        let count = states.len() / dimension;
        let has_period = self.space().has_period();
        let task = |(states, results): (&[f64], &mut [T])| {
            if has_period {
                let mut wrapped = states.to_vec();
                self.space().wrap_near(&self.domain().middle(), &mut wrapped);
                work(&wrapped, results);
            } else {
                work(states, results);
            }
        };
        let (states, mut results) =
            (&states[..count * dimension], vec![T::default(); count * width]);
        if count <= TASK {
            task((states, &mut results));
        } else {
            states
                .par_chunks(TASK * dimension)
                .zip(results.par_chunks_mut(TASK * width))
                .for_each(task);
        }
        results
    }
}

/// [`Model::rates`], for integrators and simulators.
impl Field for Model {
    fn dimension(&self) -> usize {
        self.domain().dimension()
    }

    fn write_rates(&self, states: &[f64], rates: &mut [f64]) {
        rates.copy_from_slice(&self.rates(states));
    }
}
