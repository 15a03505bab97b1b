use crate::System;
use roa_core::{Dynamics, Evidence, LearnSettings, Learner, Observation, Outcome, Verification};
use roa_sim::{Experiment, Oracle, Simulator, Trajectory};

fn pendulum(rate: &str) -> System {
    System::new(&["y", rate], &[[-3.0, 3.0], [-4.0, 4.0]])
}

fn log(system: &System, start: [f64; 2], horizon: f64) -> Observation {
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[0.002]);
    let experiment =
        Experiment { start: start.to_vec(), dt: 0.05, horizon, seed: start[0].to_bits() };
    Observation::log(format!("from {}", start[0]), rig.run(&experiment).unwrap())
}

fn learn(system: &System, logs: impl IntoIterator<Item = Observation>) -> Outcome {
    let mut learner = Learner::new(&system.space, LearnSettings::default()).unwrap();
    logs.into_iter().for_each(|log| learner.tell(log).unwrap());
    learner.conclude(&())
}

#[test]
fn a_log_that_stops_short_ends_at_an_inner_set_and_claims_no_wider_swing() {
    let system = pendulum("-sin(x - 0.3) - 0.06*y");
    let Outcome { model, findings } = learn(&system, [log(&system, [1.8, 0.0], 50.0)]);
    assert_eq!(model.evidence(), Evidence::ProvedForModel);
    assert!(matches!(model.verify(&()), Verification::Proved { .. }));
    assert!((model.equilibrium()[0] - 0.3).abs() < 0.01 && !findings.boundary_observed());
    assert_eq!(model.contains(&[0.3, 0.0, 1.4, 0.0, 2.0, 0.0]), [true, true, false]);
    // The last swing reaches about 0.33 from the equilibrium.
    let inner = model.values(&[0.5, 0.0, 0.9, 0.0]);
    assert!(inner[0] < model.target_level().unwrap() && model.target_level().unwrap() < inner[1]);
}

#[test]
fn the_rest_before_a_trigger_changes_nothing() {
    let system = pendulum("-sin(x) - 0.4*y");
    let logs = [[2.0, 0.0], [-2.2, 0.0]].map(|start| log(&system, start, 30.0));
    let captured = |plain: &Observation| {
        let (run, rest) = (plain.trajectory.as_ref().unwrap(), log(&system, [0.0; 2], 2.0));
        let rest = rest.trajectory.unwrap();
        let times = rest.times().iter().map(|time| time - 2.05).chain(run.times().iter().copied());
        let whole = Trajectory::new(times.collect(), [rest.states(), run.states()].concat());
        Observation::log(plain.name.clone(), whole.unwrap())
    };
    let Outcome { model, findings } = learn(&system, logs.iter().map(captured));
    let named: Vec<_> = findings.flaws.iter().map(|flaw| (flaw.code(), flaw.runs())).collect();
    assert_eq!(named, [("trigger", vec!["from 2", "from -2.2"])]);
    assert_eq!(crate::json(&model), crate::json(&learn(&system, logs).model));
}

#[test]
fn a_speed_that_was_not_measured_is_inferred() {
    let system =
        pendulum("-sin(x) - 0.4*y").with(1, |state| state.derivative_of = Some("x".into()));
    let angles_only = |start| {
        let Observation { trajectory, name, .. } = log(&system, start, 30.0);
        let run = trajectory.unwrap();
        Observation {
            absent: vec![1],
            ..Observation::log(
                name,
                Trajectory::new(run.times().to_vec(), run.component(0)).unwrap(),
            )
        }
    };
    let Outcome { model, findings } = learn(&system, [[2.0, 0.0], [-2.2, 0.0]].map(angles_only));
    assert!((model.rates(&[1.0, -1.0])[1] - (0.4 - 1f64.sin())).abs() < 0.01);
    assert!(findings.noise[1].is_none() && system.coverage(&model, 100.0) > 0.15);
}

#[test]
fn a_rig_that_sticks_is_claimed_only_to_reach_where_it_sticks() {
    let system = pendulum("-x - 0.1*y - 0.08*tanh(y/1e-4)");
    let logs = [[1.9, 0.0], [-1.6, 0.0], [1.35, 0.0]].map(|start| log(&system, start, 40.0));
    let rests: Vec<f64> =
        logs.iter().flat_map(|log| [log.trajectory.as_ref().unwrap().end()[0], 0.0]).collect();
    let model = learn(&system, logs).model;
    assert_eq!(model.contains(&[1.0, 0.0]), [true]);
    assert!(model.values(&rests).iter().all(|&value| value <= model.target_level().unwrap()));
}

#[test]
fn logs_that_grow_or_keep_swinging_get_no_region() {
    for rate in ["-x + 0.1*y", "-sin(x)"] {
        let system = pendulum(rate);
        assert_eq!(
            learn(&system, [log(&system, [0.4, 0.0], 30.0)]).model.evidence(),
            Evidence::None,
            "{rate}"
        );
    }
    let system = pendulum("-x");
    let Outcome { model, findings } = learn(&system, [log(&system, [0.4, 0.0], 0.06)]);
    assert!(
        model.evidence() == Evidence::None
            && crate::reason(&model, &findings).contains("too short")
    );
}

#[test]
fn a_log_of_another_system_is_named() {
    let system = pendulum("-x - 0.3*y");
    let outlier = log(&pendulum("-2*x - 0.3*y"), [1.25, 0.0], 20.0);
    let own = [[1.0, 0.0], [-1.5, 0.0], [0.5, 1.5]].map(|start| log(&system, start, 20.0));
    let Outcome { model, findings } = learn(&system, own.into_iter().chain([outlier]));
    assert_eq!(
        (findings.flaws[0].code(), findings.flaws[0].runs()),
        ("outliers", vec!["from 1.25"])
    );
    assert!((model.rates(&[1.0, 0.0])[1] + 1.0).abs() < 0.01);
}

#[test]
fn roa_ode_alone_fits_the_learners_field() {
    let system = pendulum("-sin(x - 0.3) - 0.3*y");
    let outlier = log(&pendulum("-2*x - 0.3*y"), [1.25, 0.0], 20.0);
    let own = [[1.0, 0.0], [-1.5, 0.0], [0.5, 1.5]].map(|start| log(&system, start, 20.0));
    let logs: Vec<Observation> = own.into_iter().chain([outlier]).collect();
    let raw: Vec<Trajectory> = logs.iter().filter_map(|log| log.trajectory.clone()).collect();
    let fit = roa_ode::learn(&roa_ode::Setup::new(system.space.domain().clone()), &raw).unwrap();
    let model = learn(&system, logs).model;
    assert_eq!(model.dynamics(), &Dynamics::Expansion(fit.identified.field));
    assert_eq!(model.equilibrium(), fit.equilibrium);
}

#[test]
fn one_log_that_stops_dead_does_not_show_convergence() {
    let system = pendulum("-x - 0.1*y - 0.05*tanh(y/1e-6)");
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[]);
    let run =
        rig.run(&Experiment { start: vec![1.9, 0.0], dt: 0.05, horizon: 50.0, seed: 0 }).unwrap();
    let counts = run.states().iter().map(|value| (1e3 * value).round() / 1e3).collect();
    let model = learn(
        &system,
        [Observation::log(
            "encoder".into(),
            Trajectory::new(run.times().to_vec(), counts).unwrap(),
        )],
    )
    .model;
    // Friction can hold it anywhere within 0.05 of zero.
    assert!(
        model
            .values(&[-0.05, 0.0, 0.05, 0.0])
            .iter()
            .all(|&value| value <= model.target_level().unwrap())
    );
}
