//! Arithmetic on columns.
//!
//! Each operation goes on dfdx's tape as a custom one over plain slices, because dfdx's own walk
//! an index iterator and do not vectorise.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

use crate::Tape;
use crate::tape::Node;

/// A number for each row of a chunk, which remembers how it depends on the networks.
///
/// `+ - * /` work between columns and with an `f64` on either side.
#[derive(Clone, Copy)]
pub struct Column<'t>(Source<'t>);

#[derive(Clone, Copy)]
enum Source<'t> {
    Constant(f32),
    Node(&'t Tape, usize),
}

impl From<f64> for Column<'_> {
    fn from(value: f64) -> Self {
        Self(Source::Constant(value as f32))
    }
}

impl<'t> Column<'t> {
    pub(crate) fn on(tape: &'t Tape, index: usize) -> Self {
        Self(Source::Node(tape, index))
    }

    pub(crate) fn node(self, tape: &Tape) -> Rc<Node> {
        match self.0 {
            Source::Constant(value) => tape.push(vec![value; tape.rows()], false).1,
            Source::Node(tape, index) => tape.node(index),
        }
    }

    /// Any function of one number, given its `slope` from the argument and the result.
    pub fn map(
        self,
        value: impl Fn(f32) -> f32,
        slope: impl Fn(f32, f32) -> f32 + 'static,
    ) -> Self {
        let (tape, input) = match self.0 {
            Source::Constant(constant) => return Self(Source::Constant(value(constant))),
            Source::Node(tape, index) => (tape, tape.node(index)),
        };
        let trained = input.tensor.is_some();
        let (column, output) = tape.push(input.values.iter().map(|&x| value(x)).collect(), trained);
        if trained {
            tape.on_backward(move |gradients| {
                let seed = output.take_gradient(gradients);
                chain(input.gradient(gradients), &seed, [&input, &output], slope);
            });
        }
        column
    }

    /// A function of two numbers, given its two partial derivatives.
    pub(crate) fn zip(
        self,
        other: Self,
        value: impl Fn(f32, f32) -> f32,
        slopes: impl Fn(f32, f32) -> [f32; 2] + 'static,
    ) -> Self {
        let (tape, left, right) = match (self.0, other.0) {
            (_, Source::Constant(b)) => {
                return self.map(|a| value(a, b), move |a, _| slopes(a, b)[0]);
            }
            (Source::Constant(a), _) => {
                return other.map(|b| value(a, b), move |b, _| slopes(a, b)[1]);
            }
            (Source::Node(tape, _), _) => (tape, self.node(tape), other.node(tape)),
        };
        let trained = left.tensor.is_some() || right.tensor.is_some();
        let values = left.values.iter().zip(&right.values).map(|(&a, &b)| value(a, b));
        let (column, output) = tape.push(values.collect(), trained);
        if trained {
            tape.on_backward(move |gradients| {
                let seed = output.take_gradient(gradients);
                chain(left.gradient(gradients), &seed, [&left, &right], |a, b| slopes(a, b)[0]);
                chain(right.gradient(gradients), &seed, [&left, &right], |a, b| slopes(a, b)[1]);
            });
        }
        column
    }

    /// The same numbers, through which no gradient flows.
    pub fn detach(self) -> Self {
        match self.0 {
            Source::Constant(_) => self,
            Source::Node(tape, index) => tape.push(tape.node(index).values.clone(), false).0,
        }
    }

    /// x².
    pub fn square(self) -> Self {
        self.map(|x| x * x, |x, _| 2.0 * x)
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        self.map(f32::sqrt, |_, root| 0.5 / root)
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        self.map(f32::exp, |_, value| value)
    }

    /// The natural logarithm.
    pub fn log(self) -> Self {
        self.map(f32::ln, |x, _| x.recip())
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        self.map(f32::tanh, |_, value| 1.0 - value * value)
    }

    /// |x|.
    pub fn abs(self) -> Self {
        self.map(f32::abs, |x, _| x.signum())
    }

    /// max(x, 0): the hinge. NaN stays NaN.
    pub fn relu(self) -> Self {
        self.max(0.0)
    }

    /// log(1 + exp x): a smooth hinge.
    pub fn softplus(self) -> Self {
        self.map(|x| x.max(0.0) + (-x.abs()).exp().ln_1p(), |x, _| logistic(x))
    }

    /// 1 / (1 + exp -x).
    pub fn sigmoid(self) -> Self {
        self.map(logistic, |_, value| value * (1.0 - value))
    }

    /// One where x >= 0, and otherwise zero.
    pub fn step(self) -> Self {
        self.detach().map(|x| indicator(x >= 0.0), |_, _| 0.0)
    }

    /// x²/2 up to |x| = `knee` and linear beyond, so that outliers pull no harder than the knee.
    pub fn huber(self, knee: f64) -> Self {
        let held = move |x: f32| x.max(-knee as f32).min(knee as f32);
        self.map(move |x| held(x) * (x - 0.5 * held(x)), move |x, _| held(x))
    }

    /// The larger of two. NaN in `self` stays NaN.
    pub fn max(self, other: impl Into<Self>) -> Self {
        let slopes = |a, b| [indicator(a > b), indicator(a <= b)];
        self.zip(other.into(), |a, b| if a <= b { b } else { a }, slopes)
    }

    /// The smaller of two. NaN in `self` stays NaN.
    pub fn min(self, other: impl Into<Self>) -> Self {
        let slopes = |a, b| [indicator(a < b), indicator(a >= b)];
        self.zip(other.into(), |a, b| if a >= b { b } else { a }, slopes)
    }

    /// The sum of the products of matching columns.
    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        left.iter().zip(right).map(|(&a, &b)| a * b).sum()
    }
}

/// The chain rule. A row with a zero seed adds nothing even where the slope is infinite.
fn chain(
    gradient: Option<&mut Vec<f32>>,
    seed: &[f32],
    [first, second]: [&Rc<Node>; 2],
    slope: impl Fn(f32, f32) -> f32,
) {
    let Some(gradient) = gradient else { return };
    let arguments = first.values.iter().zip(&second.values);
    for ((sum, &seed), (&a, &b)) in gradient.iter_mut().zip(seed).zip(arguments) {
        let part = seed * slope(a, b);
        *sum += if seed == 0.0 { 0.0 } else { part };
    }
}

#[inline]
fn indicator(condition: bool) -> f32 {
    if condition { 1.0 } else { 0.0 }
}

#[inline]
fn logistic(x: f32) -> f32 {
    (1.0 + (-x).exp()).recip()
}

macro_rules! operator {
    ($name:ident, $method:ident, $slopes:expr) => {
        impl<'t, Other: Into<Column<'t>>> $name<Other> for Column<'t> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.zip(other.into(), f32::$method, $slopes)
            }
        }

        impl<'t> $name<Column<'t>> for f64 {
            type Output = Column<'t>;

            fn $method(self, other: Column<'t>) -> Column<'t> {
                Column::from(self).$method(other)
            }
        }
    };
}

operator!(Add, add, |_, _| [1.0, 1.0]);
operator!(Sub, sub, |_, _| [1.0, -1.0]);
operator!(Mul, mul, |a, b| [b, a]);
operator!(Div, div, |a, b| [1.0 / b, -a / b / b]);

impl Neg for Column<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Sum for Column<'_> {
    fn sum<I: Iterator<Item = Self>>(columns: I) -> Self {
        columns.reduce(Add::add).unwrap_or(0.0.into())
    }
}
