//! The search for states at which a level set breaks its conditions.
//!
//! Probes cover the window. The worst of each small group then climbs, by random steps that grow
//! when they pay, towards states where V rises and is low.

use super::survey::Survey;
use super::system::{System, TASK, evaluate};
use crate::Lyapunov;
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;
use roa_expr::Function;
use roa_math::Matrix;
use roa_sim::condition::{Role, Samples};

/// Probes for each climber.
const GROUP: usize = 48;
/// Steps tried by each climber in a round.
const TRIES: usize = 3;
/// Rounds of climbing.
const ROUNDS: usize = 14;
/// Probes drawn at once: few enough that even the search of a sketch is shared among threads.
const BATCH: usize = 2 * TASK;
/// How much more a rise counts than depth in the set. Large, so that climbers first find any rise at all.
const RISE_WEIGHT: f64 = 30.0;
/// A climber's first step, as a share of its distance from the equilibrium.
const FIRST_STEP: f64 = 0.05;
/// The factors on a step that paid and on one that did not.
const LENGTHEN: f64 = 1.3;
const SHORTEN: f64 = 0.55;
/// The most searches for one level. Each looks closer, within the set that the last one left.
const MAX_SEARCHES: usize = 20;
/// They end when one keeps this share of the level.
const STEADY: f64 = 0.98;

/// What a search found.
pub(super) struct Counterexamples {
    /// The lowest V at which the conditions were seen to fail, or the ceiling.
    pub level: f64,
    /// A batch of the states that came closest to failing below the ceiling.
    pub suspects: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Score {
    /// How far V is below the ceiling, as a share of it.
    depth: f64,
    /// dV/dt in units of the pace and the ceiling. Infinite where the state must be outside.
    rise: f64,
}

struct Searcher<'a> {
    system: &'a System<'a>,
    survey: &'a Survey,
    slopes: Function,
    ceiling: f64,
}

/// The largest level of `lyapunov` at which a search finds no failure. It may hold all of the ranges.
pub fn sampled_level(system: &System, lyapunov: &Lyapunov, seed: u64) -> f64 {
    let (rng, value) = (&mut StdRng::seed_from_u64(seed), lyapunov.function());
    let dimension = system.dimension();
    let mut survey = Survey::of_domain(
        system.domain,
        system.local.with_level(system.local.level_within(system.domain)),
    );
    let shape = lyapunov.ellipsoid();
    let mut level = match &shape {
        Some(shape) => {
            let widths: Vec<f64> = system.domain.axes().iter().map(|axis| axis.width()).collect();
            Matrix::from_fn(dimension, dimension, |i, j| shape.matrix()[(i, j)].abs())
                .quadratic_form(&widths)
        }
        None => 2.0 * value.values(&survey.fill(4096, rng).0).into_iter().fold(0.0, f64::max),
    };
    for _ in 0..MAX_SEARCHES {
        if let Some(shape) = &shape {
            survey = Survey::of_quadratic(system.domain, shape.with_level(level));
        }
        let before = level;
        level = find_counterexamples(system, &survey, &value, level, 2048 * dimension, rng).level;
        if !(level > 0.0 && level < STEADY * before) {
            break;
        }
    }
    level
}

/// Looks for failures of {V <= `ceiling`}, starting from about `probes` states.
pub(super) fn find_counterexamples(
    system: &System,
    survey: &Survey,
    value: &Function,
    ceiling: f64,
    probes: usize,
    rng: &mut StdRng,
) -> Counterexamples {
    let searcher = Searcher { system, survey, slopes: value.with_gradient(), ceiling };
    let seeds: Vec<u64> = (0..probes.div_ceil(BATCH)).map(|_| rng.next_u64()).collect();
    let batches: Vec<Counterexamples> = seeds
        .into_par_iter()
        .map(|seed| searcher.batch(&mut StdRng::seed_from_u64(seed)))
        .collect();

    let excluded = evaluate(value, &survey.within(system.excluded));
    let level = batches.iter().map(|batch| batch.level).chain(excluded).fold(ceiling, f64::min);
    Counterexamples {
        level,
        suspects: batches.into_iter().flat_map(|batch| batch.suspects).collect(),
    }
}

