//! Shows from its structure that a function is periodic in a state.

use std::f64::consts::{PI, TAU};

use roa_expr::{Binary, Function, Op, Unary};

use crate::interval::Interval;

/// A wave that advances within this share of a whole number of turns in one period is read as
/// advancing exactly that far. It allows for a period such as 2π having been rounded to a float.
pub(crate) const PERIOD_DOUBT: f64 = 1.0 / (1u64 << 44) as f64;

/// What adding one period to the state does to a value.
#[derive(Clone, Copy)]
enum Change {
    Constant(Interval),
    None,
    /// It adds this constant.
    Drift(Interval),
    Unknown,
}

/// Whether `function` repeats when `period` is added to the input `state`. False may also mean
/// that its form does not show it: the state must enter only through sines, cosines and tangents
/// of whole multiples of its angle.
pub fn is_periodic(function: &Function, state: usize, period: f64) -> bool {
    let changes = function.evaluate_with(|op| match op {
        Op::Input(index) if index == state => Change::Drift(Interval::point(period)),
        Op::Input(_) => Change::None,
        op => change(&op),
    });
    changes.iter().all(is_steady)
}

fn is_steady(change: &Change) -> bool {
    matches!(change, Change::Constant(_) | Change::None)
}

fn change(op: &Op<Change>) -> Change {
    use Change::{Constant, Drift, Unknown};

    if op.operands().all(|operand| matches!(operand, Constant(_))) {
        let value = |a: &Change| if let Constant(a) = a { *a } else { Interval::UNDEFINED };
        return Constant(Interval::of(&op.map(value)));
    }
    match *op {
        _ if op.operands().all(is_steady) => Change::None,
        _ if op.operands().any(|operand| matches!(operand, Unknown)) => Unknown,
        Op::Unary(Unary::Sin | Unary::Cos, Drift(drift)) => wave(drift, TAU),
        Op::Unary(Unary::Tan, Drift(drift)) => wave(drift, PI),
        Op::Unary(Unary::SinTurns | Unary::CosTurns, Drift(drift)) => wave(drift, 1.0),
        Op::Unary(Unary::Neg, _) | Op::Binary(Binary::Add | Binary::Sub, ..) | Op::Dot(..) => {
            let drift = |a: &Change| if let Drift(a) = a { *a } else { Interval::point(0.0) };
            Drift(Interval::of(&match op.map(drift) {
                Op::Dot(_, terms) => Op::Dot(0.0, terms),
                op => op,
            }))
        }
        Op::Binary(Binary::Mul, Drift(a), Constant(b))
        | Op::Binary(Binary::Mul, Constant(b), Drift(a)) => Drift(a * b),
        Op::Binary(Binary::Div, Drift(a), Constant(b)) => Drift(a / b),
        _ => Unknown,
    }
}

fn wave(drift: Interval, turn: f64) -> Change {
    let turns = drift / Interval::outward(turn, turn);
    let whole = turns.middle().round();
    let repeats = (turns - Interval::point(whole)).size() < PERIOD_DOUBT * whole.abs();
    if repeats { Change::None } else { Change::Unknown }
}
