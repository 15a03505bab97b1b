//! Shows that no solution crosses a face, even where the flow runs along it.
//!
//! That holds if the rate is nowhere outward on the face and is Lipschitz around it. Boxes cannot
//! show it, because their padding hides a rate of exactly zero. These intervals keep zeros.

use roa_expr::math::{max, min};
use roa_expr::{Binary, Function, Op, Unary};

use crate::Bound;
use crate::cell::Face;
use crate::interval::Interval;

/// Whether `field` is shown never to carry a state of the ranges out through `face`.
pub(crate) fn is_barrier(field: &Function, bounds: &[Bound], face: Face) -> bool {
    let own = usize::from(face.axis);
    let rates = field.evaluate_with(|op| match op {
        Op::Input(axis) if axis == own => Interval::point(face.value(&bounds[axis])),
        Op::Input(axis) => bounds[axis].interval(),
        op => {
            let Interval { low, high } = Interval::of(&op).only_if(is_lipschitz(&op));
            Interval {
                low: if has_sign(&op, 1.0) { max(low, 0.0) } else { low },
                high: if has_sign(&op, -1.0) { min(high, 0.0) } else { high },
            }
        }
    });
    least(rates[own], if face.upper { -1.0 } else { 1.0 }) >= 0.0
}

/// Whether an operation that is defined on its operands has a bounded slope around them.
fn is_lipschitz(op: &Op<Interval>) -> bool {
    match *op {
        Op::Unary(Unary::Sqrt, a) | Op::Binary(Binary::Pow, a, _) => a.low > 0.0,
        Op::Unary(Unary::Asin | Unary::Acos, a) => a.size() < 1.0,
        Op::Unary(Unary::Acosh, a) => a.low > 1.0,
        Op::Unary(Unary::Cbrt, a) => a.abs().low > 0.0,
        Op::Binary(Binary::HypotSlope, a, b) => a.abs().low > 0.0 || b.abs().low > 0.0,
        _ => true,
    }
}

/// The least value of `a` times `sign`, which is 1 or -1.
fn least(a: Interval, sign: f64) -> f64 {
    if sign > 0.0 { a.low } else { -a.high }
}

/// Whether the result times `sign` is surely not negative. Nothing here is rounded.
fn has_sign(op: &Op<Interval>, sign: f64) -> bool {
    let has = |a, sign| least(a, sign) >= 0.0;
    let is_zero = |a| has(a, 1.0) && has(a, -1.0);
    match *op {
        Op::Unary(Unary::Neg, a) => has(a, -sign),
        Op::Unary(Unary::Tanh | Unary::Atan | Unary::Sinh | Unary::Asin, a)
        | Op::Unary(Unary::Asinh | Unary::Atanh, a)
        | Op::Binary(Binary::Atan2, a, _) => has(a, sign),
        Op::Unary(Unary::Square | Unary::Sin | Unary::Tan | Unary::SinTurns, a) => is_zero(a),
        Op::Binary(Binary::Hypot, a, b) => is_zero(a) && is_zero(b),
        Op::Binary(Binary::Add, a, b) => least(a, sign) >= -least(b, sign),
        Op::Binary(Binary::Sub, a, b) => least(a, sign) >= -least(b, -sign),
        Op::Binary(Binary::Mul | Binary::Div, a, b) => {
            let agree = has(a, sign) && has(b, 1.0) || has(a, -sign) && has(b, -1.0);
            agree || is_zero(a) || is_zero(b)
        }
        Op::Dot(bias, ref terms) => {
            sign * bias >= 0.0 && terms.iter().all(|&(weight, a)| has(a, sign * weight.signum()))
        }
        _ => false,
    }
}
