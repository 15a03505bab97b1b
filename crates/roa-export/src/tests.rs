//! The generated elementary functions, compiled as if they were a controller, and the text of the files.

#[path = "../tests/export/compiled.rs"]
#[expect(dead_code, reason = "the crate's other tests use the rest")]
mod compiled;

use crate::Language::{C, Rust};
use crate::Precision::{Double, Single};
use crate::source::sections;
use crate::{Inputs, Settings, generate};
use roa_expr::Graph;
use roa_tests::models::{AWKWARD, cubic, with};
use serde_json::json;
use std::f64::consts::TAU;

/// The worst error of each output against `truth`, in epsilons of the result or of `floor`.
fn errors<const N: usize>(
    settings: Settings,
    outputs: impl for<'g> Fn(&'g Graph) -> [roa_expr::Term<'g>; N],
    points: &[f64],
    truth: impl Fn(f64) -> [(f64, f64); N],
) -> [f64; N] {
    let graph = Graph::new(1);
    let inputs = Inputs { function: &graph.function(&outputs(&graph)), names: vec![AWKWARD; N] };
    let narrow = with(&cubic(0.5), "level", json!(0.04));
    let monitor = generate(&narrow, Some(inputs), &settings).unwrap();
    let replies = compiled::ask_part(&monitor, &settings, ("inputs", N), 1, points);
    assert!(replies.passed_self_test);
    let single = settings.precision == Single;
    let (epsilon, largest) =
        if single { (f32::EPSILON.into(), f32::MAX.into()) } else { (f64::EPSILON, f64::MAX) };
    let mut worst = [0.0f64; N];
    for (&x, row) in points.iter().zip(replies.rows) {
        for (index, (exact, floor)) in truth(x).into_iter().enumerate() {
            let found = row[2 + index];
            if exact.abs() <= largest {
                let error = (found - exact).abs() / (epsilon * exact.abs().max(floor));
                worst[index] = worst[index].max(if error.is_nan() { f64::INFINITY } else { error });
            } else {
                assert!(!found.is_finite(), "output {index} at {x} is {found}");
            }
        }
    }
    worst
}

#[test]
fn the_elementary_functions_are_within_what_the_margin_allows() {
    let every_size = (0..0x7f80_0000).step_by(50_021).map(|bits| f64::from(f32::from_bits(bits)));
    let near_one = (0..40_000).map(|step| f64::from(step as f32 / 10_007.0));
    let points = every_size.chain(near_one).chain([f64::NAN, f64::INFINITY]);
    let points: Vec<f64> = points.flat_map(|x| [x, -x]).collect();
    for (language, precision) in [(C, Double), (C, Single), (Rust, Double), (Rust, Single)] {
        let worst = errors(
            Settings { language, precision, ..Settings::default() },
            |graph| {
                let x = graph.inputs()[0];
                [x.sqrt(), x.exp(), x.log(), x.tanh(), x.atan(), graph.turns(x).0, graph.turns(x).1]
            },
            &points,
            |x| {
                let angle = if x.abs() < 2f64.powi(30) { TAU * (x - x.round()) } else { f64::NAN };
                let relative = [x.sqrt(), x.exp(), x.ln(), x.tanh(), x.atan()].map(|y| (y, 1e-28));
                let absolute = [angle.cos(), angle.sin()].map(|y| (y, 1.0));
                std::array::from_fn(|i| if i < 5 { relative[i] } else { absolute[i - 5] })
            },
        );

        assert!(
            worst[0] <= 1.0 && worst.iter().all(|error| *error < 3.0),
            "{language:?} {precision:?} {worst:?}"
        );
    }
}

#[test]
fn every_other_function_is_rewritten_correctly() {
    let points: Vec<f64> = (1..100).map(|step| f64::from(step) / 100.0).collect();
    let worst = errors(
        Settings::default(),
        |graph| {
            let x = graph.inputs()[0];
            let kinked = (x - 0.5).abs().min(x).max(-x + 0.3);
            [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.sinh(), x.cosh(), x.pow(x), kinked]
        },
        &points,
        |x| {
            let kinked = (x - 0.5).abs().min(x).max(0.3 - x);
            [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.sinh(), x.cosh(), x.powf(x), kinked]
                .map(|y| (y, 1.0))
        },
    );
    assert!(worst.iter().all(|error| *error < 8.0), "{worst:?}");
}

#[test]
fn inverse_functions_are_rewritten_correctly_on_both_sides_of_zero() {
    let points: Vec<f64> = (-99..100).map(|step| f64::from(step) / 100.0).collect();
    let worst = errors(
        Settings::default(),
        |graph| {
            let x = graph.inputs()[0];
            let [asinh, acosh, sigmoid] =
                [(1e9 * x).asinh(), (x + 2.0).acosh(), (9.0 * x).sigmoid()];
            let angle = (x + 0.005).atan2(x.square() - 0.3);
            [asinh, acosh, sigmoid, x.atanh(), x.cbrt(), x.hypot(x + 1.0), angle]
        },
        &points,
        |x| {
            let sigmoid = 1.0 / (1.0 + (-9.0 * x).exp());
            let [asinh, acosh] = [(1e9 * x).asinh(), (x + 2.0).acosh()];
            let atanh = 0.5 * (x.ln_1p() - (-x).ln_1p());
            let angle = (x + 0.005).atan2(x * x - 0.3);
            [asinh, acosh, sigmoid, atanh, x.cbrt(), x.hypot(x + 1.0), angle].map(|y| (y, 1.0))
        },
    );
    assert!(worst.iter().all(|error| *error < 8.0), "{worst:?}");
}

#[test]
fn templates_read_the_same_with_either_line_ending() {
    for template in [include_str!("monitor.c.in"), include_str!("monitor.rs.in")] {
        let ended = |end| template.lines().flat_map(|line| [line, end]).collect::<String>();
        assert_eq!(sections(&ended("\r\n")), sections(&ended("\n")));
    }
}

#[test]
fn every_file_says_what_its_evidence_is() {
    for evidence in ["proved", "proved-for-model", "sampled", "estimated"] {
        let (model, proved) =
            (with(&cubic(0.0), "evidence", json!(evidence)), evidence == "proved");
        let flag = u8::from(proved);
        let in_c =
            [format!("MONITOR_EVIDENCE \"{evidence}\"\n"), format!("MONITOR_PROVED {flag}\n")];
        let in_rust =
            [format!("EVIDENCE: &str = \"{evidence}\";"), format!("PROVED: bool = {flag} != 0")];
        for (language, constants) in [(C, in_c), (Rust, in_rust)] {
            let settings = Settings { language, ..Settings::default() };
            let files = generate(&model, None, &settings).unwrap().files;
            assert!(constants.iter().all(|constant| files[0].1.contains(constant)), "{evidence}");
            for (name, text) in files {
                let top = text.lines().take(6).collect::<Vec<_>>().join("\n");
                assert!(top.contains(&format!("// Evidence: {evidence}\n")), "{name}");
                assert_eq!(top.contains("NOT PROVED"), !proved, "{name}");
            }
        }
    }
}
