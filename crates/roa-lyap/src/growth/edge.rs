//! The weakest places on a level set's edge.
//!
//! With many states, uniform samples all lie far from the axes, and from any other few directions in
//! which a system fails first. So this tries the axes and sparse directions, and climbs the gradient
//! of (dV/dt)/V along the edge.

use super::Climber;
use super::system::{System, evaluate};
use crate::Lyapunov;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use roa_expr::Function;
use roa_sim::condition::{Role, Samples};
use roa_sim::{Ellipsoid, Rays};

/// Directions in three or four states, for each state.
const SPARSE: usize = 16;
/// Climbers of each kind: from the worst of those directions, and from random ones.
const CLIMBERS: usize = 96;
/// Steps of a climb. They bring a climber as near to a smooth peak as the edge itself is known.
const STEPS: usize = 24;
/// Random climbers first go up at this multiple of the level, where the nonlinear terms lead the way.
const FAR_LEVEL: f64 = 4.0;
/// The step of a climber's differences, as a share of its distance from the centre.
const DIFFERENCE: f64 = 1e-6;
/// Places that are tried on the way out to the edge, since a second equilibrium may lie within it.
const RUNGS: usize = 16;
/// A rise below this share of the pace is rounding: V may stand still on an axis.
const ROUNDING: f64 = 1e-9;

/// Looks at the edges of one V's level sets.
pub struct Edge<'a> {
    system: &'a System<'a>,
    value: Function,
    slopes: Function,
    /// The sets are about round in this shape's coordinates.
    shape: Ellipsoid,
    seed: u64,
}

impl<'a> Edge<'a> {
    /// The search for `lyapunov` under the field of `system`.
    pub fn new(system: &'a System<'a>, lyapunov: &Lyapunov, seed: u64) -> Self {
        let (value, shape) = (lyapunov.function(), lyapunov.ellipsoid());
        let shape = shape.unwrap_or_else(|| system.local.with_level(1.0));
        Self { system, slopes: value.with_gradient(), value, shape, seed }
    }

    /// The batch of states at which the axes through the equilibrium leave {V <= `level`}.
    pub fn on_axes(&self, level: f64) -> Vec<f64> {
        let singles = (0..self.system.dimension()).flat_map(|i| [[(i, -1.0)], [(i, 1.0)]]);
        self.onto(level, &singles.flat_map(|moves| self.moved(&moves)).collect::<Vec<_>>())
    }

    /// A batch of states on the edge of {V <= `level`}, those where V falls least first.
    pub fn weakest(&self, level: f64) -> Vec<f64> {
        let (rng, dimension) = (&mut StdRng::seed_from_u64(self.seed), self.system.dimension());
        let sparse = [self.on_axes(level), self.onto(level, &self.sparse(rng))].concat();
        let sparse = self.ranked(&sparse);
        let random: Vec<f64> =
            (0..CLIMBERS).flat_map(|_| self.shape.at_fraction(1.0, rng)).collect();
        let worst = &sparse[..sparse.len().min(CLIMBERS * dimension)];
        let climbers = [worst, &self.climb(FAR_LEVEL * level, &random), &random].concat();
        self.ranked(&[self.climb(level, &climbers), sparse].concat())
    }

    /// Those states at which the conditions fail, on the way from the equilibrium to each of a batch.
    pub(super) fn failures(&self, level: f64, states: &[f64]) -> Vec<f64> {
        let centre = self.system.local.centre();
        let rung = |rung: usize| {
            let back = rung as f64 / RUNGS as f64;
            states.iter().zip(centre.iter().cycle()).map(move |(x, at)| x + back * (at - x))
        };
        let probes: Vec<f64> = (0..RUNGS).flat_map(rung).collect();
        let fails =
            self.judge(&probes, |value, rise, pace| value <= level && !(rise <= ROUNDING * pace));
        let probes = probes.chunks_exact(centre.len()).zip(fails);
        probes.filter(|(_, fails)| *fails).flat_map(|(state, _)| state).copied().collect()
    }

    /// `result` of V, dV/dt and its natural unit, at each of a batch of states.
    fn judge<T>(&self, states: &[f64], result: impl Fn(f64, f64, f64) -> T) -> Vec<T> {
        let samples = Samples::new(&self.system.condition(), self.system.domain, states.to_vec());
        let slopes = evaluate(&self.slopes, states);
        let each = |(index, slope): (usize, &[f64])| match samples.roles[index] {
            Role::Arrived => result(slope[0], f64::NEG_INFINITY, 0.0),
            Role::Outside => result(slope[0], f64::INFINITY, 0.0),
            Role::Moving { pace } => {
                result(slope[0], samples.rise(index, &slope[1..]), pace * slope[0].abs())
            }
        };
        slopes.chunks_exact(self.slopes.outputs()).enumerate().map(each).collect()
    }

    fn heights(&self, states: &[f64]) -> Vec<f64> {
        self.judge(states, |value, rise, _| rise / value.abs().max(f64::MIN_POSITIVE))
    }

    fn ranked(&self, states: &[f64]) -> Vec<f64> {
        let mut pairs: Vec<_> =
            states.chunks_exact(self.system.dimension()).zip(self.heights(states)).collect();
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        pairs.into_iter().flat_map(|(state, _)| state).copied().collect()
    }

