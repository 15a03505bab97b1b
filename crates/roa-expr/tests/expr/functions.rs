use std::f64::consts::PI;

use roa_expr::{Quadratic, Series};

use crate::parse;

const EVERY_OPERATION: &str = "sin(x)*cos(y) + tan(x*y) - asin(x/2)*acos(y/2) + atan(3*x)/cosh(y) \
    + sinh(x)^3*tanh(y) + exp(-x)*log(2 + y) + sqrt(1 + x^2) + abs(x - y) + (2 + x)^(y + gamma) \
    + clip(x, -0.31, y^2) + (1 - y) + (2 + y)^-2";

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
