//! A job's estimate of its own coverage, against closed forms and full simulation.

use crate::{System, quadratic_only};
use roa_core::{CertifySettings, Evidence, LearnSettings, Learner, Limit, Outcome, Protocol};
use roa_sim::Simulator;
use std::f64::consts::{PI, TAU};

/// The area inside the cycle of [`System::van_der_pol`].
const CYCLE: f64 = 13.722;

#[test]
fn a_poor_region_says_so_whatever_the_rest_of_the_ranges_does() {
    let square = [[-2.0, 2.0]; 2];
    let second_well = System::new(&["y", "x - x^3 - 0.15*y"], &square)
        .with(0, |state| state.equilibrium = Some(1.0));
    let runs_on = System::new(&["y", "0.5 - sin(x) - 0.15*y"], &[[-PI, PI], [-6.0, 6.0]])
        .with(0, |state| (state.period, state.equilibrium) = (Some(TAU), Some(0.5)));
    let just_over_1_percent = System::new(&["-y", "x + (x^2 - 1)*y"], &[[-16.0, 16.0]; 2]);
    for system in [System::van_der_pol(), second_well, runs_on, just_over_1_percent] {
        let Outcome { model, findings } = system.certify(&quadratic_only());
        let (estimate, truth) = (findings.coverage.unwrap(), system.coverage(&model, 400.0));
        assert!(truth < 0.9 && (estimate.share - truth).abs() < 0.05, "{estimate:?}, not {truth}");
        assert_eq!((estimate.reach, findings.limit), (None, Some(Limit::Candidates)));
    }
}

#[test]
fn a_stiff_basin_is_measured_too() {
    // The basin is |x| < 1 and nearly any y, which is half of the ranges.
    for rate in ["-1e3*(y - x)", "-1e7*(y - x)"] {
        let system = System::new(&["-x + x^3", rate], &[[-2.0, 2.0]; 2]);
        let basin = system.certify(&quadratic_only()).findings.coverage.unwrap().basin;
        assert!((basin - 0.5).abs() < 0.03, "{basin} with {rate}");
    }
}

#[test]
fn a_thin_basin_is_compared_along_rays() {
    let wide = System::new(&["-y", "x + (x^2 - 1)*y"], &[[-300.0, 300.0]; 2]);
    let Outcome { model, findings } = wide.certify(&quadratic_only());
    let (estimate, truth) = (findings.coverage.unwrap(), model.extent().volume / CYCLE);
    assert!((estimate.share - truth).abs() < 0.05, "{estimate:?}, not {truth}");
    assert!((estimate.reach.unwrap() - truth.sqrt()).abs() < 0.1, "{estimate:?}");
    assert!((estimate.basin * 360_000.0 / CYCLE - 1.0).abs() < 0.1, "{estimate:?}");
}

#[test]
fn a_region_too_small_to_use_is_none() {
    let one_sided = System::new(&["y", "-x - max(y, 0)"], &[[-1.0, 1.0]; 2]);
    let Outcome { model, findings } = one_sided.certify(&quadratic_only());
    assert_eq!((model.evidence(), model.contains(&[0.0, 0.0])[0]), (Evidence::None, false));
    assert!(crate::reason(&model, &findings).contains("too small to use"));
    assert_eq!(findings.coverage.unwrap().share, 0.0);

    // A region that is small because its basin is has done its job.
    let tiny = System::new(&["-x + 1e10*x^3"], &[[-1.0, 1.0]]).certify(&CertifySettings::default());
    assert_eq!(tiny.model.evidence(), Evidence::Proved);
    assert!(tiny.findings.coverage.unwrap().share > 0.95);
}

#[test]
fn a_small_budget_is_blamed_on_where_the_runs_went() {
    let system = System::van_der_pol();
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[0.002]);
    let protocol = Some(Protocol { budget: 8, dt: 0.1, horizon: 15.0 });
    let settings = LearnSettings { protocol, ..LearnSettings::default() };
    let Outcome { model, findings } =
        Learner::new(&system.space, settings).unwrap().run(&rig, &()).unwrap();
    let estimate = findings.coverage.unwrap();
    assert_eq!(model.evidence(), Evidence::ProvedForModel);
    assert!(estimate.share < 0.7 && !findings.interrupted, "{estimate:?}");
    assert_eq!(findings.limit, Some(Limit::Unvisited));
}

#[test]
fn a_fast_lag_and_an_end_of_a_range_are_named_as_limits() {
    let lagged = System::new(&["-x + x^2", "1e3*(x - y)"], &[[-2.0, 2.0]; 2]);
    let switch = System::new(&["10/(1 + y^2.5) - x", "10/(1 + x^2.5) - y"], &[[0.0, 12.0]; 2])
        .with(0, |state| state.equilibrium = Some(10.0))
        .with(1, |state| state.equilibrium = Some(0.1));
    let candidates = vec![roa_core::Family::Polynomial];
    let settings = CertifySettings { candidates, ..CertifySettings::default() };
    for (system, limit) in [(lagged, Limit::FastLag), (switch, Limit::Face)] {
        assert_eq!(system.certify(&settings).findings.limit, Some(limit));
    }
}

#[test]
fn degrees_in_a_sine_get_a_note() {
    let notes = |rate| {
        let system =
            System::new(&[rate], &[[-90.0, 90.0]]).with(0, |x| x.unit = Some("deg".into()));
        system.certify(&quadratic_only()).findings.notes
    };
    assert!(notes("-sin(x)")[0].contains("x*pi/180") && notes("-sin(x*pi/180)").is_empty());
}
