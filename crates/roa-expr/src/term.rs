//! Arithmetic on the nodes of a graph.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{Binary, Graph, Op, Unary};

/// A value in a [`Graph`]. Mixing terms of two graphs panics.
#[derive(Clone, Copy)]
pub struct Term<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) position: usize,
}

impl fmt::Debug for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Term({})", self.position)
    }
}

macro_rules! unary_methods {
    ($($name:ident $op:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        pub fn $name(self) -> Self {
            self.unary(Unary::$op)
        }
    )*};
}

impl Term<'_> {
    unary_methods! {
        square Square "The square.",
        sqrt Sqrt "The square root.",
        abs Abs "The absolute value.",
        exp Exp "The exponential.",
        log Log "The natural logarithm.",
        sin Sin "The sine.",
        cos Cos "The cosine.",
        tan Tan "The tangent.",
        asin Asin "The inverse sine.",
        acos Acos "The inverse cosine.",
        atan Atan "The inverse tangent.",
        sinh Sinh "The hyperbolic sine.",
        cosh Cosh "The hyperbolic cosine.",
        tanh Tanh "The hyperbolic tangent.",
        asinh Asinh "The inverse hyperbolic sine.",
        acosh Acosh "The inverse hyperbolic cosine.",
        atanh Atanh "The inverse hyperbolic tangent.",
        cbrt Cbrt "The real cube root.",
        sigmoid Sigmoid "The logistic function, 1/(1 + e⁻ˣ).",
    }

    /// The angle of the point (`x`, `self`), from -π to π.
    pub fn atan2(self, x: Self) -> Self {
        self.binary(Binary::Atan2, x)
    }

    /// The length of the vector (`self`, `other`).
    pub fn hypot(self, other: Self) -> Self {
        self.binary(Binary::Hypot, other)
    }

    /// A whole power, by repeated squaring.
    pub fn powi(self, exponent: i32) -> Self {
        let power = self.natural_power(exponent.unsigned_abs());
        if exponent < 0 { 1.0 / power } else { power }
    }

    fn natural_power(self, exponent: u32) -> Self {
        match exponent {
            // The product stays undefined wherever the base is.
            0 => self * 0.0 + 1.0,
            1 => self,
            _ if exponent.is_multiple_of(2) => self.natural_power(exponent / 2).square(),
            _ => self.natural_power(exponent - 1) * self,
        }
    }

    /// A power. The base may be negative only if the exponent is an exact whole constant.
    pub fn pow(self, exponent: Self) -> Self {
        match exponent.exact_value() {
            Some(0.5) => self.sqrt(),
            Some(value) if f64::from(value as i32) == value => self.powi(value as i32),
            _ => self.binary(Binary::Pow, exponent),
        }
    }

    /// The smaller of two terms.
    pub fn min(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    /// The larger of two terms.
    pub fn max(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    /// The term, held between `low` and `high`.
    pub fn clip(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }

    pub(crate) fn unary(self, op: Unary) -> Self {
        self.graph.apply(Op::Unary(op, self))
    }

    pub(crate) fn binary(self, op: Binary, other: Self) -> Self {
        self.graph.apply(Op::Binary(op, self, other))
    }

    pub(crate) fn exact_value(self) -> Option<f64> {
        self.graph.exact_value(self.position)
    }

    /// The nearest float, if the term is a number.
    pub(crate) fn constant_value(self) -> Option<f64> {
        if let Op::Constant { value, .. } = self.graph.op(self) { Some(value) } else { None }
    }

    pub(crate) fn input_index(self) -> Option<usize> {
        if let Op::Input(index) = self.graph.op(self) { Some(index) } else { None }
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl $op for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl $op<f64> for Term<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary(Binary::$op, self.graph.constant(other))
            }
        }

        impl<'g> $op<Term<'g>> for f64 {
            type Output = Term<'g>;

            fn $method(self, other: Term<'g>) -> Term<'g> {
                other.graph.constant(self).binary(Binary::$op, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
