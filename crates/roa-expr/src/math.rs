//! Elementary functions without branches, so that loops over them vectorise.
//!
//! They use only operations that IEEE 754 rounds correctly, so they give the same bits on every
//! machine. Each reduces its argument and sums a Taylor series whose tail is below 2⁻⁵⁶ of the
//! result. Unless its own text says otherwise, a finite result is within
//! `RELATIVE_ERROR * |result| + ABSOLUTE_ERROR` of the truth; `docs/proof.md` has the analysis.
//! NaN in gives NaN out.
//!
//! They rely on fused multiply-add. Call them under `pulp::Arch::dispatch`, or on x86 each one
//! becomes a function call.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

/// 64 rounding errors, where the analysis of the worst function finds fewer than 32.
pub const RELATIVE_ERROR: f64 = 32.0 * f64::EPSILON;
/// Covers underflow, and the part of π that the reduction of an angle leaves out.
pub const ABSOLUTE_ERROR: f64 = 1e-35;
/// Beyond this size a float holds no useful part of a turn, and an angle gives NaN.
pub const MAX_ANGLE: f64 = 1e12;

/// Adding this rounds to a whole number, which then stands in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// Beyond this a square may overflow, and both asinh(x) and acosh(x) round to log(2x).
const HUGE: f64 = 1e100;
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const FRAC_PI_2_REST: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// `sign^i / (first + step * i)!`. Factorials up to 22! are exact floats.
const fn inverse_factorials<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let mut series = [0.0; N];
    let (mut i, mut k, mut factorial) = (0, 1, 1.0);
    while i < N {
        while k < first + step * i {
            k += 1;
            factorial *= k as f64;
        }
        series[i] = 1.0 / factorial;
        factorial *= sign;
        i += 1;
    }
    series
}

/// 1/3, 1/5, 1/7, ...
const INVERSE_ODDS: [f64; 11] = {
    let mut series = [0.0; 11];
    let mut i = 0;
    while i < series.len() {
        series[i] = 1.0 / (2 * i + 3) as f64;
        i += 1;
    }
    series
};

#[inline(always)]
fn horner<const N: usize>(x: f64, series: &[f64; N]) -> f64 {
    let mut sum = series[N - 1];
    for i in (0..N - 1).rev() {
        sum = sum.mul_add(x, series[i]);
    }
    sum
}

/// 2^k, given `k + ROUNDER`.
#[inline(always)]
fn power_of_two(shifted: f64) -> f64 {
    f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// `k + ROUNDER` and `exp(r) - 1`, where x = k ln 2 + r.
#[inline(always)]
fn reduce_exp(x: f64) -> (f64, f64) {
    let shifted = x.mul_add(LOG2_E, ROUNDER);
    let k = shifted - ROUNDER;
    let r = k.mul_add(-LN_2_REST, k.mul_add(-LN_2, x));
    (shifted, (r * r).mul_add(horner(r, &const { inverse_factorials::<12>(2, 1, 1.0) }), r))
}

/// e^x.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let (shifted, rest) = reduce_exp(x.clamp(-746.0, 710.0));
    // Two factors reach the subnormal numbers and infinity.
    let half = (shifted - ROUNDER).mul_add(0.5, ROUNDER);
    (1.0 + rest) * power_of_two(half) * power_of_two(shifted - half + ROUNDER)
}

/// e^x - 1, for x from 0 to 709.
#[inline(always)]
fn exp_minus_one(x: f64) -> f64 {
    let (shifted, rest) = reduce_exp(x);
    let scale = power_of_two(shifted);
    scale.mul_add(rest, scale - 1.0)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let grown = exp_minus_one(min(2.0 * x.abs(), 40.0));
    (grown / (grown + 2.0)).copysign(x)
}

/// The hyperbolic sine. It is infinite beyond ±709.
#[inline(always)]
pub fn sinh(x: f64) -> f64 {
    let grown = exp_minus_one(x.abs());
    let size = 0.5 * (grown + grown / (grown + 1.0));
    (if x.abs() > 709.0 { f64::INFINITY } else { size }).copysign(x)
}

/// The hyperbolic cosine.
#[inline(always)]
pub fn cosh(x: f64) -> f64 {
    let grown = exp(x.abs());
    0.5 * (grown + 1.0 / grown)
}

/// The natural logarithm.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    let (normal, bias) =
        if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 1077.0) } else { (x, 1023.0) };
    // x = m 2^k, with m between 1/√2 and √2.
    let exponent = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let m = f64::from_bits(normal.to_bits().wrapping_sub(exponent.wrapping_sub(1023) << 52));
    let k = f64::from_bits(ROUNDER.to_bits() + exponent) - ROUNDER - bias;
    let s = (m - 1.0) / (m + 1.0);
    let atanh = (s * s * s).mul_add(horner(s * s, &INVERSE_ODDS), s);
    let special = if x == 0.0 { f64::NEG_INFINITY } else { x.sqrt() };
    if x > 0.0 && x < f64::INFINITY { k.mul_add(LN_2, 2.0 * atanh) } else { special }
}

