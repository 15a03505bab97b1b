//! Logs with the flaws of real rigs: the region must stay right, and the answer must name the flaw.

use crate::System;
use roa_core::{Cause, Evidence, Flaw, LearnSettings, Learner, Limit, Model, Observation, Outcome};
use roa_sim::{AtFace, Domain, Experiment, Oracle, Simulator, Trajectory, integrate};
use std::f64::consts::TAU;

/// A log of the first `states` of a rig, which may have more.
fn log(rig: &System, states: usize, start: &[f64], horizon: f64, number: usize) -> Observation {
    let simulator = Simulator::new(rig.field(), rig.space.domain().clone(), &[0.005]);
    let experiment = Experiment { start: start.to_vec(), dt: 0.1, horizon, seed: number as u64 };
    let run = simulator.run(&experiment).unwrap();
    let seen = run.samples().flat_map(|(_, state)| &state[..states]).copied().collect();
    Observation::log(format!("run {number}"), Trajectory::new(run.times().to_vec(), seen).unwrap())
}

/// A spiral of starts that fills a disc evenly.
fn start(number: usize, count: usize, radius: f64) -> [f64; 2] {
    // Radii are shuffled, so that a run's size says nothing of its place in the campaign.
    let size = radius * ((7 * number % count + 1) as f64 / count as f64).sqrt();
    let (sin, cos) = (0.381_966 * TAU * number as f64).sin_cos();
    [size * cos, size * sin]
}

fn learn(system: &System, logs: impl IntoIterator<Item = Observation>) -> Outcome {
    let mut learner = Learner::new(&system.space, LearnSettings::default()).unwrap();
    logs.into_iter().for_each(|log| learner.tell(log).unwrap());
    learner.conclude(&())
}

fn codes(outcome: &Outcome) -> Vec<&'static str> {
    outcome.findings.flaws.iter().map(Flaw::code).collect()
}

/// A softening spring, whose basin ends near x = 1 / sqrt(`softening`).
fn spring(softening: f64) -> System {
    System::new(&["y", &format!("-x + {softening}*x^3 - 0.5*y")], &[[-1.6, 1.6]; 2])
}

fn spring_logs(softening: impl Fn(usize) -> f64) -> impl Iterator<Item = Observation> {
    (0..30).map(move |run| log(&spring(softening(run)), 2, &start(run, 30, 1.3), 20.0, run))
}

#[test]
fn a_flawless_rig_has_no_flaws_and_residuals_the_size_of_its_noise() {
    let outcome = learn(&spring(1.0), spring_logs(|_| 1.0));
    assert_eq!(codes(&outcome), [""; 0]);
    assert!(spring(1.0).coverage(&outcome.model, 100.0) > 0.5);
    let residuals = outcome.findings.residuals.iter().flat_map(|(_, stretch)| stretch.states());
    let size = roa_math::robust_deviation(residuals.copied());
    assert!((size / 0.005 - 1.0).abs() < 0.1, "{size}");
}

#[test]
fn runs_along_the_axes_claim_nothing_between_them_and_ask_for_starts_there() {
    // Each axis is invariant, so no run shows the product that makes (0.6, 0.6) blow up.
    let system = System::new(&["-x + 3*x*y", "-y + 3*x*y"], &[[-2.0, 2.0]; 2]);
    let starts = [1.8, -1.8, 1.0, -1.0].into_iter().flat_map(|size| [[size, 0.0], [0.0, size]]);
    let outcome = learn(&system, (0..).zip(starts).map(|(run, at)| log(&system, 2, &at, 8.0, run)));
    system.coverage(&outcome.model, 100.0);
    let [Flaw::Unexcited(unexcited)] = &outcome.findings.flaws[..] else {
        panic!("{:?}", codes(&outcome))
    };
    assert!(!unexcited.starts.is_empty());
    assert!(unexcited.starts.iter().all(|start| (start[0] * start[1]).abs() > 0.01));
    assert!(!roa_report::answer(&outcome).contains("More runs near"));
}

