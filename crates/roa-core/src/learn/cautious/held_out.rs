//! Predictions of runs that the field has not seen.

use super::belief::Belief;
use crate::learn::Context;
use crate::learn::record::Record;
use crate::{HeldOut, Verdict};

/// The most runs whose predictions are shown.
const SHOWN: usize = 3;

/// Predictions of the runs that came after the first `seen`, to which `belief` was fitted.
pub(super) fn of_new_runs(context: &Context, belief: &Belief, seen: usize) -> Vec<HeldOut> {
    let unseen = context
        .data
        .runs()
        .filter(|(record, verdict)| record.index >= seen && *verdict != Verdict::Escaped);
    unseen.filter_map(|(record, _)| predict(belief, record)).take(SHOWN).collect()
}

/// The prediction of the run of middling size by a field fitted to the others.
pub(super) fn of_one_left_out(
    context: &Context,
    belief: &Belief,
    records: &[&Record],
) -> Option<HeldOut> {
    if records.len() < 2 || context.observer.cancelled() {
        return None;
    }
    context.report("testing on a run left out");
    let mut others = records.to_vec();
    others.sort_by(|a, b| belief.size_of(b).total_cmp(&belief.size_of(a)));
    let left_out = others.remove(others.len() / 2);
    predict(&Belief::fit(context, &others, None).ok()?, left_out)
}

/// The run beside what `belief` and its linearisation predict from its start.
fn predict(belief: &Belief, record: &Record) -> Option<HeldOut> {
    let (measured, linear) = (record.samples.clone(), belief.linearisation()?);
    HeldOut::predict(&record.name, measured, record.start(), &belief.plant, &linear, &belief.domain)
}
