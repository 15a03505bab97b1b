//! The Gauss-Newton iteration. Each step linearises the shooting problem for every feature on offer,
//! lets evidence choose among them, and moves towards the posterior mean of that choice.

use super::likelihood::{Likelihood, Prior};
use super::noise::Noise;
use super::path::Path;
use super::pool::{Pool, Spectrum};
use super::select::{Choice, select, widen};
use super::shooting::Linearised;
use super::slopes::Slopes;
use super::window::{self, Window};
use super::{Doubt, Identified, Run, pursuit};
use crate::expansion::{Expansion, Feature, Frame, Unit};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_sim::linalg::{Matrix, dot};

/// The most Gauss-Newton steps.
const MAX_STEPS: usize = 16;
/// New units stay on offer for this many steps.
const OFFER_STEPS: usize = 3;
/// The multiplications allowed for one linearisation. Past it, some windows stand for all.
const WORK: f64 = 3e10;
/// The bounds on the samples that this allows.
const FEWEST_SAMPLES: usize = 1000;
const MOST_SAMPLES: usize = 50_000;

/// Where a Gauss-Newton step ended.
struct Step {
    paths: Vec<Path>,
    /// The pool's parameters there.
    reached: Vec<f64>,
    /// Whether another would change little.
    settled: bool,
}

pub(super) struct Fitting<'a> {
    field: Expansion,
    kernels: Vec<Option<(Spectrum, f64)>>,
    offers: Vec<(usize, Unit)>,
    slopes: Slopes,
    windows: Vec<Window<'a>>,
    noise: Noise,
    /// How many times more the windows disagree than their noise explains.
    discord: f64,
}

impl<'a> Fitting<'a> {
    pub fn new(
        frame: &Frame,
        runs: &'a [Run],
        noise: &[f64],
        previous: Option<&Identified>,
    ) -> Option<Self> {
        let slopes = Slopes::new(frame, runs)?;
        let offers = pursuit::offers(frame, &slopes);
        let pool = Pool::new(frame, slopes.pace, &offers);
        let mut kernels = vec![None; pool.rates.len()];
        let mut noise = Noise::new(noise, &frame.scales);
        let field = match previous
            .and_then(|previous| Some((previous, previous.field.recentred(frame, &slopes.states)?)))
        {
            Some((previous, field)) => {
                // The next starts may miss by more than the last were seen to.
                noise.misses = previous
                    .misses
                    .iter()
                    .zip(&noise.deviations)
                    .map(|(miss, deviation)| miss.max(0.3 * deviation))
                    .collect();
                noise.redundancy.clone_from(&previous.redundancy);
                kernels.clone_from(&previous.kernels);
                field
            }
            None => {
                let likelihood = slopes.likelihood(&pool)?;
                let choice = select(
                    &pool,
                    &likelihood,
                    Choice { groups: Vec::new(), kernels: kernels.clone() },
                );
                let (weights, errors) = estimate(&likelihood, &choice.prior(&pool))?;
                pool.field(&weights, &errors, &slopes.states)
            }
        };
        let sample_work = (frame.dimension() * pool.parameters().pow(2)) as f64;
        let windows = window::windows(
            frame,
            runs,
            &noise.deviations,
            ((WORK / sample_work) as usize).clamp(FEWEST_SAMPLES, MOST_SAMPLES),
        );
        (!windows.is_empty()).then_some(Self {
            field,
            kernels,
            offers,
            slopes,
            windows,
            noise,
            discord: 1.0,
        })
    }

