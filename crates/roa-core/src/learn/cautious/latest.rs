//! The latest fit, which is kept until more runs are told.

use super::held_out;
use super::learned::LearnedPlant;
use crate::HeldOut;
use crate::learn::Context;
use roa_ode::{IdentifyError, Span, WarmStart};
use serde::{Deserialize, Serialize};

pub(super) struct LatestFit {
    /// While it is [`IdentifyError::Cancelled`], the fit is still to be made.
    pub learned: Result<LearnedPlant, IdentifyError>,
    pub trail: Trail,
    /// What the fit before it predicted of the runs that were new.
    pub held_out: Vec<HeldOut>,
}

/// The last two fits, which is enough to repeat the latest or to make the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Trail {
    before: Step,
    latest: Step,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Step {
    /// The runs told when it was fitted.
    told: usize,
    fit: Option<WarmStart>,
}

impl Default for LatestFit {
    fn default() -> Self {
        Self {
            learned: Err(IdentifyError::NoMotion),
            trail: Trail::default(),
            held_out: Vec::new(),
        }
    }
}

impl LatestFit {
    /// The state in which `trail` was kept.
    pub fn resumed(trail: Trail) -> Self {
        Self { learned: Err(IdentifyError::Cancelled), trail, held_out: Vec::new() }
    }

    /// The runs told when it was fitted.
    pub fn told(&self) -> usize {
        self.trail.latest.told
    }

    /// Brings the fit up to date, and tests the one before it on the new runs.
    pub fn refresh(&mut self, context: &Context) {
        let (told, Trail { before, latest }) = (context.data.told(), &mut self.trail);
        if latest.told != told {
            *before = std::mem::replace(latest, Step { told, fit: None });
        } else if !matches!(self.learned, Err(IdentifyError::Cancelled)) {
            return;
        }
        context.report("fitting the field");
        let previous = before.fit.as_ref().filter(|fit| fit.suits(context.space.dimension()));
        let fit = context.data.dataset().fit(span(context), previous, context.observer);
        latest.fit = fit.as_ref().ok().map(|fit| fit.identified.warm_start());
        if let Some(previous) = previous {
            self.held_out = held_out::of_new_runs(context, &previous.field, before.told);
        }
        self.learned = fit.map(|fit| LearnedPlant::new(context, fit));
    }
}

/// Experiments may go anywhere in the ranges, and logs go no further than they did.
fn span(context: &Context) -> Span {
    if context.settings.protocol.is_some() { Span::Ranges } else { Span::Runs }
}
