//! The operations that functions are made of, and their values in floating point.

use crate::math;

/// A function of one number. Angles are in radians unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Unary {
    Neg,
    Square,
    Sqrt,
    Abs,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    /// sin(2πx), with the exact π.
    SinTurns,
    /// cos(2πx), with the exact π.
    CosTurns,
    Asinh,
    Acosh,
    Atanh,
    /// The real cube root, also of a negative number.
    Cbrt,
    /// 1/(1 + e⁻ˣ).
    Sigmoid,
}

/// A function of two numbers. Each gives NaN if either operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// A real power, undefined for a negative base. Whole powers are products instead.
    Pow,
    Min,
    Max,
    /// The angle of the point (second, first). It is undefined at the origin, and jumps by a turn
    /// across the cut, where the first is zero and the second is negative.
    Atan2,
    /// √(first² + second²).
    Hypot,
    /// The derivative of [`Hypot`](Self::Hypot) by its first operand: anything from -1 to 1 at
    /// the origin, where that has a kink.
    HypotSlope,
}

/// One operation on operands of type `T`: positions, registers or values.
#[derive(Clone, Debug, PartialEq)]
pub enum Op<T> {
    /// The input with this index.
    Input(usize),
    /// A number.
    Constant {
        /// The nearest float.
        value: f64,
        /// If false, the number meant lies between the floats on either side of `value`.
        exact: bool,
    },
    /// A function of one operand.
    Unary(Unary, T),
    /// A function of two operands.
    Binary(Binary, T, T),
    /// The second operand where the first is positive, the third where it is negative, and
    /// anything between them where it is zero. This is the derivative of a kink.
    Select(T, T, T),
    /// An exact bias plus the sum of exact weights times operands, added in order.
    Dot(f64, Vec<(f64, T)>),
}

impl<T> Op<T> {
    /// The same operation on other operands.
    pub fn map<U>(&self, mut to: impl FnMut(&T) -> U) -> Op<U> {
        match self {
            Op::Input(index) => Op::Input(*index),
            &Op::Constant { value, exact } => Op::Constant { value, exact },
            Op::Unary(op, a) => Op::Unary(*op, to(a)),
            Op::Binary(op, a, b) => Op::Binary(*op, to(a), to(b)),
            Op::Select(sign, a, b) => Op::Select(to(sign), to(a), to(b)),
            Op::Dot(bias, terms) => {
                Op::Dot(*bias, terms.iter().map(|(weight, term)| (*weight, to(term))).collect())
            }
        }
    }

    /// The operands, in order.
    pub fn operands(&self) -> impl Iterator<Item = &T> {
        let (fixed, terms): (_, &[(f64, T)]) = match self {
            Op::Input(_) | Op::Constant { .. } => ([None; 3], &[]),
            Op::Unary(_, a) => ([Some(a), None, None], &[]),
            Op::Binary(_, a, b) => ([Some(a), Some(b), None], &[]),
            Op::Select(sign, a, b) => ([Some(sign), Some(a), Some(b)], &[]),
            Op::Dot(_, terms) => ([None; 3], terms),
        };
        fixed.into_iter().flatten().chain(terms.iter().map(|(_, term)| term))
    }
}

/// Replaces each lane. Unlike a closure passed to `map`, this is always inlined, which keeps it
/// inside the caller's instruction set.
macro_rules! each {
    ($lanes:ident, |$x:ident| $value:expr) => {
        for lane in $lanes.iter_mut() {
            let $x = *lane;
            *lane = $value;
        }
    };
    ($lanes:ident, $others:ident, |$x:ident, $y:ident| $value:expr) => {
        for (lane, &$y) in $lanes.iter_mut().zip($others) {
            let $x = *lane;
            *lane = $value;
        }
    };
}

impl Unary {
    /// The function's value in each lane, within the error bounds of [`math`].
    #[inline(always)]
    pub fn apply<const LANES: usize>(self, mut a: [f64; LANES]) -> [f64; LANES] {
        self.replace(&mut a);
        a
    }

