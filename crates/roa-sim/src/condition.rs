//! What V must do for a level set to be a region of attraction.
//!
//! At each state of the set the plant is defined and keeps its constraints, V falls unless the state has
//! arrived, and on a face of the ranges the flow points inward. [`change`] is the rate in those demands
//! as an expression, for proofs and gradients. [`Condition`] judges them at batches of states, for
//! training and for the search for counterexamples.

use crate::{Domain, Ellipsoid, Field};
use roa_expr::{Graph, Term};
use roa_math::dot;

/// Nearer to the equilibrium than this, in half-ranges, rounding decides whether V falls.
const AT_REST: f64 = 1e-7;
/// Within this share of the window, V is expected to fall in proportion to the distance left.
const NEAR: f64 = 0.2;
/// This share of a range is next to nothing, and still above rounding.
const BEYOND: f64 = 1e-9;

/// How fast a function with this `gradient` changes as the state moves at these `rates`.
pub fn change<'g>(graph: &'g Graph, gradient: &[Term<'g>], rates: &[Term<'g>]) -> Term<'g> {
    graph.inner(gradient, rates)
}

/// How wrong a field may be.
pub trait Uncertainty: Sync {
    /// For each of a batch of states, row by row, the matrix C such that the true rate is taken to
    /// differ from the field's by at most sqrt(n'Cn) along any direction n. None at all means zero.
    fn spreads(&self, states: &[f64]) -> Vec<f64>;

    /// Whether anything at all may be claimed of each of a batch of states.
    fn supports(&self, states: &[f64]) -> Vec<bool>;

    /// Whether V may be trained as if all those states returned, which saves simulating them. No claim rests on it.
    fn vouches(&self) -> bool {
        false
    }
}

/// The demands on V around one equilibrium.
#[derive(Clone, Copy)]
pub struct Condition<'a> {
    /// The field, which is undefined wherever a constraint is broken.
    pub field: &'a dyn Field,
    /// The states that have arrived, around the equilibrium.
    pub local: &'a Ellipsoid,
    /// The share of its speed by which the motion is expected to close in.
    pub damping: f64,
    /// How wrong the field may be. V must fall under every such field.
    pub uncertainty: Option<&'a dyn Uncertainty>,
}

/// What the conditions ask of V at a state.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Nothing.
    Arrived,
    /// That it is above the level.
    Outside,
    /// That it falls, or is above the level.
    Moving {
        /// The natural unit of its rate of change there.
        pace: f64,
    },
}

/// States with all that the conditions need to know of the field there.
#[derive(Debug, Clone, Default)]
pub struct Samples {
    dimension: usize,
    /// The batch of states.
    pub states: Vec<f64>,
    rates: Vec<f64>,
    spreads: Vec<f64>,
    /// What is asked at each.
    pub roles: Vec<Role>,
}

impl Samples {
    /// The field's side of the conditions at a batch of states of `window`.
    pub fn new(condition: &Condition, window: &Domain, states: Vec<f64>) -> Self {
        let mut samples = Self {
            dimension: window.dimension(),
            rates: condition.field.rates(&states),
            spreads: condition.uncertainty.map_or(Vec::new(), |known| known.spreads(&states)),
            roles: Vec::new(),
            states,
        };
        let count = samples.states.len() / samples.dimension;
        let supported = condition.uncertainty.map(|known| known.supports(&samples.states));
        let role = |index: usize| match samples.role(index, condition, window) {
            Role::Moving { .. } if supported.as_ref().is_some_and(|is| !is[index]) => Role::Outside,
            role => role,
        };
        samples.roles = (0..count).map(role).collect();
        samples
    }

    fn role(&self, index: usize, condition: &Condition, window: &Domain) -> Role {
        let (state, local) = (self.state(index), condition.local);
        let distance = window.distance(state, local.centre());
        if distance < AT_REST || local.value(window, state) <= local.level() {
            return Role::Arrived;
        }
        let pace =
            condition.damping * window.length(self.rate(index)) * distance / (distance + NEAR);
        if self.leaves(index, condition, window) || !pace.is_normal() {
            Role::Outside
        } else {
            Role::Moving { pace }
        }
    }

    /// Whether a state lies on a face of `window` that the flow cannot be shown to enter by.
    fn leaves(&self, index: usize, condition: &Condition, window: &Domain) -> bool {
        let (state, rate) = (self.state(index), self.rate(index));
        window.axes().iter().enumerate().any(|(i, axis)| {
            let fails_at = |face: f64, sign: f64| {
                let doubt =
                    self.spread(index).map_or(0.0, |spread| spread[i * self.dimension + i].sqrt());
                let outflow = sign * rate[i] + doubt;
                // A proof needs the flow to point strictly inward, unless the face holds the equilibrium,
                let holds_centre =
                    (condition.local.centre()[i] - face).abs() <= BEYOND * axis.width();
                // and needs the field to be defined on both sides of the face, which a square root may not be.
                let mut beyond = state.to_vec();
                beyond[i] += sign * BEYOND * axis.width();
                !(outflow < 0.0 || (holds_centre && outflow == 0.0))
                    || !(holds_centre
                        || condition.field.rates(&beyond).iter().all(|rate| rate.is_finite()))
            };
            !axis.periodic
                && ((state[i] >= axis.high && fails_at(axis.high, 1.0))
                    || (state[i] <= axis.low && fails_at(axis.low, -1.0)))
        })
    }

    /// The number of states.
    pub fn count(&self) -> usize {
        self.roles.len()
    }

    /// One of them.
    #[inline]
    pub fn state(&self, index: usize) -> &[f64] {
        &self.states[index * self.dimension..][..self.dimension]
    }

    fn rate(&self, index: usize) -> &[f64] {
        &self.rates[index * self.dimension..][..self.dimension]
    }

    #[inline]
    fn spread(&self, index: usize) -> Option<&[f64]> {
        let size = self.dimension * self.dimension;
        self.spreads.get(index * size..(index + 1) * size)
    }

    /// Takes in more samples of the same condition.
    pub fn append(&mut self, mut other: Self) {
        self.dimension = other.dimension;
        self.states.append(&mut other.states);
        self.rates.append(&mut other.rates);
        self.spreads.append(&mut other.spreads);
        self.roles.append(&mut other.roles);
    }

    /// dV/dt under the worst field allowed, given V's gradient.
    #[inline(always)]
    pub fn rise(&self, index: usize, gradient: &[f64]) -> f64 {
        let nominal = dot(gradient, &self.rates[index * self.dimension..]);
        match self.spread(index) {
            Some(spread) => nominal + spread_along(spread, gradient),
            None => nominal,
        }
    }

    /// That worst field's rate, which is the derivative of [`Self::rise`] by the gradient.
    pub fn worst_rate(&self, index: usize, gradient: &[f64], rate: &mut [f64]) {
        rate.copy_from_slice(self.rate(index));
        if let Some(spread) = self.spread(index) {
            let size = spread_along(spread, gradient).max(f64::MIN_POSITIVE);
            for (rate, row) in rate.iter_mut().zip(spread.chunks_exact(self.dimension)) {
                *rate += dot(row, gradient) / size;
            }
        }
    }
}

#[inline(always)]
fn spread_along(spread: &[f64], direction: &[f64]) -> f64 {
    let mut variance = 0.0;
    for (row, part) in direction.iter().enumerate() {
        variance += part * dot(direction, &spread[row * direction.len()..]);
    }
    variance.abs().sqrt()
}
