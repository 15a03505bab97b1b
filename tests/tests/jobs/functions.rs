//! A system with each of the less common functions, whose basin is known in closed form.

use crate::System;
use roa_core::{CertifySettings, Evidence, Model, Verification, certify};
use std::f64::consts::{PI, TAU};

fn proved(system: &System) -> Model {
    let outcome = certify(&system.space, &system.equations, &CertifySettings::default(), &());
    let model = outcome.unwrap().model;
    assert_eq!(model.evidence(), Evidence::Proved, "{:?}", system.equations.rates);
    assert!(matches!(model.verify(&()), Verification::Proved { .. }));
    model
}

/// Checks that the region around 0 holds nearly all of `basin`, and nothing beyond it.
fn assert_basin(system: System, basin: [f64; 2]) {
    let model = proved(&system.with(0, |state| state.equilibrium = Some(0.0)));
    let states = [basin.map(|end| 0.97 * end), basin.map(|end| (1.0 + 1e-9) * end)].concat();
    assert_eq!(model.contains(&states), [true, true, false, false], "{:?}", model.dynamics());
}

#[test]
fn each_function_is_proved_up_to_the_ends_of_its_basin() {
    for (rate, basin) in [
        ("-asinh(x)", [-3.0, 3.0]),
        ("x*(asinh(x^2) - 1)", [-1.0, 1.0].map(|side| side * 1f64.sinh().sqrt())),
        ("-atanh(x)", [-1.0, 1.0]),
        ("x*(acosh(x + 2) - 2)", [-1.0, 2f64.cosh() - 2.0]),
        ("x*(log10(x + 2) - 0.5)", [-2.0, 10f64.sqrt() - 2.0]),
        ("x*(log2(x^2 + 1) - 2)", [-3f64.sqrt(), 3f64.sqrt()]),
        ("x*(cbrt(x - 1) - 0.5)", [-3.0, 1.125]),
        ("x - 2*sat(x)", [-2.0, 2.0]),
        ("x - sat(3*x, 1.5)", [-1.5, 1.5]),
        ("x - sat(3*x, -1, 2)", [-1.0, 2.0]),
        ("-x + 2*relu(x - 1)", [-3.0, 2.0]),
        ("0.5 - sigmoid(x)", [-3.0, 3.0]),
        ("x*(2*sigmoid(1000*(x - 1)) - 1)", [-3.0, 1.0]),
        ("x*(hypot(x, 1.5) - 2.5)", [-2.0, 2.0]),
        ("-atan2(x, 1 + x)", [-3.0, 3.0]),
        ("x*(atan2(1, x) - 3*pi/4)", [-1.0, 3.0]),
    ] {
        assert_basin(System::new(&[rate], &[[-3.0, 3.0]]), basin);
    }
}

#[test]
fn an_angle_that_is_wrapped_by_atan2_keeps_its_period_and_its_cut() {
    let system = System::new(&["-atan2(sin(x), cos(x))"], &[[-PI, PI]]).with(0, |state| {
        (state.period, state.equilibrium) = (Some(TAU), Some(0.0));
    });
    assert_eq!(
        proved(&system).contains(&[3.0, TAU - 3.0, 3.0 + TAU, PI]),
        [true, true, true, false]
    );
}

#[test]
fn a_length_that_vanishes_at_the_equilibrium_is_no_obstacle() {
    // The radius follows r' = r (r - 1).
    let rates = ["x*(hypot(x, y) - 1) - y", "y*(hypot(x, y) - 1) + x"];
    let system = System::new(&rates, &[[-2.0, 2.0]; 2]);
    let model = proved(&system);
    for (sin, cos) in (0..50).map(|step| f64::from(step).sin_cos()) {
        assert_eq!(model.contains(&[0.97 * cos, 0.97 * sin, cos, sin]), [true, false]);
    }
}

#[test]
fn no_region_touches_the_cut_of_atan2() {
    let system = System::new(&["-x", "-atan2(y, 1 + x)"], &[[-2.0, 2.0]; 2]);
    let model = proved(&system);
    assert_eq!(model.contains(&[-0.9, 0.0, 0.5, 0.5]), [true, true]);
    let cut: Vec<_> = (0..=100).flat_map(|step| [-1.0 - f64::from(step) / 100.0, 0.0]).collect();
    assert!(!model.contains(&cut).contains(&true));
}

#[test]
fn values_may_have_the_names_of_functions() {
    let mut system = System::new(&["relu - sat*sigmoid"], &[[-3.0, 3.0]])
        .with(0, |state| state.name = "sigmoid".to_owned());
    system.equations.parameters.insert("sat".to_owned(), 4.0);
    let definitions = [("hypot", "sigmoid^2"), ("relu", "hypot*sigmoid")];
    system.equations.definitions = definitions.map(|(a, b)| (a.to_owned(), b.to_owned())).into();
    assert_basin(system, [-2.0, 2.0]);
}
