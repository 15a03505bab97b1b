//! One accurate run, by Dormand and Prince's 5(4) pair in ode_solvers, or by BDF if it is stiff.

use crate::{Domain, Field, Trajectory, TrajectoryError, stiff};
use ode_solvers::continuous_output_model::ContinuousOutputModel;
use ode_solvers::dop_shared::IntegrationError;
use ode_solvers::{DVector, Dopri5, OutputType, System};

/// The error allowed in a step, as a share of each range: far below any measurement noise.
pub(crate) const TOLERANCE: f64 = 1e-9;
/// More steps than this in one run means a field that chatters or blows up.
pub(crate) const MAX_STEPS: u32 = 2_000_000;

/// Why a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It reached the last time asked for.
    Completed,
    /// A state left its range. The last sample is the first one outside, if that could be reached.
    Escaped,
    /// The state blew up, or the field was not a number.
    Diverged,
}

/// What to do when a state leaves its range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtFace {
    /// End the run.
    Stop,
    /// Carry on.
    Continue,
}

/// The samples that were reached, and why there are no more.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The samples. Periodic states are not wrapped.
    pub trajectory: Trajectory,
    /// Why it ended.
    pub ending: Ending,
}

/// The times 0, `dt`, 2 `dt` and so on, up to `horizon`.
pub fn regular_times(dt: f64, horizon: f64) -> Vec<f64> {
    // The slack keeps the last sample when the quotient rounds to just under a whole number.
    let steps = (horizon / dt * (1.0 + 1e-12)).floor() as usize;
    (0..=steps).map(|step| step as f64 * dt).collect()
}

/// Follows `field` from `start`, which is the state at the first of `times`.
///
/// The times may be irregular. The domain sets each state's unit of error.
pub fn integrate(
    field: &dyn Field,
    domain: &Domain,
    start: &[f64],
    times: &[f64],
    at_face: AtFace,
) -> Result<Run, TrajectoryError> {
    if start.len() != field.dimension() || start.len() != domain.dimension() {
        return Err(TrajectoryError::Dimension { expected: field.dimension(), found: start.len() });
    }
    Trajectory::new(times.to_vec(), start.repeat(times.len()))?;
    let span = times[times.len() - 1] - times[0];
    let problem = Scaled { field, domain, scales: domain.scales(), start, span, at_face };
    let fractions: Vec<f64> = times[1..].iter().map(|time| (time - times[0]) / span).collect();
    let (offsets, mut ending) = if problem.has_escaped(&vec![0.0; start.len()]) {
        (Vec::new(), Ending::Escaped)
    } else if fractions.is_empty() {
        (Vec::new(), Ending::Completed)
    } else if field.rates(start).iter().all(|rate| rate.is_finite()) {
        explicit(&problem, &fractions).unwrap_or_else(|| stiff::solve(&problem, &fractions))
    } else {
        (Vec::new(), Ending::Diverged)
    };

    let mut states = start.to_vec();
    for offset in offsets.chunks_exact(start.len()) {
        let state = problem.state(offset);
        if !state.iter().all(|value| value.is_finite()) {
            ending = Ending::Diverged;
            break;
        }
        states.extend(state);
        if problem.has_escaped(offset) {
            ending = Ending::Escaped;
            break;
        }
    }
    let trajectory = Trajectory::new(times[..states.len() / start.len()].to_vec(), states)?;
    Ok(Run { trajectory, ending })
}

/// The problem in offsets from the start, in units of the ranges, over a time span of 1.
pub(crate) struct Scaled<'a> {
    field: &'a dyn Field,
    domain: &'a Domain,
    scales: Vec<f64>,
    start: &'a [f64],
    span: f64,
    at_face: AtFace,
}

impl Scaled<'_> {
    pub(crate) fn dimension(&self) -> usize {
        self.start.len()
    }

    fn state(&self, offset: &[f64]) -> Vec<f64> {
        (0..offset.len()).map(|i| self.start[i] + offset[i] * self.scales[i]).collect()
    }

    pub(crate) fn write_rate(&self, offset: &[f64], rate: &mut [f64]) {
        self.field.write_rates(&self.state(offset), rate);
        for (rate, scale) in rate.iter_mut().zip(&self.scales) {
            *rate *= self.span / scale;
        }
    }

    pub(crate) fn has_escaped(&self, offset: &[f64]) -> bool {
        self.at_face == AtFace::Stop && !self.domain.contains(&self.state(offset))
    }
}

/// Stops the solver once it has passed the sample that follows an escape.
struct Watched<'a> {
    problem: &'a Scaled<'a>,
    fractions: &'a [f64],
    stop: &'a mut Option<f64>,
}

impl System<f64, DVector<f64>> for Watched<'_> {
    fn system(&self, _time: f64, offset: &DVector<f64>, rate: &mut DVector<f64>) {
        self.problem.write_rate(offset.as_slice(), rate.as_mut_slice());
    }

    fn solout(&mut self, time: f64, offset: &DVector<f64>, _rate: &DVector<f64>) -> bool {
        if self.stop.is_none() && self.problem.has_escaped(offset.as_slice()) {
            let next = self.fractions.partition_point(|&fraction| fraction < time);
            *self.stop = Some(self.fractions[next.min(self.fractions.len() - 1)]);
        }
        self.stop.is_some_and(|stop| time >= stop)
    }
}

/// The offsets at as many of `fractions` as were reached, or `None` if the problem is stiff.
fn explicit(problem: &Scaled, fractions: &[f64]) -> Option<(Vec<f64>, Ending)> {
    let mut stop = None;
    let system = Watched { problem, fractions, stop: &mut stop };
    let origin = DVector::zeros(problem.dimension());
    // A little past 1, so that rounding in the steps cannot lose the last sample.
    let end = 1.0 + 1e-12;
    // The step controller's settings are those that Hairer, Nørsett and Wanner give for this pair.
    let mut solver = Dopri5::from_param(
        system,
        0.0,
        end,
        0.0,
        origin,
        TOLERANCE,
        TOLERANCE,
        0.9,
        0.04,
        0.2,
        10.0,
        end,
        0.0,
        MAX_STEPS,
        1000,
        OutputType::Continuous,
    );
    let mut model = ContinuousOutputModel::new();
    if let Err(IntegrationError::StiffnessDetected { .. }) =
        solver.integrate_with_continuous_output_model(&mut model)
    {
        return None;
    }
    let wanted = fractions.iter().take_while(|&&fraction| stop.is_none_or(|stop| fraction <= stop));
    let reached = wanted.map_while(|&fraction| model.evaluate(fraction));
    let offsets: Vec<f64> = reached.flat_map(|offset| Vec::from(offset.data)).collect();
    let complete = offsets.len() == fractions.len() * problem.dimension();
    let ending = match stop {
        Some(_) => Ending::Escaped,
        None if complete => Ending::Completed,
        None => Ending::Diverged,
    };
    Some((offsets, ending))
}
