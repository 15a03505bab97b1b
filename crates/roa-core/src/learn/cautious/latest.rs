//! The latest fit, which is kept until more runs are told.

use super::held_out;
use super::learned::LearnedPlant;
use crate::HeldOut;
use crate::learn::Context;
use roa_lyap::growth::Candidate;
use roa_ode::{IdentifyError, Span};
use std::cell::OnceCell;

pub(super) struct LatestFit {
    pub learned: Result<LearnedPlant, IdentifyError>,
    /// The last whole fit, while a later one was cancelled. It only starts the next.
    earlier: Option<LearnedPlant>,
    /// The runs told when it was fitted.
    pub told: usize,
    /// What the fit before it predicted of the runs that were new.
    pub held_out: Vec<HeldOut>,
    /// The sketch of its strongest claim, which a stage and the final region share.
    pub sketch: OnceCell<Option<Candidate>>,
}

impl Default for LatestFit {
    fn default() -> Self {
        Self {
            learned: Err(IdentifyError::NoMotion),
            earlier: None,
            told: 0,
            held_out: Vec::new(),
            sketch: OnceCell::new(),
        }
    }
}

impl LatestFit {
    /// Brings the fit up to date, having first tested the old one on the new runs.
    ///
    /// If it is cancelled there is no field, and the next call goes on as if this one had not been made.
    pub fn refresh(&mut self, context: &Context) {
        if self.told == context.data.told() {
            return;
        }
        context.report("fitting the field");
        let outdated = std::mem::replace(&mut self.learned, Err(IdentifyError::Cancelled));
        let previous = outdated.ok().or(self.earlier.take());
        let start = previous.as_ref().map(|learned| &learned.fit);
        let fit = context.data.dataset().fit(span(context), start, context.observer);
        if matches!(fit, Err(IdentifyError::Cancelled)) {
            self.earlier = previous;
            return;
        }
        if let Some(learned) = &previous {
            self.held_out = held_out::of_new_runs(context, learned, self.told);
        }
        self.learned = fit.map(|fit| LearnedPlant::new(context, fit));
        (self.told, self.sketch) = (context.data.told(), OnceCell::new());
    }
}

/// Experiments may go anywhere in the ranges, and logs go no further than they did.
fn span(context: &Context) -> Span {
    if context.settings.protocol.is_some() { Span::Ranges } else { Span::Runs }
}
