//! Judges a lightly damped motion over whole swings.
//!
//! At one instant V falls by less than a small error of the field could make it rise. Over a swing most
//! such errors cancel, as a wrong frequency does, and only one in the damping remains.

use super::allowance::{DEVIATIONS, Exact};
use super::descent::Descent;
use super::learned::LearnedPlant;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_lyap::growth::{Checked, Checker};
use roa_math::dot;
use roa_ode::{Doubt, Run};
use roa_sim::condition::Uncertainty;
use roa_sim::{Ellipsoid, Field, Linearisation, Rollouts};
use std::f64::consts::{PI, TAU};

/// Below this damping ratio a swing keeps over half its size, so errors at its two ends weigh about the same.
const LIGHT: f64 = 0.1;
/// The swings in a mean. Under a Hann window, fewer let the errors that cancel leak into it.
const SWINGS: f64 = 3.0;
/// The states on a path in each period of the fastest oscillation, and the most in all.
const POINTS: (f64, usize) = (12.0, 200);
/// The starts of paths, for each state, and the most.
const STARTS: (usize, usize) = (600, 2400);
/// The nearest of them is this share of the data's reach from the equilibrium.
const NEAREST: f64 = 0.01;

/// The paths on which V's mean rate is judged, and the runs that must bear it out.
pub(super) struct Swings<'a> {
    learned: &'a LearnedPlant,
    /// The states that V is grown on.
    pub support: Exact<'a>,
    runs: Vec<&'a Run>,
    doubt: Doubt,
    period: f64,
    starts: Vec<f64>,
    /// A batch of states for each start, at even times.
    paths: Vec<Vec<f64>>,
}

/// The period of the slowest lightly damped oscillation, if there is one.
pub(super) fn period(linear: &Linearisation) -> Option<f64> {
    let light =
        linear.eigenvalues.iter().filter(|(re, im)| -re < LIGHT * re.hypot(*im) && *im > 0.0);
    light.map(|(_, im)| TAU / im).max_by(f64::total_cmp)
}

/// The weight of place `at` among `count` under a Hann window. They add up to one.
pub(super) fn taper(at: usize, count: usize) -> f64 {
    2.0 / count as f64 * (PI * (at as f64 + 0.5) / count as f64).sin().powi(2)
}

impl<'a> Swings<'a> {
    /// `linear` is the field's best linear fit, `shape` its quadratic, and `runs` are those that came in.
    pub fn new(
        learned: &'a LearnedPlant,
        doubt: Doubt,
        (linear, shape): (&Linearisation, &Ellipsoid),
        runs: Vec<&'a Run>,
    ) -> Option<Self> {
        let LearnedPlant { domain, plant, .. } = learned;
        let support = Exact::new(learned, &runs);
        let (dimension, period) = (domain.dimension(), period(linear)?);
        let states = runs.iter().flat_map(|run| run.smooth.samples());
        let reach = states.map(|(_, state)| shape.value(domain, state)).fold(0.0, f64::max);
        let (around, rng) = (shape.with_level(1.5 * reach), &mut StdRng::seed_from_u64(0));
        let mut drawn: Vec<f64> = (0..(STARTS.0 * dimension).min(STARTS.1))
            .flat_map(|_| around.at_fraction(NEAREST.max(rng.random::<f64>()), rng))
            .collect();
        domain.wrap(&mut drawn);
        let held = drawn.chunks_exact(dimension).zip(support.supports(&drawn));
        let held = held.filter(|(state, is)| *is && domain.contains(state));
        let starts: Vec<f64> = held.flat_map(|(state, _)| state).copied().collect();

        let fastest = linear.eigenvalues.iter().map(|(_, im)| *im).fold(0.0, f64::max);
        let count = ((SWINGS * period * fastest / TAU * POINTS.0) as usize).min(POINTS.1);
        let nowhere = shape.with_level(0.0);
        let step = Rollouts::new(domain, &nowhere, SWINGS * period / count as f64);
        let (mut paths, mut states) = (vec![Vec::new(); starts.len() / dimension], starts.clone());
        for _ in 0..count {
            paths
                .iter_mut()
                .zip(states.chunks_exact(dimension))
                .for_each(|(path, at)| path.extend(at));
            states = step.run_with_ends(plant, &states).1;
            domain.wrap(&mut states);
        }
        Some(Self { learned, support, runs, doubt, period, starts, paths })
    }

    /// The highest level up to `ceiling` below which V falls from swing to swing, down to the level `inner`.
    fn level(&self, lyapunov: &Lyapunov, inner: f64, ceiling: f64) -> f64 {
        let value = lyapunov.function();
        let slopes = value.with_gradient();
        let of_run = |run: &&Run| Descent::of(self.learned, run, &slopes, self.period, inner);
        let descents: Vec<Descent> = self.runs.par_iter().map(of_run).collect();
        // Nothing is claimed beyond the widest swing that was seen to come in.
        let widest = descents.iter().map(|descent| descent.widest).fold(0.0, f64::max);
        let ceiling = descents.iter().map(|it| it.stall).fold(ceiling.min(widest), f64::min);
        // Paths in a plane cannot cross, so a run that spirals through a level takes every state there with it.
        let encloses = value.inputs() == 2 && self.learned.fit.audit.variation.is_none();
        let is_seen = |level: &f64| encloses && descents.iter().any(|it| it.passes(*level));
        let judged = value.values(&self.starts).into_par_iter().zip(&self.paths);
        let judged =
            judged.filter(|(level, _)| inner < *level && *level < ceiling && !is_seen(level));
        let failures = judged.filter(|(_, path)| !self.falls(&slopes, path));
        failures.map(|(level, _)| level).reduce(|| ceiling, f64::min)
    }

    /// Whether V's mean rate along a path is negative under every plausible field.
    fn falls(&self, slopes: &Function, path: &[f64]) -> bool {
        let (dimension, slopes) = (slopes.inputs(), slopes.values(path));
        let gradients = slopes.chunks_exact(dimension + 1).enumerate().flat_map(|(at, slopes)| {
            slopes[1..].iter().map(move |slope| slope * taper(at, path.len() / dimension))
        });
        let weights: Vec<f64> = gradients.collect();
        let doubts = self.learned.doubts(&self.doubt);
        let spread: f64 = doubts.map(|doubt| doubt.spread_of_sum(path, &weights, DEVIATIONS)).sum();
        dot(&weights, &self.learned.plant.rates(path)) + spread.sqrt() < 0.0
    }
}

/// Accepts the levels at which V falls from swing to swing, down to the level that `inner` gives.
pub(super) struct SwingChecker<'a> {
    pub swings: &'a Swings<'a>,
    pub inner: &'a dyn Fn(&Lyapunov) -> f64,
}

impl Checker for SwingChecker<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let level = self.swings.level(lyapunov, (self.inner)(lyapunov), ceiling);
        Checked { level: Some(level), counterexamples: Vec::new() }
    }
}
