use std::f64::consts::{PI, TAU};

use roa_expr::Series;
use roa_verify::{Claim, Lyapunov, is_periodic};

use crate::{assert_level, claim, claim_at, function, is_proved, with_v};

fn wrapped(mut claim: Claim) -> Claim {
    claim.bounds[0].periodic = true;
    claim
}

#[test]
fn periodicity_is_read_from_the_form() {
    let repeats = |text, period| is_periodic(&function(2, &[text]), 0, period);
    for text in ["y", "sin(x - y + 1)*y", "cos(3*(x - pi))", "exp(tan(x/2))", "sin(x + sin(2*x))"] {
        assert!(repeats(text, TAU), "{text}");
    }
    for text in [
        "x",
        "sin(x/2)",
        "sin(x*y)",
        "sin(x^2)",
        "sin(1.000000001*x)",
        "sin(x) - 1e-30*x",
        "sin(1e-20*x)",
    ] {
        assert!(!repeats(text, TAU), "{text}");
    }
    assert!(repeats("sin(x*pi/180)", 360.0) && !repeats("sin(x)", TAU + 1e-9));
}

#[test]
fn a_region_may_cross_the_seam() {
    // The equilibrium is on the seam, and V is 2 at the other one.
    for range in [[-PI, PI], [0.0, TAU], [PI, 3.0 * PI]] {
        let ring = wrapped(claim_at(&[PI, 0.0], &["sin(x)", "-y"], &[range, [-1.0, 1.0]]));
        assert_level(&with_v(ring.clone(), "1 + cos(x) + y^2"), 2.0);
        let series = Series {
            centre: vec![0.0; 2],
            scales: vec![PI, 1.0],
            periodic: vec![true, false],
            degrees: vec![vec![0, 0], vec![2, 0], vec![0, 2]],
            coefficients: vec![1.5, 1.0, 0.5],
        };
        assert_level(&Claim { lyapunov: Lyapunov::Series(series), ..ring }, 2.0);
    }
}

#[test]
fn a_state_that_is_not_shown_periodic_gets_faces() {
    let spring = wrapped(claim(&["y", "-x - y"], &[PI, 9.0]));
    assert_level(&spring, 1.5 * PI * PI);
    // With V periodic and the field not, the faces are still checked.
    let drifting = with_v(wrapped(claim(&["-x + x^3/4"], &[PI])), "1 - cos(x)");
    assert!(is_proved(&drifting, 1.4) && !is_proved(&drifting, 1.42));
}
