//! What is to be proved, and how much work may go into it.

use roa_expr::{Function, Op, Quadratic, Series};

use crate::Reason;
use crate::interval::Interval;
use crate::polynomial::Polynomial;

/// The most states in a claim. The core's cost grows with their fourth power.
const MAX_STATES: usize = 32;
/// The most states for which boxes are tried. Above it only the core can prove a level.
pub(crate) const MAX_BOX_STATES: usize = 16;

/// The range of one state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Whether the two ends are the same state. Unless [`is_periodic`](crate::is_periodic) shows
    /// that of both the field and V, they are faces all the same, and the region lies between them.
    pub periodic: bool,
}

impl Bound {
    pub(crate) fn interval(&self) -> Interval {
        Interval { low: self.low, high: self.high }
    }
}

/// The function V whose sublevel set is the region.
#[derive(Clone, Debug)]
pub enum Lyapunov {
    /// If it equals the goal's quadratic, the core proves levels of it without any boxes.
    Quadratic(Quadratic),
    /// Without periodic axes, this has the tightest and quickest bounds.
    Series(Series),
    /// Any function with one output.
    Function(Function),
}

/// What the states of the region do.
#[derive(Clone, Debug)]
pub enum Goal {
    /// They converge to an equilibrium at the quadratic's centre, to within rounding or a
    /// millionth of the ranges. The matrix P must make PA + A'P negative definite for the
    /// Jacobian A there.
    Equilibrium(Quadratic),
    /// They reach the set where V is at most this level, and stay in it. That set may have several
    /// parts, and nothing is shown of the field within it.
    InnerLevel(f64),
}

/// A statement about the sublevel sets of V.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The rate of each state.
    pub field: Function,
    /// The range of each of at most 32 states. The region is part of these, and never leaves them.
    pub bounds: Vec<Bound>,
    /// V.
    pub lyapunov: Lyapunov,
    /// Where the states go.
    pub goal: Goal,
}

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most boxes to examine. The default is 10⁸.
    pub boxes: u64,
    /// Whether to look for failing points. That ends a search sooner, and has no part in a proof.
    pub counterexamples: bool,
    /// Called often, from any thread. The search ends once it returns true.
    pub cancel: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl Default for Limits<'_> {
    fn default() -> Self {
        Self { boxes: 100_000_000, counterexamples: true, cancel: None }
    }
}

impl Limits<'_> {
    pub(crate) fn cancelled(&self) -> bool {
        self.cancel.is_some_and(|cancel| cancel())
    }
}

impl Lyapunov {
    /// V as a function of the states in `bounds`, once its shape and theirs are checked.
    pub(crate) fn checked(&self, bounds: &[Bound]) -> Result<Function, Reason> {
        if bounds.len() > MAX_STATES {
            return Err(Reason::TooManyStates { states: bounds.len(), limit: MAX_STATES });
        }
        if bounds.is_empty() {
            return Err(Reason::Malformed("there are no states".to_owned()));
        }
        for &Bound { low, high, .. } in bounds {
            if !(low < high && (high - low).is_finite()) {
                return Err(Reason::Malformed(format!("[{low}, {high}] is not a range")));
            }
        }
        let function = match self {
            Self::Quadratic(quadratic) => quadratic.validate().map(|()| quadratic.function())?,
            Self::Series(series) => series.validate().map(|()| series.function())?,
            Self::Function(function) => function.clone(),
        };
        check_function("V", &function, bounds.len(), 1)?;
        Ok(function)
    }

    /// The tight enclosure of a series that was checked, if it has one.
    pub(crate) fn polynomial(&self) -> Option<Polynomial> {
        if let Self::Series(series) = self { Polynomial::new(series) } else { None }
    }
}

pub(crate) fn check_function(
    name: &str,
    function: &Function,
    inputs: usize,
    outputs: usize,
) -> Result<(), Reason> {
    let (takes, gives) = (function.inputs(), function.outputs());
    if (takes, gives) != (inputs, outputs) {
        let fault = format!("{name} maps {takes} numbers to {gives}, not {inputs} to {outputs}");
        return Err(Reason::Malformed(fault));
    }
    if function.ops().iter().any(|op| matches!(op, Op::Select(..))) {
        return Err(Reason::Malformed(format!("{name} holds the derivative of a kink, a jump")));
    }
    Ok(())
}
