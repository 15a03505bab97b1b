//! Free motion is never left out, however it looks and however it is measured.

use crate::rig::{first_state, map, noisy, prepared, setup, simulate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use roa_ode::{OmissionKind, Setup};
use roa_sim::Trajectory;

/// The batches of each system.
const BATCHES: u64 = 40;

/// A name, the number of states, and the rates for a parameter between 0 and 1. Time scales are about 1.
type System = (&'static str, usize, fn(f64, &[f64]) -> Vec<f64>);

const SYSTEMS: [System; 16] = [
    ("cubic", 1, |_, x| vec![-x[0] + 0.5 * x[0].powi(3)]),
    ("two wells", 1, |_, x| vec![x[0] - x[0].powi(3)]),
    ("tank that runs dry", 1, |_, x| vec![-0.3 * (50.0 * x[0]).clamp(-1.0, 1.0)]),
    ("pendulum", 2, |p, x| vec![x[1], -x[0].sin() - 0.01 * 200f64.powf(p) * x[1]]),
    ("drag", 2, |p, x| vec![x[1], -x[0] - (0.02 + 0.3 * p) * x[1] * x[1].abs()]),
    ("dry friction", 2, |p, x| vec![x[1], -x[0] - (0.02 + 0.2 * p) * (200.0 * x[1]).tanh()]),
    ("duffing", 2, |p, x| vec![x[1], x[0] - x[0].powi(3) - (0.03 + 0.4 * p) * x[1]]),
    ("limit cycle", 2, |p, x| vec![x[1], -x[0] + (0.1 + 1.2 * p) * (1.0 - x[0] * x[0]) * x[1]]),
    ("unstable cycle", 2, |p, x| {
        let growth = (0.01 + 0.1 * p) * (x[0] * x[0] + x[1] * x[1] - 1.0);
        vec![x[1] + growth * x[0], -x[0] + growth * x[1]]
    }),
    ("saturated", 2, |p, x| {
        vec![x[1], x[0].sin() - (3.0 * x[0] + (1.0 + 2.0 * p) * x[1]).clamp(-0.8, 0.8)]
    }),
    ("overshoot", 3, |p, x| vec![-0.2 * x[0] + p * x[1], -0.2 * x[1] + 0.3 * x[2], -3.0 * x[2]]),
    ("slow", 2, |_, x| vec![-x[0] + 0.3 * x[1], -0.02 * x[1] * (1.0 - x[1])]),
    ("spikes", 2, |p, x| {
        vec![x[0] - x[0].powi(3) / 3.0 - x[1] + 0.2 + 0.2 * p, 0.08 * (x[0] + 0.7 - 0.8 * x[1])]
    }),
    ("beats", 4, |p, x| {
        let spring = (0.02 + p * p) * (x[2] - x[0]);
        vec![x[1], spring - x[0] - 0.03 * x[1], x[3], -spring - x[2] - 0.03 * x[3]]
    }),
    ("resonant cascade", 4, |p, x| {
        let damping = 0.03 + 0.1 * p;
        vec![x[1], damping * (2.0 * x[2] - x[1]) - x[0], x[3], -x[2] - damping * x[3]]
    }),
    ("elastic pendulum", 4, |p, x| {
        let damping = 0.02 + 0.1 * p;
        let stretch = 0.4 * x[0] * x[0] - 4.0 * x[2];
        vec![x[1], (0.8 * x[2] - 1.0) * x[0] - damping * x[1], x[3], stretch - damping * x[3]]
    }),
];

/// Up to four logs of a system, as some sensor gives them, and the words for that.
fn batch((name, dimension, rates): System, rng: &mut StdRng) -> (Vec<Trajectory>, String) {
    let mut pick = |choices: &[f64]| choices[rng.random_range(0..choices.len())];
    let dt = pick(&[0.02, 0.1, 0.25, 0.5]);
    let horizon = pick(&[3.0, 20.0, 80.0, 300.0]).min(1500.0 * dt);
    let (noise, correlation) = (pick(&[0.0, 1e-3, 0.01, 0.05]), pick(&[0.0, 0.0, 0.6, 0.9]));
    let (count, one_sensor) = (pick(&[0.0, 0.0, 0.0, 0.01, 0.1]), pick(&[0.0, 0.0, 1.0]) > 0.0);
    let (parameter, logs) = (rng.random(), rng.random_range(1..=4));
    let log = |_| {
        let mut start: Vec<f64> = (0..dimension).map(|_| rng.random_range(-1.5..1.5)).collect();
        if name == "unstable cycle" {
            start = vec![1.0 - 0.1f64.powf(rng.random_range(0.5..4.0)), 0.0];
        }
        let run = simulate(&|_, x| rates(parameter, x), &start, dt, horizon);
        let run = noisy(&if one_sensor { first_state(&run) } else { run }, noise, correlation, rng);
        map(&run, |_, _, value| if count > 0.0 { count * (value / count).round() } else { value })
    };
    let words = format!(
        "{name} at {parameter:.2}, dt {dt} to {horizon}, noise {noise} ({correlation}), counts of {count}, one sensor: {one_sensor}"
    );
    ((0..logs).map(log).collect(), words)
}

#[test]
fn nothing_is_left_out_of_free_motion() {
    let alarms = |seed: u64| {
        let rng = &mut StdRng::seed_from_u64(seed);
        let system = SYSTEMS[seed as usize % SYSTEMS.len()];
        let (logs, words) = batch(system, rng);
        let dimension = logs[0].dimension();
        let guess = rng.random_bool(0.5).then(|| vec![0.0; dimension]);
        let runs = prepared(Setup { guess, ..setup(dimension) }, &logs);
        let mut left_out = runs.iter().flat_map(|run| &run.left_out);
        let alarm = left_out.find(|omission| omission.kind != OmissionKind::Trigger)?;
        Some((system.1 > 2 * dimension, format!("seed {seed}, {words}: {alarm:?}")))
    };
    let seeds = 0..BATCHES * SYSTEMS.len() as u64;
    let alarms: Vec<(bool, String)> = seeds.into_par_iter().filter_map(alarms).collect();
    // A mode that no sensor shows can drive another, as a motor would.
    let is_hidden = |(hides_a_mode, _): &(bool, String)| *hides_a_mode;
    assert!(alarms.len() <= 1 && alarms.iter().all(is_hidden), "{alarms:#?}");
}
