//! The belief that all runs so far support, without the logs that are of another system.

use super::belief::Belief;
use super::held_out;
use crate::HeldOut;
use crate::learn::Context;
use crate::learn::record::Record;
use roa_lyap::growth::Candidate;
use roa_math::median;
use roa_ode::IdentifyError;
use std::cell::OnceCell;

/// A log with this many times the others' residuals is of another system, or in other units.
const MISFIT: f64 = 3.0;
/// With fewer runs than this, there is no majority for one to stand out from.
const QUORUM: usize = 3;

pub(super) struct Fit {
    pub belief: Result<Belief, IdentifyError>,
    /// The runs told when it was fitted.
    pub told: usize,
    /// The indices of the logs that were left out because they do not fit the others.
    pub strangers: Vec<usize>,
    /// What the belief before it predicted of the runs that were new.
    pub held_out: Vec<HeldOut>,
    /// The sketch of the belief's strongest claim, which a stage and the final region share.
    pub sketch: OnceCell<Option<Candidate>>,
}

impl Default for Fit {
    fn default() -> Self {
        Self {
            belief: Err(IdentifyError::NoMotion),
            told: 0,
            strangers: Vec::new(),
            held_out: Vec::new(),
            sketch: OnceCell::new(),
        }
    }
}

impl Fit {
    /// Brings the belief up to date, having first tested the old one on the new runs.
    pub fn refresh(&mut self, context: &Context) {
        if self.told == context.data.told() {
            return;
        }
        context.report("fitting the field");
        if let Ok(belief) = &self.belief {
            self.held_out = held_out::of_new_runs(context, belief, self.told);
        }
        let all: Vec<&Record> = context.data.runs().map(|(record, _)| record).collect();
        self.belief = Belief::fit(context, &all, self.belief.as_ref().ok());
        self.strangers = self.belief.as_ref().map_or(Vec::new(), |belief| strangers(belief, &all));
        if !self.strangers.is_empty() {
            self.belief = Belief::fit(context, &self.records(context), None);
        }
        (self.told, self.sketch) = (context.data.told(), OnceCell::new());
    }

    /// The runs that the field is fitted to.
    pub fn records<'a>(&self, context: &Context<'a>) -> Vec<&'a Record> {
        let all = context.data.runs().map(|(record, _)| record);
        all.filter(|record| !self.strangers.contains(&record.index)).collect()
    }
}

/// The indices of the logs that `belief`, which was fitted to `records`, explains far worse than the rest.
fn strangers(belief: &Belief, records: &[&Record]) -> Vec<usize> {
    if records.len() < QUORUM {
        return Vec::new();
    }
    // Wide swings fit worse than small ones, so a stranger must stand out for its size too.
    let misfits = &belief.identified.misfits;
    let relative: Vec<f64> = misfits
        .iter()
        .zip(records)
        .map(|(misfit, record)| misfit / belief.size_of(record))
        .collect();
    let limit = MISFIT * median(misfits.clone()).unwrap_or(0.0).max(0.5);
    let relative_limit = MISFIT * median(relative.clone()).unwrap_or(0.0);
    let stands_out = |&at: &usize| {
        records[at].request.is_none() && misfits[at] > limit && relative[at] > relative_limit
    };
    (0..records.len()).filter(stands_out).map(|at| records[at].index).collect()
}
