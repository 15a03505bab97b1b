use roa_expr::Graph;
use roa_lyap::specification::*;
use roa_nn::{evaluate, gradient_error};
use roa_sim::{Axis, Domain, Ellipsoid, Field, Rollouts, field};
use serde_json::json;

use crate::{checked_coverage, rng, van_der_pol};

fn cubic() -> (impl Field, Domain) {
    let domain = Domain::from_ranges(&[[-2.0, 2.0]]).unwrap();
    (field(1, |x, rate| rate[0] = x[0].powi(3) - x[0]), domain)
}

/// A specification whose loss on the cubic is easy to work out by hand.
fn plain() -> Specification {
    Specification {
        structure: Structure::Multiplicative,
        outside: Outside::None,
        hidden: vec![3],
        units: Units::Given,
        sampling: Sampling::Grid,
        points: 10,
        awareness: Awareness::None,
        strength: 0.3,
        decay_rate: 0.7,
        delta: 0.4,
        level: 2.0,
        sharpness: 3.0,
        outside_weight: 0.5,
        ..Specification::default()
    }
}

/// Checks the loss against `expected` of (x, V, V'), and its gradient against differences.
#[track_caller]
fn assert_loss(specification: &Specification, expected: impl Fn(f64, f64, f64) -> f64) {
    let (field, domain) = cubic();
    let (candidate, losses) = specification.prepare(&field, &domain, &[0.0], 3).unwrap();
    let at = |x: f64| {
        let pair = candidate.function().tangent().values(&[x, x.powi(3) - x]);
        expected(x, pair[0], pair[1])
    };
    let expected = (0..10).map(|i| at(-2.0 + 4.0 * f64::from(i) / 9.0)).sum::<f64>() / 10.0;
    let networks = [candidate.network().clone()];
    let found = evaluate(&networks, &losses).loss;
    assert!((found / expected - 1.0).abs() < 1e-4, "{found} is not {expected}");
    let error = gradient_error(&networks, &losses);
    assert!(error < 1e-2, "the gradient is off by {error}");
}

#[test]
fn each_structure_is_its_formula_in_training_and_in_the_graph() {
    type Formula = fn(f64, &[f64], &[f64]) -> f64;
    let own = Structure::custom(|v| v.offset[0].sin() * v.outputs[1] + v.distance - v.anchor[0]);
    let cases: [(Structure, Formula); 7] = [
        (Structure::Unstructured, |_, p, _| p[0]),
        (Structure::Nonnegative, |x, p, _| p[0].hypot(p[1]).powi(2) + 0.4 * (x * x).ln_1p()),
        (Structure::PositiveSemidefinite, |x, p, _| {
            (1.0 + p[0] * p[0] + p[1] * p[1]) * (x * x).ln_1p()
        }),
        (Structure::Additive, |x, p, a| (p[0] - a[0]).hypot(p[1] - a[1]).powi(2) + 0.4 * x * x),
        (Structure::Multiplicative, |x, p, _| (1.0 + p[0] * p[0] + p[1] * p[1]) * x * x),
        (Structure::Exponential, |x, p, a| x * x * (p[0] - a[0]).exp()),
        (own, |x, p, a| x.sin() * p[1] + x * x - a[0]),
    ];
    let (field, domain) = cubic();
    for (structure, formula) in cases {
        let decrease = Decrease::custom(|point| point.rate + point.value + 3.0);
        let specification = Specification { structure, decrease, ..plain() };
        assert_loss(&specification, |_, value, rate| (rate + value + 3.0).max(0.0).powi(2));
        let (candidate, _) = specification.prepare(&field, &domain, &[0.0], 3).unwrap();
        let [outputs, anchor] = [1.25, 0.0].map(|x| candidate.network().values(&[x]));
        let value = candidate.function().values(&[1.25])[0];
        assert!((value - formula(1.25, &outputs, &anchor)).abs() < 1e-5, "{specification:?}");
    }
}

#[test]
fn each_decrease_condition_and_rectifier_is_its_formula() {
    let with = |decrease, rectifier| Specification { decrease, rectifier, ..plain() };
    let hinge = |violation: f64| violation.max(0.0).powi(2);
    assert_loss(&with(Decrease::Stable, Rectifier::Relu), |_, _, rate| hinge(rate));
    assert_loss(&with(Decrease::Asymptotic, Rectifier::Relu), |x, _, r| hinge(r + 0.3 * x * x));
    assert_loss(&with(Decrease::Exponential, Rectifier::Relu), |_, v, r| hinge(r + 0.7 * v));
    assert_loss(&with(Decrease::Stable, Rectifier::Softplus), |_, _, r| r.exp().ln_1p().powi(2));
    assert_loss(&with(Decrease::Relative, Rectifier::Relu), |_, v, r| hinge(r / v + 0.3));
    let own = Rectifier::custom(|violation| (0.1 * violation).exp());
    assert_loss(&with(Decrease::Stable, own), |_, _, rate| (0.2 * rate).exp());
}

#[test]
fn each_minimisation_condition_is_its_formula() {
    let with = |minimisation| Specification {
        structure: Structure::Unstructured,
        decrease: Decrease::Unchecked,
        rectifier: Rectifier::Softplus,
        minimisation,
        ..plain()
    };
    let soft = |violation: f64| violation.exp().ln_1p().powi(2);
    assert_loss(&with(Minimisation::PositiveDefinite), |x, value, _| soft(0.3 * x * x - value));
    assert_loss(&with(Minimisation::Nonnegative), |_, value, _| soft(-value));
    let own = Minimisation::custom(|point| point.offset[0].abs() - point.value);
    assert_loss(&with(own), |x, value, _| soft(x.abs() - value));

    let pinned = Specification { zero_at_equilibrium: true, ..with(Minimisation::Unchecked) };
    let (field, domain) = cubic();
    let (candidate, _) = pinned.prepare(&field, &domain, &[0.0], 3).unwrap();
    assert_loss(&pinned, |_, _, _| candidate.function().values(&[0.0])[0].powi(2));
}

