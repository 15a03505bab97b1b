//! The verifier, as the checker of growth and of stored claims.

use crate::{Model, Observer};

/// The result of proving a stored claim again.
#[derive(Debug, Clone, PartialEq)]
pub enum Verification {
    /// The claim holds.
    Proved {
        /// The boxes that the proof took.
        boxes: u64,
    },
    /// The conditions fail at a state of the region.
    Refuted {
        /// That state.
        state: Vec<f64>,
    },
    /// It was neither proved nor refuted, or the model makes no claim of a proof.
    Unknown {
        /// Why, as a sentence.
        reason: String,
    },
}

impl Model {
    /// Proves the model's claim again, from what it stores alone.
    pub fn verify(&self, _observer: &dyn Observer) -> Verification {
        Verification::Unknown {
            reason: format!("The evidence is `{}`, which claims no proof.", self.evidence()),
        }
    }
}
