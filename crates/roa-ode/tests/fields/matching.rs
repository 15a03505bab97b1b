//! Gradient matching against a known field.

use std::f64::consts::{PI, TAU};

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_ode::matching::{Optimiser, Prior, Slopes, UNOBSERVED};
use roa_ode::{NetworkField, Run};
use roa_sim::{Axis, Domain, Experiment, Field, Oracle, Simulator, field};

/// A pendulum that hangs at π, with time in milliseconds.
fn pendulum() -> (impl Field, Domain, NetworkField) {
    let rates = field(2, |x, rate| rate.copy_from_slice(&[x[1], 1e-6 * x[0].sin() - 5e-4 * x[1]]));
    let domain = Domain::new(vec![Axis::turn(0.0, TAU), Axis::new(-3e-3, 3e-3)]).unwrap();
    let start = NetworkField::new(&domain, &[PI, 0.0], &mut StdRng::seed_from_u64(0)).unwrap();
    (rates, domain, start)
}

fn fit(learned: &mut NetworkField, slopes: &Slopes, steps: usize) {
    learned.fit(slopes, &Prior::default(), &[Optimiser::annealed(steps, 0.01)], 0, UNOBSERVED);
}

#[test]
fn noisy_runs_give_the_field() {
    let (truth, domain, mut learned) = pendulum();
    let simulator = Simulator::new(&truth, domain.clone(), &[0.01, 1e-5]);
    let mut slopes = Slopes::default();
    for (seed, start) in (0..).zip(domain.quasi_random(30, 0).chunks(2)) {
        let experiment = Experiment { start: start.to_vec(), dt: 50.0, horizon: 6e3, seed };
        slopes.push_run(&Run::interpolated(simulator.run(&experiment).unwrap()).unwrap(), 0);
    }
    fit(&mut learned, &slopes, 1500);

    let function = learned.function();
    assert_eq!(function.values(&[PI, 0.0]), [0.0, 0.0]);
    for state in [[2.0, 1e-3], [4.0, -5e-4], [4.0 + TAU, -5e-4]] {
        let (found, expected) = (function.values(&state), truth.rates(&state));
        let errors = [(found[0] - expected[0]) / 1e-3, (found[1] - expected[1]) / 1e-6];
        assert!(errors[0].hypot(errors[1]) < 0.05, "{errors:?}");
    }

    let mut saved = serde_json::to_value(&learned).unwrap();
    assert_eq!(serde_json::from_str::<NetworkField>(&saved.to_string()).unwrap(), learned);
    saved["units"] = serde_json::json!([1.0]);
    assert!(serde_json::from_value::<NetworkField>(saved).is_err());
}

#[test]
fn a_run_loses_a_fifth_of_its_weight_each_stage() {
    let (_, _, mut learned) = pendulum();
    let mut slopes = Slopes::default();
    slopes.push(&[2.0, 1e-3], &[1.0, 0.0], 0);
    slopes.push(&[2.0, 1e-3], &[1.1, 0.0], 2);
    slopes.push(&[2.0, 1e-3], &[f64::NAN, 0.0], 0);
    fit(&mut learned, &slopes, 500);
    let rates = learned.function().values(&[2.0, 1e-3]);
    assert!((rates[0] - (1.0 + 0.64 * 1.1) / 1.64).abs() < 1e-3 && rates[1] == 0.0, "{rates:?}");
}
