//! Chooses the starts that teach the most among those that every plausible field brings back.

use super::hull::Hull;
use super::learned::LearnedPlant;
use crate::learn::{Context, Protocol, Start};
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_lyap::growth::sampled_level;
use roa_math::Matrix;
use roa_ode::Fit;
use roa_sim::{Ellipsoid, Field, Rollouts};

/// Pairs of fields drawn to test a start.
const DRAW_PAIRS: usize = 8;
/// Candidates in each of the two passes, for each state.
const CANDIDATES: usize = 150;
/// Starts that are tested together, which fills the SIMD lanes of a drawn field.
const TESTED_AT_ONCE: usize = 32;
/// The points at which a run's worth is judged.
const PATH_POINTS: usize = 8;
/// The information that reaching one frame's width past the hull is worth. The region cannot outgrow the hull.
const REACH_WORTH: f64 = 15.0;
/// A start is at most this many times the radius of the data's hull outside it.
const LARGEST_TRUST_RADIUS: f64 = 1.5;
/// Starts are taken to miss by at least this share of the frame, which also covers the error of these rollouts.
const LEAST_MISS: f64 = 0.002;
/// No start is said to be safer than this, whatever the model thinks.
const LEAST_RISK: f64 = 1e-4;

/// How many standard deviations a risk stands for, with a little to spare.
fn deviations(risk: f64) -> f64 {
    (-2.0 * risk.ln()).sqrt()
}

pub(super) struct Design<'a> {
    context: &'a Context<'a>,
    protocol: Protocol,
    learned: &'a LearnedPlant,
    /// A set from which every plausible field returns.
    target: Ellipsoid,
    horizon: f64,
    rng: StdRng,
}

/// A start that returns under the fitted field, and what a run from it would show.
struct Prospect {
    state: Vec<f64>,
    /// The precision that it would add along the posterior's directions.
    information: Matrix,
    /// Whether it returns under the drawn fields too. That test is dear, so it waits until the start is wanted.
    is_safe: Option<bool>,
}

impl<'a> Design<'a> {
    /// There is none unless the field is stable at its equilibrium.
    pub fn new(context: &'a Context<'a>, learned: &'a LearnedPlant) -> Option<Self> {
        /// Runs have returned, at the latest, within this share of the data's reach.
        const LEAST_TARGET: f64 = 0.1;
        let system = learned.system(&learned.linearisation()?, learned, &[])?;
        let sure = 0.8
            * sampled_level(&system, &Lyapunov::quadratic(&system.local), context.settings.seed);
        let least = (LEAST_TARGET * learned.hull.radius().min(0.5)).powi(2)
            * system.local.level_within(&learned.domain);
        Some(Self {
            context,
            protocol: context.settings.protocol?,
            learned,
            target: system.local.with_level(sure.max(least)),
            horizon: system.horizon / 3.0,
            rng: context.rng("design"),
        })
    }

    /// Up to `count` starts. There are none if no start is safe enough.
    pub fn starts(mut self, count: usize) -> Vec<Start> {
        let dimension = self.learned.fit.equilibrium.len();
        let risk = self.context.settings.risk;
        let draws = self.draws(risk);
        // However sure the model is, a start goes only so far past the data: a third of the frame at the default risk.
        let trust_radius =
            deviations(risk).recip().min(LARGEST_TRUST_RADIUS * self.learned.hull.radius());
        let visited: Vec<f64> = self
            .context
            .data
            .runs()
            .filter(|(_, verdict)| !verdict.is_lost())
            .flat_map(|(run, _)| far_states(run.smooth.states(), self.learned))
            .collect();

        let mut candidates = self.scatter(&visited, trust_radius);
        candidates
            .extend(self.learned.domain.quasi_random(CANDIDATES * dimension, self.rng.random()));
        let mut options = self.prospects(candidates, trust_radius);
        // The best lie at the edge of what is safe, so look again around them.
        let promising = self.best(&mut options, 3 * count, &draws);
        let candidates = self.scatter(&promising, 0.4 * trust_radius);
        options.extend(self.prospects(candidates, trust_radius));

        let chosen = self.best(&mut options, count, &draws);
        let mut starts: Vec<Start> = chosen
            .chunks_exact(dimension)
            .map(|state| Start { state: state.to_vec(), risk: Some(risk) })
            .collect();
        let mut surviving = chosen;
        for lower in
            [0.1 * risk, 0.01 * risk].into_iter().filter(|&lower| lower >= LEAST_RISK * 0.999)
        {
            let draws = self.draws(lower);
            surviving = self.survivors(surviving, &draws);
            starts
                .iter_mut()
                .filter(|start| surviving.chunks_exact(dimension).any(|state| state == start.state))
                .for_each(|start| start.risk = Some(lower));
        }
        starts
    }

