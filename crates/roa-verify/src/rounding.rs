//! A running bound on the error of a function that is computed in floating point.

use std::f64::consts::TAU;

use roa_expr::math::{ABSOLUTE_ERROR, RELATIVE_ERROR};
use roa_expr::{Binary, Function, Op, Unary};

use crate::Bound;
use crate::curve::{Curve, steepness};
use crate::interval::{Interval, TINY};
use crate::period::PERIOD_DOUBT;
use crate::surface::hypot;

/// Covers the rounding of the few sums and products in each error bound.
const SAFETY: f64 = 1.0 + 1e-9;
/// Above the least normal `f32`, with room for the few underflows within one operation.
const SINGLE_UNDERFLOW: f64 = 1e-35;

/// How V is computed: from the operations of its `Function` in order, with the sums of a dot
/// product in any order, fused or not, and with the state and every constant rounded first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// In `f64`, by `roa-expr` or with library functions that are within 16 ulp.
    Double,
    /// In `f32`, with library functions that are within 4 ulp.
    Single,
}

/// The errors of one kind of floating point.
pub(crate) struct Arithmetic {
    /// The relative errors of one rounding and of an elementary function.
    pub unit: f64,
    library: f64,
    /// The absolute error of underflow, even if it flushes to zero, and the largest number.
    pub least: f64,
    largest: f64,
}

/// A range that holds both the true and the computed value, and a bound on their distance.
#[derive(Clone, Copy)]
struct Computed {
    range: Interval,
    error: f64,
}

impl Arithmetic {
    pub fn new(precision: Precision) -> Self {
        let single = f64::from(f32::EPSILON);
        let (epsilon, library, least, largest) = match precision {
            Precision::Double => (f64::EPSILON, 3.0 * RELATIVE_ERROR, TINY, f64::MAX),
            Precision::Single => (single, 4.0 * single, SINGLE_UNDERFLOW, f32::MAX.into()),
        };
        // The extra part covers a number that is rounded to `f64` and then to `f32`.
        Self { unit: 0.501 * epsilon, library, least, largest }
    }

    /// A bound on the error of `function` on a box, or NaN.
    pub fn error(&self, function: &Function, bounds: &[Bound], spans: &[Interval]) -> f64 {
        let results = function.evaluate_with(|op: Op<Computed>| {
            let (range, error) = match op {
                Op::Input(axis) => {
                    let Bound { low, high, periodic } = bounds[axis];
                    let doubt = f64::from(periodic) * 4.0 * PERIOD_DOUBT * (low.abs() + high.abs());
                    (spans[axis], self.unit * spans[axis].size() + doubt)
                }
                _ => {
                    let range = Interval::of(&op.map(|operand| operand.range));
                    (range, self.step_error(&op, range.size()))
                }
            };
            let error = error * SAFETY + self.least;
            let wide = range + Interval::around(0.0, error);
            let overflow = if wide.size() < self.largest { 0.0 } else { f64::NAN };
            Computed { range: wide.only_if(overflow == 0.0), error: error + overflow }
        });
        results[0].error
    }

    /// The error that an operation passes on and adds, given a bound on its result.
    fn step_error(&self, op: &Op<Computed>, size: f64) -> f64 {
        let (rounding, library) = (self.unit * size, self.library * size + ABSOLUTE_ERROR);
        match *op {
            Op::Input(_) | Op::Select(..) | Op::Binary(Binary::HypotSlope, ..) => f64::NAN,
            Op::Constant { exact, .. } => rounding + f64::from(!exact) * f64::EPSILON * size,
            Op::Unary(Unary::Neg | Unary::Abs, a) => a.error,
            Op::Unary(Unary::Square, a) => 2.0 * a.range.size() * a.error + rounding,
            Op::Unary(Unary::Sqrt, a) => {
                (steepness(Unary::Sqrt, a.range) * a.error).min(a.error.sqrt()) + rounding
            }
            // Generated code multiplies by a rounded 2π.
            Op::Unary(Unary::SinTurns | Unary::CosTurns, a) => {
                TAU * (a.error + 3.0 * self.unit * a.range.size()) + self.library
            }
            Op::Unary(op, a) => steepness(op, a.range) * a.error + library,
            Op::Binary(Binary::Add | Binary::Sub, a, b) => a.error + b.error + rounding,
            Op::Binary(Binary::Min | Binary::Max, a, b) => a.error + b.error,
            Op::Binary(Binary::Mul, a, b) => {
                a.range.size() * b.error + b.range.size() * a.error + rounding
            }
            Op::Binary(Binary::Div, a, b) => {
                (a.error + size * b.error) * b.range.reciprocal().size() + rounding
            }
            Op::Binary(Binary::Pow, a, b) => {
                let log = Curve::Unary(Unary::Log).range(a.range).size();
                let by_base = b.range.size() * a.range.reciprocal().size() * a.error;
                size * (by_base + log * b.error) + library * (1.0 + log * b.range.size())
            }
            Op::Binary(Binary::Hypot, a, b) => a.error + b.error + library,
            Op::Binary(Binary::Atan2, y, x) => {
                (y.error + x.error) * hypot(y.range, x.range).reciprocal().size() + library
            }
            Op::Dot(bias, ref terms) => {
                let (mut passed, mut total) = (0.0, bias.abs());
                for &(weight, term) in terms {
                    passed += weight.abs() * term.error + self.least * (1.0 + term.range.size());
                    total += weight.abs() * term.range.size();
                }
                let share = (terms.len() + 2) as f64 * self.unit;
                let sound = share < 0.5 && 2.0 * total < self.largest;
                if sound { passed + total * share / (1.0 - share) } else { f64::NAN }
            }
        }
    }
}
