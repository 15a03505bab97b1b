//! The samples of one run, with their interpolants.

use roa_interp::{InterpError, Interpolant};
use roa_sim::Trajectory;

/// One run to learn from.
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
    /// The state that it was asked to start from. How closely such requests are met is estimated.
    pub start: Option<Vec<f64>>,
}

impl Run {
    /// A run with every state measured, each smoothed by its own interpolant.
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
        Ok(Self { samples, smooth, rates, measured: vec![true; dimension], start: None })
    }

    pub(super) fn is_consistent(&self, dimension: usize) -> bool {
        let values = self.samples.count() * dimension;
        [self.samples.states().len(), self.smooth.states().len(), self.rates.len()] == [values; 3]
            && self.measured.len() == dimension
            && self.start.as_ref().is_none_or(|start| start.len() == dimension)
    }
}