#[test]
fn drift_and_a_second_rig_are_named_and_the_region_holds_for_the_worst() {
    let drifting = learn(&spring(1.0), spring_logs(|run| 0.9 + 0.2 * run as f64 / 29.0));
    assert!(spring(1.1).coverage(&drifting.model, 100.0) > 0.3);
    assert!(matches!(&drifting.findings.flaws[0], Flaw::Drift([_, last], _) if last == "run 29"));

    let changed = learn(&spring(1.0), spring_logs(|run| if run < 20 { 1.0 } else { 1.25 }));
    assert!(spring(1.25).coverage(&changed.model, 100.0) > 0.3);
    assert_eq!(codes(&changed)[0], "rigs-differ");
}

#[test]
fn a_hidden_lag_is_named_and_more_runs_make_no_state_false() {
    let ranges = [[-1.6, 1.6], [-1.6, 1.6], [-9.0, 9.0]];
    let rig = System::new(&["y", "x + x^3 + z", "(-3*x - 1.5*y - z)/0.1"], &ranges);
    let seen = System::new(&["y", "0"], &ranges[..2]);
    for count in [30, 120] {
        let logs = (0..count).map(|run| {
            let [x, y] = start(run, count, 1.5);
            log(&rig, 2, &[x, y, 0.0], 12.0, run)
        });
        let outcome = learn(&seen, logs);
        assert!(codes(&outcome).contains(&"hidden-state"), "{:?}", codes(&outcome));
        assert_ne!(outcome.findings.limit, Some(Limit::Uncertainty));
        assert_eq!(outcome.model.contains(&[0.5, 0.0, -0.5, 0.0]), [true; 2]);
        for state in outcome.model.uniform(1000, 0).chunks(2) {
            let start = [state[0], state[1], 0.0];
            let run =
                integrate(&rig.field(), rig.space.domain(), &start, &[0.0, 40.0], AtFace::Stop);
            assert!(run.unwrap().trajectory.end()[0].abs() < 0.01, "{state:?} does not return");
        }
    }
}

/// One decay of a pendulum from `widest`, whose angle alone is read, with this error at each time.
fn ring(damping: f64, widest: f64, horizon: f64, error: impl Fn(f64) -> f64) -> Model {
    let ranges = [[-3.0, 3.0], [-2.5, 2.5]];
    let system = System::new(&["y", &format!("-sin(x) - {damping}*y")], &ranges);
    let system = system.with(1, |state| state.derivative_of = Some("x".into()));
    let clean = log(&system, 1, &[widest, 0.0], horizon, 0).trajectory.unwrap();
    let read = clean.samples().map(|(time, angle)| angle[0] + error(time)).collect();
    let run = Trajectory::new(clean.times().to_vec(), read).unwrap();
    learn(&system, [Observation { absent: vec![1], ..Observation::log("ring".into(), run) }]).model
}

#[test]
fn a_light_decay_gets_most_of_its_swing_despite_wobble_or_a_drifting_zero() {
    let errors: [&dyn Fn(f64) -> f64; 2] =
        [&|time| 0.005 * (0.13 * time).sin(), &|time| 2e-5 * time];
    for error in errors {
        let model = ring(0.005, 1.0, 700.0, error);
        assert_eq!(model.contains(&[0.85, 0.0, -0.85, 0.0, 1.1, 0.0]), [true, true, false]);
    }
}

#[test]
fn a_wide_decay_gets_most_of_its_swing() {
    assert_eq!(ring(0.03, 2.45, 250.0, |_| 0.0).contains(&[2.0, 0.0, 2.7, 0.0]), [true, false]);
}

#[test]
fn two_positions_are_no_state() {
    let rig = System::new(&["y", "-sin(x) - 0.02*y"], &[[-2.0, 2.0]; 2]);
    let swing = log(&rig, 1, &[0.7, 0.0], 150.0, 0).trajectory.unwrap();
    let places = swing.states().iter().flat_map(|angle| [angle.sin(), -angle.cos()]).collect();
    let video =
        Observation::log("video".into(), Trajectory::new(swing.times().to_vec(), places).unwrap());
    let outcome = learn(&System::new(&["0", "0"], &[[-0.8, 0.8], [-1.05, -0.7]]), [video]);
    assert_eq!(outcome.findings.cause, Some(Cause::NoState));
    assert!(roa_report::answer(&outcome).contains("derivative_of"));
}

