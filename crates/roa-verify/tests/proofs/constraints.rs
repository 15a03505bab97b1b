//! Constraints, and the ranges of a claim that is proved in a frame.

use crate::{assert_level, blind, claim, function, is_proved, with_v};
use roa_expr::Quadratic;
use roa_math::Matrix;
use roa_verify::{Claim, Frame, Goal, Limits, Lyapunov, Reason, Verdict};
use roa_verify::{largest_region, prove, prove_region};

/// Everything decays, and V = (x² + y²)/2 is the core's own quadratic.
fn sink(constraints: &[&str]) -> Claim {
    let constraints = (!constraints.is_empty()).then(|| function(2, constraints));
    Claim { constraints, ..claim(&["-x", "-y"], &[3.0, 3.0]) }
}

#[test]
fn a_level_ends_where_it_first_touches_a_constraint() {
    // The line x + 2y = 2 is 2/√5 from the origin.
    assert_level(&sink(&["x + 2*y - 2"]), 0.4);
    assert_level(&sink(&["x + 2*y - 2", "-x - 0.5"]), 0.125);
    assert_level(&with_v(sink(&["x*y - 0.3"]), "x^2 + y^2"), 0.6);
    let Verdict::Refuted(state) = prove(&sink(&["x + 2*y - 2"]), 0.5, &Limits::default()) else {
        panic!("the level crosses the line");
    };
    assert!(state[0] + 2.0 * state[1] >= 2.0 && state[0].hypot(state[1]) <= 1.0);
}

#[test]
fn neither_the_core_nor_an_inner_set_excuses_a_constraint() {
    let pinhole = sink(&["1e-6 - (x - 0.1)^2 - y^2"]);
    assert!(is_proved(&pinhole, 0.004) && !is_proved(&pinhole, 1.0));
    assert!(!is_proved(&Claim { goal: Goal::InnerLevel(0.5), ..pinhole }, 1.0));
    assert!(!is_proved(&sink(&["sqrt(x - 1) - 5"]), 0.1), "it is undefined at the centre");
}

#[test]
fn a_constraint_that_does_not_repeat_gives_a_turn_its_ends() {
    let mut ring = with_v(claim(&["-sin(x)"], &[std::f64::consts::PI]), "1 - cos(x)");
    ring.bounds[0].periodic = true;
    ring.constraints = Some(function(1, &["x - 1"]));
    assert_level(&ring, 1.0 - 1f64.cos());
}

/// The same sink with V = (x + y)² + y², which is |y|² in a frame.
fn framed(goal: Option<Goal>) -> Claim {
    let frame = Frame::new(&[0.0; 2], &Matrix::new(2, 2, vec![1.0, 1.0, 0.0, 1.0]), Vec::new());
    let round = Quadratic { centre: vec![0.0; 2], matrix: vec![1.0, 0.0, 0.0, 1.0] };
    let lyapunov = Lyapunov::Framed(frame.unwrap(), Box::new(Lyapunov::Quadratic(round.clone())));
    Claim { lyapunov, goal: goal.unwrap_or(Goal::Equilibrium(round)), ..sink(&[]) }
}

#[test]
fn a_region_in_a_frame_keeps_to_the_ranges_and_the_constraints() {
    // V is at least x²/2, and y².
    assert_level(&framed(None), 4.5);
    assert_level(&Claim { constraints: Some(function(2, &["y - 1"])), ..framed(None) }, 1.0);
    assert!(!is_proved(&framed(Some(Goal::InnerLevel(4.9))), 5.0));
    let Verdict::Refuted(state) = prove(&framed(None), 6.0, &Limits::default()) else {
        panic!("the level leaves the ranges");
    };
    assert!(state[0].abs() >= 3.0 - 1e-9, "{state:?} is not in the states' own coordinates");
}

#[test]
fn a_computed_level_keeps_a_margin_and_can_be_proved_again() {
    let claim = sink(&["x - 1"]);
    let level = largest_region(&claim, 0.25, &blind()).level().unwrap();
    assert!(0.25 * (1.0 - 1e-8) < level && level < 0.25 * (1.0 - 1e-9));
    assert!(matches!(prove_region(&claim, level, &blind()), Verdict::Proved(_)));
    let empty = Claim { goal: Goal::InnerLevel(0.25), ..claim };
    assert_eq!(prove_region(&empty, 0.25, &blind()), Verdict::Unknown(Reason::NoClaim));
}
