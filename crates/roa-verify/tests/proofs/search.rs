use std::sync::atomic::{AtomicU32, Ordering};

use roa_verify::{
    Bottleneck, Claim, Limits, Reason, Verdict, failing_points, largest_level, prove,
};

use crate::{blind, claim, function, is_proved, repeatable_level, van_der_pol, with_v};

const V: &str = "1.5*x^2 - x*y + y^2";

/// V and its rate under Van der Pol's field.
fn value_and_rate(state: &[f64]) -> Vec<f64> {
    function(2, &[V, "(3*x - y)*-y + (2*y - x)*(x + (x^2 - 1)*y)"]).values(state)
}

fn three_states() -> Claim {
    let claim = claim(&["y + 2*y*z", "z", "-0.5*x - 2*y - z"], &[2.0; 3]);
    let roa_verify::Lyapunov::Quadratic(quadratic) = &claim.lyapunov else { unreachable!() };
    Claim { lyapunov: roa_verify::Lyapunov::Function(quadratic.function()), ..claim }
}

#[test]
fn a_refutation_names_a_state_that_fails() {
    let Verdict::Refuted(state) = prove(&van_der_pol(1), 2.31, &Limits::default()) else {
        panic!()
    };
    let found = value_and_rate(&state);
    assert!(found[0] <= 2.31 && found[1] >= 0.0);
}

#[test]
fn failing_points_fail_and_are_spread() {
    let points = failing_points(&van_der_pol(1), 4.0, 200, &Limits::default());
    assert_eq!(points.len(), 400);
    assert!(value_and_rate(&points).chunks(2).all(|found| found[0] <= 4.001 && found[1] >= 0.0));
    assert!((60..140).contains(&points.chunks(2).filter(|state| state[0] > 0.0).count()));
    assert!(failing_points(&van_der_pol(1), 2.3, 200, &Limits::default()).is_empty());
}

#[test]
fn every_work_limit_leaves_a_valid_level() {
    let claim = with_v(van_der_pol(1), V);
    let levels: Vec<_> = (0..40)
        .filter_map(|step| repeatable_level(&claim, &Limits { boxes: 40 * step, ..blind() }))
        .collect();
    assert!(levels.iter().all(|&level| level < 2.3045));
    assert!(levels.iter().any(|&level| level < 2.2) && levels.iter().any(|&level| level > 2.2));
    let starved = Limits { boxes: 50, ..blind() };
    assert_eq!(prove(&claim, 2.3, &starved), Verdict::Unknown(Reason::WorkLimit));
}

#[test]
fn cancelling_leaves_a_valid_level() {
    let claim = three_states();
    let full = repeatable_level(&claim, &blind()).unwrap();
    let mut partial = 0;
    for patience in [0, 30, 60, 100, 200, 400, 800] {
        let calls = AtomicU32::new(0);
        let cancel = || calls.fetch_add(1, Ordering::Relaxed) >= patience;
        let largest = largest_level(&claim, 1e9, &Limits { observer: &When(cancel), ..blind() });
        if let (Some(level), Bottleneck::Unknown(Reason::Cancelled)) =
            (largest.level(), &largest.stop)
        {
            assert!(level < 1.001 * full && is_proved(&claim, level));
            partial += 1;
        }
    }
    assert!(partial > 0);
    let cancelled = Limits { observer: &When(|| true), ..blind() };
    assert_eq!(prove(&claim, full, &cancelled), Verdict::Unknown(Reason::Cancelled));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let claim = three_states();
    let [one, several] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let limits = Limits::default();
        pool.install(|| {
            (largest_level(&claim, 9.0, &limits), failing_points(&claim, 9.0, 99, &limits))
        })
    });
    assert!(one.0.level().is_some());
    assert_eq!(one, several);
}

struct When<F>(F);

impl<F: Fn() -> bool + Sync> roa_math::Observer for When<F> {
    fn cancelled(&self) -> bool {
        self.0()
    }
}
