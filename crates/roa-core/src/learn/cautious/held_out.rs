//! Predictions of runs that the field has not seen.

use super::learned::LearnedPlant;
use crate::learn::Context;
use crate::{HeldOut, Verdict};
use roa_sim::Plant;

/// The most runs whose predictions are shown.
const SHOWN: usize = 3;

/// Predictions of the runs that were told after the first `seen`, to which `learned` was fitted.
pub(super) fn of_new_runs(context: &Context, learned: &LearnedPlant, seen: usize) -> Vec<HeldOut> {
    let runs = context.data.runs().enumerate();
    let unseen = runs.filter(|(at, (_, verdict))| {
        context.data.place(*at) >= seen && *verdict != Verdict::Escaped
    });
    unseen.filter_map(|(at, _)| predict(context, learned, &learned.plant, at)).take(SHOWN).collect()
}

/// The prediction of the run of middling size by a field whose weights are fitted to the others.
pub(super) fn of_one_left_out(context: &Context, learned: &LearnedPlant) -> Option<HeldOut> {
    let (run, field) = learned.fit.audit.left_out.as_ref()?;
    let plant = Plant::of_equations(learned.domain.clone(), field.function());
    predict(context, learned, &plant, learned.fit.used[*run])
}

/// A run beside what `plant` and its linearisation predict from its start.
fn predict(context: &Context, learned: &LearnedPlant, plant: &Plant, at: usize) -> Option<HeldOut> {
    let (name, run) = (context.data.name(at), &context.data.dataset().runs()[at]);
    let linear = plant.linearise(&learned.fit.equilibrium).filter(|_| learned.fit.is_stationary)?;
    HeldOut::predict(name, run.samples.clone(), run.initial_state(), plant, &linear, &learned.domain)
}