    /// The equilibrium with some states moved, each by a multiple of the set's reach along its axis.
    fn moved(&self, moves: &[(usize, f64)]) -> Vec<f64> {
        let mut state = self.system.local.centre().to_vec();
        moves.iter().for_each(|&(i, by)| state[i] += by / self.shape.matrix()[(i, i)].sqrt());
        state
    }

    /// A batch of states along every diagonal of two axes, and some of three and four.
    fn sparse(&self, rng: &mut StdRng) -> Vec<f64> {
        let (dimension, mut states) = (self.system.dimension(), Vec::new());
        for (i, j) in (0..dimension).flat_map(|i| (0..i).map(move |j| (i, j))) {
            for (first, second) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
                states.extend(self.moved(&[(i, first), (j, second)]));
            }
        }
        for index in 0..SPARSE * dimension {
            let pick = |_| (rng.random_range(0..dimension), rng.random_range(-1.0..1.0));
            states.extend(self.moved(&(0..3 + index % 2).map(pick).collect::<Vec<_>>()));
        }
        states
    }

    /// Each of a batch of states, moved along its ray to the edge.
    fn onto(&self, level: f64, states: &[f64]) -> Vec<f64> {
        let rays = Rays::through(self.system.domain, self.system.local.centre(), states);
        let below = |states: &[f64]| {
            evaluate(&self.value, states).into_iter().map(|value| value <= level).collect()
        };
        rays.at(&rays.edge(below))
    }

    /// For each of a batch of states, the highest place of its climb along the edge.
    fn climb(&self, level: f64, states: &[f64]) -> Vec<f64> {
        let (dimension, centre) = (self.system.dimension(), self.system.local.centre());
        let root = self.shape.root();
        let rounding = root.transposed_times(self.shape.matrix());
        let start =
            |state: &[f64]| Climber::new(rounding.apply(&shifted(state, -1.0, centre)), 0.0);
        let mut states = self.onto(level, states);
        let mut climbers: Vec<_> = states.chunks_exact(dimension).map(start).collect();
        let mut heights = self.heights(&states);
        let (mut peaks, mut records) = (states.clone(), heights.clone());
        for _ in 0..if dimension > 1 { STEPS } else { 0 } {
            self.step(&mut climbers, &states, &heights);
            // Only the direction of a climber matters, since its ray meets the edge in the same place.
            let aims = climbers.iter().flat_map(|it| shifted(centre, 1.0, &root.apply(&it.point)));
            states = self.onto(level, &aims.collect::<Vec<_>>());
            heights = self.heights(&states);
            for (climber, state) in states.chunks_exact(dimension).enumerate() {
                if heights[climber] > records[climber] {
                    records[climber] = heights[climber];
                    peaks[climber * dimension..][..dimension].copy_from_slice(state);
                }
            }
        }
        peaks
    }

    /// Has each climber go up the gradient at its state, less the part of it that would change V.
    fn step(&self, climbers: &mut [Climber], states: &[f64], heights: &[f64]) {
        let (dimension, columns) = (self.system.dimension(), &self.shape.root().transpose());
        let neighbours = states.chunks_exact(dimension).flat_map(|state| {
            let by = DIFFERENCE * self.shape.value(self.system.domain, state).sqrt();
            (0..dimension).flat_map(move |i| shifted(state, by, columns.row(i)))
        });
        let around = self.heights(&neighbours.collect::<Vec<_>>());
        let slopes = evaluate(&self.slopes, states);
        for (index, climber) in climbers.iter_mut().enumerate() {
            let rises = around[index * dimension..][..dimension].iter();
            let gradient: Vec<f64> = rises.map(|height| height - heights[index]).collect();
            let normal = columns.apply(&slopes[index * (dimension + 1) + 1..][..dimension]);
            climber.step(&gradient, Some(&normal));
        }
    }
}

fn shifted(state: &[f64], by: f64, along: &[f64]) -> Vec<f64> {
    state.iter().zip(along).map(|(value, part)| value + by * part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use roa_sim::{Domain, Linearisation, field};

    #[test]
    fn the_weakest_place_is_found_off_the_axes_in_any_units() {
        // In u = x / scales, u' = -u + (u · a)³ a, so (dV/dt)/V on the unit sphere peaks at ±a.
        let (scales, a) = ([1e-3, 1.0, 40.0, 0.2, 7.0, 1e3], [0.1, -0.3, 0.5, 0.2, -0.5, 0.6]);
        let centre = scales.map(|scale| 0.5 * scale);
        let along = |x: &[f64]| (0..6).map(|i| a[i] * (x[i] - centre[i]) / scales[i]).sum::<f64>();
        let rates = field(6, |x, rate| {
            (0..6).for_each(|i| rate[i] = centre[i] - x[i] + along(x).powi(3) * a[i] * scales[i]);
        });
        let domain = Domain::from_ranges(&scales.map(|scale| [-3.0 * scale, 4.0 * scale])).unwrap();
        let linear = Linearisation::new(&rates, &domain, &centre).unwrap();
        let system = System::new(&rates, &domain, &linear).unwrap();
        let ball = Lyapunov::quadratic(&Ellipsoid::ball(&centre, &scales, 1.0));
        let weakest = Edge::new(&system, &ball, 0).weakest(1.0);
        assert!((along(&weakest).abs() - 1.0).abs() < 1e-5, "{}", along(&weakest));
    }
}
