//! Rules for experiments that may be on hardware, where a lost run is a crash.

use crate::{Findings, Model};

/// The aimed runs of a simulation, besides the two for each state that try its axis both ways.
const AIMED: usize = 20;

impl Findings {
    /// Whether the untried proposals of this stage must be withdrawn.
    ///
    /// They must once one of its runs is lost, since the model that chose them has not seen that.
    pub fn withdraws(&self, stage: usize) -> bool {
        self.runs.iter().any(|run| run.stage == stage && run.verdict.is_lost())
    }
}

/// The runs of a validation that are chosen because they may be lost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RiskyTrials {
    /// Those from outside the region.
    pub outside: usize,
    /// Those aimed at the weakest places of its edge.
    pub edge: usize,
}

impl RiskyTrials {
    /// How many go with `inside` random runs when nobody has asked for them: none, if they may be on a rig.
    pub fn usual(model: &Model, inside: usize, may_be_rig: bool) -> Self {
        match may_be_rig {
            true => Self::default(),
            false => Self { outside: inside / 2, edge: AIMED + 2 * model.space().dimension() },
        }
    }
}
