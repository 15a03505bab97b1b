//! How each state bears on a level set.

use super::System;
use roa_sim::Domain;
use roa_sim::linalg::dot;

/// Nearer to the equilibrium than this, in half-ranges, rounding decides whether V falls.
const AT_REST: f64 = 1e-7;
/// Within this share of the window, V is expected to fall in proportion to the distance left.
const NEAR: f64 = 0.2;
/// This share of a range is next to nothing, and still above rounding.
const BEYOND: f64 = 1e-9;

/// What the conditions ask of V at a state.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Nothing.
    Arrived,
    /// That it is above the level.
    Outside,
    /// That it falls, or is above the level. `pace` is the natural unit of its rate of change there.
    Moving { pace: f64 },
}

/// States with all that the conditions need to know of the field there.
#[derive(Debug, Clone, Default)]
pub(super) struct Samples {
    dimension: usize,
    pub states: Vec<f64>,
    rates: Vec<f64>,
    spreads: Vec<f64>,
    pub roles: Vec<Role>,
}

impl Samples {
    /// The field's side of the conditions at a batch of states of `window`.
    pub fn new(system: &System, window: &Domain, states: Vec<f64>) -> Self {
        let mut samples = Self {
            dimension: system.dimension(),
            rates: system.field.rates(&states),
            spreads: system.uncertainty.map_or(Vec::new(), |known| known.spreads(&states)),
            roles: Vec::new(),
            states,
        };
        let (count, scales) = (samples.states.len() / samples.dimension, window.scales());
        samples.roles =
            (0..count).map(|index| samples.role(index, system, window, &scales)).collect();
        samples
    }

    fn role(&self, index: usize, system: &System, window: &Domain, scales: &[f64]) -> Role {
        let (state, local) = (self.state(index), &system.local);
        let distance = window.distance(state, local.centre());
        if distance < AT_REST || local.value(window, state) <= local.level() {
            return Role::Arrived;
        }
        let squares =
            self.rate(index).iter().zip(scales).map(|(rate, scale)| (rate / scale).powi(2));
        let pace = system.damping * squares.sum::<f64>().sqrt() * distance / (distance + NEAR);
        if self.leaves(index, system, window)
            || !pace.is_normal()
            || system.uncertainty.is_some_and(|known| !known.supports(state))
        {
            Role::Outside
        } else {
            Role::Moving { pace }
        }
    }

    /// Whether a state lies on a face of `window` that the flow cannot be shown to enter by.
    fn leaves(&self, index: usize, system: &System, window: &Domain) -> bool {
        let (state, rate) = (self.state(index), self.rate(index));
        window.axes().iter().enumerate().any(|(i, axis)| {
            let fails_at = |face: f64, sign: f64| {
                let doubt =
                    self.spread(index).map_or(0.0, |spread| spread[i * self.dimension + i].sqrt());
                let outflow = sign * rate[i] + doubt;
                // A proof needs the flow to point strictly inward, unless the face holds the equilibrium,
                let holds_centre = (system.local.centre()[i] - face).abs() <= BEYOND * axis.width();
                // and needs the field to be defined on both sides of the face, which a square root may not be.
                let mut beyond = state.to_vec();
                beyond[i] += sign * BEYOND * axis.width();
                !(outflow < 0.0 || (holds_centre && outflow == 0.0))
                    || !(holds_centre
                        || system.field.rates(&beyond).iter().all(|rate| rate.is_finite()))
            };
            !axis.periodic
                && ((state[i] >= axis.high && fails_at(axis.high, 1.0))
                    || (state[i] <= axis.low && fails_at(axis.low, -1.0)))
        })
    }

    pub fn count(&self) -> usize {
        self.roles.len()
    }

    pub fn state(&self, index: usize) -> &[f64] {
        &self.states[index * self.dimension..][..self.dimension]
    }

    fn rate(&self, index: usize) -> &[f64] {
        &self.rates[index * self.dimension..][..self.dimension]
    }

    fn spread(&self, index: usize) -> Option<&[f64]> {
        let size = self.dimension * self.dimension;
        self.spreads.get(index * size..(index + 1) * size)
    }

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
