use roa_expr::Quadratic;
use roa_verify::{Claim, Goal, Limits, Lyapunov, Reason, Verdict, largest_level, prove};

use crate::{assert_level, blind, claim, claim_at, function, is_proved, repeatable_level, with_v};

/// 1 at (x, y), and gone a millionth of the ranges away.
fn spike(x: f64, y: f64) -> [String; 2] {
    let distance = format!("(((x - {x})/1e-6)^2 + ((y - {y})/1e-6)^2)");
    [format!("(1/(1 + {distance})^2)"), format!("max(0, 1 - {distance})")]
}

#[test]
fn a_tiny_violation_in_the_open_is_found() {
    for spike in spike(0.3, 0.4) {
        let planted = claim(&[format!("-x + 2*{spike}"), "-y".to_owned()], &[1.0, 1.0]);
        assert_level(&planted, 0.125);
        assert_level(&with_v(planted, "x^2 + y^2"), 0.25);
    }
}

#[test]
fn a_tiny_violation_at_the_equilibrium_is_found() {
    for spike in spike(0.0, 0.0) {
        // The origin repels, and two other equilibria sit beside it.
        let sound = claim(&["-x", "-y"], &[1.0, 1.0]);
        let field = function(2, &[format!("-x + 2*x*{spike}"), "-y".to_owned()]);
        assert_eq!(repeatable_level(&Claim { field, ..sound.clone() }, &blind()), None);
        // The origin attracts, but only its nearest surroundings.
        let field = function(2, &[format!("-x + 2e13*x^3*{spike}"), "-y".to_owned()]);
        for claim in [sound.clone(), with_v(sound, "x^2 + y^2")] {
            assert!(
                repeatable_level(&Claim { field: field.clone(), ..claim }, &blind()).unwrap()
                    < 1e-12
            );
        }
    }
}

#[test]
fn a_tiny_violation_on_a_face_is_found() {
    for spike in spike(1.0, 0.5) {
        // V still falls there, but the flow leaves the ranges.
        let rates = [format!("-x + 2*{spike}"), "-9*y".to_owned()];
        assert_level(&with_v(claim(&rates, &[1.0, 1.0]), "x^2 + y^2"), 1.25);
    }
}

#[test]
fn a_far_island_of_v_is_found() {
    let wells = claim_at(&[1.0], &["x - x^3"], &[[-2.0, 2.0]]);
    assert_level(&with_v(wells.clone(), "min((x - 1)^2, 0.25 + 1e12*(x + 1)^2)"), 0.25);
    assert_eq!(repeatable_level(&with_v(wells, "(x^2 - 1)^2"), &blind()), None);
}

#[test]
fn poles_and_undefined_values_stop_the_level() {
    for fault in
        ["0/(x - 0.5)", "0*log(0.5 - x)", "0*sqrt(0.5 - x)", "0*tan(pi*x)", "min(0, asin(2*x)^2)"]
    {
        assert_level(&claim(&[format!("-x + {fault}"), "-y".to_owned()], &[1.0, 1.0]), 0.125);
    }
    assert!(!is_proved(&claim(&["-x*exp(x^2)"], &[40.0]), 790.0));
    assert!(!is_proved(&with_v(claim(&["-x"], &[1.0]), "x^2 + 0*log(0.9 - x)"), 0.1));
}

#[test]
fn a_region_that_can_be_left_inside_the_core_is_not_proved() {
    // Everything converges, but the spiral carries states out of every flat ellipse.
    let spiral = with_v(claim(&["-0.1*x + y", "-x - 0.1*y"], &[1.0, 1.0]), "x^2 + 9*y^2");
    assert_eq!(repeatable_level(&spiral, &blind()), None);
    assert!(!is_proved(&spiral, 0.01));
    // V rises only near its misplaced minimum, which a higher level encloses.
    let misplaced = with_v(claim(&["-x + x^3"], &[2.0]), "(x - 0.1)^2");
    assert_level(&misplaced, 0.81);
    assert!(!is_proved(&misplaced, 0.009));
}

#[test]
fn an_equilibrium_that_does_not_attract_has_no_core() {
    let stable = claim(&["-x", "-y"], &[1.0, 1.0]);
    for rates in [["x", "-y"], ["y", "-x"], ["x^3", "-y"], ["-x^3", "-y"], ["5 - x", "-y"]] {
        let claim = Claim { field: function(2, &rates), ..stable.clone() };
        assert_eq!(prove(&claim, 0.1, &blind()), Verdict::Unknown(Reason::NoCore), "{rates:?}");
    }
    // The matrix that solves the Lyapunov equation of a source is negative definite.
    assert_eq!(repeatable_level(&claim(&["x"], &[1.0]), &blind()), None);
}

