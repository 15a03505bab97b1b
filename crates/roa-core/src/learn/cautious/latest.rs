//! The latest fit, which is kept until more runs are told.

use super::held_out;
use super::learned::LearnedPlant;
use crate::HeldOut;
use crate::learn::Context;
use roa_ode::{IdentifyError, Span};

pub(super) struct LatestFit {
    pub learned: Result<LearnedPlant, IdentifyError>,
    /// The runs told when it was fitted.
    pub told: usize,
    /// What the fit before it predicted of the runs that were new.
    pub held_out: Vec<HeldOut>,
}

impl Default for LatestFit {
    fn default() -> Self {
        Self {
            learned: Err(IdentifyError::NoMotion),
            told: 0,
            held_out: Vec::new(),
        }
    }
}

impl LatestFit {
    /// Brings the fit up to date, having first tested the old one on the new runs.
    pub fn refresh(&mut self, context: &Context) {
        if self.told == context.data.told() {
            return;
        }
        context.report("fitting the field");
        let previous = self.learned.as_ref().ok();
        if let Some(learned) = previous {
            self.held_out = held_out::of_new_runs(context, learned, self.told);
        }
        let fit = context.data.dataset().fit(span(context), previous.map(|learned| &learned.fit));
        self.learned = fit.map(|fit| LearnedPlant::new(context, fit));
        self.told = context.data.told();
    }
}

/// Experiments may go anywhere in the ranges, and logs go no further than they did.
fn span(context: &Context) -> Span {
    if context.settings.protocol.is_some() { Span::Ranges } else { Span::Runs }
}
