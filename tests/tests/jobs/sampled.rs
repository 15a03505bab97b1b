//! A sampled region holds no state that fails, in whichever few directions those lie.

use crate::{System, json, quadratic_only};
use roa_core::{CertifySettings, Evidence, LearnSettings, Model};
use roa_math::{Matrix, dot};

const STATES: usize = 12;

/// Rows that are orthonormal: the axes, or those reflected so that no state stands for any of them.
fn directions(turned: bool) -> Matrix {
    let normal: Vec<f64> =
        (0..STATES).map(|i| f64::from(turned) * (1.0 + (i % 3) as f64)).collect();
    let length = dot(&normal, &normal).max(1.0);
    Matrix::from_fn(STATES, STATES, |i, j| f64::from(i == j) - 2.0 * normal[i] * normal[j] / length)
}

/// u' = -u + u³ along each direction, so the basin is the cube |u| < 1.
fn cubics(directions: &Matrix) -> System {
    let mut system = System::new(&[""; STATES], &[[-4.0, 4.0]; STATES]);
    let names = system.space.names();
    let sum = |row: usize, term: &dyn Fn(usize) -> String| {
        let terms = (0..STATES).map(|j| format!("({:?})*{}", directions[(row, j)], term(j)));
        terms.collect::<Vec<_>>().join(" + ")
    };
    for row in 0..STATES {
        system.equations.definitions.insert(format!("u{row}"), sum(row, &|j| names[j].to_owned()));
        system.equations.rates[row] = sum(row, &|j| format!("(u{j}^3 - u{j})"));
    }
    system
}

fn sampled(system: &System) -> Model {
    let model = system.certify(&CertifySettings { sampled: true, ..quadratic_only() }).model;
    assert_eq!(model.evidence(), Evidence::Sampled);
    model
}

/// The same model with a region that reaches `factor` times as far.
fn inflated(model: &Model, factor: f64) -> Model {
    let mut stored: serde_json::Value = serde_json::from_str(&json(model)).unwrap();
    stored["level"] = (factor * factor * model.level()).into();
    serde_json::from_value(stored).unwrap()
}

#[test]
fn the_region_stops_where_any_one_direction_fails() {
    for directions in [directions(false), directions(true)] {
        let model = sampled(&cubics(&directions));
        for (radius, inside) in [(1.001, false), (-1.001, false), (0.9, true)] {
            assert_eq!(model.contains(directions.scaled(radius).entries()), [inside; STATES]);
        }
        assert_eq!(model.validate(&[], &()).unwrap().unwrap().counterexample, None);
    }
}

#[test]
fn validation_finds_the_few_directions_in_which_a_region_is_wrong() {
    for directions in [directions(false), directions(true)] {
        let wrong = inflated(&sampled(&cubics(&directions)), 1.1);
        let fails = |state: &[f64]| directions.apply(state).iter().any(|part| part.abs() > 1.0);
        let uniform = wrong.trials(&LearnSettings::default(), 200, 0);
        assert!(!uniform.iter().any(|trial| fails(&trial.start)));
        let aimed = wrong.edge_trials(&LearnSettings::default(), 3);
        assert!(aimed.len() == 3 && aimed.iter().all(|trial| fails(&trial.start)));
        assert!(fails(&wrong.validate(&[], &()).unwrap().unwrap().counterexample.unwrap()));
    }
}

#[test]
fn a_neutral_pair_does_not_hide_the_axes_of_the_others() {
    let others = ["z".to_owned()].into_iter().chain((3..20).map(|i| format!("x{i}")));
    let others: Vec<String> = others.map(|name| format!("-{name} + {name}^3")).collect();
    let rates = ["y", "-x - 3*y*abs(y)"].into_iter().chain(others.iter().map(String::as_str));
    let model = sampled(&System::new(&rates.collect::<Vec<_>>(), &[[-2.0, 2.0]; 20]));
    let axes = Matrix::identity(20).scaled(1.001);
    assert_eq!(model.contains(&axes.entries()[40..]), [false; 18]);
}

#[test]
fn a_spike_that_samples_step_over_ends_the_region() {
    let spike = System::new(&["-x^3 + 0.2*exp(-((x - 0.5)/1e-6)^2)"], &[[-1.0, 1.0]]);
    assert_eq!(sampled(&spike).contains(&[0.45, 0.5, 0.7]), [true, false, false]);
}
