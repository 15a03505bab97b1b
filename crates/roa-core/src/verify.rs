//! A stored claim, proved again.

use crate::{Evidence, Model, Observer, periods};
use roa_expr::Quadratic;
use roa_sim::Plant;
use roa_verify::{Claim, Goal, Limits, Reason, Verdict};

/// The most boxes in a second proof: several times what any first one is given.
const VERIFY_BOXES: u64 = 1_000_000_000;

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
        /// Why.
        reason: Unproved,
    },
}

/// Why a stored claim was neither proved nor refuted.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Unproved {
    #[error("The evidence is `{0}`, which claims no proof.")]
    NoProofClaimed(Evidence),
    #[error("The evidence `{0}` does not go with this kind of model.")]
    WrongEvidence(Evidence),
    #[error("The equations cannot be shown to repeat in a period that the model gives a state.")]
    Period,
    #[error("The model holds no equations, or neither a core nor an inner set.")]
    Incomplete,
    #[error("There is no proof: {0}.")]
    Undecided(Reason),
}

impl Model {
    /// Proves the model's claim again, from what it stores alone.
    pub fn verify(&self, observer: &dyn Observer) -> Verification {
        let limits = Limits { boxes: VERIFY_BOXES, observer, ..Limits::default() };
        match self.claim().map(|claim| roa_verify::prove_region(&claim, self.level(), &limits)) {
            Ok(Verdict::Proved(certificate)) => Verification::Proved { boxes: certificate.boxes() },
            Ok(Verdict::Refuted(state)) => Verification::Refuted { state },
            Ok(Verdict::Unknown(why)) => Verification::Unknown { reason: Unproved::Undecided(why) },
            Err(reason) => Verification::Unknown { reason },
        }
    }

    pub(crate) fn claim(&self) -> Result<Claim, Unproved> {
        let (evidence, space) = (self.evidence(), self.space());
        match (evidence, self.dynamics().is_learned(), self.target_level()) {
            (Evidence::Proved, false, None) | (Evidence::ProvedForModel, true, _) => {}
            (Evidence::Proved | Evidence::ProvedForModel, ..) => {
                return Err(Unproved::WrongEvidence(evidence));
            }
            _ => return Err(Unproved::NoProofClaimed(evidence)),
        }
        if let Some(Ok(rates)) = self.dynamics().equations().map(|given| given.function(space))
            && periods::shown(space, &Plant::of_equations(space.domain().clone(), rates)).0
                != *space
        {
            return Err(Unproved::Period);
        }
        let core = |matrix: &[f64]| {
            Goal::Equilibrium(Quadratic {
                centre: self.equilibrium().to_vec(),
                matrix: matrix.to_vec(),
            })
        };
        // Any core is only a proposal to the proof, and a quadratic V can be its own.
        let own = self.lyapunov().ellipsoid().map(|shape| core(shape.matrix().entries()));
        let goal = self.target_level().map(Goal::InnerLevel).or(self.core().map(core)).or(own);
        goal.and_then(|goal| Claim::new(self.plant(), self.lyapunov().claimed(), goal))
            .ok_or(Unproved::Incomplete)
    }
}
