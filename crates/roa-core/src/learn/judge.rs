//! The learner's verdicts on runs that it does not learn from.

use super::{Observation, record};
use crate::{Space, Verdict};

/// A reading within this many standard deviations of a state, such as the request, may be of that state.
const KEPT: f64 = 4.0;

/// A run that has samples, and what became of it.
pub(crate) struct Judged {
    /// Its index among the runs given.
    pub index: usize,
    /// The best estimate of its start.
    pub start: Vec<f64>,
    /// The batch of its smoothed states, up to the last one outside the ranges if it left them.
    pub states: Vec<f64>,
    /// The batch of its last state, and of those from which noise could have led to that reading.
    pub ends: Vec<f64>,
    pub verdict: Verdict,
}

/// Judges runs that fit `space` by their samples alone, against a known equilibrium.
pub(crate) fn judge(space: &Space, equilibrium: &[f64], runs: &[Observation]) -> Vec<Judged> {
    let (records, domain) = (record::prepare(space, runs, 0), space.domain());
    let noise = &record::noise(domain, &records);
    let judged = records.iter().map(|record| {
        let kept = |request: &&Vec<f64>| {
            let first = record.samples.start();
            (0..noise.len()).all(|i| (first[i] - request[i]).abs() <= KEPT * noise[i])
        };
        let start = record.request.as_ref().filter(kept).map_or(record.smooth.start(), |s| s);
        let count = record.last_outside(domain, noise).unwrap_or(record.smooth.count());
        let mut ends = record.smooth.end().repeat(2 * noise.len() + 1);
        for (i, pair) in ends.chunks_exact_mut(2 * noise.len()).enumerate() {
            pair[i] += KEPT * noise[i];
            pair[noise.len() + i] -= KEPT * noise[i];
        }
        Judged {
            ends,
            index: record.index,
            start: start.to_vec(),
            states: record.smooth.states()[..count * noise.len()].to_vec(),
            verdict: record.verdict(domain, equilibrium, noise),
        }
    });
    judged.collect()
}