    pub fn run(mut self, runs: usize) -> Option<Identified> {
        // Long segments need a field that is nearly right, so they wait until short ones have settled.
        let (mut step, mut longest) = (0, window::LENGTH);
        let mut short_term = None;
        loop {
            let pool = self.pool(step < OFFER_STEPS);
            let linearised =
                Linearised::new(&self.field, &pool, &self.windows, &self.noise, longest);
            let (choice, Step { paths, reached, settled }) = self.step(&pool, &linearised)?;
            let before = self.noise.clone();
            self.noise.update(&self.windows, &paths, &pool.frame.scales);
            let steady = (0..pool.frame.dimension()).all(|state| {
                (self.noise.weight(state, 0.0) / before.weight(state, 0.0)).ln().abs() < 0.1
            });
            if step > 0 {
                self.noise.update_misses(&linearised.start_offsets());
            }
            if settled && step > 0 {
                self.discord = discord(&linearised, &choice.prior(&pool))?;
            }
            self.kernels.clone_from(&choice.kernels);
            step += 1;
            let done = settled && steady && step > 1;
            if (done || step == MAX_STEPS / 2)
                && self.windows.iter().any(|window| window.times.len() > longest)
            {
                longest = usize::MAX;
                short_term = Some((self.noise.clone(), self.discord));
            } else if done || step == MAX_STEPS {
                let doubt = match short_term {
                    // The doubt is about rates at single states, which short segments settle. The residuals of
                    // long ones are mostly slow drift, and would pass for noise that hides those rates.
                    Some((noise, discord)) => {
                        let pool = self.pool(false);
                        let local = Linearised::new(
                            &self.field,
                            &pool,
                            &self.windows,
                            &noise,
                            window::LENGTH,
                        );
                        self.doubt(
                            &pool,
                            &local,
                            &self.present(&pool, &local),
                            &local.weights,
                            discord,
                        )?
                    }
                    None => {
                        let discord = self.discord.max(discord(&linearised, &choice.prior(&pool))?);
                        self.doubt(&pool, &linearised, &choice, &reached, discord)?
                    }
                };
                let misfits = self.misfits(&paths, runs);
                return Some(Identified {
                    field: self.field,
                    doubt,
                    noise: self.noise.deviations,
                    misses: self.noise.misses,
                    redundancy: self.noise.redundancy,
                    kernels: self.kernels,
                    misfits,
                });
            }
        }
    }

    /// Steps towards the most probable choice of features or, if the linear model misleads about it, refits the present one.
    fn step(&mut self, pool: &Pool, linearised: &Linearised) -> Option<(Choice, Step)> {
        let likelihood = tempered(&linearised.likelihood, self.discord);
        let present = self.present(pool, linearised);
        let mut step_for = |choice: Choice| {
            let (target, errors) = estimate(&likelihood, &choice.prior(pool))?;
            Some((choice, self.step_towards(pool, linearised, &target, &errors)))
        };
        let (choice, step) = step_for(select(pool, &likelihood, present.clone()))?;
        if step.reached == linearised.weights && choice != present {
            step_for(present)
        } else {
            Some((choice, step))
        }
    }

    /// The choice of features that the field has now.
    fn present(&self, pool: &Pool, linearised: &Linearised) -> Choice {
        let in_use =
            |group: &usize| linearised.weights[pool.groups[*group].parameters.start] != 0.0;
        Choice {
            groups: (0..pool.groups.len()).filter(in_use).collect(),
            kernels: self.kernels.clone(),
        }
    }

    /// The field's own units, with or without the new ones.
    fn pool(&self, with_offers: bool) -> Pool {
        let own = self.field.summands.iter().filter_map(|summand| match &summand.feature {
            Feature::Unit(unit) => Some((summand.state, unit.clone())),
            _ => None,
        });
        let mut units: Vec<(usize, Unit)> = own.collect();
        let offers: Vec<_> = self
            .offers
            .iter()
            .filter(|offer| with_offers && !units.contains(offer))
            .cloned()
            .collect();
        units.extend(offers);
        Pool::new(&self.field.frame, self.slopes.pace, &units)
    }

    /// Moves the field and the starts as far towards `target` as the linear model holds.
    fn step_towards(
        &mut self,
        pool: &Pool,
        linearised: &Linearised,
        target: &[f64],
        errors: &[f64],
    ) -> Step {
        let change: Vec<f64> =
            target.iter().zip(&linearised.weights).map(|(to, from)| to - from).collect();
        let expected = linearised.expected_gain(&change);
        // The cost of a good fit is about the number of residuals, and differences below its root are noise.
        let slack = 3.0 + 0.1 * linearised.cost.sqrt();
        let mut outcome = None;
        for length in [1.0, 0.5, 0.2, 0.05, 0.0] {
            let reached: Vec<f64> = linearised
                .weights
                .iter()
                .zip(target)
                .map(|(from, to)| (1.0 - length) * from + length * to)
                .collect();
            let field = pool.field(&reached, errors, &self.slopes.states);
            let (paths, cost) =
                linearised.try_step(&field, &change, length, &self.windows, &self.noise);
            // Dropping a term is meant to cost something.
            let allowed = linearised.cost
                + slack * length
                + if expected > 0.0 { -0.2 * length * expected } else { -2.0 * length * expected };
            if cost <= allowed || length == 0.0 {
                self.field = field;
                let settled = length == 0.0
                    || (length == 1.0 && (linearised.cost - cost).abs() < 4.0 * slack);
                outcome = Some(Step { paths, reached, settled });
                break;
            }
        }
        let step = outcome.expect("a step of length zero is always taken");
        for (window, path) in self.windows.iter_mut().zip(&step.paths) {
            let sound = |state: &[f64]| pool.frame.reaches(state);
            if path.states.chunks_exact(pool.frame.dimension()).all(sound) {
                window.fitted.clone_from(&path.states);
            }
        }
        step
    }

