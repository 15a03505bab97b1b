use std::f64::consts::PI;

use proptest::prelude::*;
use roa_expr::{Graph, LANES, Op, Quadratic, Series};

use crate::parse;

const EVERY_OPERATION: &str = "sin(x)*cos(y) + tan(x*y) - asin(x/2)*acos(y/2) + atan(3*x)/cosh(y) \
    + sinh(x)^3*tanh(y) + exp(-x)*log(2 + y) + sqrt(1 + x^2) + abs(x - y) + (2 + x)^(y + gamma) \
    + clip(x, -0.31, y^2) + (1 - y) + (2 + y)^-2 + asinh(3*x)*acosh(3 + y) + atanh(x*y/2) \
    + cbrt(x - 2)*sigmoid(4*y) + atan2(y, x)*hypot(x, 2*y) + log10(2 + x)*log2(2 + y) + relu(x)*sat(3*y)";

fn points(count: usize) -> Vec<f64> {
    (1..=2 * count).map(|i| (i as f64 * 1.7).sin()).collect()
}

fn series() -> Series {
    let degrees: Vec<_> = (0..17).flat_map(|i| (0..6).map(move |j| vec![i, j])).collect();
    Series {
        centre: vec![0.1, -1.0],
        scales: vec![1.5, 0.7],
        periodic: vec![false, true],
        coefficients: points(degrees.len() / 2),
        degrees,
    }
}

#[test]
fn a_point_has_the_same_value_in_any_batch() {
    let function = parse(EVERY_OPERATION).unwrap().jacobian();
    let alone: Vec<f64> = points(100).chunks(2).flat_map(|point| function.values(point)).collect();
    for count in 0..100 {
        assert_eq!(function.values(&points(count)), alone[..2 * count]);
    }
}

