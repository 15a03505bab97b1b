//! What a search finds.

use roa_expr::ShapeError;

use crate::Certificate;

/// Why a claim was neither proved nor refuted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Reason {
    #[error("the claim is malformed: {0}")]
    Malformed(String),
    #[error("there are {states} states, and this proof handles at most {limit}")]
    TooManyStates { states: usize, limit: usize },
    #[error("the flow was not shown to contract to an equilibrium at the given centre")]
    NoCore,
    #[error("the region of level {0} was not shown to hold the goal")]
    Level(f64),
    #[error("the inner set is no smaller than the region, so nothing is claimed")]
    NoClaim,
    #[error("rounding in V is too large at this level")]
    Rounding,
    #[error("the conditions could not be decided near {0:?}")]
    Undecided(Vec<f64>),
    #[error("the limit on the number of boxes was reached")]
    WorkLimit,
    #[error("the proof was cancelled")]
    Cancelled,
}

impl From<ShapeError> for Reason {
    fn from(error: ShapeError) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// The answer for one level.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The claim holds.
    Proved(Certificate),
    /// At this state of the region V does not decrease, the flow does not enter the ranges, or a
    /// constraint is broken.
    Refuted(Vec<f64>),
    /// Nothing is claimed.
    Unknown(Reason),
}

/// What kept a level from being higher.
#[derive(Clone, Debug, PartialEq)]
pub enum Bottleneck {
    /// The ceiling itself was proved.
    Ceiling,
    /// The conditions fail at this state.
    Counterexample(Vec<f64>),
    /// A higher level may hold.
    Unknown(Reason),
}

/// The answer of a search over levels.
#[derive(Clone, Debug, PartialEq)]
pub struct Largest {
    /// The largest level proved, if any was.
    pub certificate: Option<Certificate>,
    /// Why it is no higher.
    pub stop: Bottleneck,
    /// States to train on, one after another: the failures that were met and, if the search was
    /// cut short, the middles of some boxes that held the level down.
    pub failures: Vec<f64>,
    /// The number of boxes examined.
    pub boxes: u64,
}

impl Largest {
    /// The certificate's level.
    pub fn level(&self) -> Option<f64> {
        self.certificate.as_ref().map(Certificate::level)
    }
}