    fn doubt(
        &self,
        pool: &Pool,
        linearised: &Linearised,
        choice: &Choice,
        reached: &[f64],
        discord: f64,
    ) -> Option<Doubt> {
        let likelihood = tempered(&linearised.likelihood, discord);
        let prior = widen(pool, &likelihood, choice)?;
        let posterior = likelihood.posterior(&prior)?;
        let bias: Vec<f64> = prior
            .iter()
            .zip(&posterior.mean)
            .map(|((parameter, _), mean)| mean - reached[*parameter])
            .collect();
        let rng = &mut StdRng::seed_from_u64(0);
        Some(Doubt::new(
            &self.field,
            pool,
            &prior,
            &posterior.precision.inverse_root(),
            &bias,
            &self.slopes.states,
            rng,
        ))
    }

    fn misfits(&self, paths: &[Path], runs: usize) -> Vec<f64> {
        const CAP: f64 = 10.0;
        let dimension = self.noise.deviations.len();
        let mut sums = vec![(0.0, 0.0_f64); runs];
        for (window, path) in self.windows.iter().zip(paths) {
            for at in (0..window.samples.len()).filter(|at| window.measured[at % dimension]) {
                let size = ((window.samples[at] - path.states[at])
                    / self.noise.deviations[at % dimension])
                    .abs()
                    .min(CAP);
                sums[window.run] = (sums[window.run].0 + size * size, sums[window.run].1 + 1.0);
            }
        }
        sums.into_iter().map(|(sum, count)| (sum / count.max(1.0)).sqrt()).collect()
    }
}

/// The likelihood with every observation counting for 1 / `discord` of itself.
fn tempered(likelihood: &Likelihood, discord: f64) -> Likelihood {
    Likelihood {
        curvature: likelihood.curvature.scaled(discord.recip()),
        pull: likelihood.pull.iter().map(|pull| pull / discord).collect(),
    }
}

/// The posterior mean and standard error of every parameter.
fn estimate(likelihood: &Likelihood, prior: &Prior) -> Option<(Vec<f64>, Vec<f64>)> {
    let posterior = likelihood.posterior(prior)?;
    let covariance = posterior.precision.inverse();
    let (mut weights, mut errors) =
        (vec![0.0; likelihood.pull.len()], vec![0.0; likelihood.pull.len()]);
    for (place, (parameter, _)) in prior.iter().enumerate() {
        (weights[*parameter], errors[*parameter]) =
            (posterior.mean[place], covariance[(place, place)].sqrt());
    }
    Some((weights, errors))
}

/// The sandwich estimate of how much too narrow the posterior is: the scatter of the windows' scores
/// over what the noise model predicts. It catches misfit and disturbances that the residuals' size hides.
fn discord(linearised: &Linearised, prior: &Prior) -> Option<f64> {
    let covariance = linearised.likelihood.posterior(prior)?.precision.inverse();
    let scores: Vec<f64> = linearised
        .scores()
        .flat_map(|score| prior.iter().map(|(parameter, _)| score[*parameter]))
        .collect();
    let mut scatter = Matrix::zeros(prior.len(), prior.len());
    scatter.add_gram(&scores);
    let determined: f64 = prior
        .iter()
        .enumerate()
        .map(|(place, (_, variance))| 1.0 - covariance[(place, place)] / variance)
        .sum();
    Some((dot(scatter.entries(), covariance.entries()) / determined.max(1.0)).max(1.0))
}
