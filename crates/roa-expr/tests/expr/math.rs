use std::f64::consts::FRAC_PI_2;

use astro_float::{BigFloat, Consts, RoundingMode};
use roa_expr::math::{self, ABSOLUTE_ERROR, RELATIVE_ERROR};

use crate::value;

const BITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;

type Exact = fn(&BigFloat, usize, RoundingMode, &mut Consts) -> BigFloat;

fn big(x: f64) -> BigFloat {
    BigFloat::from_f64(x, BITS)
}

fn angle(turns: &BigFloat, consts: &mut Consts) -> BigFloat {
    turns.mul(&big(2.0), BITS, NEAREST).mul(&consts.pi(BITS, NEAREST), BITS, NEAREST)
}

/// Holds `function` to a quarter of the stated bound, across and at the ends of each span.
fn check(function: fn(f64) -> f64, exact: Exact, spans: &[(f64, f64)]) {
    let mut consts = Consts::new().unwrap();
    for &(low, high) in spans {
        let inner = (1..150).map(|i| low + (high - low) * (f64::from(i) * 0.618_034).fract());
        for x in inner.chain([low, high]) {
            let value = function(x);
            let error = exact(&big(x), BITS, NEAREST, &mut consts).sub(&big(value), BITS, NEAREST);
            let bound = 0.25 * RELATIVE_ERROR * value.abs() + ABSOLUTE_ERROR;
            assert!(value.is_finite() && error.abs() <= big(bound), "{value} at {x}");
        }
    }
    assert!(function(f64::NAN).is_nan());
}

#[test]
fn exponentials_keep_their_error_bound() {
    let spans = [(-1e-9, 1e-9), (-1.0, 1.0), (-25.0, 25.0), (-709.0, 709.0)];
    check(math::exp, BigFloat::exp, &spans);
    check(math::sinh, BigFloat::sinh, &spans);
    check(math::cosh, BigFloat::cosh, &spans);
    check(math::tanh, BigFloat::tanh, &spans);
    check(math::log, BigFloat::ln, &[(1e-300, 1e-290), (0.3, 3.0), (0.999, 1.001), (1.0, 1e300)]);
}

#[test]
fn circular_functions_keep_their_error_bound() {
    let spans = [(-1e-9, 1e-9), (-FRAC_PI_2, 2.0 * FRAC_PI_2), (-100.0, 100.0), (-1e12, 1e12)];
    check(math::sin, BigFloat::sin, &spans);
    check(math::cos, BigFloat::cos, &spans);
    check(math::tan, BigFloat::tan, &spans);
    check(math::atan, BigFloat::atan, &spans);
    check(|x| math::sin_cos_turns(x).0, |x, p, r, c| angle(x, c).sin(p, r, c), &spans[..3]);
    check(|x| math::sin_cos_turns(x).1, |x, p, r, c| angle(x, c).cos(p, r, c), &spans[..3]);
    let spans = [(-1e-9, 1e-9), (-1.0, 1.0), (1.0 - 1e-9, 1.0)];
    check(math::asin, BigFloat::asin, &spans);
    check(math::acos, BigFloat::acos, &spans);
}

#[test]
fn inverse_hyperbolic_functions_keep_their_error_bound() {
    let small = [(-1e-15, 1e-15), (-1e-12, 1e-12), (-1e-6, 1e-6), (-0.999, 0.999)];
    let large = [(1.0, 3.0), (1.0, 1e9), (1e99, 1e101), (1e150, f64::MAX)];
    check(math::asinh, BigFloat::asinh, &[&small[..], &large, &[(-1e9, -1.0)]].concat());
    check(math::acosh, BigFloat::acosh, &[&large[..], &[(1.0, 1.0 + 1e-12)]].concat());
    check(math::atanh, BigFloat::atanh, &[&small[..], &[(1.0 - 1e-12, 1f64.next_down())]].concat());
}

#[test]
fn roots_logarithms_and_the_sigmoid_keep_their_error_bound() {
    let spans = [(1e-100, 1e-99), (0.5, 30.0), (1.0, f64::MAX)];
    check(|x| -math::cbrt(-x), |x, p, r, _| x.cbrt(p, r), &spans);
    check(|x| value("log10(x)", x, 0.0), BigFloat::log10, &spans);
    check(|x| value("log2(x)", x, 0.0), BigFloat::log2, &spans);
    let sigmoid: Exact = |x, p, r, c| x.neg().exp(p, r, c).add(&big(1.0), p, r).reciprocal(p, r);
    check(math::sigmoid, sigmoid, &[(-1e-9, 1e-9), (-60.0, 60.0), (-800.0, 800.0)]);
}

#[test]
fn lengths_and_angles_keep_their_error_bound() {
    let mut consts = Consts::new().unwrap();
    let sizes = [1e-200, 1e-9, 0.3, 1.0, 1.7, 1e9, 1e200];
    let signed: Vec<f64> = sizes.iter().flat_map(|&size| [size, -1.1 * size]).collect();
    for (&y, &x) in signed.iter().flat_map(|y| signed.iter().map(move |x| (y, x))) {
        let square = |a: f64| big(a).mul(&big(a), BITS, NEAREST);
        let length = square(x).add(&square(y), BITS, NEAREST).sqrt(BITS, NEAREST);
        let acute = big(y).div(&big(x), BITS, NEAREST).atan(BITS, NEAREST, &mut consts);
        let turns = big(if x > 0.0 { 0.0 } else { 0.5 * y.signum() });
        let angle = acute.add(&angle(&turns, &mut consts), BITS, NEAREST);
        for (value, exact) in [(math::hypot(x, y), length), (math::atan2(y, x), angle)] {
            let bound = 0.25 * RELATIVE_ERROR * value.abs() + 1e-300;
            assert!(exact.sub(&big(value), BITS, NEAREST).abs() <= big(bound), "{x}, {y}");
        }
    }
}

#[test]
fn extremes_have_their_limits() {
    let infinity = f64::INFINITY;
    assert_eq!(
        [math::exp(710.0), math::exp(-infinity), math::exp(-745.0)],
        [infinity, 0.0, 5e-324]
    );
    assert_eq!([math::log(0.0), math::log(infinity)], [-infinity, infinity]);
    assert!((math::log(5e-324) + 744.440_071_921_381_2).abs() < 1e-12);
    assert_eq!([math::tanh(-infinity), math::sinh(-1e9)], [-1.0, -infinity]);
    for undefined in [math::log(-1.0), math::asin(1.1), math::acos(-1.1), math::sin(2e12)] {
        assert!(undefined.is_nan());
    }
    assert_eq!([math::sigmoid(-800.0), math::sigmoid(800.0)], [0.0, 1.0]);
    assert_eq!([math::atanh(-1.0), math::asinh(-infinity), math::cbrt(-infinity)], [-infinity; 3]);
    assert_eq!([math::cbrt(0.0), math::hypot(0.0, 0.0), math::atan2(0.0, 2.0)], [0.0; 3]);
    assert_eq!(math::cbrt(5e-324), 2f64.powi(-358));
    let beyond = [0.999, -1.0, -1e17, -1e200].map(math::acosh);
    let of_nan =
        [math::hypot(f64::NAN, 0.0), math::hypot(0.0, f64::NAN), math::atan2(1.0, f64::NAN)];
    let others = [math::atanh(1.001), math::atanh(-1e200), math::atan2(0.0, 0.0)];
    assert!(beyond.iter().chain(&of_nan).chain(&others).all(|value| value.is_nan()));
}
