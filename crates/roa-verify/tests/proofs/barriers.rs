use std::f64::consts::PI;

use roa_verify::{Claim, Goal};

use crate::{assert_level, blind, claim_at, function, is_proved, repeatable_level, with_v};

#[test]
fn an_equilibrium_may_lie_on_a_face_that_no_solution_crosses() {
    assert_level(&claim_at(&[0.0], &["-x + x^2"], &[[0.0, 2.0]]), 0.5);
    assert_level(&claim_at(&[1.0], &["x*(1 - x)"], &[[-1.0, 1.0]]), 0.5);
    assert_level(&with_v(claim_at(&[0.0], &["-sin(x)/sqrt(2)"], &[[0.0, 4.0]]), "x^2"), PI * PI);
    for rate in ["-asinh(x)", "-atanh(x/3)", "-atan2(x, 2)", "-sat(x)", "-x*sigmoid(x)"] {
        assert!(is_proved(&claim_at(&[0.0], &[rate], &[[0.0, 2.0]]), 10.0), "{rate}");
    }
    // One compartment drains into the next, and both end empty, in the corner.
    let drains = claim_at(&[0.0; 2], &["-0.3*x/(1 + x)", "0.3*x/(1 + x) - y"], &[[0.0, 1.0]; 2]);
    assert!(is_proved(&drains, 10.0));
}

#[test]
fn a_face_that_leaks_by_any_amount_is_no_barrier() {
    let sealed = claim_at(&[0.0; 2], &["-x", "-y"], &[[0.0, 1.0], [-1.0, 1.0]]);
    assert!(is_proved(&sealed, 0.1));
    let tiny = ["1e-300", "1e-30*y", "1e-200*1e-200*y^2", "1e-9*sin(y)", "(0.3 - 0.1*3 + 1e-40)"];
    let signed = ["y^2*(2 + y)", "-y^2/(y - 2)", "tanh(y^2)", "(y^2 + x)", "(1 - cos(y))"];
    let curved = ["asinh(y^2)", "atanh(y^2/2)", "atan2(y^2, 1)", "y^2*hypot(x, y)", "relu(y)^2"];
    for leak in tiny.into_iter().chain(signed).chain(curved) {
        let field = function(2, &[format!("-x - {leak}"), "-y".to_owned()]);
        assert!(!is_proved(&Claim { field, ..sealed.clone() }, 0.1), "{leak}");
    }
    let spiral = claim_at(&[0.0; 2], &["y - x", "-x - y"], &[[0.0, 1.0]; 2]);
    assert_eq!(repeatable_level(&spiral, &blind()), None);
}

#[test]
fn a_rate_that_vanishes_too_steeply_is_no_barrier() {
    let falling =
        Claim { goal: Goal::InnerLevel(0.01), ..claim_at(&[0.0], &["-x"], &[[0.0, 1.0]]) };
    assert!(is_proved(&falling, 0.1));
    // These reach zero in a finite time, and may go on through it.
    for rate in
        ["-sqrt(abs(x))", "-abs(x)^0.3", "-acos(1 - abs(x))", "-cbrt(x)", "-acosh(1 + abs(x))"]
    {
        assert!(
            !is_proved(&Claim { field: function(1, &[rate]), ..falling.clone() }, 0.1),
            "{rate}"
        );
    }
}
