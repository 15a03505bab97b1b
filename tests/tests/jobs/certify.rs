use crate::{Cancelled, System, json, on_one_thread, quadratic_only};
use roa_core::{
    CertifySettings, Equations, Evidence, Family, Input, Limit, Lyapunov, Model, Outcome,
    Specification, Verification, certify, certify_field, certify_lqr,
};
use std::f64::consts::{PI, TAU};

fn proved(system: &System, settings: &CertifySettings) -> Model {
    let model = system.certify(settings).model;
    let stored: Model = serde_json::from_str(&json(&model)).unwrap();
    assert_eq!(stored.evidence(), Evidence::Proved);
    assert!(matches!(stored.verify(&()), Verification::Proved { .. }), "{:?}", stored.verify(&()));
    stored
}

#[test]
fn the_cubics_interval_is_proved_to_its_ends() {
    let model = proved(&System::cubic(), &CertifySettings::default());
    assert_eq!(
        model.contains(&[-1.0, -0.997, 0.997, 1.0, f64::NAN]),
        [false, true, true, false, false]
    );
}

#[test]
fn van_der_pol_is_covered_alike_in_any_units_and_on_any_threads() {
    let plain = System::van_der_pol();
    let model = proved(&plain, &CertifySettings::default());
    assert_eq!(
        json(&model),
        json(&on_one_thread(|| plain.certify(&CertifySettings::default()).model))
    );
    let coverage = plain.coverage(&model, 100.0);
    assert!(coverage > 0.9965, "{coverage}");

    // x in thousands and shifted, y in ten-thousandths, and time in milliseconds.
    let rates = ["-y*1e4", "((x - 7e3)/1e3 + (((x - 7e3)/1e3)^2 - 1)*y*1e4)/1e7"];
    let scaled = System::new(&rates, &[[4.5e3, 9.5e3], [-3.5e-4, 3.5e-4]]);
    assert!(
        (scaled.coverage(&proved(&scaled, &CertifySettings::default()), 1e5) - coverage).abs()
            < 0.005
    );
}

#[test]
fn a_small_region_in_wide_ranges_is_found_whole() {
    let wide = System::new(&["-y", "x + (x^2 - 1)*y"], &[[-60.0, 60.0], [-80.0, 80.0]]);
    let area = proved(&wide, &CertifySettings::default()).extent().volume;
    assert!((0.98..1.003).contains(&(area / 13.722)), "{area}");
}

#[test]
fn a_periodic_region_wraps_round() {
    let pendulum = System::new(&["y", "-sin(x) - y"], &[[-PI, PI], [-3.0, 3.0]])
        .with(0, |state| state.period = Some(TAU));
    let model = proved(&pendulum, &CertifySettings::default());
    assert!(pendulum.coverage(&model, 200.0) > 0.6);
    assert_eq!(model.contains(&[0.5 + 3.0 * TAU, 0.0, PI, 0.0]), [true, false]);
}

#[test]
fn a_network_and_a_specification_get_checked_levels() {
    let system = System::van_der_pol();
    let neural = proved(
        &system,
        &CertifySettings { candidates: vec![Family::Neural], ..CertifySettings::default() },
    );
    assert!(matches!(neural.lyapunov(), Lyapunov::Neural(_)));
    assert!(system.coverage(&neural, 100.0) > 0.8);
    let specification = Some(Specification::default());
    let specified =
        proved(&system, &CertifySettings { specification, ..CertifySettings::default() });
    assert!(matches!(specified.lyapunov(), Lyapunov::Neural(_)));
    let [trained, fallback] =
        [specified, proved(&system, &quadratic_only())].map(|model| system.coverage(&model, 100.0));
    assert!(trained > fallback + 0.05, "{trained} against {fallback}");
}

#[test]
fn what_does_not_attract_gets_no_region() {
    let square = [[-1.0, 1.0]; 2];
    let systems = [
        System::new(&["x"], &square[..1]),
        System::new(&["x^3"], &square[..1]),
        System::new(&["-x^2"], &square[..1]),
        System::new(&["0"], &square[..1]),
        System::new(&["1 + x^2"], &square[..1]),
        System::new(&["y", "-x"], &square),
        System::new(&["y", "-sin(x)"], &square),
        System::new(&["x", "-y"], &square),
        System::new(&["-x", "0"], &square),
    ];
    for system in systems {
        let Outcome { model, findings } = system.certify(&CertifySettings::default());
        assert_eq!(model.evidence(), Evidence::None, "{:?}", system.equations.rates);
        assert!(findings.cause.is_some() && !model.contains(model.equilibrium())[0]);
    }
}

#[test]
fn without_a_proof_the_evidence_is_sampled_and_says_why() {
    let flat = System::new(&["-x^3 + x^5"], &[[-2.0, 2.0]]);
    let closure = roa_sim::field(1, |x, rate| rate[0] = -x[0] + x[0].powi(3));
    let outcomes = [
        flat.certify(&CertifySettings::default()),
        certify_field(&flat.space, closure, &CertifySettings::default(), &()).unwrap(),
    ];
    for (Outcome { model, findings }, cause) in outcomes.into_iter().zip(["linearisation", "code"])
    {
        assert_eq!(model.evidence(), Evidence::Sampled);
        assert!(crate::reason(&model, &findings).contains(cause));
        assert_eq!(model.contains(&[-1.001, -0.95, 0.95, 1.001]), [false, true, true, false]);
        assert!(
            model.rates(&[0.5])[0] < 0.0
                && matches!(model.verify(&()), Verification::Unknown { .. })
        );
    }
}

