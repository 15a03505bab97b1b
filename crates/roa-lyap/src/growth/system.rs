//! What a level set is grown for, and how each state bears on it.

use rayon::prelude::*;
use roa_expr::Function;
use roa_sim::linalg::dot;
use roa_sim::{Domain, Ellipsoid, Fate, Field, Linearisation, Rollout, Rollouts};

/// States in one parallel task.
pub(super) const TASK: usize = 512;
/// Within this share of the window, V is expected to fall in proportion to the distance left.
const NEAR: f64 = 0.2;

/// This share of a range is next to nothing, and still above rounding.
const BEYOND: f64 = 1e-9;
/// The steps that every rollout gets. Only weakly damped and stiff systems need more.
const SHORT_STEPS: u32 = 200;
/// The rollouts that get more, and how many.
const FOLLOWED: usize = 128;
const LONG_STEPS: u32 = 20_000;

/// How wrong a field may be.
pub trait Uncertainty: Sync {
    /// For each of a batch of states, row by row, the matrix C such that the true rate is taken to
    /// differ from the field's by at most sqrt(n'Cn) along any direction n.
    fn spreads(&self, states: &[f64]) -> Vec<f64>;

    /// Whether anything may be claimed of a state at all.
    fn supports(&self, state: &[f64]) -> bool;
}

/// A field and an attracting equilibrium of it.
#[derive(Clone)]
pub struct System<'a> {
    /// The field.
    pub field: &'a dyn Field,
    /// The ranges that the region must not leave.
    pub domain: &'a Domain,
    /// A quadratic around the equilibrium. Below its level V need not decrease: the claim ends there.
    pub local: Ellipsoid,
    /// The time in which a return is expected.
    pub horizon: f64,
    /// The share of its speed by which the motion closes in: the damping ratio.
    pub damping: f64,
    /// How wrong the field may be. V must decrease under every such field.
    pub uncertainty: Option<&'a dyn Uncertainty>,
    /// A batch of states that must stay outside the region.
    pub excluded: &'a [f64],
}

impl<'a> System<'a> {
    /// An exact field whose linearisation is stable.
    pub fn new(field: &'a dyn Field, domain: &'a Domain, linear: &Linearisation) -> Option<Self> {
        /// Time constants of the slowest mode: room for starts that linger by the boundary.
        const PATIENCE: f64 = 60.0;
        Some(Self {
            field,
            domain,
            local: Ellipsoid::new(&linear.equilibrium, linear.natural_matrix()?, 0.0)?,
            horizon: PATIENCE / linear.decay_rate(),
            damping: linear.damping_ratio(),
            uncertainty: None,
            excluded: &[],
        })
    }

    pub(super) fn dimension(&self) -> usize {
        self.domain.dimension()
    }

