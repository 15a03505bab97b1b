//! Constraints, and the claims that reduce to plain ones: frames, walls and computed levels.

use crate::{assert_level, blind, claim, function, is_proved, with_v};
use roa_expr::Quadratic;
use roa_math::Matrix;
use roa_sim::Domain;
use roa_verify::{Claim, Frame, Goal, Limits, Lyapunov, Reason, Verdict, Walled};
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

#[test]
fn a_certificate_covers_its_own_claim_alone() {
    let claim = sink(&[]);
    let certificate = largest_region(&claim, 0.25, &blind()).certificate.unwrap();
    assert!(certificate.covers(&claim));
    let mut wider = claim.clone();
    wider.bounds[0].high = 4.0;
    let others = [
        wider,
        sink(&["x - 1"]),
        with_v(claim.clone(), "x^2 + y^2"),
        Claim { field: function(2, &["x", "-y"]), ..claim.clone() },
        Claim { goal: Goal::InnerLevel(0.1), ..claim.clone() },
    ];
    assert!(others.iter().all(|other| !certificate.covers(other)));
    let Verdict::Proved(exact) = prove(&claim, 0.25, &blind()) else { panic!("it holds") };
    assert!(!exact.covers(&claim), "it has no margin for rounding in V");
}

/// x' = `rest` - x, with the series (x - `rest`)²/20 between walls at ±1.
fn walled(rest: f64, goal: Option<Goal>) -> Claim {
    let plain = crate::claim_at(&[rest], &[format!("{rest} - x")], &[[-2.0, 2.0]]);
    let series = roa_expr::Series {
        centre: vec![0.0],
        scales: vec![1.0],
        periodic: vec![false],
        degrees: vec![vec![0], vec![1], vec![2]],
        coefficients: [0.5 + rest * rest, -2.0 * rest, 0.5].map(|x| x / 20.0).to_vec(),
    };
    let [window, ranges] = [1.0, 2.0].map(|end| Domain::from_ranges(&[[-end, end]]).unwrap());
    let lyapunov = Lyapunov::Walled(Walled::new(series, &window, &ranges));
    Claim { lyapunov, goal: goal.unwrap_or(plain.goal.clone()), ..plain }
}

#[test]
fn the_goal_of_a_v_with_walls_is_clear_of_their_ramps() {
    // At 0.996 the ramp is at 0.6.
    assert!(is_proved(&walled(0.996, None), 0.7) && !is_proved(&walled(0.996, None), 0.3));
    let inner = Some(Goal::InnerLevel(0.01));
    assert!(is_proved(&walled(0.5, inner.clone()), 0.9));
    assert!(
        !is_proved(&walled(0.996, inner.clone()), 0.9) && !is_proved(&walled(0.55, inner), 0.9)
    );
}
