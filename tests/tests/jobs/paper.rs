//! The paper's method, from experiments and from logs.

use roa_core::{
    Evidence, LearnSettings, Learner, Method, Observation, Outcome, Protocol, Space, State, Stop,
};
use roa_sim::{Simulator, Trajectory, field, regular_times};

fn learner(space: &Space, protocol: Option<Protocol>) -> Learner {
    let settings = LearnSettings { method: Method::PAPER, protocol, ..LearnSettings::default() };
    Learner::new(space, settings).unwrap()
}

/// Runs on u' = rate(u), with u = (x - 5000) / 1000 and time in thousandths.
fn on_a_line(rate: fn(f64) -> f64, budget: usize) -> Outcome {
    let space = Space::new(vec![State::new("x", [3000.0, 7000.0])]).unwrap();
    let field = field(1, |x, out| out[0] = 1e6 * rate((x[0] - 5000.0) / 1000.0));
    let simulator = Simulator::new(field, space.domain().clone(), &[5.0]);
    let protocol = Protocol { budget, dt: 5e-5, horizon: 1e-2 };
    learner(&space, Some(protocol)).run(&simulator, &()).unwrap()
}

fn from_a_log(growth: f64) -> Outcome {
    let states = vec![State::new("x", [0.0, 4.0]), State::new("y", [-2.0, 2.0])];
    let mut learner = learner(&Space::new(states).unwrap(), None);
    let times = regular_times(0.05, 30.0);
    let state = |t: &f64| {
        let radius = 0.8 * (growth * (t - 15.0)).exp();
        [2.2 + radius * (4.0 * t).cos(), radius * (4.0 * t).sin()]
    };
    let run = Trajectory::new(times.clone(), times.iter().flat_map(state).collect()).unwrap();
    learner.tell(Observation::log("log".into(), run)).unwrap();
    learner.conclude(&())
}

#[test]
fn it_finds_the_region_and_the_field_in_any_units() {
    let Outcome { model, .. } = on_a_line(|u| u.powi(3) - u, 60);
    assert_eq!((model.evidence(), model.target_level()), (Evidence::Estimated, None));
    let inside = model.contains(&[3100.0, 3950.0, 4150.0, 5000.0, 5850.0, 6050.0, 6900.0]);
    assert_eq!(inside, [false, false, true, true, true, false, false]);
    assert!((model.rates(&[5500.0])[0] / -375e3 - 1.0).abs() < 0.1);
}

#[test]
fn it_stops_when_the_gap_closes_or_nothing_returns() {
    assert_eq!(on_a_line(|u| -u, 200).findings.stop, Some(Stop::GapClosed));
    let Outcome { model, findings } = on_a_line(|u| u, 200);
    assert_eq!((findings.stop, model.evidence()), (Some(Stop::NoneReturned), Evidence::None));
    assert!(findings.cause.is_some());
}

#[test]
fn a_decaying_log_claims_only_what_lies_between_its_swings() {
    let Outcome { model, .. } = from_a_log(-0.03);
    assert!((model.equilibrium()[0] - 2.2).abs() < 0.01);
    assert_eq!(
        model.contains(&[3.2, 0.0, 2.2, -1.0, 3.6, 0.0, 2.2, 1.4]),
        [true, true, false, false]
    );
    let values = model.values(&[2.6, 0.0, 2.85, 0.0]);
    assert!((values[0]..values[1]).contains(&model.target_level().unwrap()));
    let end = model.predict(&[3.2, 0.0], 0.1, 5.0).unwrap().trajectory.end()[0];
    assert!((end - 2.2 - (-0.15f64).exp() * 20f64.cos()).abs() < 0.05, "{end}");
}

#[test]
fn a_log_that_does_not_decay_gets_no_region() {
    for growth in [0.0, 0.03] {
        assert_eq!(from_a_log(growth).model.evidence(), Evidence::None);
    }
}