#[test]
fn a_level_that_misses_the_equilibrium_is_never_proved() {
    let stable = claim(&["-x"], &[1.0]);
    for level in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0] {
        assert!(!is_proved(&stable, level), "{level}");
    }
    assert_eq!(largest_level(&stable, f64::NAN, &blind()).level(), None);
    assert!(!is_proved(&with_v(stable.clone(), "x^2 + 1"), 0.5));
    assert!(!is_proved(&claim_at(&[0.0], &["-x"], &[[1.0, 2.0]]), 0.1));
    let displaced = Claim { field: function(1, &["1e-7 - x"]), ..stable.clone() };
    assert!(!is_proved(&displaced, 4e-15) && is_proved(&displaced, 0.1));
    assert!(!is_proved(&Claim { goal: Goal::InnerLevel(f64::NAN), ..stable }, 0.1));
}

#[test]
fn a_centre_that_is_not_the_equilibrium_has_no_core() {
    let stable = claim(&["-x"], &[1.0]);
    for rate in ["0.01 - x", "1e-5 - x"] {
        let displaced = Claim { field: function(1, &[rate]), ..stable.clone() };
        assert_eq!(prove(&displaced, 0.1, &blind()), Verdict::Unknown(Reason::NoCore), "{rate}");
    }
    // No float is nearer, though rounding here exceeds a millionth of the range.
    let offset = claim_at(&[1e9 + 0.1], &["1000000000.1 - x"], &[[1e9 - 1.0, 1e9 + 1.0]]);
    assert!(is_proved(&offset, 0.1));
}

#[test]
fn a_core_whose_level_overflows_is_refused() {
    let vast = Quadratic { centre: vec![0.0], matrix: vec![1e200] };
    let (lyapunov, goal) = (Lyapunov::Quadratic(vast.clone()), Goal::Equilibrium(vast));
    let within = |reach| Claim {
        lyapunov: lyapunov.clone(),
        goal: goal.clone(),
        ..claim(&["-x"], &[reach])
    };
    assert!(is_proved(&within(1.2e54), 1e300));
    assert_eq!(prove(&within(1.325e54), 1e300, &blind()), Verdict::Unknown(Reason::NoCore));
}

#[test]
fn malformed_claims_are_refused() {
    let sound = claim(&["-x", "-y"], &[1.0, 1.0]);
    let other = claim(&["-x"], &[1.0]);
    for claim in [
        Claim { field: other.field, ..sound.clone() },
        Claim { goal: other.goal, ..sound.clone() },
        Claim { lyapunov: other.lyapunov, ..sound.clone() },
        Claim { bounds: Vec::new(), ..sound.clone() },
        Claim { field: function(2, &["-abs(x) - y^2"]).jacobian(), ..sound },
        claim(&["-x"], &[-1.0]),
        claim(&["-x"], &[f64::INFINITY]),
    ] {
        let verdict = prove(&claim, 0.1, &Limits::default());
        assert!(matches!(verdict, Verdict::Unknown(Reason::Malformed(_))), "{verdict:?}");
    }
    let rates: Vec<_> = (1..=33).map(|i| format!("-x{i}")).collect();
    let verdict = prove(&claim(&rates, &[1.0; 33]), 0.1, &blind());
    assert_eq!(verdict, Verdict::Unknown(Reason::TooManyStates { states: 33, limit: 32 }));
}

#[test]
fn the_kink_of_a_length_counts_at_its_steepest() {
    let pushed = |gain| claim(&[format!("-x + {gain}*hypot(x, y)"), "-y".to_owned()], &[1.0; 2]);
    assert!(is_proved(&pushed(0.5), 0.1) && !is_proved(&pushed(1.01), 1e-9));
}

#[test]
fn no_level_reaches_the_cut_of_an_angle_or_the_end_of_a_domain() {
    // Each added term is far too small to matter, except that it fails at (-1, 0).
    for term in
        ["atan2(y, 1 + x)", "atan2(y/(3 + x), -1/(x - 2) - 1/3)", "acosh(2 + x)", "atanh(x)"]
    {
        let claim = claim(&["-x".to_owned(), format!("-y + 1e-9*y*{term}")], &[1.5; 2]);
        assert!(is_proved(&claim, 0.49) && !is_proved(&claim, 0.5), "{term}");
    }
}
