//! Judges a lightly damped motion over whole swings.
//!
//! At one instant V falls by less than a small error of the field could make it rise. Over a swing most
//! such errors cancel, as a wrong frequency does, and only one in the damping remains.

use super::allowance::{DEVIATIONS, OVERHANG};
use super::learned::LearnedPlant;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_lyap::growth::{Checked, Checker};
use roa_math::dot;
use roa_ode::{Doubt, Run};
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
/// A run is compared with the field over a time in which the log of V should fall by this much: about
/// 14% of the amplitude, which is well above a sensor's wobble or a faint beat.
const FALL: f64 = 0.3;
/// It must fall by this share of that. Tuned.
const LEAST_FALL: f64 = 0.4;
/// A run within this many noise floors of the equilibrium shows no fall.
const AT_REST: f64 = 4.0;

/// The paths on which V's mean rate is judged, and the runs that must bear it out.
pub(super) struct Swings<'a> {
    learned: &'a LearnedPlant,
    runs: Vec<&'a Run>,
    doubt: Doubt,
    period: f64,
    starts: Vec<f64>,
    /// A batch of states for each start, at even times.
    paths: Vec<Vec<f64>>,
}

/// The period of the slowest lightly damped oscillation, if there is one.
pub(super) fn period(linear: &Linearisation) -> Option<f64> {
    let light = linear.eigenvalues.iter().filter(|(re, im)| -re < LIGHT * re.hypot(*im) && *im > 0.0);
    light.map(|(_, im)| TAU / im).max_by(f64::total_cmp)
}

/// The weight of place `at` among `count` under a Hann window. They add up to one.
fn taper(at: usize, count: usize) -> f64 {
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
        let LearnedPlant { domain, hull, plant, .. } = learned;
        let (dimension, period) = (domain.dimension(), period(linear)?);
        let states = runs.iter().flat_map(|run| run.smooth.samples());
        let reach = states.map(|(_, state)| shape.value(domain, state)).fold(0.0, f64::max);
        let (around, rng) = (shape.with_level(1.5 * reach), &mut StdRng::seed_from_u64(0));
        let mut drawn: Vec<f64> = (0..(STARTS.0 * dimension).min(STARTS.1))
            .flat_map(|_| around.at_fraction(NEAREST.max(rng.random::<f64>()), rng))
            .collect();
        domain.wrap(&mut drawn);
        let held = drawn.chunks_exact(dimension).zip(hull.holds(&drawn, OVERHANG));
        let held = held.filter(|(state, is)| *is && domain.contains(state));
        let starts: Vec<f64> = held.flat_map(|(state, _)| state).copied().collect();

        let fastest = linear.eigenvalues.iter().map(|(_, im)| *im).fold(0.0, f64::max);
        let count = ((SWINGS * period * fastest / TAU * POINTS.0) as usize).min(POINTS.1);
        let nowhere = shape.with_level(0.0);
        let step = Rollouts::new(domain, &nowhere, SWINGS * period / count as f64);
        let (mut paths, mut states) = (vec![Vec::new(); starts.len() / dimension], starts.clone());
        for _ in 0..count {
            paths.iter_mut().zip(states.chunks_exact(dimension)).for_each(|(path, at)| path.extend(at));
            states = step.run_with_ends(plant, &states).1;
            domain.wrap(&mut states);
        }
        Some(Self { learned, runs, doubt, period, starts, paths })
    }

    /// The highest level up to `ceiling` below which V falls from swing to swing, down to the level `inner`.
    fn level(&self, lyapunov: &Lyapunov, inner: f64, ceiling: f64) -> f64 {
        let value = lyapunov.function();
        let slopes = value.with_gradient();
        let of_runs = self.runs.par_iter().map(|run| self.levels_of(run, &slopes, inner));
        let (widest, stalls): (Vec<f64>, Vec<f64>) = of_runs.unzip();
        // Nothing is claimed beyond the widest swing that was seen to come in.
        let ceiling = stalls.into_iter().fold(ceiling.min(widest.into_iter().fold(0.0, f64::max)), f64::min);
        let judged = value.values(&self.starts).into_par_iter().zip(&self.paths);
        let judged = judged.filter(|(level, _)| inner < *level && *level < ceiling);
        let failures = judged.filter(|(_, path)| !self.falls(&slopes, path));
        let found = failures.map(|(level, _)| level).reduce(|| ceiling, f64::min);
        if std::env::var("DBG").is_ok() { eprintln!("   swings inner {inner:.4} runs {ceiling:.4} paths {found:.4}"); }
        found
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

    /// The highest V of a run, and the lowest above `inner` at which it falls much less than the field says.
    fn levels_of(&self, run: &Run, slopes: &Function, inner: f64) -> (f64, f64) {
        let learned = self.learned;
        let (dimension, times) = (slopes.inputs(), run.smooth.times());
        let mut states = run.smooth.states().to_vec();
        learned.domain.wrap(&mut states);
        let (slopes, rates) = (slopes.values(&states), learned.plant.rates(&states));
        let sample = |at: usize| {
            let slopes = &slopes[at * (dimension + 1)..][..dimension + 1];
            (slopes[0], dot(&slopes[1..], &rates[at * dimension..]))
        };
        let is_within = |at: &usize| learned.domain.contains(&states[at * dimension..][..dimension]);
        let first = (0..times.len()).rfind(|at| !is_within(at)).map_or(0, |outside| outside + 1);
        let widest = (first..times.len()).map(|at| sample(at).0).fold(0.0, f64::max);

        // Each swing's mean time, mean V, and the mean rate of log V that the field gives.
        let floor = AT_REST * learned.domain.length(&learned.fit.identified.noise);
        let (mut means, mut from) = (Vec::new(), first);
        while let Some(&time) = times.get(from).filter(|&time| time + 2.0 * self.period <= times[times.len() - 1]) {
            let count = times[from..].partition_point(|&later| later < time + 2.0 * self.period);
            let weighted = (0..count).map(|at| (taper(at, count), sample(from + at)));
            let (value, rate) = weighted.fold((0.0, 0.0), |sum, (weight, (value, rate))| {
                (sum.0 + weight * value, sum.1 + weight * rate)
            });
            let moves = learned.distance(&states[from * dimension..][..count * dimension]) > floor;
            means.extend((moves && count >= 8).then_some((time, value, rate / value)));
            from += count.div_ceil(2);
        }
        let stall = |from: usize| {
            let mut expected = 0.0;
            let end = means[from..].windows(2).find(|pair| {
                expected += 0.5 * (pair[0].2 + pair[1].2) * (pair[1].0 - pair[0].0);
                expected < -FALL
            })?[1].1;
            let start = means[from].1;
            (end.min(start) > inner && (end / start).ln() > LEAST_FALL * expected).then_some(end.min(start))
        };
        (widest, (0..means.len()).filter_map(stall).fold(f64::INFINITY, f64::min))
    }
}

/// Accepts the levels at which V falls from swing to swing, down to the level that `inner` gives.
pub(super) struct SwingChecker<'a> {
    pub swings: &'a Swings<'a>,
    pub inner: &'a dyn Fn(&Lyapunov) -> f64,
}

impl Checker for SwingChecker<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        if std::env::var("DBG").is_ok() { eprint!("   {} offered {ceiling:.4}", lyapunov.describe()); }
        let level = self.swings.level(lyapunov, (self.inner)(lyapunov), ceiling);
        Checked { level: Some(level), counterexamples: Vec::new() }
    }
}