/// Each operation in turn on plain floats, with nothing merged or kept in registers.
fn one_by_one(function: &roa_expr::Function, point: &[f64]) -> Vec<f64> {
    function.evaluate_with(|op: Op<f64>| match op {
        Op::Input(index) => point[index],
        Op::Constant { value, .. } => value,
        Op::Unary(op, a) => op.apply([a])[0],
        Op::Binary(op, a, b) => op.apply([a], &[b])[0],
        Op::Select(sign, a, _) if sign > 0.0 => a,
        Op::Select(sign, _, b) if sign < 0.0 => b,
        Op::Select(sign, a, b) => 0.5 * (a + b) + if sign == 0.0 { -0.0 } else { f64::NAN },
        Op::Dot(bias, terms) => terms.iter().fold(bias, |sum, (weight, x)| weight.mul_add(*x, sum)),
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_graph_rounds_in_rows_and_in_blocks_as_it_does_one_operation_at_a_time(
        inputs in 1..7usize,
        recipe in prop::collection::vec((0..14, 0..4usize, 0..40usize, -2.0..2.0), 1..40),
    ) {
        let graph = Graph::new(inputs);
        let mut terms = graph.inputs();
        for (kind, near, far, number) in recipe {
            let (a, b) = (terms[terms.len() - 1 - near % terms.len()], terms[far % terms.len()]);
            terms.push(match kind {
                0 => a + b,
                1 => a - b,
                2 => b - a,
                3 => a * b,
                4 => a / b,
                5 => -a,
                6 => a.sin(),
                7 => a.max(b),
                8 => number - a,
                9 => graph.constant(number),
                10 => graph.dot(number, &[number, 0.3, -1.1], &[a, b, a]),
                11 => b.cos(),
12 => graph.turns(a).0,
_ => a.abs() * number,
            });
        }
        let outputs: Vec<_> = terms.iter().rev().step_by(3).copied().collect();
        let function = graph.function(&outputs).jacobian();
        let rows = &points(LANES * inputs)[..2 * LANES * inputs];
        let column = |k: usize| std::array::from_fn(|lane| rows[(k / inputs * LANES + lane) * inputs + k % inputs]);
        let columns: Vec<[f64; LANES]> = (0..2 * inputs).map(column).collect();
        let mut blocks = vec![[0.0; LANES]; 2 * function.outputs()];
        function.evaluate_blocks(&columns, &mut blocks);
        let values = function.values(rows);
        for (row, point) in rows.chunks(inputs).enumerate() {
            for (output, expected) in one_by_one(&function, point).into_iter().enumerate() {
                let in_block = blocks[row / LANES * function.outputs() + output][row % LANES];
                for found in [values[row * function.outputs() + output], in_block] {
                    prop_assert!(found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan());
                }
            }
        }
    }
}

#[test]
fn derivatives_agree_with_finite_differences() {
    for function in [parse(EVERY_OPERATION).unwrap(), series().function()] {
        let (jacobian, tangent) = (function.jacobian(), function.tangent());
        let gradient = function.with_gradient();
        for point in points(50).chunks(2) {
            let (x, y, h) = (point[0], point[1], 1e-6);
            let near = function.values(&[x + h, y, x - h, y, x, y + h, x, y - h, x, y]);
            let slopes = jacobian.values(point);
            for (slope, ends) in slopes.iter().zip(near.chunks(2)) {
                assert!((slope - (ends[0] - ends[1]) / (2.0 * h)).abs() < 1e-6, "{point:?}");
            }
            let backwards = gradient.values(point);
            assert_eq!(backwards[0], near[4]);
            assert!(backwards[1..].iter().zip(&slopes).all(|(a, b)| (a - b).abs() < 1e-11));
            let along = tangent.values(&[x, y, 2.0, -3.0]);
            assert_eq!(along[0], near[4]);
            assert!((along[1] - (2.0 * slopes[0] - 3.0 * slopes[1])).abs() < 1e-11);
        }
    }
}

#[test]
fn the_second_derivatives_of_a_length_and_an_angle_are_their_closed_forms() {
    let second = |text| parse(text).unwrap().jacobian().jacobian().values(&[3.0, -4.0]);
    for (text, scale, expected) in [
        ("hypot(x, y)", 125.0, [16.0, 12.0, 12.0, 9.0]),
        ("atan2(y, x)", 625.0, [-24.0, 7.0, 7.0, 24.0]),
    ] {
        assert!(second(text).iter().zip(expected).all(|(a, b)| (a * scale - b).abs() < 1e-13));
    }
}

#[test]
fn derivatives_neither_overflow_nor_cancel() {
    for (text, point, expected) in [
        ("asinh(x)", [-1e200, 0.0], 1e-200),
        ("acosh(x)", [1e200, 0.0], 1e-200),
        ("sigmoid(x)", [50.0, 0.0], (-50f64).exp()),
        ("sigmoid(x)", [-800.0, 0.0], 0.0),
        ("hypot(x, y)", [3e200, 4e200], 0.6),
        ("x*hypot(x, y)", [0.0, 0.0], 0.0),
        ("atan2(y, x)", [3e-200, 4e-200], -1.6e199),
    ] {
        let slope = parse(text).unwrap().jacobian().values(&point)[0];
        assert!((slope - expected).abs() <= 1e-15 * expected.abs(), "{text}: {slope}");
    }
}

#[test]
fn a_series_is_the_sum_of_its_terms() {
    let mut series = series();
    series.degrees.extend([vec![0, 0], vec![3, 0]]);
    series.coefficients.extend([0.3, 0.4]);
    let function = series.function();
    for point in points(50).chunks(2) {
        let (u, v) = ((point[0] - 0.1) / 1.5, (point[1] + 1.0) / 0.7);
        let terms = series.degrees.iter().zip(&series.coefficients).map(|(degrees, weight)| {
            let angle = f64::from(degrees[1].div_ceil(2)) * PI * v;
            let wave = if degrees[1] % 2 == 1 { angle.sin() } else { angle.cos() };
            weight * (f64::from(degrees[0]) * u.acos()).cos() * wave
        });
        assert!((function.values(point)[0] - terms.sum::<f64>()).abs() < 1e-12);
    }
}

#[test]
fn saved_forms_are_checked_when_read() {
    let text = serde_json::to_string(&series()).unwrap();
    assert_eq!(serde_json::from_str::<Series>(&text).unwrap(), series());
    let error = serde_json::from_str::<Series>(&text.replace("[1.5,0.7]", "[1.5,0]")).unwrap_err();
    assert!(error.to_string().contains("`scales` cannot hold 0"));

    let read = serde_json::from_str::<Quadratic>;
    assert!(read(r#"{"centre": [1, 2], "matrix": [1, 2, 3]}"#).is_err());
    let quadratic = read(r#"{"centre": [1, 2], "matrix": [2, 1, 0, 3]}"#).unwrap();
    assert_eq!(quadratic.function().values(&[2.0, 4.0]), [16.0]);
}
