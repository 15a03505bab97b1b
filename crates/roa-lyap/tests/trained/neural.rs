use std::f64::consts::{PI, TAU};

use roa_lyap::Neural;
use roa_lyap::neural::{Schedule, TrainingSet};
use roa_math::Matrix;
use roa_nn::{Network, UNOBSERVED, evaluate, gradient_error};
use roa_sim::{Axis, Domain, Ellipsoid, Fate, Field, Linearisation, Rollouts};

use crate::{checked_coverage, rng, van_der_pol};

/// An angle and a speed in awkward units, with the equilibrium off centre.
fn cylinder() -> (Domain, Ellipsoid, Neural) {
    let domain = Domain::new(vec![Axis::turn(0.0, TAU), Axis::new(-2e3, 5e3)]).unwrap();
    let matrix = Matrix::new(2, 2, vec![1.0, 2e-4, 2e-4, 1e-7]);
    let shape = Ellipsoid::new(&[PI, 100.0], matrix, 1.0).unwrap();
    let neural = Neural::from_quadratic(&domain, &shape, &[5, 4], &mut rng(0)).unwrap();
    (domain, shape, neural)
}

fn bent(neural: &Neural) -> Neural {
    neural.with_network(Network::new(&[3, 5, 1], &mut rng(1)).unwrap()).unwrap()
}

#[test]
fn it_starts_as_the_quadratic_and_is_periodic() {
    let (domain, shape, neural) = cylinder();
    let near = [PI + 1e-3, 98.0];
    let ratio = neural.function().values(&near)[0] / shape.value(&domain, &near);
    assert!((ratio - 1.0).abs() < 1e-5, "{ratio}");
    let values = bent(&neural).function().values(&[1.0, 5.0, 1.0 + TAU, 5.0, PI, 100.0]);
    assert!(values[0] > 0.1 && (values[0] - values[1]).abs() < 1e-12 && values[2] == 0.0);
}

#[test]
fn saving_loses_nothing_and_loading_checks() {
    let neural = bent(&cylinder().2);
    let saved = serde_json::to_value(&neural).unwrap();
    assert_eq!(serde_json::from_str::<Neural>(&saved.to_string()).unwrap(), neural);
    for (place, wrong) in [
        ("/metric", serde_json::json!([1.0])),
        ("/delta", (-1.0).into()),
        ("/embedding/scales/1", 0.0.into()),
        ("/embedding/periodic/0", false.into()),
        ("/embedding/centre", serde_json::json!([])),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = wrong;
        assert!(serde_json::from_value::<Neural>(damaged).is_err(), "{place}");
    }
}

#[test]
fn the_losses_see_the_same_v_as_the_function_and_have_right_gradients() {
    let (domain, _, neural) = cylinder();
    let neural = bent(&neural);
    let (networks, states) = ([neural.network().clone()], domain.quasi_random(50, 0));
    let targets = neural.function().values(&states);
    let exact = TrainingSet { fit_states: &states, targets: &targets, ..TrainingSet::default() };
    assert!(evaluate(&networks, &neural.losses(&exact, &Schedule::default())).loss < 1e-11);

    let (rates, targets) = (domain.quasi_random(50, 1), vec![1.0; 50]);
    let all = TrainingSet {
        targets: &targets,
        flow_states: &states,
        rates: &rates,
        outside: &states,
        ..exact
    };
    let schedule = Schedule { level: 30.0, margin: 9.0, ..Schedule::default() };
    assert!(gradient_error(&networks, &neural.losses(&all, &schedule)) < 5e-3);
}

#[test]
fn lessons_from_rollouts_cover_most_of_the_region() {
    let (field, domain) = van_der_pol();
    let matrix = Linearisation::new(&field, &domain, &[0.0; 2]).unwrap().natural_matrix().unwrap();
    let shape = Ellipsoid::new(&[0.0; 2], matrix, 1e-4).unwrap();
    let states = domain.quasi_random(4096, 0);
    let (mut returning, mut targets, mut outside) = (Vec::new(), Vec::new(), Vec::new());
    let rollouts = Rollouts::new(&domain, &shape, 100.0).run(&field, &states);
    for (state, rollout) in states.chunks(2).zip(rollouts) {
        if rollout.fate == Fate::Returned {
            returning.extend_from_slice(state);
            targets.push((0.3 * rollout.cost).tanh().max(1e-4));
        } else {
            outside.extend_from_slice(state);
        }
    }
    let training_set = TrainingSet {
        fit_states: &returning,
        targets: &targets,
        flow_states: &states,
        rates: &field.rates(&states),
        outside: &outside,
    };
    let mut neural = Neural::from_quadratic(&domain, &shape, &[24, 24], &mut rng(0)).unwrap();
    let before = checked_coverage(&neural.function(), &field, &domain);
    neural.learn(&training_set, &Schedule::default(), UNOBSERVED);
    let after = checked_coverage(&neural.function(), &field, &domain);
    assert!(before < 0.6 && after > 0.85, "{before} to {after}");
}
