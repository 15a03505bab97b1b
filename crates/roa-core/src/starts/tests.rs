use super::*;
use crate::{Equations, State};
use roa_sim::{Experiment, Oracle, Simulator, Trajectory};

type Change = fn(&mut [f64]);

/// The first fault in 30 runs of a simulator that prints the request, and changes it with `drop`.
fn fault(rates: &[&str], known: bool, noise: f64, seed: u64, drop: Change) -> Option<String> {
    let states = ["x", "y", "z"][..rates.len()].iter().map(|name| State::new(name, [-2.0, 2.0]));
    let space = Space::new(states.collect()).unwrap();
    let field = Equations::new(rates).function(&space).unwrap();
    let simulator = Simulator::new(field.clone(), space.domain().clone(), &[noise]);
    let mut starts = StartCheck::new(&space);
    (100 * seed..100 * seed + 30).find_map(|seed| {
        let scatter =
            |state: usize| ((seed as f64 + 0.37 * state as f64 + 1.0).sin() * 43758.5).fract();
        let start: Vec<f64> = (0..rates.len()).map(|state| 0.6 * scatter(state)).collect();
        let request = Experiment { start, dt: 0.1, horizon: 8.0, seed };
        let mut own = request.clone();
        drop(&mut own.start);
        let run = simulator.run(&own).unwrap();
        let states = [&request.start, &run.states()[rates.len()..]].concat();
        let trajectory = Trajectory::new(run.times().to_vec(), states).ok();
        let (name, request) = (String::new(), Some(request));
        starts.add(&Observation {
            name,
            stage: 0,
            request,
            trajectory,
            absent: Vec::new(),
            marked_failed: false,
        });
        starts.fault(starts.count, known.then_some(&field)).map(|fault| fault.to_string())
    })
}

const SWING: &[&str] = &["y", "-sin(x) - 0.3*y"];

#[test]
fn a_dropped_start_is_caught_and_its_state_is_named() {
    let cases: [(&[&str], Change, &str); 7] = [
        (&["-x + x^3"], |start| start[0] = 0.5, "drops the requested start"),
        (&["-x + x^3"], |start| start[0] = 0.0, "all alike"),
        (SWING, |start| start.fill(0.5), "drops the requested start"),
        (SWING, |start| start.fill(0.0), "all alike"),
        (SWING, |start| start[0] = 0.5, "x goes on from about 0.5"),
        (SWING, |start| start[1] = 0.0, "y goes on from"),
        (&["y", "-x - 0.3*y", "-z"], |start| start[2] = 0.8, "z goes on from"),
    ];
    for (rates, drop, words) in cases {
        for (known, noise) in [(false, 0.0), (false, 0.005), (true, 0.005)] {
            let fault = fault(rates, known, noise, 0, drop).unwrap_or_default();
            assert!(
                fault.contains(words),
                "{rates:?} with noise {noise}: no {words:?} in {fault:?}"
            );
        }
    }
}

#[test]
fn fast_stiff_and_noisy_systems_are_not_blamed() {
    let systems: [&[&str]; 11] = [
        SWING,
        &["-20*x"],
        &["15.7*y - 0.1*x", "-15.7*x - 0.1*y"],
        &["-x", "-300*y"],
        &["-x", "300*(x - y)"],
        &["-x", "300*(x^3 - y)"],
        &["-x", "300*(0.05*x - y)"],
        &["-x + y", "300*(tanh(20*x) * 0.3 - y)"],
        &["y", "-x - 0.3*y", "300*(x*y - z)"],
        &["3*y", "-x/3 - 0.1*y", "300*(max(abs(x) - 0.6, 0) - z)"],
        &["-30*x + 30*y", "-30*y"],
    ];
    for rates in systems {
        for (seed, noise) in (0..20).zip([0.0, 0.001, 0.01, 0.05, 0.2].into_iter().cycle()) {
            assert_eq!(fault(rates, false, noise, seed, |_| ()), None, "{rates:?}, seed {seed}");
        }
    }
}

#[test]
fn a_system_that_settles_within_a_step_needs_its_equations_or_a_shorter_step() {
    assert_eq!(fault(&["-300*x"], true, 0.005, 0, |_| ()), None);
    let fault = fault(&["-300*x"], false, 0.005, 0, |_| ()).unwrap();
    assert!(fault.contains("`dt` must be shorter"), "{fault}");
}
