//! How far V, computed in floating point, can fall below its true value.

use std::f64::consts::TAU;

use roa_expr::math::{ABSOLUTE_ERROR, RELATIVE_ERROR};
use roa_expr::{Binary, Function, Op, Unary};

use crate::curve::{Curve, steepness};
use crate::form::Shape;
use crate::interval::{Interval, down, up};
use crate::lanes::{LANES, Lanes};
use crate::period::PERIOD_DOUBT;
use crate::polynomial::Polynomial;
use crate::program::Program;
use crate::{Bound, Lyapunov, Reason};

/// Batches of boxes to examine. Single precision is coarse enough to be worth a tighter bound.
const BATCHES: [usize; 2] = [8, 256];
/// A margin is finite only if V is bounded on every box, which may take this many batches.
const MAX_BATCHES: usize = 2048;
/// Covers the rounding of the few sums and products in each error bound.
const SAFETY: f64 = 1.0 + 1e-9;

/// How V is computed: from the operations of its `Function` in order, with the sums of a dot
/// product in any order, fused or not, and with the state and every constant rounded first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// In `f64`, by `roa-expr` or with library functions that are within 16 ulp.
    Double,
    /// In `f32`, with library functions that are within 4 ulp.
    Single,
}

/// A margin such that a state in the ranges has V ≤ `level` whenever its computed V is at most
/// `level - margin`, even if that threshold is rounded to the same precision.
///
/// # Errors
/// If the parts do not fit together, or V may be undefined or overflow in the ranges.
pub fn rounding_margin(
    lyapunov: &Lyapunov,
    bounds: &[Bound],
    level: f64,
    precision: Precision,
) -> Result<f64, Reason> {
    let function = lyapunov.checked(bounds)?;
    let (n, model) = (bounds.len(), Model::new(precision));
    let polynomial =
        if let Lyapunov::Series(series) = lyapunov { Polynomial::new(series) } else { None };
    let mut program = Program::new(n, 0.0);
    let result = match polynomial {
        Some(_) => program.reserve(1),
        None => program.append(&function, &(0..n).collect::<Vec<_>>()),
    };
    let (mut forms, mut scratch) = (program.forms(n, Shape::Cube), Vec::new());
    let (mut middle, mut radius) = (vec![Lanes::ZERO; n], vec![Lanes::ZERO; n]);

    let whole = bounds.iter().map(|bound| Interval { low: bound.low, high: bound.high }).collect();
    let mut parts = vec![Part { spans: whole, depth: 0, margin: f64::INFINITY }];
    for batch in 0..MAX_BATCHES {
        if batch >= BATCHES[precision as usize] && parts[parts.len() - 1].margin.is_finite() {
            break;
        }
        let worst = parts.split_off(parts.len().saturating_sub(LANES / 2));
        let mut halves: Vec<Part> = worst.iter().flat_map(Part::halves).collect();
        for axis in 0..n {
            for (lane, part) in halves.iter().enumerate() {
                middle[axis].0[lane] = part.spans[axis].middle();
                radius[axis].0[lane] = part.spans[axis].radius();
            }
            forms.slopes_mut(axis)[axis] = radius[axis];
            forms.set(axis, middle[axis], Lanes::ZERO);
        }
        if let Some(polynomial) = &polynomial {
            polynomial.enclose((&middle, &radius), &mut scratch, &mut forms, &result);
        }
        program.run(0..program.position(), &mut forms);
        for (lane, mut part) in halves.drain(..).enumerate() {
            // Where V is well above the level, a large error does no harm.
            let height = down(forms.forms[result[0]].low.0[lane] - level).max(0.0);
            part.margin = part.margin.min(up(model.error(&function, bounds, &part.spans) - height));
            parts.insert(parts.partition_point(|other| other.margin <= part.margin), part);
        }
    }
    let worst = &parts[parts.len() - 1];
    let margin = worst.margin.max(0.0);
    let margin = up(margin + 4.0 * model.unit * (level.abs() + margin) + model.least);
    let place = || worst.spans.iter().map(|span| span.middle()).collect();
    if margin.is_finite() { Ok(margin) } else { Err(Reason::Undecided(place())) }
}

/// A box, and a margin that is enough in it.
#[derive(Clone)]
struct Part {
    spans: Vec<Interval>,
    depth: usize,
    margin: f64,
}

impl Part {
    fn halves(&self) -> [Self; 2] {
        let axis = self.depth % self.spans.len();
        let half = Self { depth: self.depth + 1, ..self.clone() };
        let mut halves = [half.clone(), half];
        halves[0].spans[axis].high = self.spans[axis].middle();
        halves[1].spans[axis].low = self.spans[axis].middle();
        halves
    }
}

/// The errors of one kind of floating point.
struct Model {
    /// The relative errors of one rounding and of an elementary function.
    unit: f64,
    library: f64,
    /// The absolute error of underflow, even if it flushes to zero, and the largest number.
    least: f64,
    largest: f64,
}

/// A range that holds both the true and the computed value, and a bound on their distance.
#[derive(Clone, Copy)]
struct Computed {
    range: Interval,
    error: f64,
}

impl Model {
    fn new(precision: Precision) -> Self {
        let (epsilon, library, largest) = match precision {
            Precision::Double => (f64::EPSILON, 3.0 * RELATIVE_ERROR, f64::MAX),
            Precision::Single => {
                (f32::EPSILON.into(), 4.0 * f64::from(f32::EPSILON), f32::MAX.into())
            }
        };
        // The extra part covers a number that is rounded to `f64` and then to `f32`.
        Self { unit: 0.501 * epsilon, library, least: ABSOLUTE_ERROR, largest }
    }

    /// A bound on the error of `function` on a box, or NaN.
    fn error(&self, function: &Function, bounds: &[Bound], spans: &[Interval]) -> f64 {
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
        let (rounding, library) = (self.unit * size, self.library * size);
        match *op {
            Op::Input(_) | Op::Select(..) => f64::NAN,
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