    /// Fields from a posterior inflated so that the most extreme of them lies about as far out as `risk` asks, each with a miss of the start.
    fn draws(&mut self, risk: f64) -> Vec<(Function, Vec<f64>)> {
        /// The expected largest of that many standard normal values, in size.
        const EXTREME: f64 = 1.75;
        let inflation = (deviations(risk) + 0.8) / EXTREME;
        let mut draws = Vec::new();
        for _ in 0..DRAW_PAIRS {
            let miss: Vec<f64> = self
                .learned
                .fit
                .identified
                .start_errors
                .iter()
                .zip(self.learned.fit.scales())
                .map(|(miss, scale)| {
                    inflation
                        * miss.max(LEAST_MISS * scale)
                        * self.rng.sample::<f64, _>(StandardNormal)
                })
                .collect();
            let [one, other] =
                self.learned.fit.identified.doubt.draw_pair(inflation, &mut self.rng);
            draws.extend([(other, miss.iter().map(|part| -part).collect()), (one, miss)]);
        }
        draws
    }

    /// Candidates at all distances up to `trust_radius` from a batch of states.
    fn scatter(&mut self, around: &[f64], trust_radius: f64) -> Vec<f64> {
        let dimension = self.learned.fit.equilibrium.len();
        let mut states = Vec::new();
        for _ in 0..if around.is_empty() { 0 } else { CANDIDATES * dimension } {
            let origin = &around[self.rng.random_range(0..around.len() / dimension) * dimension..]
                [..dimension];
            let reach = trust_radius * 1.5 * self.rng.random::<f64>().powi(2);
            states.extend(
                Ellipsoid::ball(origin, self.learned.fit.scales(), reach)
                    .at_fraction(1.0, &mut self.rng),
            );
        }
        states
    }

    fn prospects(&self, mut candidates: Vec<f64>, trust_radius: f64) -> Vec<Prospect> {
        let LearnedPlant { domain, hull, fit: Fit { identified, .. }, .. } = self.learned;
        let dimension = domain.dimension();
        domain.wrap(&mut candidates);
        // Corners and faces are worth a visit, and a candidate beyond them stands for one there.
        for ((value, axis), miss) in candidates
            .iter_mut()
            .zip(domain.axes().iter().cycle())
            .zip(identified.start_errors.iter().cycle())
        {
            let room = if axis.periodic {
                0.0
            } else {
                (4.0 * miss + 0.002 * axis.width()).min(0.25 * axis.width())
            };
            *value = value.clamp(axis.low + room, axis.high - room);
        }
        self.context.settings.restrict(&mut candidates);
        let near: Vec<f64> = candidates
            .chunks_exact(dimension)
            .zip(hull.holds(&candidates, trust_radius))
            .filter_map(|(state, is_near)| is_near.then_some(state))
            .flatten()
            .copied()
            .collect();

        let nominal = [(identified.field.function(), vec![0.0; dimension])];
        let safe = self.survivors(near, &nominal);

        // A rate's error shows in the samples once it has acted for a few of them.
        let exposure = 3.0 * self.protocol.dt;
        let mut rows = vec![Vec::new(); safe.len() / dimension];
        let (mut states, mut span) = (safe.clone(), exposure);
        let growth =
            (self.protocol.horizon / (3.0 * exposure)).max(1.0).powf(1.0 / PATH_POINTS as f64);
        let nowhere = self.target.with_level(0.0);
        for _ in 0..PATH_POINTS {
            let errors = identified.doubt.errors(&states);
            for (at, rows) in rows.iter_mut().enumerate() {
                for (errors, noise) in
                    errors.row(at).chunks_exact(errors.columns() / dimension).zip(&identified.noise)
                {
                    rows.extend(
                        errors.iter().map(|error| {
                            error * exposure / noise * (span / self.protocol.dt).sqrt()
                        }),
                    );
                }
            }
            states = Rollouts { tolerance: 1e-4, ..Rollouts::new(domain, &nowhere, span) }
                .run_with_ends(&self.learned.plant, &states)
                .1;
            span *= growth;
        }
        let option = |(state, rows): (&[f64], Vec<f64>)| {
            let size = rows.len() / (PATH_POINTS * dimension);
            let mut information = Matrix::zeros(size, size);
            information.add_gram(&rows);
            Prospect { state: state.to_vec(), information, is_safe: None }
        };
        safe.chunks_exact(dimension).zip(rows).map(option).collect()
    }

