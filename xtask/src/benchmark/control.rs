//! Plants with inputs: the region of `roa certify` beside those of the LQR.

use super::{Selection, time_to_verify, timed};
use anyhow::{Context, Result};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_core::{CertifySettings, Model, certify, certify_lqr};
use roa_math::{Matrix, dot};
use roa_sim::{Ellipsoid, Rollouts};

/// Each plant with the target of its proof, and of its sampled region if it has one.
const PLANTS: [(&str, &str, Option<&str>); 6] = [
    ("pendulum", "2 times, above the LQR's, in 30 s", None),
    ("double-pendulum", "", None),
    ("acrobot", "2 times in 300 s", None),
    ("pendubot", "", None),
    ("planar-quadrotor", "0.25 of the radius in 600 s", Some("10 times in 600 s")),
    ("quadrotor", "0.25 of the radius in 600 s", Some("10 times in 600 s")),
];
/// The states in which the baseline's cost must not rise.
const SAMPLES: usize = 100_000;
/// The states of each region that are simulated.
const RUNS: usize = 10_000;

pub fn run(selection: &Selection) -> Result<()> {
    println!(
        "| Plant | Target | Evidence | Baseline | Cut by the ranges | LQR, best V | Result | Times the baseline | Its radius | Lost of {RUNS} | Time | `verify` | Policy | V |\n{}|",
        "|---".repeat(14)
    );
    for (name, problem) in selection.problems(&PLANTS.map(|(name, ..)| name))? {
        let (space, equations) = (problem.space(), problem.equations()?);
        let targets = PLANTS.iter().find(|plant| plant.0 == name);
        let (proved, sampled) = targets.map_or(("", None), |plant| (plant.1, plant.2));
        for (target, sampled) in [(proved, false)].into_iter().chain(sampled.map(|t| (t, true))) {
            let usual = problem.certify_settings();
            let sampled = sampled || usual.sampled;
            let settings = CertifySettings { seed: selection.first_seed, sampled, ..usual };
            let lqr = certify_lqr(space, equations, &settings, &())?.model;
            let (outcome, seconds) = timed(|| certify(space, equations, &settings, &()));
            let model = outcome?.model;
            let again = time_to_verify(&model);
            let ([baseline, cut], volume) = (baselines(&lqr)?, model.extent().volume);
            println!(
                "| {name} | {target} | {} | {baseline:.3e} | {cut:.3e} | {:.3e} | {volume:.3e} | {:.3} | {:.2} | {} | {seconds:.1} s | {again} | {} | {} |",
                model.evidence(),
                lqr.extent().volume,
                volume / baseline,
                (volume / baseline).powf(1.0 / space.dimension() as f64),
                lost(&model)?,
                model.dynamics().policy().context("no inputs")?.describe(),
                model.lyapunov().describe(),
            );
        }
    }
    Ok(())
}

/// The volumes of the largest ellipsoid of the LQR's cost on which sampling finds no increase: one
/// that lies within the ranges, and one that they cut off, whose states may leave them on their way.
fn baselines(lqr: &Model) -> Result<[f64; 2]> {
    let (centre, domain, size) = (lqr.equilibrium(), lqr.domain(), lqr.domain().dimension());
    let gain = lqr.dynamics().policy().context("no inputs")?.gain();
    let gain = Matrix::new(gain.len(), size, gain.concat());
    let cost = &Matrix::identity(size) + &gain.transposed_times(&gain);
    let matrix = lqr.linearisation().and_then(|linear| linear.lyapunov_matrix(&cost));
    let shape = matrix.and_then(|matrix| Ellipsoid::new(centre, matrix, 1.0)).context("no LQR")?;

    let within = |state: &[f64]| {
        state.iter().zip(domain.axes()).all(|(value, axis)| (axis.low..=axis.high).contains(value))
    };
    let rng = &mut StdRng::seed_from_u64(0);
    let mut largest = |mut set: Ellipsoid| loop {
        let states: Vec<f64> = set
            .uniform(SAMPLES, rng)
            .chunks_exact(size)
            .filter(|x| within(x))
            .flatten()
            .copied()
            .collect();
        let rates = lqr.rates(&states);
        let rises =
            states.chunks_exact(size).zip(rates.chunks_exact(size)).filter_map(|(state, rate)| {
                let offset: Vec<f64> =
                    state.iter().zip(centre).map(|(x, centre)| x - centre).collect();
                let slope = set.matrix().apply(&offset);
                (!(dot(&slope, rate) < 0.0)).then(|| dot(&slope, &offset))
            });
        let share = states.len() as f64 / (size * SAMPLES) as f64;
        match rises.reduce(f64::min) {
            Some(level) => set = set.with_level(level),
            None if share < 0.01 => set = set.with_level(0.7 * set.level()),
            None => return share * set.volume(),
        }
    };
    Ok([1.0, 100.0].map(|times| largest(shape.with_level(times * shape.level_within(domain)))))
}

/// How many uniform states of the region fail to return within the ranges.
fn lost(model: &Model) -> Result<usize> {
    let decay = model.linearisation().context("no Jacobian")?.decay_rate();
    let target = Ellipsoid::ball(model.equilibrium(), &model.domain().scales(), 1e-4);
    let rollouts =
        Rollouts { tolerance: 1e-8, ..Rollouts::new(model.domain(), &target, 100.0 / decay) };
    let returned = rollouts.returned(model, &model.uniform(RUNS, 1));
    Ok(RUNS - returned.iter().filter(|&&returned| returned).count())
}
