//! Intervals rounded outward. An end that is NaN means "undefined", and no operation drops it.

use std::ops::{Add, Div, Mul, Neg, Sub};

use roa_expr::math::{max, min};
use roa_expr::{Binary, Op, Unary};

use crate::curve::Curve;
use crate::surface;

/// Added to every error bound. It covers underflow, even under a square root, and its square is
/// still a normal number, which keeps the arithmetic at full speed.
pub(crate) const TINY: f64 = 1e-150;

/// A float above every number within two roundings of `x`.
#[inline(always)]
pub(crate) fn up(x: f64) -> f64 {
    x + (x.abs() * (2.0 * f64::EPSILON) + TINY)
}

/// A float below every number within two roundings of `x`.
#[inline(always)]
pub(crate) fn down(x: f64) -> f64 {
    -up(-x)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const UNDEFINED: Self = Self::point(f64::NAN);

    #[inline(always)]
    pub const fn point(x: f64) -> Self {
        Self { low: x, high: x }
    }

    /// From ends that were rounded to nearest.
    #[inline(always)]
    pub fn outward(low: f64, high: f64) -> Self {
        Self { low: down(low), high: up(high) }
    }

    #[inline(always)]
    pub fn around(middle: f64, radius: f64) -> Self {
        Self::outward(middle - radius, middle + radius)
    }

    #[inline(always)]
    pub fn middle(self) -> f64 {
        0.5 * (self.low + self.high)
    }

    /// No point is further than this from [`middle`](Self::middle).
    #[inline(always)]
    pub fn radius(self) -> f64 {
        up(max(self.high - self.middle(), self.middle() - self.low))
    }

    /// The largest absolute value.
    #[inline(always)]
    pub fn size(self) -> f64 {
        max(self.low.abs(), self.high.abs())
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self { low: min(self.low, other.low), high: max(self.high, other.high) }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self { low: max(max(self.low, -self.high), 0.0), high: self.size() }
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        let Self { low, high } = self.abs();
        Self { low: max(down(low * low), 0.0), high: up(high * high) }
    }

    #[inline(always)]
    pub fn only_if(self, defined: bool) -> Self {
        let poison = if defined { 0.0 } else { f64::NAN };
        Self { low: self.low + poison, high: self.high + poison }
    }

    #[inline(always)]
    pub fn reciprocal(self) -> Self {
        Self::outward(1.0 / self.high, 1.0 / self.low).only_if((self.low > 0.0) | (self.high < 0.0))
    }

    /// The range of an operation. Inputs and the derivatives of kinks are the caller's to handle.
    pub fn of(op: &Op<Self>) -> Self {
        let range = match *op {
            Op::Input(_) => Self::UNDEFINED,
            Op::Constant { value, exact: true } => Self::point(value),
            Op::Constant { value, exact: false } => Self::outward(value, value),
            Op::Unary(op, a) => Curve::Unary(op).range(a),
            Op::Binary(Binary::Add, a, b) => a + b,
            Op::Binary(Binary::Sub, a, b) => a - b,
            Op::Binary(Binary::Mul, a, b) => a * b,
            Op::Binary(Binary::Div, a, b) => a / b,
            Op::Binary(Binary::Pow, a, b) if b.low > 0.0 => Curve::Power(b).range(a),
            Op::Binary(Binary::Pow, a, b) => {
                Curve::Unary(Unary::Exp).range(b * Curve::Unary(Unary::Log).range(a))
            }
            Op::Binary(Binary::Atan2, y, x) => surface::atan2(y, x),
            Op::Binary(Binary::Hypot, a, b) => surface::hypot(a, b),
            Op::Binary(Binary::HypotSlope, a, b) => surface::hypot_slope(a, b),
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) => {
                let [low, high] = op.apply([a.low, a.high], &[b.low, b.high]);
                Self { low, high }
            }
            Op::Select(sign, a, b) => a.hull(b).only_if(sign.size().is_finite()),
            Op::Dot(bias, ref terms) => {
                terms.iter().fold(Self::point(bias), |sum, &(weight, term)| sum + term * weight)
            }
        };
        range.only_if(range.size().is_finite())
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::outward(self.low + other.low, self.high + other.high)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<f64> for Interval {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        let (a, b) = (self.low * factor, self.high * factor);
        Self::outward(min(a, b), max(a, b))
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        (self * other.low).hull(self * other.high)
    }
}

impl Div for Interval {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Mul::mul(self, other.reciprocal())
    }
}
