use roa_expr::{Quadratic, Series};
use roa_verify::{Bottleneck, Claim, Goal, Limits, Lyapunov, Precision};
use roa_verify::{core_level, largest_level, rounding_margin};

use crate::{
    assert_level, blind, claim, claim_at, is_proved, repeatable_level, van_der_pol, with_v,
};

#[test]
fn the_known_quadratic_levels_are_found() {
    assert_level(&claim(&["-x + x^3"], &[2.0]), 0.5);
    assert_level(&claim_at(&[2.0], &["-(x-2) + (x-2)^3"], &[[0.0, 4.0]]), 0.5);
    assert_level(&van_der_pol(1), 2.3045);
    assert_level(&van_der_pol(3), 1.2585);
    let rates = ["y", "-0.5*y - (sin(x + pi/3) - sin(pi/3))"];
    assert_level(&claim_at(&[0.0, 0.0], &rates, &[[-2.0, 3.0], [-3.0, 1.5]]), 1.041082);
    let parrilo = claim(&["-x + y", "0.1*x - 2*y - x^2 - 0.1*x^3"], &[10.0, 10.0]);
    assert_level(&with_v(parrilo, "x^2 + y^2"), 2.66674f64.powi(2));
}

#[test]
fn units_and_offsets_do_not_change_the_level() {
    let rates =
        ["-1e6*(y - 1e-3)*1e6", "((x - 5e8)/1e6 + (((x - 5e8)/1e6)^2 - 1)*(y - 1e-3)*1e6)/1e6"];
    let mut scaled = claim_at(&[5e8, 1e-3], &rates, &[[4.97e8, 5.03e8], [0.994e-3, 1.006e-3]]);
    let Goal::Equilibrium(quadratic) = &mut scaled.goal else { unreachable!() };
    quadratic.matrix = vec![1.5e-12, -0.5, -0.5, 1e12];
    scaled.lyapunov = Lyapunov::Quadratic(quadratic.clone());
    assert_level(&scaled, 2.3045);
}

#[test]
fn extreme_units_change_neither_level_nor_margin() {
    for unit in [1e-60, 1e-34, 1.0, 1e18, 1e24, 1e60] {
        let square = Quadratic { centre: vec![0.0], matrix: vec![1.0 / (unit * unit)] };
        let (lyapunov, goal) = (Lyapunov::Quadratic(square.clone()), Goal::Equilibrium(square));
        let cubic =
            Claim { lyapunov, goal, ..claim(&[format!("-x + x*(x/{unit:e})^2")], &[2.0 * unit]) };
        assert_level(&cubic, 1.0);
        let margin = rounding_margin(&cubic.lyapunov, &cubic.bounds, 1.0, Precision::Double);
        assert!((1e-16..1e-14).contains(&margin.unwrap()), "{unit}");
    }
}

#[test]
fn every_form_of_v_gives_the_same_level() {
    // 1.5x² - xy + y², with x = 3u and y = 6v.
    let series = Series {
        centre: vec![0.0; 2],
        scales: vec![3.0, 6.0],
        periodic: vec![false; 2],
        degrees: vec![vec![0, 0], vec![2, 0], vec![1, 1], vec![0, 2]],
        coefficients: vec![24.75, 6.75, -18.0, 18.0],
    };
    for lyapunov in [Lyapunov::Function(series.function()), Lyapunov::Series(series)] {
        assert_level(&Claim { lyapunov, ..van_der_pol(1) }, 2.3045);
    }
    assert_level(&with_v(van_der_pol(1), "log(1 + 1.5*x^2 - x*y + y^2)"), 3.3045f64.ln());
}

#[test]
fn a_face_stops_the_level_only_where_the_flow_leaves() {
    // On x = 1 the flow leaves where y ≥ 0, and V is least there at y = 0.
    let spring = claim(&["y", "-x - y"], &[1.0, 5.0]);
    assert_level(&spring, 1.5);
    let inward = largest_level(&claim(&["-x + y/2", "-y"], &[1.0, 1.0]), f64::INFINITY, &blind());
    assert!(inward.stop == Bottleneck::Ceiling && inward.level().unwrap() > 1.3);
}

#[test]
fn saturation_and_other_kinks_are_proved_up_to_the_true_edge() {
    assert_level(&claim(&["x + clip(-2*x, -1, 1)"], &[3.0]), 0.5);
    assert_level(&claim(&["-x + x*abs(x)"], &[3.0]), 0.5);
    assert_level(&claim(&["-x + x*abs(x)^1.5"], &[3.0]), 0.5);
    assert_level(&with_v(claim(&["-x + x^3", "-y"], &[2.0, 2.0]), "abs(x) + abs(y)"), 1.0);
}

#[test]
fn an_inner_level_needs_no_core() {
    // Every state but the origin tends to the unit circle.
    let cycle = with_v(
        claim(&["x*(1 - x^2 - y^2) - y", "y*(1 - x^2 - y^2) + x"], &[2.0, 2.0]),
        "x^2 + y^2",
    );
    let inner = |level| Claim { goal: Goal::InnerLevel(level), ..cycle.clone() };
    assert!(is_proved(&inner(1.01), 3.9));
    assert!(!is_proved(&inner(0.999), 3.9) && !is_proved(&inner(1.01), 1.0));
    assert_eq!(repeatable_level(&cycle, &blind()), None);
}

#[test]
fn the_core_alone_proves_ten_states() {
    let mut rates: Vec<_> = (1..10)
        .step_by(2)
        .flat_map(|u| [format!("-x{u} + 0.5*x{}", u + 1), format!("-0.5*x{u} - x{}", u + 1)])
        .collect();
    for (state, term) in
        [(0, "- 0.1*x9^2"), (2, "- 0.1*x1^2"), (4, "+ 0.1*x7^2"), (9, "+ 0.1*x2^2")]
    {
        rates[state] += term;
    }
    let largest = largest_level(&claim(&rates, &[4.0; 10]), 80.0, &blind());
    assert_eq!((largest.level(), largest.boxes), (Some(80.0), 0));
}

#[test]
fn the_core_comes_close_to_the_truth_and_never_passes_it() {
    for states in [1, 3, 20] {
        let rates: Vec<_> = (1..=states).map(|i| format!("-x{i} + x{i}^2")).collect();
        let wells = claim(&rates, &vec![2.0; states]);
        let Goal::Equilibrium(quadratic) = &wells.goal else { unreachable!() };
        let level = core_level(&wells.field, &wells.bounds, quadratic).unwrap();
        assert!(0.4 < level && level < 0.5, "{level} for {states} states");
        assert_eq!(
            repeatable_level(&wells, &Limits { boxes: 0, ..blind() }).map(|l| l >= level),
            Some(true)
        );
    }
}
