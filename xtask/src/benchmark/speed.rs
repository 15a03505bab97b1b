//! The time of the entry points at small, usual and large sizes, on systems that no default was tuned on.

use super::{fastest, timed};
use anyhow::Result;
use roa_core::{
    CertifySettings, Equations, FunctionField, LearnSettings, Learner, Observation, Protocol,
    Space, State, certify,
};
use roa_sim::{Experiment, Oracle, Simulator};

/// A chain of softening springs, with a first-order lag at its end if the number of states is odd.
fn chain(states: usize) -> Result<(Space, Equations)> {
    let space =
        Space::new((0..states).map(|i| State::new(&format!("x{i}"), [-2.5, 2.5])).collect())?;
    let rate = |i: usize| {
        let pull = if i >= 2 { format!(" + 0.3*x{}", (i - 2) / 2 * 2) } else { String::new() };
        match (i % 2, i + 1 < states) {
            (0, true) => format!("x{}", i + 1),
            (0, false) => format!("-x{i} + 0.4*x{i}^3{pull}"),
            _ => format!("-0.7*x{i} - x{0} + 0.3*x{0}^2 + 0.1*x{0}^3{pull}", i - 1),
        }
    };
    Ok((space, Equations { rates: (0..states).map(rate).collect(), ..Equations::default() }))
}

pub fn run() -> Result<()> {
    println!("| Job | Size | Time | Note |\n|---|---|---|---|");
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for states in [1, 2, 3, 4, 12] {
        let (space, equations) = chain(states)?;
        let job = || certify(&space, &equations, &CertifySettings::default(), &());
        let (outcome, seconds) = timed(job);
        let model = outcome?.model;
        let mut note = format!("{}, {}", model.evidence(), model.lyapunov().describe());
        if states == 3 {
            note += &format!(
                "; {:.2} times as fast as on one thread",
                alone.install(|| timed(job)).1 / seconds
            );
        }
        println!("| `certify` | n = {states} | {seconds:.2} s | {note} |");
        if states == 4 {
            let (proof, one) =
                (timed(|| model.verify(&())).1, alone.install(|| timed(|| model.verify(&()))).1);
            println!(
                "| `verify` | n = {states} | {proof:.2} s | {:.2} times as fast as on one thread |",
                one / proof
            );
        } else if states == 2 {
            for count in [1, 10_000, 1_000_000] {
                let points = space.domain().quasi_random(count, 0);
                let seconds = fastest(|| model.contains(&points));
                println!(
                    "| `contains` | {count} points | {:.1} µs | {:.1} million a second |",
                    1e6 * seconds,
                    1e-6 * count as f64 / seconds
                );
            }
        }
    }
    learning()
}

fn learning() -> Result<()> {
    let (space, equations) = chain(2)?;
    let rig =
        Simulator::new(FunctionField(equations.function(&space)?), space.domain().clone(), &[0.02]);
    let start = |run: usize| vec![1.2 * (run as f64).cos(), 0.8 * (run as f64).sin()];
    for (runs, rows) in
        [(10, 200), (100, 200), (1000, 200), (1, 100_000), (1, 1_000_000), (1, 10_000_000)]
    {
        let mut learner = Learner::new(&space, LearnSettings::default())?;
        for run in 0..runs {
            let samples = rig.run(&Experiment {
                start: start(run),
                dt: 20.0 / rows as f64,
                horizon: 20.0,
                seed: run as u64,
            })?;
            learner.tell(Observation::log(format!("run {run}"), samples))?;
        }
        let (outcome, seconds) = timed(|| learner.conclude(&()));
        println!(
            "| `learn` from logs | {runs} × {rows} rows | {seconds:.2} s | {} |",
            outcome.model.evidence()
        );
    }
    for budget in [10, 70, 700] {
        let settings = LearnSettings {
            protocol: Some(Protocol { budget, dt: 0.1, horizon: 20.0 }),
            ..LearnSettings::default()
        };
        let mut learner = Learner::new(&space, settings)?;
        let (outcome, seconds) = timed(|| learner.run(&rig, &()));
        println!(
            "| `learn` by experiment | budget {budget} | {seconds:.2} s | {} runs used |",
            outcome?.findings.runs.len()
        );
    }
    Ok(())
}
