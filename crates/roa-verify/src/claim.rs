//! What is to be proved, and how much work may go into it.

use roa_expr::{Function, Graph, Op, Quadratic, Series};
use roa_math::Observer;
use roa_sim::{Axis, Domain, Plant};

use crate::interval::Interval;
use crate::polynomial::Polynomial;
use crate::{Frame, Reason, Walled};

/// The most states in a claim. The core's cost grows with their fourth power.
pub(crate) const MAX_STATES: usize = 32;
/// With more states than this, boxes are too many for any V but a quadratic.
pub const BOXED_STATES: usize = 6;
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
    /// The bound of each of a domain's states.
    pub fn of(domain: &Domain) -> Vec<Self> {
        domain
            .axes()
            .iter()
            .map(|&Axis { low, high, periodic }| Self { low, high, periodic })
            .collect()
    }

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
    /// A series on a window of the ranges, with walls around it.
    Walled(Walled),
    /// Any of the others, of a frame's coordinates. The matrix of the goal is in those too.
    Framed(Frame, Box<Self>),
}

/// What the states of the region do.
#[derive(Clone, Debug, PartialEq)]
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
    /// A function of the states, each of whose outputs is negative throughout the region.
    pub constraints: Option<Function>,
    /// V.
    pub lyapunov: Lyapunov,
    /// Where the states go.
    pub goal: Goal,
}

impl Claim {
    /// The claim about a plant, unless its rates are code.
    pub fn new(plant: &Plant, lyapunov: Lyapunov, goal: Goal) -> Option<Self> {
        let (field, constraints) = (plant.equations()?.clone(), plant.constraints().cloned());
        Some(Self { field, bounds: Bound::of(plant.domain()), constraints, lyapunov, goal })
    }
}

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most boxes to examine. The default is 10⁸.
    pub boxes: u64,
    /// Whether to look for failing points. That ends a search sooner, and has no part in a proof.
    pub counterexamples: bool,
    /// Is asked often, from any thread, whether to cancel the search.
    pub observer: &'a dyn Observer,
}

impl Default for Limits<'_> {
    fn default() -> Self {
        Self { boxes: 100_000_000, counterexamples: true, observer: &() }
    }
}

impl Lyapunov {
    /// The function from a state to V.
    ///
    /// # Panics
    /// If its parts do not fit each other.
    pub fn function(&self) -> Function {
        match self {
            Self::Quadratic(quadratic) => quadratic.function(),
            Self::Series(series) => series.function(),
            Self::Function(function) => function.clone(),
            Self::Walled(walled) => walled.function(),
            Self::Framed(frame, inner) => {
                let graph = Graph::new(frame.centre().len());
                let coordinates = graph.call(&frame.forward(), &graph.inputs());
                graph.function(&graph.call(&inner.function(), &coordinates))
            }
        }
    }

    fn validate(&self) -> Result<(), Reason> {
        match self {
            Self::Quadratic(quadratic) => Ok(quadratic.validate()?),
            Self::Series(series) => Ok(series.validate()?),
            Self::Function(_) => Ok(()),
            Self::Walled(walled) => Ok(walled.series().validate()?),
            Self::Framed(frame, inner) => {
                inner.validate()?;
                check_function("V in its frame", &inner.function(), frame.centre().len(), 1)
            }
        }
    }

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
        self.validate()?;
        let function = self.function();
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
