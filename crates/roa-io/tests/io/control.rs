//! Controllers, and the regions of their closed loops.

use roa_core::{
    CertifySettings, Equations, Evidence, Input, Model, Outcome, Space, State, Verification,
    certify, certify_lqr,
};
use roa_io::{Problem, catalogue};
use roa_sim::{Ellipsoid, Rollouts};
use serde_json::{Value, json};

/// A plant whose states x and y have ranges of ±2, and whose inputs are u and v.
fn plant(rates: &[&str], guesses: &[Option<f64>], limits: &[[f64; 2]]) -> (Space, Equations) {
    let state = |(name, &equilibrium)| State { equilibrium, ..State::new(name, [-2.0, 2.0]) };
    let input = |(name, &range): (&str, _)| Input { name: name.to_owned(), range };
    let inputs = ["u", "v"].into_iter().zip(limits).map(input).collect();
    let space = Space::new(["x", "y"].into_iter().zip(guesses).map(state).collect()).unwrap();
    (space, Equations { inputs, ..Equations::new(rates) })
}

fn quadratic_only() -> CertifySettings {
    CertifySettings { candidates: Vec::new(), ..CertifySettings::default() }
}

fn lqr(rates: &[&str], guesses: &[Option<f64>], limits: &[[f64; 2]]) -> Outcome {
    let (space, equations) = plant(rates, guesses, limits);
    certify_lqr(&space, &equations, &quadratic_only(), &()).unwrap()
}

fn best(problem: &Problem, settings: &CertifySettings) -> Model {
    certify(problem.space(), problem.equations().unwrap(), settings, &()).unwrap().model
}

fn edited(model: &Model, edit: impl FnOnce(&mut Value)) -> serde_json::Result<Model> {
    let mut stored = json!(model);
    edit(&mut stored);
    serde_json::from_value(stored)
}

fn is_proved(model: &Model) -> bool {
    matches!(model.verify(&()), Verification::Proved { .. })
}

