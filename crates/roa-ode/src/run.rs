//! The samples of one run, with their interpolants.

use roa_interp::{InterpError, Interpolant};
use roa_sim::{Domain, Trajectory};

/// One run, ready to learn from. A [`Dataset`](crate::Dataset) makes them from raw samples.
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
    /// Whether it ended before the horizon that was asked for.
    pub cut_short: bool,
    /// Whether it began with a rest and a jump, as at a trigger, which were left out.
    pub triggered: bool,
}

impl Run {
    /// A run of exactly these samples, with each state smoothed by its own interpolant.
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
        let measured = vec![true; dimension];
        Ok(Self {
            samples,
            smooth,
            rates,
            measured,
            start: None,
            cut_short: false,
            triggered: false,
        })
    }

    /// The start that was asked for, or else the best estimate of it.
    pub fn initial_state(&self) -> &[f64] {
        self.start.as_deref().unwrap_or(self.smooth.start())
    }

    /// The smoothed states of the last `share` of the samples, as a batch of at least one.
    pub fn tail(&self, share: f64) -> &[f64] {
        let all = self.smooth.count();
        let count = ((share * all as f64) as usize).clamp(1, all);
        &self.smooth.states()[(all - count) * self.smooth.dimension()..]
    }

    /// Their mean under a Hann window, in which unfinished cycles of an oscillation cancel.
    pub fn tail_centre(&self, share: f64) -> Vec<f64> {
        let (states, dimension) = (self.tail(share), self.smooth.dimension());
        let count = states.len() / dimension;
        let taper =
            |at: usize| (std::f64::consts::PI * (at as f64 + 0.5) / count as f64).sin().powi(2);
        let total: f64 = (0..count).map(taper).sum();
        let mean = |i: usize| {
            (0..count).map(|at| taper(at) * states[at * dimension + i]).sum::<f64>() / total
        };
        (0..dimension).map(mean).collect()
    }

    pub(crate) fn is_consistent(&self, dimension: usize) -> bool {
        let values = self.samples.count() * dimension;
        [self.samples.states().len(), self.smooth.states().len(), self.rates.len()] == [values; 3]
            && self.measured.len() == dimension
            && self.start.as_ref().is_none_or(|start| start.len() == dimension)
    }
}

/// The root-mean-square distance of a batch of states from `point`, in half-ranges.
pub fn rms_distance(domain: &Domain, states: &[f64], point: &[f64]) -> f64 {
    let squares =
        states.chunks_exact(point.len()).map(|state| domain.distance(state, point).powi(2));
    (squares.sum::<f64>() * point.len() as f64 / states.len() as f64).sqrt()
}