/// log(1 + x), for x that is not negative. The quotient restores what the sum rounded off.
#[inline(always)]
fn log_one_plus(x: f64) -> f64 {
    let sum = 1.0 + x;
    log(sum) + if x < HUGE { (x - (sum - 1.0)) / sum } else { 0.0 }
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub fn asinh(x: f64) -> f64 {
    let a = x.abs();
    let rest = a + a * a / (1.0 + a.mul_add(a, 1.0).sqrt());
    let (rest, doubling) = if a > HUGE { (a, LN_2) } else { (rest, 0.0) };
    (log_one_plus(rest) + doubling).copysign(x)
}

/// The inverse hyperbolic cosine.
#[inline(always)]
pub fn acosh(x: f64) -> f64 {
    let rest = (x - 1.0).sqrt().mul_add((x + 1.0).sqrt(), x - 1.0);
    let (rest, doubling) = if x > HUGE { (x, LN_2) } else { (rest, 0.0) };
    log_one_plus(rest) + doubling
}

/// The inverse hyperbolic tangent.
#[inline(always)]
pub fn atanh(x: f64) -> f64 {
    let a = if x.abs() <= 1.0 { x.abs() } else { f64::NAN };
    (0.5 * log_one_plus(2.0 * a / (1.0 - a))).copysign(x)
}

/// 1/(1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// The real cube root.
#[inline(always)]
pub fn cbrt(x: f64) -> f64 {
    let a = x.abs();
    // This has 12 digits, and one step of Newton's method doubles them.
    let rough = exp(log(a) / 3.0);
    let root = rough - (rough - a / (rough * rough)) / 3.0;
    if a > 0.0 && a < f64::INFINITY { root.copysign(x) } else { x }
}

/// √(x² + y²), which overflows only if the result does.
#[inline(always)]
pub fn hypot(x: f64, y: f64) -> f64 {
    let (small, large) = (min(x.abs(), y.abs()), max(x.abs(), y.abs()));
    let ratio = if small == large { 1.0 } else { small / large };
    large * ratio.mul_add(ratio, 1.0).sqrt()
}

/// `exp(y log x)`, with the errors of those three steps. NaN for a negative `x`.
#[inline(always)]
pub fn pow(x: f64, y: f64) -> f64 {
    exp(y * log(x))
}

/// Sine and cosine of `r` plus k quarter turns, given `k + ROUNDER`.
#[inline(always)]
fn rotate(shifted: f64, r: f64) -> (f64, f64) {
    let square = r * r;
    let sin = horner(square, &const { inverse_factorials::<8>(3, 2, -1.0) });
    let sin = (-square * r).mul_add(sin, r);
    let cos = horner(square, &const { inverse_factorials::<9>(0, 2, -1.0) });
    let k = shifted.to_bits();
    let (sin, cos) = if k & 1 == 0 { (sin, cos) } else { (cos, sin) };
    (
        f64::from_bits(sin.to_bits() ^ ((k & 2) << 62)),
        f64::from_bits(cos.to_bits() ^ ((k.wrapping_add(1) & 2) << 62)),
    )
}

/// The sine and the cosine.
#[inline(always)]
pub fn sin_cos(x: f64) -> (f64, f64) {
    let x = if x.abs() <= MAX_ANGLE { x } else { f64::NAN };
    let shifted = x.mul_add(FRAC_2_PI, ROUNDER);
    let k = shifted - ROUNDER;
    let r = k.mul_add(-FRAC_PI_2_REST[0], k.mul_add(-FRAC_PI_2, x));
    rotate(shifted, k.mul_add(-FRAC_PI_2_REST[1], r))
}

/// The sine and the cosine of 2πx.
#[inline(always)]
pub fn sin_cos_turns(x: f64) -> (f64, f64) {
    let x = if x.abs() <= MAX_ANGLE { x } else { f64::NAN };
    let shifted = x.mul_add(4.0, ROUNDER);
    rotate(shifted, (shifted - ROUNDER).mul_add(-0.25, x) * TAU)
}

/// The sine.
#[inline(always)]
pub fn sin(x: f64) -> f64 {
    sin_cos(x).0
}

/// The cosine.
#[inline(always)]
pub fn cos(x: f64) -> f64 {
    sin_cos(x).1
}

/// `sin(x) / cos(x)`, with the errors of those three steps.
#[inline(always)]
pub fn tan(x: f64) -> f64 {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

/// The inverse tangent.
#[inline(always)]
pub fn atan(x: f64) -> f64 {
    let steep = x.abs() > 1.0;
    let mut t = if steep { 1.0 / x.abs() } else { x.abs() };
    for _halving in 0..2 {
        t /= 1.0 + t.mul_add(t, 1.0).sqrt();
    }
    let angle = 4.0 * (-t * t * t).mul_add(horner(-t * t, &INVERSE_ODDS), t);
    (if steep { FRAC_PI_2 - angle } else { angle }).copysign(x)
}

/// The angle of the point (x, y), from -π to π. It is π on the cut for either zero, and NaN at the origin.
#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    let acute = atan(y.abs() / x.abs());
    let size = if x < 0.0 { PI - acute } else { acute };
    if y < 0.0 { -size } else { size }
}

/// The inverse sine.
#[inline(always)]
pub fn asin(x: f64) -> f64 {
    atan(x / ((1.0 - x) * (1.0 + x)).sqrt())
}

/// The inverse cosine.
#[inline(always)]
pub fn acos(x: f64) -> f64 {
    2.0 * atan(((1.0 - x) / (1.0 + x)).sqrt())
}

/// The smaller number, or NaN if either is NaN.
#[inline(always)]
pub fn min(x: f64, y: f64) -> f64 {
    if (x < y) | x.is_nan() { x } else { y }
}

/// The larger number, or NaN if either is NaN.
#[inline(always)]
pub fn max(x: f64, y: f64) -> f64 {
    if (x > y) | x.is_nan() { x } else { y }
}
