//! Monitors, compiled and compared with their models.

mod compiled;

use compiled::{Replies, ask, ask_built, ask_part};
use roa_core::{Evidence, Model, Unproved};
use roa_export::Language::{self, C, Rust};
use roa_export::Precision::{self, Double, Single};
use roa_export::{ExportError, Monitor, Settings};
use roa_tests::models::*;
use serde_json::json;
use std::f64::consts::{PI, TAU};

const ALL: [(Language, Precision); 4] = [(C, Double), (C, Single), (Rust, Double), (Rust, Single)];

fn settings(language: Language, precision: Precision) -> Settings {
    Settings { language, precision, ..Settings::default() }
}

/// The monitor of a model that claims no proof, since these tests' functions are made up.
fn monitor(model: &Model, settings: &Settings) -> Result<Monitor, ExportError> {
    let evidence = if model.evidence() == Evidence::None { "none" } else { "sampled" };
    roa_export::monitor(&with(model, "evidence", json!(evidence)), settings)
}

/// States on both sides of the region's edge, from a hundredth of the way to one rounding from it.
fn around_the_edge(model: &Model) -> Vec<f64> {
    let centre = model.equilibrium();
    let mut states = Vec::new();
    for end in model.domain().quasi_random(40, 3).chunks(centre.len()) {
        let at = |share: f64| -> Vec<f64> {
            centre.iter().zip(end).map(|(centre, end)| centre + share * (end - centre)).collect()
        };
        let mut ends = [0.0, 100.0];
        for _ in 0..90 {
            let middle = 0.5 * (ends[0] + ends[1]);
            ends[usize::from(!model.contains(&at(middle))[0])] = middle;
        }
        for step in (2..17).map(|digits| 0.1f64.powi(digits)).chain([0.5]) {
            states.extend([at(ends[0] * (1.0 - step)), at(ends[1] * (1.0 + step))].concat());
        }
    }
    states
}

/// Checks that the monitor accepts nothing that the model refuses, and all but a rim of the rest.
fn compare(model: &Model, settings: &Settings, states: &[f64], rim: f64) {
    let dimension = model.space().dimension();
    let replies = ask(&monitor(model, settings).unwrap(), settings, dimension, states);
    judge(model, &format!("{settings:?}"), states, replies, rim);
}

fn judge(model: &Model, build: &str, states: &[f64], replies: Replies, rim: f64) {
    let dimension = model.space().dimension();
    assert!(replies.passed_self_test, "{build}");
    let mut accepted = 0;
    for (state, row) in states.chunks(dimension).zip(replies.rows) {
        let (inside, value) = (model.contains(state)[0], model.values(state)[0]);
        assert!(inside || row[0] == 0.0, "{build} accepts {state:?}");
        assert!(!state.iter().any(|x| x.is_nan()) || row[1].is_nan(), "{build} at {state:?}");
        if inside && value < (1.0 - rim) * model.level() {
            assert_eq!(row[0], 1.0, "{build} refuses {state:?}");
            assert!((row[1] - value).abs() < rim * model.level());
            accepted += 1;
            for (index, slope) in row[2..].iter().enumerate() {
                let width = model.level() / slope.abs().max(model.level());
                let [below, above] = [-1e-4, 1e-4].map(|step| {
                    let mut moved = state.to_vec();
                    moved[index] += step * width;
                    model.values(&moved)[0]
                });
                let difference = (above - below) / (2e-4 * width);
                assert!(
                    (difference - slope).abs()
                        < rim.max(1e-5) * 10.0 * (model.level() + slope.abs())
                );
            }
        }
    }
    assert!(accepted >= 40, "{accepted}");
}

/// The pendulum's edge at several turns, and states that no arithmetic can wrap.
fn turned_and_faulty(model: &Model) -> Vec<f64> {
    let edge = around_the_edge(model);
    let turned = |turns: f64| edge.chunks(2).flat_map(move |x| [x[0] + turns * TAU, x[1]]);
    let mut states: Vec<_> = [0.0, -1.0, 2.0, 31.0, -500.0].into_iter().flat_map(turned).collect();
    for fault in [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e30, -f64::MAX] {
        states.extend([fault, 0.0, 3.0, fault]);
    }
    states
}

