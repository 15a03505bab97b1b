use std::f64::consts::FRAC_PI_2;

use astro_float::{BigFloat, Consts, RoundingMode};
use roa_expr::math::{self, ABSOLUTE_ERROR, RELATIVE_ERROR};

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
}
