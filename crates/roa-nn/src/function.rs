//! Any `roa-expr` function on columns, so that what is trained is written once with what is proved.

use std::f64::consts::TAU;

use roa_expr::{Binary, Function, Op, Unary};

use crate::Column;

impl<'t> Column<'t> {
    /// The outputs of `function` at `arguments`, such as a known field at a policy's inputs.
    pub fn call(function: &Function, arguments: &[Self]) -> Vec<Self> {
        assert_eq!(arguments.len(), function.inputs(), "each input needs a column");
        function.evaluate_with(|op: Op<Self>| match op {
            Op::Input(index) => arguments[index],
            Op::Constant { value, .. } => value.into(),
            Op::Unary(op, a) => unary(op, a),
            Op::Binary(op, a, b) => binary(op, a, b),
            Op::Select(sign, a, b) => sign.step() * (a - b) + b,
            Op::Dot(bias, terms) => {
                let parts = terms.into_iter().map(|(by, a)| if by == 1.0 { a } else { by * a });
                parts.chain((bias != 0.0).then(|| bias.into())).sum()
            }
        })
    }
}

fn unary(op: Unary, a: Column) -> Column {
    match op {
        Unary::Neg => -a,
        Unary::Square => a.square(),
        Unary::Sqrt => a.sqrt(),
        Unary::Abs => a.abs(),
        Unary::Exp => a.exp(),
        Unary::Log => a.log(),
        Unary::Tanh => a.tanh(),
        Unary::Sin => a.map(f32::sin, |x, _| x.cos()),
        Unary::Cos => a.map(f32::cos, |x, _| -x.sin()),
        Unary::Tan => a.map(f32::tan, |_, value| 1.0 + value * value),
        Unary::Asin => a.map(f32::asin, |x, _| (1.0 - x * x).sqrt().recip()),
        Unary::Acos => a.map(f32::acos, |x, _| -(1.0 - x * x).sqrt().recip()),
        Unary::Atan => a.map(f32::atan, |x, _| (1.0 + x * x).recip()),
        Unary::Sinh => a.map(f32::sinh, |x, _| x.cosh()),
        Unary::Cosh => a.map(f32::cosh, |x, _| x.sinh()),
        Unary::SinTurns => unary(Unary::Sin, TAU * a),
        Unary::CosTurns => unary(Unary::Cos, TAU * a),
        Unary::Asinh => a.map(f32::asinh, |x, _| x.hypot(1.0).recip()),
        Unary::Acosh => a.map(f32::acosh, |x, _| (x * x - 1.0).sqrt().recip()),
        Unary::Atanh => a.map(f32::atanh, |x, _| (1.0 - x * x).recip()),
        Unary::Cbrt => a.map(f32::cbrt, |_, value| (3.0 * value * value).recip()),
        Unary::Sigmoid => a.sigmoid(),
    }
}

fn binary<'t>(op: Binary, a: Column<'t>, b: Column<'t>) -> Column<'t> {
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Pow => a.zip(b, f32::powf, |a, b| [b * a.powf(b - 1.0), a.powf(b) * a.ln()]),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Atan2 => a.zip(b, f32::atan2, |y, x| [over_length(x, y, 2), -over_length(y, x, 2)]),
        Binary::Hypot => a.zip(b, f32::hypot, |a, b| [over_length(a, b, 1), over_length(b, a, 1)]),
        Binary::HypotSlope => a.zip(
            b,
            |a, b| over_length(a, b, 1),
            |a, b| [b, -a].map(|factor| factor * over_length(b, a, 3)),
        ),
    }
}

/// `a` over a power of the length of (a, b). It is zero at the origin, so that no NaN is trained on.
fn over_length(a: f32, b: f32, power: i32) -> f32 {
    if a == 0.0 { 0.0 } else { a / a.hypot(b).powi(power) }
}
