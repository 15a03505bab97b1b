//! The functions and constants that an equation may name.

use std::f64::consts::{E, LOG2_E, LOG10_E, PI};

use crate::{Term, Unary};

const CONSTANTS: [(&str, f64); 3] = [("pi", PI), ("π", PI), ("e", E)];

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Unary(Unary),
    /// The natural logarithm times the logarithm of e in another base.
    Logarithm(f64),
    Atan2,
    Hypot,
    Min,
    Max,
    Pow,
    Clip,
    Sat,
    Relu,
}

/// Each function under its names, the usual one first.
const FUNCTIONS: &[(&[&str], Builtin)] = &[
    (&["sin"], Builtin::Unary(Unary::Sin)),
    (&["cos"], Builtin::Unary(Unary::Cos)),
    (&["tan"], Builtin::Unary(Unary::Tan)),
    (&["asin", "arcsin"], Builtin::Unary(Unary::Asin)),
    (&["acos", "arccos"], Builtin::Unary(Unary::Acos)),
    (&["atan", "arctan"], Builtin::Unary(Unary::Atan)),
    (&["atan2", "arctan2"], Builtin::Atan2),
    (&["sinh"], Builtin::Unary(Unary::Sinh)),
    (&["cosh"], Builtin::Unary(Unary::Cosh)),
    (&["tanh"], Builtin::Unary(Unary::Tanh)),
    (&["asinh", "arcsinh"], Builtin::Unary(Unary::Asinh)),
    (&["acosh", "arccosh"], Builtin::Unary(Unary::Acosh)),
    (&["atanh", "arctanh"], Builtin::Unary(Unary::Atanh)),
    (&["exp"], Builtin::Unary(Unary::Exp)),
    (&["log", "ln"], Builtin::Unary(Unary::Log)),
    (&["log2"], Builtin::Logarithm(LOG2_E)),
    (&["log10"], Builtin::Logarithm(LOG10_E)),
    (&["sqrt"], Builtin::Unary(Unary::Sqrt)),
    (&["cbrt"], Builtin::Unary(Unary::Cbrt)),
    (&["pow"], Builtin::Pow),
    (&["hypot"], Builtin::Hypot),
    (&["abs"], Builtin::Unary(Unary::Abs)),
    (&["min"], Builtin::Min),
    (&["max"], Builtin::Max),
    (&["clip", "clamp"], Builtin::Clip),
    (&["sat"], Builtin::Sat),
    (&["relu"], Builtin::Relu),
    (&["sigmoid"], Builtin::Unary(Unary::Sigmoid)),
];

/// The nearest float to the constant called `name`.
pub(crate) fn constant(name: &str) -> Option<f64> {
    CONSTANTS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        FUNCTIONS.iter().find(|entry| entry.0.contains(&name)).map(|entry| entry.1)
    }

    /// The usual name of each function.
    pub fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|entry| entry.0[0])
    }

    /// The function's value, or the rest of a sentence about it that says why there is none.
    pub fn call<'g>(self, arguments: &[Term<'g>]) -> Result<Term<'g>, String> {
        Ok(match (self, arguments) {
            (Self::Unary(op), &[a]) => a.unary(op),
            (Self::Logarithm(factor), &[a]) => a.log() * a.graph.rounded(factor),
            (Self::Atan2, &[y, x]) => y.atan2(x),
            (Self::Hypot, &[a, b]) => a.hypot(b),
            (Self::Min, &[a, b]) => a.min(b),
            (Self::Max, &[a, b]) => a.max(b),
            (Self::Pow, &[a, b]) => a.pow(b),
            (Self::Clip, &[a, low, high]) => a.clip(low, high),
            (Self::Sat, &[a]) => a.clip(a.graph.constant(-1.0), a.graph.constant(1.0)),
            (Self::Sat, &[a, limit]) => saturate(a, -limit, limit)?,
            (Self::Sat, &[a, low, high]) => saturate(a, low, high)?,
            (Self::Relu, &[a]) => a.max(a.graph.constant(0.0)),
            _ => return Err(self.miscounted(arguments.len())),
        })
    }

    fn miscounted(self, count: usize) -> String {
        let wanted = match self {
            Self::Unary(_) | Self::Logarithm(_) | Self::Relu => "1 argument",
            Self::Atan2 => "2 arguments (y, x)",
            Self::Hypot | Self::Min | Self::Max | Self::Pow => "2 arguments",
            Self::Clip => "3 arguments (value, low, high)",
            Self::Sat => "(value), (value, limit) or (value, low, high) as arguments",
        };
        let remedy = match (self, count) {
            (Self::Unary(Unary::Atan), 2) => "; for the angle of a point, write `atan2(y, x)`",
            (Self::Unary(Unary::Log), 2) => "; for another base, write `log(x)/log(base)`",
            (Self::Hypot | Self::Min | Self::Max, 3..) => "; put one call inside another",
            _ => "",
        };
        format!("takes {wanted}, not {count}{remedy}")
    }
}

/// Limits in the wrong order would make the result a constant, which nobody means.
fn saturate<'g>(a: Term<'g>, low: Term<'g>, high: Term<'g>) -> Result<Term<'g>, String> {
    match (low.constant_value(), high.constant_value()) {
        (Some(low), Some(high)) if low > high => {
            Err(format!("has a lower limit of {low}, which is above its upper limit of {high}"))
        }
        _ => Ok(a.clip(low, high)),
    }
}
