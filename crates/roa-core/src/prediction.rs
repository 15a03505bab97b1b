//! A prediction at round times, which suit the model unless they are given.

use crate::{Model, PredictError, Protocol};
use roa_sim::{Linearisation, Solution, Trajectory};

impl Model {
    /// [`Self::predict`] at times that are short decimals. With the run comes the time that would follow its last.
    ///
    /// A `dt` or `horizon` that is not given is the `protocol`'s, or else suits the eigenvalues.
    pub fn predict_with_defaults(
        &self,
        start: &[f64],
        dt: Option<f64>,
        horizon: Option<f64>,
        protocol: Option<Protocol>,
    ) -> Result<(Solution, f64), PredictError> {
        let horizon = horizon.or(protocol.map(|protocol| protocol.horizon));
        let horizon = horizon.unwrap_or_else(|| settling_time(self.linearisation().as_ref()));
        let dt = dt.or(protocol.map(|protocol| protocol.dt));
        let dt = dt.unwrap_or_else(|| interval(self.linearisation().as_ref(), horizon));
        let mut run = self.predict(start, dt, horizon)?;
        let times = run.trajectory.times().iter().copied().map(decimal).collect();
        run.trajectory = Trajectory::new(times, run.trajectory.states().to_vec())?;
        let next = decimal(run.trajectory.duration() + dt);
        Ok((run, next))
    }
}

/// Eight of the longest time constant, or a few swings if nothing decays, rounded up to one digit.
fn settling_time(linear: Option<&Linearisation>) -> f64 {
    let time = linear.map(|linear| {
        if linear.is_stable() { 8.0 / linear.decay_rate() } else { 20.0 / linear.fastest_rate() }
    });
    let time = time.filter(|time| time.is_normal()).unwrap_or(10.0);
    let unit = power_below(time);
    decimal((time / unit).ceil() * unit)
}

/// A round step that gives hundreds of rows, or up to a million if the swings need them.
fn interval(linear: Option<&Linearisation>, horizon: f64) -> f64 {
    let modes = linear.into_iter().flat_map(|linear| &linear.eigenvalues);
    let swing = modes.map(|mode| mode.1.abs()).fold(0.0, f64::max);
    let step = (horizon / 200.0).min(0.5 / swing).max(horizon / 1e5);
    if step > 0.0 { power_below(step) } else { 1.0 }
}

fn power_below(value: f64) -> f64 {
    decimal(10f64.powf(value.log10().floor()))
}

/// `time` to 14 digits, which makes 35 steps of 0.01 the 0.35 that is meant.
fn decimal(time: f64) -> f64 {
    let scale = 10f64.powf(13.0 - time.log10().floor());
    if scale.is_normal() { (time * scale).round() / scale } else { time }
}