#[track_caller]
fn assert_all_return(model: &Model) {
    let target = Ellipsoid::ball(model.equilibrium(), &model.domain().scales(), 1e-4);

    let returned =
        Rollouts::new(model.domain(), &target, 1e3).returned(model, &model.uniform(1000, 3));
    assert_eq!(returned, [true; 1000]);
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn the_lqr_of_a_double_integrator_has_its_known_gain() {
    let model = lqr(&["y", "u"], &[Some(0.0); 2], &[[-1.0, 1.0]]).model;
    assert_eq!(model.evidence(), Evidence::Proved);
    assert_close(&model.dynamics().policy().unwrap().gain()[0], &[-1.0, -3f64.sqrt()]);
    assert_close(&model.inputs(&[0.5, 0.0, -2.0, -2.0]), &[-0.5, 1.0]);
}

#[test]
fn the_trim_holds_guessed_states_and_moves_the_others() {
    let trimmed = |rates, guesses, limits| {
        let model = lqr(rates, guesses, limits).model;
        assert_eq!(model.evidence(), Evidence::Proved);
        [model.equilibrium(), &model.inputs(model.equilibrium())].concat()
    };
    let lag = ["y - x", "u - 2*y"];
    assert_close(&trimmed(&lag, &[Some(0.7), None], &[[0.0, 5.0]]), &[0.7, 0.7, 1.4]);
    // Neither guess can be kept, so both move alike.
    let near = trimmed(&lag, &[Some(0.6), Some(0.8)], &[[0.0, 5.0]]);
    assert!((near[0] - near[1]).abs() < 1e-9 && (near[0] - 0.7).abs() < 0.4, "{near:?}");
    // An input without effect in the middle of its limits, and two inputs that share a load.
    assert_close(&trimmed(&["x + u^3 - 0.6"], &[Some(0.475)], &[[-1.0, 1.0]]), &[0.475, 0.5]);
    let shared = trimmed(&["x + u + v - 3"], &[Some(0.0)], &[[0.0, 1.0], [0.0, 2.5]]);
    assert!(shared[1] < 1.0 && shared[2] < 2.5 && (shared[1] + shared[2] - 3.0).abs() < 1e-9);
    // A stable plant needs no room in its input.
    assert_close(&trimmed(&["u - x"], &[Some(0.0)], &[[0.0, 1.0]]), &[0.0, 0.0]);
}

#[test]
fn what_cannot_be_held_gets_its_reason_and_a_usable_model() {
    for (rates, limits, words) in [
        (
            ["y", "u - 3"],
            [-1.0, 1.0],
            "limits cannot hold the equilibrium: it needs u = 3, outside [-1, 1]",
        ),
        (
            ["y", "x + u"],
            [0.0, 1.0],
            "limits cannot hold the equilibrium: it needs u at the very limit",
        ),
        (["x", "u - y"], [-1.0, 1.0], "cannot be stabilised"),
        (["0", "u - y"], [-1.0, 1.0], "cannot be stabilised"),
        (["x + u", "y + u"], [-1.0, 1.0], "cannot be stabilised"),
        (["y", "x + u^3"], [-1.0, 1.0], "cannot be stabilised"),
        (["1 + x^2", "u"], [-1.0, 1.0], "No inputs hold an equilibrium"),
    ] {
        let (space, equations) = plant(&rates, &[Some(0.0); 2], &[limits]);
        let Outcome { model, findings } =
            certify(&space, &equations, &quadratic_only(), &()).unwrap();
        let reason = roa_report::reason(&Outcome { model: model.clone(), findings }).unwrap();
        assert!(reason.contains(words), "{rates:?}: {reason}");
        let model = edited(&model, |_| ()).unwrap();
        assert_eq!((model.evidence(), model.contains(&[0.0; 2])[0]), (Evidence::None, false));
        assert!(model.rates(&[0.1, 0.1]).iter().all(|rate| rate.is_finite()));
    }
}

#[test]
fn a_scalar_plant_gets_all_that_its_limits_allow_in_any_units() {
    // Full effort holds exactly the states in (-0.5, 1). The plain LQR is then too weak or too strong.
    for unit in [1.0, 1e-3, 1e3] {
        let (space, equations) =
            plant(&[&format!("x + u/{unit}")], &[Some(0.0)], &[[-unit, 0.5 * unit]]);
        let model = certify(&space, &equations, &CertifySettings::default(), &()).unwrap().model;
        assert_eq!(model.evidence(), Evidence::Proved);
        assert_eq!(model.contains(&[-0.5001, -0.48, 0.95, 1.0001]), [false, true, true, false]);
    }
}

#[test]
fn the_pendulums_policy_beats_the_lqr_and_is_exact_bounded_and_periodic() {
    let (problem, settings) = (catalogue::problem("pendulum").unwrap(), CertifySettings::default());
    let model = edited(&best(&problem, &settings), |_| ()).unwrap();
    let lqr = certify_lqr(problem.space(), problem.equations().unwrap(), &settings, &()).unwrap();
    assert!(model.extent().volume > lqr.model.extent().volume);
    assert!(is_proved(&model));
    assert_all_return(&model);

    assert_eq!((model.input_names(), model.inputs(&[0.0; 2])), (vec!["u"], vec![0.0]));
    let (law, states) = (model.input_function().unwrap(), model.domain().quasi_random(500, 0));
    let turned: Vec<f64> =
        states.chunks(2).flat_map(|x| [x[0] + std::f64::consts::TAU, x[1]]).collect();
    assert_close(&law.values(&turned), &law.values(&states));
    assert!(law.values(&states).iter().all(|input| input.abs() <= 0.637));

    // The claim is about this motor and this policy, and no others.
    let path = "/dynamics/closed-loop";
    let set = |key: &str, value| {
        edited(&model, |m| *m.pointer_mut(&format!("{path}/{key}")).unwrap() = value)
    };
    assert!(!is_proved(&set("equations/inputs/0/range", json!([-0.4, 0.4])).unwrap()));
    assert!(!is_proved(&set("policy/trim/0", json!(0.1)).unwrap()));
    assert!(set("policy/gain", json!([[1.0]])).is_err());
}

#[test]
fn a_thin_region_is_proved_in_its_frame_and_only_within_the_ranges() {
    let problem = catalogue::problem("acrobot").unwrap();
    let model = certify_lqr(problem.space(), problem.equations().unwrap(), &quadratic_only(), &());
    let model = model.unwrap().model;
    assert!(json!(model)["lyapunov"]["tilted"].is_object() && is_proved(&model));
    assert_all_return(&model);

    let raised = edited(&model, |stored| stored["level"] = json!(4.0 * model.level())).unwrap();
    let Verification::Refuted { state } = raised.verify(&()) else { panic!("it was not refuted") };
    assert!(raised.contains(&state)[0] && !model.contains(&state)[0]);

    // The speed rises past this face from states that are within it.
    let reach = model.extent().bounds[3][1];
    let narrowed = edited(&model, |stored| stored["states"][3]["range"][1] = json!(0.02 * reach));
    assert!(!is_proved(&narrowed.unwrap()));
    let singular =
        |stored: &mut Value| stored["lyapunov"]["tilted"]["frame"]["rows"][1][0] = json!(0);
    assert!(edited(&model, singular).is_err());
}

#[test]
fn a_sampled_region_of_six_states_is_large_and_returns() {
    let settings = CertifySettings { sampled: true, seed: 5, ..quadratic_only() };
    let model = best(&catalogue::problem("planar-quadrotor").unwrap(), &settings);
    assert_eq!(model.evidence(), Evidence::Sampled);
    assert!(model.extent().volume > 0.1 * model.domain().volume());
    assert_all_return(&model);
}
