//! Rewrites a function in the few operations that generated code has.
//!
//! The result is the same real function, so a rounding margin found for it covers the rewriting.

use crate::ExportError;
use roa_expr::{Binary, Function, Graph, Op, Term, Unary};
use std::f64::consts::{FRAC_1_PI, FRAC_PI_2};

pub(crate) fn lower(function: &Function) -> Result<Function, ExportError> {
    let graph = Graph::new(function.inputs());
    let inputs = graph.inputs();
    let mut has_kink = false;
    let outputs = function.evaluate_with(|op: Op<Term>| match op {
        Op::Input(index) => inputs[index],
        Op::Constant { value, exact: true } => graph.constant(value),
        Op::Constant { value, exact: false } => graph.rounded(value),
        Op::Unary(op, a) => unary(&graph, op, a),
        Op::Binary(op, a, b) => match op {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a * b,
            Binary::Div => a / b,
            Binary::Pow => (b * a.log()).exp(),
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::Hypot => hypot(&graph, a, b),
            Binary::Atan2 => {
                // This is the length plus b, without the cancellation where b is negative.
                let beyond = a.square() / (hypot(&graph, a, b) + b.abs());
                2.0 * (a / (beyond + (b + b.abs()))).atan()
            }
            Binary::HypotSlope => {
                has_kink = true;
                a
            }
        },
        Op::Select(sign, ..) => {
            has_kink = true;
            sign
        }
        Op::Dot(bias, terms) => {
            let (weights, terms): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
            graph.dot(bias, &weights, &terms)
        }
    });
    if has_kink { Err(ExportError::Kink) } else { Ok(graph.function(&outputs)) }
}

fn hypot<'g>(graph: &'g Graph, a: Term<'g>, b: Term<'g>) -> Term<'g> {
    unary(graph, Unary::Sqrt, a.square() + b.square())
}

fn unary<'g>(graph: &'g Graph, op: Unary, a: Term<'g>) -> Term<'g> {
    let cos_sin = || graph.turns(a * graph.rounded(0.5 * FRAC_1_PI));
    let of = |op, a| unary(graph, op, a);
    // An odd function, from a formula that holds for what is not negative.
    let odd = |half: &dyn Fn(Term<'g>) -> Term<'g>| {
        half(a.max(graph.constant(0.0))) - half((-a).max(graph.constant(0.0)))
    };
    match op {
        Unary::Neg => -a,
        Unary::Square => a.square(),
        // The margin takes a root to be rounded once. The product stands for a second rounding.
        Unary::Sqrt => a.sqrt() * graph.rounded(1.0),
        Unary::Abs => a.abs(),
        Unary::Exp => a.exp(),
        Unary::Log => a.log(),
        Unary::Sin => cos_sin().1,
        Unary::Cos => cos_sin().0,
        Unary::Tan => cos_sin().1 / cos_sin().0,
        Unary::Asin => 2.0 * (a / (1.0 + of(Unary::Sqrt, (1.0 - a) * (1.0 + a)))).atan(),
        Unary::Acos => graph.rounded(FRAC_PI_2) - of(Unary::Asin, a),
        Unary::Atan => a.atan(),
        Unary::Sinh => a.tanh() * of(Unary::Cosh, a),
        Unary::Cosh => 0.5 * (a.exp() + (-a).exp()),
        Unary::Tanh => a.tanh(),
        Unary::SinTurns => graph.turns(a).1,
        Unary::CosTurns => graph.turns(a).0,
        Unary::Asinh => odd(&|a| (a + hypot(graph, a, graph.constant(1.0))).log()),
        Unary::Acosh => (a + of(Unary::Sqrt, a - 1.0) * of(Unary::Sqrt, a + 1.0)).log(),
        Unary::Atanh => 0.5 * ((1.0 + a) / (1.0 - a)).log(),
        Unary::Cbrt => odd(&|a| (a.log() / 3.0).exp()),
        Unary::Sigmoid => 0.5 + 0.5 * (0.5 * a).tanh(),
    }
}