    /// Those of a batch of starts that return under every one of `draws`.
    fn survivors(&self, starts: Vec<f64>, draws: &[(Function, Vec<f64>)]) -> Vec<f64> {
        let judged =
            starts.chunks_exact(self.learned.domain.dimension()).zip(self.survive(&starts, draws));
        judged.filter(|(_, is_safe)| *is_safe).flat_map(|(start, _)| start).copied().collect()
    }

    /// Whether each of a batch of starts does.
    fn survive(&self, starts: &[f64], draws: &[(Function, Vec<f64>)]) -> Vec<bool> {
        let fates: Vec<Vec<bool>> =
            draws.par_iter().map(|(field, miss)| self.returned(field, starts, miss)).collect();
        (0..fates[0].len()).map(|at| fates.iter().all(|returned| returned[at])).collect()
    }

    /// Tests the untested `options` with the highest `gains`.
    fn test_likeliest(
        &self,
        options: &mut [Prospect],
        gains: &[f64],
        draws: &[(Function, Vec<f64>)],
    ) {
        let mut untested: Vec<usize> =
            (0..options.len()).filter(|&at| options[at].is_safe.is_none()).collect();
        untested.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        untested.truncate(TESTED_AT_ONCE);
        let starts: Vec<f64> =
            untested.iter().flat_map(|&at| &options[at].state).copied().collect();
        for (at, is_safe) in untested.into_iter().zip(self.survive(&starts, draws)) {
            options[at].is_safe = Some(is_safe);
        }
    }

    fn returned(&self, field: &dyn Field, starts: &[f64], miss: &[f64]) -> Vec<bool> {
        let missed: Vec<f64> =
            starts.iter().zip(miss.iter().cycle()).map(|(value, miss)| value + miss).collect();
        let rollouts = Rollouts {
            tolerance: 2e-5,
            max_steps: 3000,
            ..Rollouts::new(&self.learned.domain, &self.target, self.horizon)
        };
        rollouts.returned(field, &missed)
    }

    /// The batch of the `count` safe starts that together add most to the log determinant of the precision, and to the hull.
    fn best(
        &self,
        options: &mut [Prospect],
        count: usize,
        draws: &[(Function, Vec<f64>)],
    ) -> Vec<f64> {
        let Some(first) = options.first() else { return Vec::new() };
        let (mut precision, mut hull) =
            (Matrix::identity(first.information.rows()), self.learned.hull.clone());
        let volume = |matrix: &Matrix| {
            matrix.cholesky().map_or(0.0, |factors| 0.5 * factors.log_determinant())
        };
        let mut known = 0.0;
        let gain = |option: &Prospect, precision: &Matrix, hull: &Hull, known: f64| {
            volume(&(precision + &option.information)) - known
                + REACH_WORTH * hull.excess(&option.state).max(0.0)
        };
        // Gains only shrink as others are chosen, so a stale one is an upper bound.
        let mut bounds: Vec<f64> =
            options.par_iter().map(|option| gain(option, &precision, &hull, known)).collect();
        let (mut open, mut chosen) = (Vec::from_iter(0..options.len()), Vec::new());
        while chosen.len() < count * self.learned.domain.dimension() {
            open.retain(|&at| options[at].is_safe != Some(false));
            let Some(top) = open.iter().copied().max_by(|&a, &b| bounds[a].total_cmp(&bounds[b]))
            else {
                break;
            };
            let fresh = gain(&options[top], &precision, &hull, known);
            if fresh < bounds[top] {
                bounds[top] = fresh;
            } else if options[top].is_safe.is_none() {
                self.test_likeliest(options, &bounds, draws);
            } else {
                precision = &precision + &options[top].information;
                known = volume(&precision);
                hull.include(&options[top].state);
                open.retain(|&at| at != top);
                chosen.extend_from_slice(&options[top].state);
            }
        }
        chosen
    }
}

/// A few of a run's states: its first ones, and the farthest from the equilibrium.
fn far_states(states: &[f64], learned: &LearnedPlant) -> Vec<f64> {
    let states = || states.chunks_exact(learned.fit.equilibrium.len());
    let distance = |state: &[f64]| learned.domain.distance(state, &learned.fit.equilibrium);
    let farthest = states().max_by(|a, b| distance(a).total_cmp(&distance(b)));
    states().step_by(6).take(3).chain(farthest).flatten().copied().collect()
}