#[test]
fn a_periodic_network_agrees_with_its_model_up_to_the_edge() {
    let model = pendulum();
    let states = turned_and_faulty(&model);
    for (language, precision) in ALL {
        let rim = if precision == Single { 0.05 } else { 1e-4 };
        compare(&model, &settings(language, precision), &states, rim);
    }
}

/// Options that let GCC and Clang depart from IEEE 754.
const LOOSE: [&str; 6] = [
    "-Ofast -Wno-deprecated",
    "-ffast-math",
    "-ffinite-math-only",
    "-funsafe-math-optimizations",
    "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-freciprocal-math",
];

/// A pendulum whose V is a short periodic series, which a compiler keeps in its registers.
fn swing() -> Model {
    let states = json!([
        {"name": "theta", "range": [-PI, PI], "period": TAU},
        {"name": "omega", "range": [-4, 4]},
    ]);
    let series = json!({
        "centre": [0, 0], "scales": [PI, 4], "periodic": [true, false],
        "degrees": [[0, 0], [2, 0], [0, 2], [1, 1]], "coefficients": [1.8, -0.5, 1.3, 0.42],
    });
    let v = json!({"polynomial": {"series": series, "walls": [[false, false], [false, false]]}});
    model(states, &[0.0; 2], &["omega", "-sin(theta) - 0.5*omega"], v, 0.9)
}

/// Checks that monitors are right under each of `harmless`, and refused under each of `loose`.
/// Without the optimiser, one of those may compile, and must then be right.
fn check_options(compiler: &str, harmless: &[&str], loose: &[&str]) {
    for (model, precision, rim) in [(pendulum(), Single, 0.05), (swing(), Double, 1e-4)] {
        let (settings, states) = (settings(C, precision), turned_and_faulty(&model));
        let generated = monitor(&model, &settings).unwrap();
        for (options, level) in harmless.iter().chain(loose).flat_map(|o| [(o, 0), (o, 2), (o, 3)])
        {
            let command = format!("{compiler} -O{level} {options}");
            let (build, is_loose) =
                (format!("{command} in {precision:?}"), loose.contains(options));
            match ask_built(&generated, &settings, &command, ("gradient", 2), 2, &states) {
                Ok(_) if is_loose && level > 0 => panic!("{build} is not refused"),
                Ok(replies) => judge(&model, &build, &states, replies, rim),
                Err(said) => assert!(is_loose && said.contains("Fast-math"), "{build}: {said}"),
            }
        }
    }
}

