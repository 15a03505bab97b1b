//! The record that a level of a claim was proved, which only this crate can make.

use std::sync::Arc;

use roa_expr::Function;

use crate::{Claim, Goal};

/// A level that was proved for a claim.
#[derive(Clone, Debug)]
pub struct Certificate {
    claim: Arc<Claim>,
    level: f64,
    boxes: u64,
    /// Whether the level is one of V as `f64` computes it.
    is_computed: bool,
}

impl Certificate {
    pub(crate) fn new(claim: &Claim, level: f64, boxes: u64) -> Self {
        Self { claim: Arc::new(claim.clone()), level, boxes, is_computed: false }
    }

    /// The same for a level of the computed V, which is lower by a margin for its rounding.
    pub(crate) fn computed(self, level: f64) -> Self {
        Self { level, is_computed: true, ..self }
    }

    /// The region is the part of the ranges where V is at most this.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// Where its states go.
    pub fn goal(&self) -> &Goal {
        &self.claim.goal
    }

    /// The number of boxes examined. As [`Limits::boxes`](crate::Limits::boxes), it is enough
    /// for [`prove`](crate::prove) to repeat the proof.
    pub fn boxes(&self) -> u64 {
        self.boxes
    }

    /// Whether it covers each state that `f64` puts in the region of `claim`: the very same field, V,
    /// ranges and goal were proved, with a margin for rounding in V.
    pub fn covers(&self, claim: &Claim) -> bool {
        let same = |a: &Function, b: &Function| a.ops() == b.ops() && a.results() == b.results();
        let ends = |claim: &Claim| Vec::from_iter(claim.bounds.iter().map(|it| (it.low, it.high)));
        let own = &*self.claim;
        let keeps = |wanted| own.constraints.as_ref().is_some_and(|kept| same(kept, wanted));
        self.is_computed
            && own.goal == claim.goal
            && ends(own) == ends(claim)
            && same(&own.field, &claim.field)
            && same(&own.lyapunov.function(), &claim.lyapunov.function())
            && claim.constraints.as_ref().is_none_or(keeps)
    }
}

/// Two proofs of one claim are equal if they took the same course.
impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        (self.level, self.boxes, self.goal()) == (other.level, other.boxes, other.goal())
    }
}