    #[inline(always)]
    pub(crate) fn replace(self, a: &mut [f64]) {
        match self {
            Unary::Neg => each!(a, |x| -x),
            Unary::Square => each!(a, |x| x * x),
            Unary::Sqrt => each!(a, |x| x.sqrt()),
            Unary::Abs => each!(a, |x| x.abs()),
            Unary::Exp => each!(a, |x| math::exp(x)),
            Unary::Log => each!(a, |x| math::log(x)),
            Unary::Sin => each!(a, |x| math::sin(x)),
            Unary::Cos => each!(a, |x| math::cos(x)),
            Unary::Tan => each!(a, |x| math::tan(x)),
            Unary::Asin => each!(a, |x| math::asin(x)),
            Unary::Acos => each!(a, |x| math::acos(x)),
            Unary::Atan => each!(a, |x| math::atan(x)),
            Unary::Sinh => each!(a, |x| math::sinh(x)),
            Unary::Cosh => each!(a, |x| math::cosh(x)),
            Unary::Tanh => each!(a, |x| math::tanh(x)),
            Unary::SinTurns => each!(a, |x| math::sin_cos_turns(x).0),
            Unary::CosTurns => each!(a, |x| math::sin_cos_turns(x).1),
            Unary::Asinh => each!(a, |x| math::asinh(x)),
            Unary::Acosh => each!(a, |x| math::acosh(x)),
            Unary::Atanh => each!(a, |x| math::atanh(x)),
            Unary::Cbrt => each!(a, |x| math::cbrt(x)),
            Unary::Sigmoid => each!(a, |x| math::sigmoid(x)),
        }
    }
}

impl Binary {
    /// The function's value in each lane.
    #[inline(always)]
    pub fn apply<const LANES: usize>(self, mut a: [f64; LANES], b: &[f64; LANES]) -> [f64; LANES] {
        self.replace(&mut a, b);
        a
    }

    #[inline(always)]
    pub(crate) fn replace(self, a: &mut [f64], b: &[f64]) {
        match self {
            Binary::Add => each!(a, b, |x, y| x + y),
            Binary::Sub => each!(a, b, |x, y| x - y),
            Binary::Mul => each!(a, b, |x, y| x * y),
            Binary::Div => each!(a, b, |x, y| x / y),
            Binary::Pow => each!(a, b, |x, y| math::pow(x, y)),
            Binary::Min => each!(a, b, |x, y| math::min(x, y)),
            Binary::Max => each!(a, b, |x, y| math::max(x, y)),
            Binary::Atan2 => each!(a, b, |y, x| math::atan2(y, x)),
            Binary::Hypot => each!(a, b, |x, y| math::hypot(x, y)),
            Binary::HypotSlope => each!(a, b, |x, y| {
                let length = math::hypot(x, y);
                if length == 0.0 { 0.0 } else { x / length }
            }),
        }
    }
}

/// Replaces each of `signs` by the value of [`Op::Select`].
#[inline(always)]
pub(crate) fn select(signs: &mut [f64], positive: &[f64], negative: &[f64]) {
    for ((lane, &a), &b) in signs.iter_mut().zip(positive).zip(negative) {
        let tie = if *lane == 0.0 { 0.5 * (a + b) } else { f64::NAN };
        let otherwise = if *lane < 0.0 { b } else { tie };
        *lane = if *lane > 0.0 { a } else { otherwise };
    }
}

/// Replaces each of `angles` by its sine, and writes its cosine.
#[inline(always)]
pub(crate) fn sin_cos(angles: &mut [f64], cosines: &mut [f64], turns: bool) {
    if turns {
        for (lane, cosine) in angles.iter_mut().zip(cosines) {
            (*lane, *cosine) = math::sin_cos_turns(*lane);
        }
    } else {
        for (lane, cosine) in angles.iter_mut().zip(cosines) {
            (*lane, *cosine) = math::sin_cos(*lane);
        }
    }
}
