//! The learner's verdicts on runs that it does not learn from.

use super::data::Data;
use super::{Observation, ObservationError};
use crate::{Space, Verdict};

/// A start within this many standard deviations of the request is taken to be the request.
const KEPT: f64 = 4.0;

/// A run that has samples, and what became of it.
pub(crate) struct Judged {
    /// Its index among the runs given.
    pub index: usize,
    /// The best estimate of its start.
    pub start: Vec<f64>,
    /// The batch of its smoothed states, up to the last one outside the ranges if it left them.
    pub states: Vec<f64>,
    pub verdict: Verdict,
}

/// Judges runs by their samples alone, against a known equilibrium.
pub(crate) fn judge(
    space: &Space,
    equilibrium: &[f64],
    runs: &[Observation],
) -> Result<Vec<Judged>, ObservationError> {
    runs.iter().try_for_each(|run| run.check(space))?;
    let (mut data, domain) = (Data::new(space), space.domain());
    data.add(space, runs);
    let noise = data.noise();
    let judged = data.runs().map(|(record, _)| {
        let kept = |request: &&Vec<f64>| {
            let first = record.samples.start();
            (0..noise.len()).all(|i| (first[i] - request[i]).abs() <= KEPT * noise[i])
        };
        let start = record.request.as_ref().filter(kept).map_or(record.smooth.start(), |s| s);
        let count = record.last_outside(domain, noise).unwrap_or(record.smooth.count());
        Judged {
            index: record.index,
            start: start.to_vec(),
            states: record.smooth.states()[..count * noise.len()].to_vec(),
            verdict: record.verdict(domain, equilibrium, noise),
        }
    });
    Ok(judged.collect())
}
