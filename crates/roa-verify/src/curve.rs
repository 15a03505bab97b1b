//! Bounds on functions of one number over an interval: range, slope, chord and parabola.

use std::f64::consts::{FRAC_1_PI, TAU};

use roa_expr::Unary::{self, *};
use roa_expr::math::{ABSOLUTE_ERROR, RELATIVE_ERROR, max, min};

use crate::interval::{Interval, TINY, down, up};

const ONE: Interval = Interval::point(1.0);
/// The largest second derivatives of tanh, atan, asinh and the sigmoid: 4/√27, √27/8, 2/√27 and
/// 1/√108, rounded up.
const TANH_BEND: f64 = 0.7699;
const ATAN_BEND: f64 = 0.6496;
const ASINH_BEND: f64 = 0.3850;
const SIGMOID_BEND: f64 = 0.0963;
/// Three nodes are evenly spaced if each gap is at least this share of the radius. A parabola is
/// then at most `LEBESGUE` times its largest value at them, and misses a curve by at most
/// `CUBIC_ERROR` |f'''| radius³. Both are well above the exact 1.27 and 1/√243, for rounding.
const EVEN: f64 = 0.95;
const LEBESGUE: f64 = 1.5;
const CUBIC_ERROR: f64 = 0.065;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Curve {
    Unary(Unary),
    Reciprocal,
    /// A positive constant power.
    Power(Interval),
}

/// At a distance s from the middle of an interval, the curve lies in `offset + slope s + bow s²`.
/// The offset is NaN where the derivative that bounds the error has no bound itself.
#[derive(Clone, Copy)]
pub(crate) struct Approximation {
    pub offset: Interval,
    pub slope: f64,
    pub bow: f64,
}

impl Curve {
    /// The value at one point.
    #[inline(always)]
    fn at(self, x: f64) -> Interval {
        match self {
            Self::Unary(op) => unary_at(op, x),
            Self::Reciprocal => Interval::outward(1.0 / x, 1.0 / x),
            Self::Power(exponent) => {
                let log = exponent * unary_at(Log, max(x, TINY));
                let low = if x > TINY { unary_at(Exp, log.low).low } else { 0.0 };
                Interval { low, high: unary_at(Exp, log.high).high }.only_if(x >= 0.0)
            }
        }
    }

    #[inline(always)]
    pub fn range(self, x: Interval) -> Interval {
        self.range_given(x, self.at(x.low).hull(self.at(x.high)))
    }

    /// Adds the turning points and poles inside `x` to the hull of the values at its `ends`.
    #[inline(always)]
    fn range_given(self, x: Interval, ends: Interval) -> Interval {
        let half_turns = x * Interval::outward(FRAC_1_PI, FRAC_1_PI);
        let spans_zero = (x.low <= 0.0) & (x.high >= 0.0);
        let above = |floor| Interval { low: max(ends.low, floor), high: ends.high };
        let least = |floor| Interval { low: if spans_zero { floor } else { ends.low }, ..ends };
        let range = match self {
            Self::Unary(Sin) => wave(half_turns * 0.5, 0.25, ends),
            Self::Unary(Cos) => wave(half_turns * 0.5, 0.0, ends),
            Self::Unary(SinTurns) => wave(x, 0.25, ends),
            Self::Unary(CosTurns) => wave(x, 0.0, ends),
            Self::Unary(Tan) => ends.only_if(!meets(half_turns, 0.5)),
            Self::Unary(Square) => x.square(),
            Self::Unary(Abs) => x.abs(),
            Self::Unary(Cosh) => least(1.0),
            Self::Unary(Sqrt | Exp | Acos | Acosh | Sigmoid) | Self::Power(_) => above(0.0),
            Self::Unary(Neg | Log | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Cbrt) => ends,
            Self::Reciprocal => ends.only_if(!spans_zero),
        };
        range.only_if(ends.size() < f64::INFINITY)
    }

