//! Predictions of runs that the field has not seen.

use super::belief::Belief;
use crate::HeldOut;
use crate::learn::record::Record;
use roa_sim::{AtFace, Field, integrate};

/// The run beside what `belief` and its linearisation predict from its start.
pub(super) fn predict(belief: &Belief, record: &Record) -> Option<HeldOut> {
    let linear = belief.linearisation()?;
    let linear_field = roa_sim::field(belief.equilibrium.len(), |state, rate| {
        let offset: Vec<f64> =
            state.iter().zip(&belief.equilibrium).map(|(value, centre)| value - centre).collect();
        rate.copy_from_slice(&linear.jacobian.apply(&offset));
    });
    let start = record.request.as_deref().unwrap_or(record.smooth.start());
    let follow = |field: &dyn Field| {
        Some(
            integrate(field, &belief.domain, start, record.samples.times(), AtFace::Continue)
                .ok()?
                .trajectory,
        )
    };
    Some(HeldOut {
        name: record.name.clone(),
        measured: record.samples.clone(),
        predicted: follow(&belief.field)?,
        linear: follow(&linear_field)?,
    })
}
