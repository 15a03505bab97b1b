//! Predictions of runs that the field has not seen.

use super::latest::span;
use super::learned::LearnedPlant;
use crate::learn::Context;
use crate::{HeldOut, Verdict};

/// The most runs whose predictions are shown.
const SHOWN: usize = 3;

/// Predictions of the runs that were told after the first `seen`, to which `learned` was fitted.
pub(super) fn of_new_runs(context: &Context, learned: &LearnedPlant, seen: usize) -> Vec<HeldOut> {
    let runs = context.data.runs().enumerate();
    let unseen = runs.filter(|(at, (_, verdict))| {
        context.data.place(*at) >= seen && *verdict != Verdict::Escaped
    });
    unseen.filter_map(|(at, _)| predict(context, learned, at)).take(SHOWN).collect()
}

/// The prediction of the run of middling size by a field fitted to the others.
pub(super) fn of_one_left_out(context: &Context, learned: &LearnedPlant) -> Option<HeldOut> {
    let (dataset, mut others) = (context.data.dataset(), learned.fit.used.clone());
    if others.len() < 2 || context.observer.cancelled() {
        return None;
    }
    context.report("testing on a run left out");
    let size = |at: usize| learned.distance(dataset.runs()[at].smooth.states());
    others.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let left_out = others.remove(others.len() / 2);
    let fit = dataset.fit_only(&others, span(context)).ok()?;
    predict(context, &LearnedPlant::new(context, fit), left_out)
}

/// A run beside what `learned` and its linearisation predict from its start.
fn predict(context: &Context, learned: &LearnedPlant, at: usize) -> Option<HeldOut> {
    let (name, run) = (context.data.name(at), &context.data.dataset().runs()[at]);
    let (start, linear) = (run.initial_state(), learned.linearisation()?);
    HeldOut::predict(name, run.samples.clone(), start, &learned.plant, &linear, &learned.domain)
}
