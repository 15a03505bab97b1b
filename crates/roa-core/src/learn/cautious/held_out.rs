//! Predictions of runs that the field has not seen.

use crate::learn::Context;
use crate::{HeldOut, Verdict};
use roa_ode::{Expansion, Fit};
use roa_sim::Plant;

/// The most runs whose predictions are shown.
const SHOWN: usize = 3;

/// Predictions of the runs that were told after the first `seen`, to which `field` was fitted.
pub(super) fn of_new_runs(context: &Context, field: &Expansion, seen: usize) -> Vec<HeldOut> {
    let runs = context.data.runs().enumerate();
    let unseen = runs.filter(|(at, (_, verdict))| {
        context.data.place(*at) >= seen && *verdict != Verdict::Escaped
    });
    predict(context, field, unseen.map(|(at, _)| at))
}

/// The prediction of the run of middling size by a field whose weights are fitted to the others.
pub(super) fn of_one_left_out(context: &Context, fit: &Fit) -> Vec<HeldOut> {
    let left_out = fit.audit.left_out.as_ref();
    left_out.map_or(Vec::new(), |(run, field)| predict(context, field, [fit.used[*run]]))
}

/// The first of some runs, beside what `field` and its linearisation predict from their starts.
fn predict(
    context: &Context,
    field: &Expansion,
    runs: impl IntoIterator<Item = usize>,
) -> Vec<HeldOut> {
    let dataset = context.data.dataset();
    let Some(equilibrium) = dataset.equilibrium(field) else { return Vec::new() };
    let domain = context.space.domain().around(&equilibrium);
    let plant = Plant::of_equations(domain.clone(), field.function());
    let Some(linear) = plant.linearise(&equilibrium) else { return Vec::new() };
    let of_run = |at: usize| {
        let (name, run) = (context.data.name(at), &dataset.runs()[at].free_motions()[0]);
        HeldOut::predict(name, run.samples.clone(), run.initial_state(), &plant, &linear, &domain)
    };
    runs.into_iter().filter_map(of_run).take(SHOWN).collect()
}