#[test]
fn runs_that_end_early_find_the_equilibrium_that_they_head_for() {
    let system = System::van_der_pol();
    // Only those that end well away from the equilibrium are kept.
    let logs = (0..30).map(|run| log(&system, 2, &start(run, 30, 1.4), 1.5, run));
    let far = |log: &Observation| {
        let end = log.trajectory.as_ref().unwrap().end();
        Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap().length(end) > 0.45
    };
    let model = learn(&system, logs.filter(far)).model;
    assert!(model.equilibrium().iter().all(|part| part.abs() < 0.02), "{:?}", model.equilibrium());
    assert_eq!(model.evidence(), Evidence::ProvedForModel);
    system.coverage(&model, 100.0);
}

#[test]
fn starts_that_scatter_about_the_axes_claim_nothing_far_from_them() {
    let rates = [
        "-x + 0.15*y + 8*x*y^2*z^2",
        "-1.4*y + 0.15*z + 8*y*z^2*x^2",
        "-0.6*z + 0.15*x + 8*z*x^2*y^2",
    ];
    let system = System::new(&rates, &[[-2.0, 2.0]; 3]);
    let logs = (0..18).map(|run| {
        let mut state = [0, 1, 2].map(|i| 0.1 * f64::from(3 * run as u8 + i).powi(2).sin());
        state[run % 3] = [1.7, -1.7, 1.2, -1.2, 0.7, -0.7][run / 3];
        log(&system, 3, &state, 10.0, run)
    });
    let outcome = learn(&system, logs);
    assert!(matches!(&outcome.findings.flaws[..], [Flaw::Unexcited(it)] if it.support.is_some()));
    system.coverage(&outcome.model, 100.0);
    assert_eq!(outcome.model.contains(&[0.12, 0.0, 0.0, 0.5, -0.55, 0.7]), [true, false]);
}

#[test]
fn an_angle_in_degrees_among_angles_in_radians_changes_nothing() {
    let system = spring(0.2).with(1, |state| state.derivative_of = Some("x".into()));
    let angles = |run: usize, unit: f64| {
        let clean = log(&system, 1, &[0.9 - 0.35 * run as f64, 0.0], 20.0, run).trajectory.unwrap();
        let read = Trajectory::new(
            clean.times().to_vec(),
            clean.states().iter().map(|x| unit * x).collect(),
        );
        Observation { absent: vec![1], ..Observation::log(format!("run {run}"), read.unwrap()) }
    };
    let own = || (0..5).map(|run| angles(run, 1.0));
    let (plain, mixed) = (learn(&system, own()), learn(&system, own().chain([angles(5, 57.3)])));
    assert_eq!(
        (mixed.findings.flaws[0].code(), mixed.findings.flaws[0].runs()),
        ("outliers", vec!["run 5"])
    );
    let ratio = mixed.model.extent().volume / plain.model.extent().volume;
    assert!((ratio - 1.0).abs() < 0.05, "{ratio}");
}

#[test]
fn a_filtered_sensor_is_seen_in_a_stiff_system() {
    // The slow motion is twenty times as slow as the fast one, which the third state reads late.
    let ranges = [[-1.6, 1.6]; 3];
    let rig = System::new(&["-0.05*x + 0.3*z*x", "(z - y)/0.25", "-z"], &ranges);
    let logs = (0..30).map(|run| {
        let [x, z] = start(run, 30, 1.0);
        log(&rig, 2, &[x, z, z], 60.0, run)
    });
    let outcome = learn(&System::new(&["0", "0"], &ranges[..2]), logs);
    assert!(codes(&outcome).contains(&"hidden-state"), "{:?}", codes(&outcome));
}

#[test]
fn a_few_logs_claim_nothing_between_those_that_return_and_those_that_do_not() {
    let starts = [
        [0.5, 0.0],
        [-0.5, 0.0],
        [0.0, 0.4],
        [0.0, -0.4],
        [1.2, 0.1],
        [-1.2, -0.1],
        [0.3, 1.4],
        [-0.3, -1.4],
    ];
    let logs = (0..).zip(starts).map(|(run, start)| log(&spring(1.0), 2, &start, 20.0, run));
    assert_eq!(learn(&spring(1.0), logs).model.contains(&[0.25, 0.0, 0.7, 0.0]), [true, false]);
}