impl Searcher<'_> {
    fn batch(&self, rng: &mut StdRng) -> Counterexamples {
        let (window, dimension) = (&self.survey.window, self.system.dimension());
        let mut found = Counterexamples { level: self.ceiling, suspects: Vec::new() };
        let mut probes = self.survey.fill(7 * BATCH / 8, rng).0;
        probes.extend(self.survey.extremes(BATCH / 8, rng));
        let scores = self.scores(&probes, &mut found);

        let (mut climbers, mut heights) = (Vec::new(), Vec::new());
        for (states, scores) in probes.chunks(GROUP * dimension).zip(scores.chunks(GROUP)) {
            let (best, height) = best(scores);
            if height > f64::NEG_INFINITY {
                climbers.extend_from_slice(&states[best * dimension..][..dimension]);
                heights.push(height);
            }
        }
        let scales = window.scales();
        let mut steps = vec![FIRST_STEP; heights.len()];
        for _ in 0..ROUNDS {
            let mut trials = Vec::with_capacity(TRIES * climbers.len());
            for (climber, step) in climbers.chunks_exact(dimension).zip(&steps) {
                let reach = step
                    * (window.distance(climber, self.survey.target.centre())
                        / (dimension as f64).sqrt());
                for (i, axis) in std::iter::repeat_n(window.axes(), TRIES)
                    .flat_map(|axes| axes.iter().enumerate())
                {
                    let moved = climber[i] + reach * scales[i] * (2.0 * rng.random::<f64>() - 1.0);
                    trials.push(axis.wrap(moved).clamp(axis.low, axis.high));
                }
            }
            for (index, scores) in self.scores(&trials, &mut found).chunks_exact(TRIES).enumerate()
            {
                let (best, height) = best(scores);
                steps[index] *= if height > heights[index] { LENGTHEN } else { SHORTEN };
                if height > heights[index] {
                    heights[index] = height;
                    climbers[index * dimension..][..dimension].copy_from_slice(
                        &trials[(index * TRIES + best) * dimension..][..dimension],
                    );
                }
            }
        }
        found.suspects = climbers;
        found
    }

    fn scores(&self, states: &[f64], found: &mut Counterexamples) -> Vec<Score> {
        let slopes = self.slopes.values(states);
        let slopes = || slopes.chunks_exact(self.slopes.outputs());
        // The field can be dear, and states well outside the set need none of it.
        let matters = |slope: &[f64]| slope[0] <= 1.02 * self.ceiling;
        let near = states
            .chunks_exact(self.system.dimension())
            .zip(slopes())
            .filter(|(_, slope)| matters(slope));
        let near = near.flat_map(|(state, _)| state).copied().collect();
        let samples = Samples::new(&self.system.condition(), &self.survey.window, near);
        let mut sampled = 0..;
        let score = |slope: &[f64]| {
            let Some(index) = matters(slope).then(|| sampled.next()).flatten() else {
                return Score { depth: f64::NEG_INFINITY, rise: 0.0 };
            };
            let rise = match samples.roles[index] {
                Role::Arrived => f64::NEG_INFINITY,
                Role::Outside => f64::INFINITY,
                Role::Moving { pace } => samples.rise(index, &slope[1..]) / pace,
            };
            if !(rise < 0.0) {
                found.level = found.level.min(slope[0]);
            }
            Score { depth: 1.0 - slope[0] / self.ceiling, rise: rise / self.ceiling }
        };
        slopes().map(score).collect()
    }
}

/// The place and height of the score that is nearest to a deep failure.
fn best(scores: &[Score]) -> (usize, f64) {
    let height = |score: &Score| {
        (RISE_WEIGHT * score.rise).min(score.depth) + RISE_WEIGHT * score.depth.min(0.0)
    };
    scores
        .iter()
        .map(height)
        .enumerate()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or((0, f64::NEG_INFINITY))
}
