//! A stored claim, proved again.

use crate::proof::{bounds, claim, margin};
use crate::{Evidence, Model, Observer, periods};
use roa_expr::{Function, Quadratic};
use roa_lyap::Lyapunov;
use roa_sim::linalg::Matrix;
use roa_verify::{Goal, Limits, Verdict};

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
        /// Why, as a sentence.
        reason: String,
    },
}

impl Model {
    /// Proves the model's claim again, from what it stores alone.
    pub fn verify(&self, observer: &dyn Observer) -> Verification {
        match self.prove(observer) {
            Ok(Verdict::Proved(certificate)) => Verification::Proved { boxes: certificate.boxes() },
            Ok(Verdict::Refuted(place)) => Verification::Refuted {
                state: match self.lyapunov() {
                    Lyapunov::Tilted(tilted) => tilted.frame().backward().values(&place),
                    _ => place,
                },
            },
            Ok(Verdict::Unknown(reason)) => {
                Verification::Unknown { reason: format!("There is no proof: {reason}.") }
            }
            Err(reason) => Verification::Unknown { reason },
        }
    }

    fn prove(&self, observer: &dyn Observer) -> Result<Verdict, String> {
        let (evidence, lyapunov) = (self.evidence(), self.lyapunov());
        match (evidence, self.dynamics().is_learned(), self.target_level()) {
            (Evidence::Proved, false, None) | (Evidence::ProvedForModel, true, _) => {}
            (Evidence::Proved | Evidence::ProvedForModel, ..) => {
                return Err(format!(
                    "The evidence `{evidence}` does not go with this kind of model."
                ));
            }
            _ => return Err(format!("The evidence is `{evidence}`, which claims no proof.")),
        }
        let field = self.rate_function().ok_or("The model holds no equations.")?;
        if let Some(Ok(rates)) =
            self.dynamics().equations().map(|equations| equations.function(self.space()))
            && periods::proved(self.space(), &rates).0 != *self.space()
        {
            return Err(
                "The equations cannot be shown to repeat in a period that the model gives a state."
                    .to_owned(),
            );
        }
        let goal = match (self.target_level(), self.core()) {
            (Some(inner), _) if inner < self.level() => Goal::InnerLevel(inner),
            (Some(_), _) => {
                return Err("The inner set is no smaller than the region, so nothing is claimed."
                    .to_owned());
            }
            (None, Some(core)) => Goal::Equilibrium(Quadratic {
                centre: self.equilibrium().to_vec(),
                matrix: core.to_vec(),
            }),
            (None, None) => {
                return Err("The model holds neither a core nor an inner set.".to_owned());
            }
        };
        if matches!((&goal, lyapunov), (Goal::Equilibrium(_), Lyapunov::Tilted(_)))
            && !self.rests_at_its_equilibrium(field)
        {
            return Err("The flow was not shown to contract to the model's equilibrium.".to_owned());
        }
        // What is proved is a little more than the level, so that it covers every state that `contains` accepts.
        let bound = |level| {
            margin(lyapunov, self.domain(), level)
                .map_err(|reason| format!("Rounding in V cannot be bounded: {reason}."))
        };
        let level = self.level() + 2.0 * bound(self.level())?;
        if !(level - bound(level)? >= self.level()) {
            return Err("Rounding in V is too large at this level.".to_owned());
        }
        let claim = claim(field, self.domain(), lyapunov, level, goal)
            .ok_or("V's window lies outside the ranges.")?;
        let cancel = || observer.cancelled();
        Ok(roa_verify::prove(
            &claim,
            level,
            &Limits { boxes: VERIFY_BOXES, cancel: Some(&cancel), ..Limits::default() },
        ))
    }

    /// A frame can make any distance look small. So the equilibrium must be in the region and have a
    /// core in the states' own coordinates too: its run then has one limit, which both proofs speak of.
    fn rests_at_its_equilibrium(&self, field: &Function) -> bool {
        let shape = self.linearisation().and_then(|linear| linear.natural_matrix());
        let has_core = |matrix: Matrix| {
            let (centre, matrix) = (self.equilibrium().to_vec(), matrix.entries().to_vec());
            roa_verify::core_level(field, &bounds(self.domain()), &Quadratic { centre, matrix })
                .is_ok()
        };
        self.contains(self.equilibrium())[0] && shape.is_some_and(has_core)
    }
}