#[test]
fn awareness_weighs_the_inside_against_the_outside() {
    let with = |awareness, outside| Specification {
        decrease: Decrease::custom(|point| point.value),
        awareness,
        outside,
        ..plain()
    };
    let mix = |share: f64, value: f64, penalty: f64| {
        (share * value + 0.5 * (1.0 - share) * penalty).powi(2)
    };
    let step = |value: f64| f64::from(value <= 2.0);
    let sigmoid = |value: f64| 1.0 / (1.0 + (1.5 * (value - 2.0)).exp());
    assert_loss(&with(Awareness::Step, Outside::None), |_, v, _| mix(step(v), v, 0.0));
    assert_loss(&with(Awareness::Sigmoid, Outside::Constant), |_, v, _| mix(sigmoid(v), v, 1.0));
    let inverse = with(Awareness::Step, Outside::InverseDistance);
    assert_loss(&inverse, |x, v, _| mix(step(v), v, 1.0 / x.abs()));
    let own = with(Awareness::custom(|room| room.sigmoid()), Outside::custom(|point| point.value));
    assert_loss(&own, |_, v, _| mix(1.0 / (1.0 + (v - 2.0).exp()), v, v));
}

#[test]
fn the_default_beats_the_quadratic_in_any_units() {
    let (original, domain) = van_der_pol();
    let trained = Specification::default().train(&original, &domain, &[0.0; 2], 0).unwrap();
    let coverage = checked_coverage(&trained.candidate.function(), &original, &domain);
    assert!(coverage > 0.85, "{coverage}");

    // Powers of two change no rounding, so the whole history must be the same.
    let stretched = field(2, |x, rate| {
        original.write_rates(&[x[0] / 1024.0, x[1]], rate);
        rate.copy_from_slice(&[rate[0] * 16.0, rate[1] / 64.0]);
    });
    let wide = Domain::from_ranges(&[[-2560.0, 2560.0], [-3.5, 3.5]]).unwrap();
    let again = Specification::default().train(&stretched, &wide, &[0.0; 2], 0).unwrap();
    assert_eq!(again.history, trained.history);
}

#[test]
fn a_grid_has_its_faces_and_each_turn_once() {
    let domain = Domain::new(vec![Axis::new(0.0, 1.0), Axis::turn(0.0, 6.0)]).unwrap();
    let grid = Sampling::Grid.points(&domain, 8, &mut rng(0));
    assert_eq!(grid, [0.0, 0.0, 1.0, 0.0, 0.0, 3.0, 1.0, 3.0]);
    for sampling in [Sampling::Random, Sampling::QuasiRandom] {
        let points = sampling.points(&domain, 8, &mut rng(0));
        assert!(points.len() == 16 && points.chunks(2).all(|point| domain.contains(point)));
    }
}

#[test]
fn the_confusion_matrix_counts_by_simulation() {
    let (field, domain) = cubic();
    let graph = Graph::new(1);
    let lopsided = graph.function(&[(graph.inputs()[0] - 0.5).square()]);
    let target = Ellipsoid::ball(&[0.0], &[1.0], 0.01);
    let rollouts = Rollouts::new(&domain, &target, 50.0);
    let states = [-1.9, -1.7, -1.5, -1.1, -0.9, -0.8, -0.2, 0.4, 0.9, 1.2];
    let benchmark = Benchmark::run(&lopsided, Some(1.0), &field, &rollouts, &states);
    let expected =
        Confusion { true_positives: 3, false_positives: 1, true_negatives: 4, false_negatives: 2 };
    assert_eq!(benchmark.confusion(), expected);
    assert!(benchmark.rows[7].end[0].abs() <= 0.01);
}

#[test]
fn settings_are_read_by_name_and_faults_name_their_key() {
    let read = |value| serde_json::from_value::<Specification>(value).map_err(|e| e.to_string());
    let chain = json!([{"kind": "adam", "steps": 3}, {"kind": "bfgs", "steps": 4}]);
    let given = read(json!({"structure": "positive-semidefinite", "optimisers": chain})).unwrap();
    assert_eq!(given.structure, Structure::PositiveSemidefinite);
    assert_eq!(given.optimisers[1], Optimiser::Lbfgs { steps: 4 });
    assert!(read(json!({"structur": "additive"})).unwrap_err().contains("structur"));

    let (field, domain) = cubic();
    for (key, settings) in [
        ("level", json!({"level": 0})),
        ("strength", json!({"strength": -1})),
        ("decay_rate", json!({"decrease": "exponential"})),
        ("hidden", json!({"hidden": [8, 100_000]})),
        ("points", json!({"points": 1, "sampling": "grid"})),
        ("points", json!({"points": u64::MAX})),
        ("optimisers", json!({"optimisers": []})),
        ("rate", json!({"optimisers": [{"kind": "adam", "steps": 3, "rate": 0}]})),
    ] {
        let error = read(settings).unwrap().train(&field, &domain, &[0.0], 0).unwrap_err();
        assert!(error.to_string().starts_with(&format!("`{key}` ")), "{error}");
    }
}