    /// The second derivative on `x`, where the values are `y`. NaN if there is no bound.
    #[inline(always)]
    fn bend(self, x: Interval, y: Interval) -> Interval {
        let within = |bend: Interval, most: f64| Interval {
            low: max(bend.low, -most),
            high: min(bend.high, most),
        };
        match self {
            Self::Unary(Neg) => Interval::point(0.0),
            Self::Unary(Abs) => Interval::UNDEFINED,
            Self::Unary(Square) => Interval::point(2.0),
            Self::Unary(Sqrt) => (x * y * -4.0).reciprocal(),
            Self::Unary(Exp | Sinh | Cosh) => y,
            Self::Unary(Log) => -x.square().reciprocal(),
            Self::Unary(Sin | Cos) => -y,
            Self::Unary(SinTurns | CosTurns) => -y * Interval::outward(TAU, TAU).square(),
            Self::Unary(Tan) => y * (ONE + y.square()) * 2.0,
            Self::Unary(Tanh) => within(y * (ONE - y.square()) * -2.0, TANH_BEND),
            Self::Unary(Atan) => within(x * -2.0 / (ONE + x.square()).square(), ATAN_BEND),
            Self::Unary(Asin) => x * arc_slope(x) * arc_slope(x).square(),
            Self::Unary(Acos) => -x * arc_slope(x) * arc_slope(x).square(),
            Self::Unary(Asinh) => within(-x * asinh_slope(x) / (ONE + x.square()), ASINH_BEND),
            Self::Unary(Acosh) => -x * acosh_slope(x) * acosh_slope(x).square(),
            Self::Unary(Atanh) => x * atanh_slope(x).square() * 2.0,
            Self::Unary(Cbrt) => y * -2.0 / (x.square() * 9.0),
            Self::Unary(Sigmoid) => within(y * (ONE - y) * (ONE - y * 2.0), SIGMOID_BEND),
            Self::Reciprocal => y * y.square() * 2.0,
            Self::Power(exponent) => exponent * (exponent - ONE) * y / x.square(),
        }
    }

    /// The largest absolute third derivative on `x`, where the values are `y`, or NaN.
    #[inline(always)]
    fn jerk(self, x: Interval, y: Interval) -> f64 {
        let (nearest, least) = (x.abs().low, y.square().low);
        match self {
            Self::Unary(Square) => 0.0,
            Self::Unary(Sqrt) => 0.375 / (nearest * nearest * nearest.sqrt()),
            Self::Unary(Exp | Cosh) => y.high,
            Self::Unary(Sinh) => 1.0 + y.size(),
            Self::Unary(Log) => 2.0 / (nearest * nearest * nearest),
            Self::Unary(Sin | Cos) => (1.0 - least).sqrt(),
            Self::Unary(SinTurns | CosTurns) => TAU * TAU * TAU * (1.0 - least).sqrt(),
            Self::Unary(Tan) => 6.0 * (ONE + y.square()).square().high,
            Self::Unary(Tanh) => 2.0 * (1.0 - least) * max(3.0 * y.square().high - 1.0, 1.0),
            Self::Unary(Atan) => 2.0 / (1.0 + nearest * nearest),
            Self::Unary(Asinh) => min(2.0 * (asinh_slope(x) / (ONE + x.square())).high, 1.0),
            Self::Unary(Acosh) => {
                let slope = acosh_slope(x);
                ((ONE + x.square() * 2.0) * slope * slope.square().square()).high
            }
            Self::Unary(Atanh) => {
                let slope = atanh_slope(x);
                2.0 * ((ONE + x.square() * 3.0) * slope * slope.square()).high
            }
            Self::Unary(Cbrt) => 10.0 / 27.0 * (y / (x * x.square())).size(),
            Self::Unary(Sigmoid) => min((y * (ONE - y)).high, 0.125),
            Self::Reciprocal => 6.0 * y.square().square().high,
            Self::Unary(Neg | Abs | Asin | Acos) | Self::Power(_) => f64::NAN,
        }
    }