#[test]
fn a_cancelled_job_still_proves_something() {
    let system = System::van_der_pol();
    let Outcome { model, findings } =
        certify(&system.space, &system.equations, &CertifySettings::default(), &Cancelled).unwrap();
    assert!(findings.interrupted && findings.limit == Some(Limit::Time));
    assert_eq!(model.evidence(), Evidence::Proved);
    assert!(system.coverage(&model, 100.0) > 0.0);
}

#[test]
fn a_false_period_is_dropped_wherever_it_fails_and_wherever_the_guess_is() {
    let stop_below = System::new(&["-sin(x) - 5*max(0, -x - 4)"], &[[-PI, PI]]);
    let stop_below = stop_below.with(0, |state| state.period = Some(TAU));
    let settings = CertifySettings::default();
    let as_code = certify_field(&stop_below.space, stop_below.field(), &settings, &()).unwrap();
    for model in [proved(&stop_below, &settings), as_code.model] {
        assert_eq!(model.contains(&[0.1, 0.1 - TAU]), [true, false]);
    }
    let beyond = System::new(&["-(x - 3.2) + (x - 3.2)^3"], &[[-PI, PI]])
        .with(0, |state| (state.period, state.equilibrium) = (Some(TAU), Some(3.2)));
    assert_eq!(beyond.certify(&settings).model.contains(&[3.3 - TAU, 3.3 + TAU]), [false; 2]);
}

#[test]
fn a_tiny_basin_does_not_take_in_its_neighbours() {
    let system = System::new(&["-x*(1e-5 - x)*(2e-5 - x)*1e10"], &[[-1.0, 1.0]]);
    let model = system.certify(&CertifySettings::default()).model;
    assert_eq!(model.contains(&[0.0, 1.1e-5, 0.1]), [true, false, false]);
}

#[test]
fn a_period_that_the_equations_lack_makes_nothing_safe() {
    let system =
        System::new(&["-x + x^3/4"], &[[-PI, PI]]).with(0, |state| state.period = Some(TAU));
    let settings = CertifySettings::default();
    let driven = Equations {
        inputs: vec![Input { name: "u".into(), range: [-0.01, 0.01] }],
        ..Equations::new(&["-x + x^3/4 + u"])
    };
    for Outcome { model, findings } in [
        system.certify(&settings),
        certify_lqr(&system.space, &driven, &settings, &()).unwrap(),
        certify_field(&system.space, system.field(), &settings, &()).unwrap(),
    ] {
        assert_eq!(model.contains(&[1.9, 1.0 + TAU]), [true, false]);
        assert!(findings.notes[0].contains("cannot be shown to repeat"));
    }
}

#[test]
fn an_equilibrium_on_a_face_needs_the_flow_to_keep_to_it() {
    let ranges = [[0.0, 2.0], [-1.0, 1.0]];
    let on_face =
        |rates| System::new(rates, &ranges).with(0, |state| state.equilibrium = Some(0.0));
    let kept = on_face(&["-x + x^2", "-y"]);
    assert!(kept.coverage(&proved(&kept, &CertifySettings::default()), 100.0) > 0.95);
    let crossed = on_face(&["y", "-x - y"]).certify(&CertifySettings::default());
    assert!(
        crossed.model.evidence() == Evidence::None
            && crossed.findings.cause == Some(roa_core::Cause::OnFace)
    );
}

#[test]
fn square_roots_and_tangent_corners_cost_only_their_surroundings() {
    for low in [0.0, 0.01] {
        let tanks = System::new(&["0.5 - sqrt(x)", "sqrt(x) - sqrt(y)"], &[[low, 2.0]; 2]);
        let coverage = tanks.coverage(&proved(&tanks, &CertifySettings::default()), 200.0);
        assert!(coverage > 0.9, "{coverage} from {low}");
    }
}

#[test]
fn a_range_just_short_of_a_turn_keeps_its_stops() {
    let joint = System::new(&["-sin((x - 150)*pi/180)"], &[[-179.85, 179.85]])
        .with(0, |state| (state.period, state.equilibrium) = (Some(360.0), Some(150.0)));
    let model = proved(&joint, &CertifySettings::default());
    assert_eq!(model.contains(&[-170.0, 190.0, -20.0, 179.0]), [false, false, true, true]);
}

#[test]
fn a_stiff_system_is_proved_and_predicted() {
    let stiff = System::new(&["-x", "-1e10*(y - x)"], &[[-3.0, 3.0]; 2]);
    let model = proved(&stiff, &quadratic_only());
    assert_eq!(model.contains(&[2.9, -2.9]), [true]);
    let run = model.predict(&[1.0, -2.0], 0.5, 5.0).unwrap().trajectory;
    assert!(run.count() == 11 && (run.end()[1] - (-5f64).exp()).abs() < 1e-6);
}