    /// The fate of each start. These only steer the training, so they can be rough: a run that is
    /// still going after a few hundred steps shares the fate of the nearest of a few that are followed to the end.
    pub(super) fn roll_out(
        &self,
        window: &Domain,
        target: &Ellipsoid,
        starts: &[f64],
    ) -> Vec<Rollout> {
        let rollouts = |max_steps| Rollouts {
            tolerance: 2e-5,
            max_steps,
            ..Rollouts::new(window, target, self.horizon)
        };
        let (mut results, ends) = rollouts(SHORT_STEPS).run_with_ends(self.field, starts);
        let end = |run: usize| &ends[run * self.dimension()..][..self.dimension()];
        let open: Vec<usize> = (0..results.len())
            .filter(|&run| {
                results[run].fate == Fate::Undecided && results[run].time < 0.99 * self.horizon
            })
            .collect();
        let followed: Vec<usize> =
            open.iter().copied().step_by(open.len().div_ceil(FOLLOWED).max(1)).collect();
        let rests = rollouts(LONG_STEPS).run(
            self.field,
            &followed.iter().flat_map(|&run| end(run)).copied().collect::<Vec<_>>(),
        );
        let nearest = |&run: &usize| {
            let distances = followed.iter().map(|&other| window.distance(end(run), end(other)));
            distances.zip(&rests).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, rest)| *rest)
        };
        for (&run, rest) in open.iter().zip(open.par_iter().filter_map(nearest).collect::<Vec<_>>())
        {
            results[run] = Rollout {
                fate: rest.fate,
                time: results[run].time + rest.time,
                cost: results[run].cost + rest.cost,
            };
        }
        results
    }

    /// The field's side of the conditions at a batch of states of `window`.
    pub(super) fn sample(&self, window: &Domain, states: Vec<f64>) -> Samples {
        let dimension = self.dimension();
        let scales = window.scales();
        let mut samples = Samples {
            dimension,
            rates: self.field.rates(&states),
            spreads: self
                .uncertainty
                .map_or(Vec::new(), |uncertainty| uncertainty.spreads(&states)),
            roles: Vec::with_capacity(states.len() / dimension),
            states,
        };
        for index in 0..samples.states.len() / dimension {
            let (state, rate) =
                (samples.state(index), &samples.rates[index * dimension..][..dimension]);
            let spread = |i: usize| {
                samples.spread(index).map_or(0.0, |spread| spread[i * dimension + i].sqrt())
            };
            let leaves = window.axes().iter().enumerate().any(|(i, axis)| {
                let fails_at = |face: f64, sign: f64| {
                    let outflow = sign * rate[i] + spread(i);
                    // A proof needs the flow to point strictly inward, unless the face holds the equilibrium,
                    let holds_centre =
                        (self.local.centre()[i] - face).abs() <= BEYOND * axis.width();
                    // and needs the field to be defined on both sides of the face, which a square root may not be.
                    let mut beyond = state.to_vec();
                    beyond[i] += sign * BEYOND * axis.width();
                    !(outflow < 0.0 || (holds_centre && outflow == 0.0))
                        || !(holds_centre
                            || self.field.rates(&beyond).iter().all(|rate| rate.is_finite()))
                };
                !axis.periodic
                    && ((state[i] >= axis.high && fails_at(axis.high, 1.0))
                        || (state[i] <= axis.low && fails_at(axis.low, -1.0)))
            });
            let speed = rate
                .iter()
                .zip(&scales)
                .map(|(rate, scale)| (rate / scale).powi(2))
                .sum::<f64>()
                .sqrt();
            let distance = window.distance(state, self.local.centre());
            let pace = self.damping * speed * distance / (distance + NEAR);
            samples.roles.push(
                if distance < 1e-7 || self.local.value(window, state) <= self.local.level() {
                    Role::Arrived
                } else if leaves
                    || !pace.is_normal()
                    || self.uncertainty.is_some_and(|known| !known.supports(state))
                {
                    Role::Outside
                } else {
                    Role::Moving { pace }
                },
            );
        }
        samples
    }
}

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
    pub rates: Vec<f64>,
    spreads: Vec<f64>,
    pub roles: Vec<Role>,
}

impl Samples {
    pub fn count(&self) -> usize {
        self.roles.len()
    }

    pub fn state(&self, index: usize) -> &[f64] {
        &self.states[index * self.dimension..][..self.dimension]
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
    #[inline]
    pub fn rise(&self, index: usize, gradient: &[f64]) -> f64 {
        let nominal = dot(gradient, &self.rates[index * self.dimension..]);
        self.spread(index).map_or(nominal, |spread| nominal + spread_along(spread, gradient))
    }

    /// That worst field's rate, which is the derivative of [`Self::rise`] by the gradient.
    pub fn worst_rate(&self, index: usize, gradient: &[f64], rate: &mut [f64]) {
        rate.copy_from_slice(&self.rates[index * self.dimension..][..self.dimension]);
        if let Some(spread) = self.spread(index) {
            let size = spread_along(spread, gradient).max(f64::MIN_POSITIVE);
            for (rate, row) in rate.iter_mut().zip(spread.chunks_exact(self.dimension)) {
                *rate += dot(row, gradient) / size;
            }
        }
    }
}

fn spread_along(spread: &[f64], direction: &[f64]) -> f64 {
    let rows = spread.chunks_exact(direction.len()).zip(direction);
    rows.map(|(row, part)| part * dot(row, direction)).sum::<f64>().abs().sqrt()
}

/// `function` at each of a batch of states, in parallel.
pub(super) fn evaluate(function: &Function, states: &[f64]) -> Vec<f64> {
    let mut results = vec![0.0; states.len() / function.inputs() * function.outputs()];
    let tasks = states
        .par_chunks(TASK * function.inputs())
        .zip(results.par_chunks_mut(TASK * function.outputs()));
    tasks.for_each(|(states, results)| function.evaluate(states, results));
    results
}