    /// The range on `x`, the chord through its ends, and the parabola through its middle too.
    /// The error of interpolation is bounded for the curve less the polynomial as it was
    /// computed, so the coefficients need not be accurate.
    #[inline(always)]
    pub fn approximations(self, x: Interval) -> (Interval, Approximation, Approximation) {
        let (first, middle, last) = (self.at(x.low), self.at(x.middle()), self.at(x.high));
        let range = self.range_given(x, first.hull(last));
        let (back, ahead, radius) = (x.low - x.middle(), x.high - x.middle(), x.radius());
        let slope = (last.middle() - first.middle()) / (2.0 * radius);
        let less = |value: Interval, amount: f64| value - Interval::outward(amount, amount);
        let (first, last) = (less(first, slope * back), less(last, slope * ahead));

        let (ends, bend) = (first.hull(last), self.bend(x, range));
        let reach = up(0.5 * radius * radius);
        let offset = Interval::outward(
            ends.low - up(max(bend.high, 0.0) * reach),
            ends.high + up(max(-bend.low, 0.0) * reach),
        );
        let chord = Approximation { offset, slope, bow: 0.0 };

        let bow = (ends.middle() - middle.middle()) / (radius * radius);
        let bowed = |value, s: f64| value - Interval::outward(s, s).square() * bow;
        let nodes = middle.hull(bowed(first, back)).hull(bowed(last, ahead));
        let cubic = CUBIC_ERROR * (self.jerk(x, range) + TINY) * radius * radius * radius;
        let offset = Interval::around(nodes.middle(), LEBESGUE * nodes.radius() + cubic);
        let even = min(-back, ahead) > EVEN * radius;
        (range, chord, Approximation { offset: offset.only_if(even), slope, bow })
    }
}

/// The largest absolute derivative of `op` on `x`.
pub(crate) fn steepness(op: Unary, x: Interval) -> f64 {
    let y = Curve::Unary(op).range(x);
    let slope = match op {
        Neg | Abs | Sin | Cos | Atan | Asinh => ONE,
        SinTurns | CosTurns => Interval::outward(TAU, TAU),
        Square => x * 2.0,
        Sqrt => (y * 2.0).reciprocal(),
        Exp | Cosh => y,
        Sinh => ONE + y.abs(),
        Log => x.reciprocal(),
        Tan => ONE + y.square(),
        Tanh => ONE - y.square(),
        Asin | Acos => arc_slope(x),
        Acosh => acosh_slope(x),
        Atanh => atanh_slope(x),
        Cbrt => (y.square() * 3.0).reciprocal(),
        Sigmoid => y * (ONE - y),
    };
    slope.size()
}

#[inline(always)]
fn unary_at(op: Unary, x: f64) -> Interval {
    let [y] = op.apply([x]);
    match op {
        Neg | Abs | Square | Sqrt => Interval::outward(y, y),
        Tan => {
            Interval::around(y, 3.0 * (RELATIVE_ERROR * y.abs() + ABSOLUTE_ERROR * (1.0 + y * y)))
        }
        _ => elementary(y),
    }
}

/// The true value of an elementary function that was computed as `y`.
#[inline(always)]
pub(crate) fn elementary(y: f64) -> Interval {
    Interval::around(y, up(RELATIVE_ERROR * y.abs() + ABSOLUTE_ERROR))
}

#[inline(always)]
fn reciprocal_root(x: Interval) -> Interval {
    Interval::outward(x.low.sqrt(), x.high.sqrt()).reciprocal()
}

/// 1/√(1 - x²).
#[inline(always)]
fn arc_slope(x: Interval) -> Interval {
    reciprocal_root(ONE - x.square())
}

#[inline(always)]
fn asinh_slope(x: Interval) -> Interval {
    reciprocal_root(ONE + x.square())
}

#[inline(always)]
fn acosh_slope(x: Interval) -> Interval {
    reciprocal_root(x.square() - ONE)
}

#[inline(always)]
fn atanh_slope(x: Interval) -> Interval {
    (ONE - x.square()).reciprocal()
}

/// Whether `x` may hold `phase` plus a whole number.
#[inline(always)]
fn meets(x: Interval, phase: f64) -> bool {
    !(up(x.high - phase).floor() < down(x.low - phase))
}

/// The range of a wave that has its crest at `crest` turns.
#[inline(always)]
fn wave(turns: Interval, crest: f64, ends: Interval) -> Interval {
    Interval {
        low: if meets(turns, crest + 0.5) { -1.0 } else { ends.low },
        high: if meets(turns, crest) { 1.0 } else { ends.high },
    }
}
