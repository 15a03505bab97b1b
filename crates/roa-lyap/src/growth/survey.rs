//! A first look at the true region by simulation: where it lies, and states in and around it.

use super::system::System;
use rand::rngs::StdRng;
use rand::{Rng, RngExt};
use roa_sim::{Axis, Domain, Ellipsoid, Fate};

/// Rollouts in each look.
const LOOKS: usize = 2048;
/// With fewer returns than this among them, a box is too coarse a net for the region.
const ENOUGH_RETURNS: usize = 80;
/// The room left around the returns, as a share of their extent.
const WINDOW_MARGIN: f64 = 0.06;
/// The most looks outwards. Each can widen the last several times over.
const MAX_WIDENINGS: usize = 30;
/// They end when the volume grows by less than this factor, which is about the scatter of a look.
const SETTLED: f64 = 1.15;

/// Where to look for the region.
#[derive(Debug, Clone)]
pub(super) struct Survey {
    /// A box around the region, within the ranges.
    pub window: Domain,
    /// A set from which states are known to return.
    pub target: Ellipsoid,
    /// An ellipsoid around the region, when that fills little of the window.
    envelope: Option<Ellipsoid>,
}

impl Survey {
    /// The whole domain, with attention on the surroundings of `target`.
    pub fn of_domain(domain: &Domain, target: Ellipsoid) -> Self {
        Self { window: domain.clone(), envelope: Some(target.clone()), target }
    }

    /// The same around a quadratic's level set. A quadratic is not periodic, so every range has faces.
    pub fn of_quadratic(domain: &Domain, set: Ellipsoid) -> Self {
        let sides = domain.axes().iter().zip(set.centre()).zip(set.reach());
        let clipped = sides.map(|((axis, centre), reach)| {
            Axis::new(axis.low.max(centre - 1.1 * reach), axis.high.min(centre + 1.1 * reach))
        });
        Self::of_domain(&Domain::new(clipped.collect()).unwrap_or_else(|_| domain.clone()), set)
    }

    /// Finds the region by rollouts from all of the ranges, or outwards from `target` if it is small.
    pub fn new(system: &System, target: Ellipsoid, rng: &mut StdRng) -> Self {
        let (domain, dimension) = (system.domain, system.dimension());
        let mut found = returns(system, &target, &domain.quasi_random(LOOKS, rng.next_u64()));
        let envelope = (found.len() < ENOUGH_RETURNS * dimension)
            .then(|| look_outwards(system, &target, &mut found, rng));
        let spacing: Vec<f64> = match &envelope {
            Some(envelope) => envelope.reach().iter().map(|reach| 0.05 * reach).collect(),
            None => {
                let share = (LOOKS as f64).powf(-1.0 / dimension as f64);
                domain.scales().iter().map(|scale| scale * share).collect()
            }
        };
        found.extend_from_slice(target.centre());
        let window = window_around(domain, &found, &spacing);
        Self {
            envelope: envelope.filter(|envelope| envelope.volume() < 0.5 * window.volume()),
            window,
            target,
        }
    }

    /// Those of a batch of states that are in the window.
    pub fn within(&self, states: &[f64]) -> Vec<f64> {
        let states = states.chunks_exact(self.window.dimension());
        states.filter(|state| self.window.contains(state)).flatten().copied().collect()
    }

    /// About `count` states of the window, and the volume that each stands for.
    pub fn fill(&self, count: usize, rng: &mut StdRng) -> (Vec<f64>, Vec<f64>) {
        let dimension = self.window.dimension();
        let close = if self.envelope.is_some() { 3 * count / 4 } else { 0 };
        let mut states = self.window.quasi_random(count - close, rng.next_u64());
        if let Some(envelope) = &self.envelope {
            let mut drawn = envelope.uniform(close, rng);
            self.window.wrap(&mut drawn);
            states.extend(self.within(&drawn));
        }
        let wide_density = (count - close) as f64 / self.window.volume();
        let envelope = self.envelope.as_ref().map(|it| (it, close as f64 / it.volume()));
        let volume = |state| {
            let around = envelope.filter(|(it, _)| it.value(&self.window, state) <= it.level());
            (wide_density + around.map_or(0.0, |(_, close_density)| close_density)).recip()
        };
        let volumes = states.chunks_exact(dimension).map(volume).collect();
        (states, volumes)
    }

    /// About `count` states where uniform ones never fall: on the faces, and ever closer to the equilibrium.
    pub fn extremes(&self, count: usize, rng: &mut StdRng) -> Vec<f64> {
        let (mut states, _) = self.fill(count, rng);
        for state in states.chunks_exact_mut(self.window.dimension()) {
            if rng.random_bool(0.6) {
                // Now and then an edge or a corner, where the flow may just touch a face.
                for _ in 0..if rng.random_bool(0.1) { 2 * state.len() } else { 1 } {
                    let pushed = rng.random_range(0..state.len());
                    let axis = self.window.axes()[pushed];
                    state[pushed] = if rng.random() { axis.low } else { axis.high };
                }
            } else {
                let shrink = 10f64.powf(-2.5 * rng.random::<f64>());
                for (value, centre) in state.iter_mut().zip(self.target.centre()) {
                    *value = centre + shrink * (*value - centre);
                }
            }
        }
        states
    }
}

/// Those of a batch of starts that reach `target`.
fn returns(system: &System, target: &Ellipsoid, starts: &[f64]) -> Vec<f64> {
    let rollouts = system.roll_out(system.domain, target, starts);
    let runs = starts.chunks_exact(system.dimension()).zip(rollouts);
    runs.filter(|(_, run)| run.fate == Fate::Returned)
        .flat_map(|(start, _)| start)
        .copied()
        .collect()
}

/// Widens an ellipsoid from `target` until it holds the region, and adds the returns to `found`.
fn look_outwards(
    system: &System,
    target: &Ellipsoid,
    found: &mut Vec<f64>,
    rng: &mut StdRng,
) -> Ellipsoid {
    let mut around = target.clone();
    for _ in 0..MAX_WIDENINGS {
        let inside = returns(system, target, &around.uniform(LOOKS, rng));
        let Some(wider) = enclosing(&inside, target.centre()) else { break };
        found.extend_from_slice(&inside);
        if wider.volume() < SETTLED * around.volume() {
            return wider;
        }
        around = wider;
    }
    around
}

/// A box around a batch of states, with room for those missed at this `spacing` of the samples.
fn window_around(domain: &Domain, states: &[f64], spacing: &[f64]) -> Domain {
    let axes = domain.axes().iter().enumerate().map(|(state, axis)| {
        let values = || states[state..].iter().step_by(domain.dimension()).copied();
        let low = values().fold(f64::INFINITY, f64::min);
        let high = values().fold(f64::NEG_INFINITY, f64::max);
        let margin = WINDOW_MARGIN * (high - low) + spacing[state];
        let narrowed = Axis::new((low - margin).max(axis.low), (high + margin).min(axis.high));
        let wraps = axis.periodic && (narrowed.low == axis.low || narrowed.high == axis.high);
        if wraps { *axis } else { narrowed }
    });
    Domain::new(axes.collect()).unwrap_or_else(|_| domain.clone())
}

/// The ellipsoid around `centre` with the second moments of `states`, and room to spare.
fn enclosing(states: &[f64], centre: &[f64]) -> Option<Ellipsoid> {
    /// The envelope's volume over that of an ellipsoid which the states would fill evenly.
    const SPARE: f64 = 4.0;
    let filled = Ellipsoid::filled_by(states, centre)?;
    Some(filled.with_level(filled.level() * SPARE.powf(2.0 / centre.len() as f64)))
}
