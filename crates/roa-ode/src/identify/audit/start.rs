//! Where a run seems to have started, once a hidden state or a sensor's filter has settled.
//!
//! A lag of T moves the start by T times a part of the rate. So the offset is fitted as a linear
//! function of the state and its rate, and what that leaves on runs that it has not seen is bounded.

use super::bound::ErrorBound;
use super::replay::{Gap, Gaps};
use super::scatter::Excess;
use crate::expansion::{Feature, tabulate};
use crate::{Frame, Identified};
use roa_expr::Function;
use roa_math::{Matrix, dot};

/// The ridges that are tried, for each run. The last leaves no fit at all.
const RIDGES: [f64; 5] = [1e-4, 1e-3, 1e-2, 0.1, 1e9];
/// The offset is taken at this many times its fit. Tuned.
const MARGIN: f64 = 1.1;
/// A lag is taken to be at least this share of the time that it was given to settle in.
const LEAST_LAG: f64 = 1.0 / 3.0;

/// The offset from a run's first state to the one from which the field gives the rest of it.
#[derive(Debug, Clone)]
pub struct StartError {
    /// The function from a state to the coordinates, the rates and the field's units, such as a saturating actuator.
    features: Function,
    /// A row of their weights for each state.
    weights: Matrix,
    rest: Option<ErrorBound>,
    /// The state whose offsets are largest.
    pub state: usize,
    /// The largest that was seen, in that state's unit.
    pub size: f64,
}

impl StartError {
    /// `excess` tells which states' `gaps` are not noise, and `settling` is the time that was left out for them.
    pub(super) fn new(
        identified: &Identified,
        gaps: &Gaps,
        excess: &Excess,
        settling: f64,
    ) -> Option<Self> {
        let (frame, rate) = (&identified.field.frame, identified.slopes.typical_rate);
        let features = frame.function(|graph, coordinates| {
            let rates = identified.field.rates(graph, coordinates).into_iter().zip(&frame.scales);
            let unknown = frame.unknown();
            let rates = rates.enumerate().filter(|(state, _)| unknown.contains(state));
            let rates = rates.map(|(_, (term, scale))| term * (scale * rate).recip());
            let units = identified.field.summands.iter().map(|summand| &summand.feature);
            let units = units.filter(|feature| matches!(feature, Feature::Unit(_)));
            let units = units.map(|unit| unit.term(graph, coordinates));
            coordinates.iter().copied().chain(rates).chain(units).collect()
        });
        let mut weights = Matrix::zeros(frame.dimension(), features.outputs());
        let mut left = gaps.starts.clone();
        for state in excess.states() {
            let design = tabulate(&features, &gaps.origins[state]);
            let fitted = regress(&design, &mut left[state])?;
            roa_math::add_scaled(weights.row_mut(state), -MARGIN, &fitted);
        }
        let mut limits = excess.limits(&left);
        derive_speeds(frame, gaps, LEAST_LAG * settling, &mut weights, &mut limits);
        let largest =
            |state: usize| gaps.starts[state].iter().map(|gap| gap.size.abs()).fold(0.0, f64::max);
        let share = |state: &usize| largest(*state) / frame.scales[*state];
        let state = excess.states().max_by(|a, b| share(a).total_cmp(&share(b)))?;
        let rest = ErrorBound::of_states(identified, limits);
        Some(Self { features, weights, rest, state, size: largest(state) })
    }

    /// For each of a batch of states, the offset that is expected.
    pub fn offsets(&self, states: &[f64]) -> Vec<f64> {
        tabulate(&self.features, states).times_transposed(&self.weights).entries().to_vec()
    }

    /// For each of a batch of states, how far from that each component may be.
    pub fn scatter(&self, states: &[f64]) -> Vec<f64> {
        self.rest.as_ref().map_or_else(|| vec![0.0; states.len()], |rest| rest.at(states))
    }
}

/// The weights that best predict each gap from the others. Each gap becomes the error of that prediction.
fn regress(design: &Matrix, gaps: &mut [Gap]) -> Option<Vec<f64>> {
    let sizes: Vec<f64> = gaps.iter().map(|gap| gap.size).collect();
    let (gram, pull) = (design.transposed_times(design), design.transpose().apply(&sizes));
    let attempt = |ridge: f64| {
        let ridge = Matrix::identity(pull.len()).scaled(ridge * sizes.len() as f64);
        let inverse = (&gram + &ridge).cholesky()?.inverse();
        let weights = inverse.apply(&pull);
        let left_out = |(run, size): (usize, &f64)| {
            (size - dot(design.row(run), &weights))
                / (1.0 - inverse.quadratic_form(design.row(run)))
        };
        let errors: Vec<f64> = sizes.iter().enumerate().map(left_out).collect();
        Some((dot(&errors, &errors), errors, weights))
    };
    let (_, errors, weights) =
        RIDGES.into_iter().filter_map(attempt).min_by(|a, b| a.0.total_cmp(&b.0))?;
    gaps.iter_mut().zip(errors).for_each(|(gap, error)| gap.size = error);
    Some(weights)
}

/// Gives offsets to the speeds that were not measured.
///
/// After a lag of T, a position is off by T² times an acceleration, and its speed by -T times the same. A
/// filter also puts the position back by T times the speed, which shows T. Otherwise T is taken as `least_lag`.
fn derive_speeds(
    frame: &Frame,
    gaps: &Gaps,
    least_lag: f64,
    weights: &mut Matrix,
    limits: &mut [[f64; 2]],
) {
    for (position, speed) in frame.known_rates.iter().enumerate() {
        let Some(speed) = speed.filter(|&speed| gaps.starts[speed].is_empty()) else { continue };
        let coordinate = speed + frame.periodic[..speed].iter().filter(|is| **is).count();
        let mut row = weights.row(position).to_vec();
        let delay = -std::mem::take(&mut row[coordinate]) / frame.scales[speed];
        let lag = delay.max(least_lag);
        roa_math::add_scaled(weights.row_mut(speed), -lag.recip(), &row);
        // A filter only delays the motion, and what is left of the position's offset is no sign of a force.
        if delay < 0.5 * least_lag {
            limits[speed] = limits[position].map(|limit| limit / lag);
        }
    }
}