#[test]
fn no_option_of_the_c_compiler_makes_a_monitor_wrong() {
    check_options("cc", &["-ffp-contract=fast -fno-signed-zeros"], &LOOSE);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn excess_precision_does_no_harm_and_short_constants_are_refused() {
    let x87 = ["-mfpmath=387", "-mfpmath=387 -std=gnu11", "-mfpmath=387 -fexcess-precision=fast"];
    check_options("gcc", &x87, &[]);
    let (settings, command) = (Settings::default(), "gcc -w -fsingle-precision-constant");
    let generated = monitor(&van_der_pol(), &settings).unwrap();
    let said = ask_built(&generated, &settings, command, ("gradient", 2), 2, &[]).err();
    assert!(said.unwrap().contains("constants_keep_their_precision"));
}

#[test]
#[ignore = "needs clang"]
fn no_option_of_clang_makes_a_monitor_wrong() {
    let harmless =
        ["-ffp-contract=fast -fno-signed-zeros", "-ffp-model=strict", "-fno-honor-infinities"];
    check_options(
        "clang",
        &harmless,
        &[&LOOSE[..], &["-ffp-model=fast", "-fno-honor-nans"]].concat(),
    );
}

#[test]
fn awkward_names_compile_and_the_margin_is_slight() {
    let model = van_der_pol();
    let mut states = serde_json::to_value(model.space()).unwrap();
    (states[0]["name"], states[1]["unit"]) = (json!(AWKWARD), json!("a\n#error\\"));
    let model = with(&with(&model, "dynamics", json!("unknown")), "states", states);
    for (language, precision, rim) in [(C, Single, 1e-4), (C, Double, 1e-12), (Rust, Double, 1e-12)]
    {
        compare(&model, &settings(language, precision), &around_the_edge(&model), rim);
    }
}

#[test]
fn single_precision_holds_a_tiny_region_of_many_states_and_a_moderate_offset() {
    for (model, rim) in [(oscillators(6, 1e-4), 0.01), (cubic(1000.0), 0.01)] {
        compare(&model, &settings(C, Single), &around_the_edge(&model), rim);
    }
}

#[test]
fn a_state_that_rounds_onto_a_face_is_outside() {
    let model = with(&cubic(0.1), "level", json!(9.0));
    let states = [2.1 + 1e-9, -1.9 - 1e-9, 2.09999, -1.89999];
    for (language, precision) in &ALL[..2] {
        let settings = settings(*language, *precision);
        let replies = ask(&monitor(&model, &settings).unwrap(), &settings, 1, &states);
        assert_eq!(replies.rows.iter().map(|row| row[0]).collect::<Vec<_>>(), [0.0, 0.0, 1.0, 1.0]);
    }
}

#[test]
fn without_a_region_nothing_is_inside() {
    let model = with(&van_der_pol(), "evidence", json!("none"));
    for settings in [settings(C, Single), settings(Rust, Double)] {
        let replies =
            ask(&monitor(&model, &settings).unwrap(), &settings, 2, &[0.0, 0.0, 0.1, 0.1]);
        assert!(replies.passed_self_test && replies.rows.iter().all(|row| row[0] == 0.0));
    }
}

#[test]
fn a_controller_is_exported() {
    let model = controlled();
    let settings = settings(C, Single);
    let generated = monitor(&model, &settings).unwrap();
    let replies = ask_part(&generated, &settings, ("inputs", 1), 1, &[0.25, -0.8]);
    assert!(replies.passed_self_test);
    assert_eq!([replies.rows[0][2], replies.rows[1][2]], [-0.75, 1.0]);
}

#[test]
fn the_self_test_notices_a_changed_weight() {
    let settings = Settings::default();
    let mut changed = monitor(&van_der_pol(), &settings).unwrap();
    changed.files[1].1 = changed.files[1].1.replacen("1.5 * x[0]", "1.5001 * x[0]", 1);
    assert!(!ask(&changed, &settings, 2, &[]).passed_self_test);
}

#[test]
fn what_cannot_be_exported_is_refused_with_its_cause() {
    let refusal = monitor(&cubic(1e8), &settings(C, Single)).unwrap_err().to_string();
    assert!(refusal.contains("no region") && refusal.contains("`x` is near 1e8"), "{refusal}");
    assert!(monitor(&cubic(1e8), &settings(C, Double)).is_ok());
    let steep = with(&cubic(0.0), "lyapunov", quadratic(&[0.0], &[1e60]));
    assert!(matches!(monitor(&steep, &settings(Rust, Single)), Err(ExportError::Precision { .. })));
    let named = Settings { name: "../a b".to_owned(), ..Settings::default() };
    assert!(matches!(monitor(&cubic(0.0), &named), Err(ExportError::Name(_))));
}

#[test]
fn a_claim_of_a_proof_must_be_proved_again() {
    let export =
        |key, value| roa_export::monitor(&with(&cubic(0.0), key, value), &Settings::default());
    // The basin is x^2 < 1.
    assert!(export("level", json!(0.98)).is_ok());
    assert!(matches!(export("level", json!(1.02)), Err(ExportError::Refuted(_))));
    assert!(export("dynamics", json!({"equations": {"rates": ["x"]}})).is_err());
    assert!(matches!(
        export("evidence", json!("proved-for-model")),
        Err(ExportError::Unproved(Unproved::WrongEvidence(_)))
    ));
}
