//! One free motion of a run, with what its samples and the user say became of it.

use super::verdict::{last_outside, near, verdict};
use crate::Verdict;
use roa_ode::Run;
use roa_sim::Domain;
use std::borrow::Cow;

/// A run, or a part of one between drives and pushes.
pub(crate) struct Motion<'a> {
    pub run: Cow<'a, Run>,
    pub verdict: Verdict,
    /// Whether it is lost because the user said so.
    pub is_marked: bool,
    /// How many of its first samples were seen not to return.
    pub lost: usize,
}

impl<'a> Motion<'a> {
    /// Judges a run's [`Run::free_motions`]. A mark says that the last one failed.
    pub fn all(
        parts: Vec<Cow<'a, Run>>,
        is_marked: bool,
        domain: &Domain,
        rest: &[f64],
        noise: &[f64],
    ) -> Vec<Self> {
        let last = parts.len() - 1;
        let judge = |(at, run): (usize, Cow<'a, Run>)| {
            let (seen, is_marked) = (verdict(&run, domain, rest, noise), is_marked && at == last);
            let lost = if is_marked {
                // The failure may have come at any time, but no region could leave out the rest itself.
                let is_away = |(_, state)| domain.distance(state, rest) > near(domain, noise);
                run.smooth.samples().rposition(is_away).map_or(1, |last| last + 1)
            } else if seen.is_lost() {
                let outside =
                    last_outside(&run, domain, noise).filter(|_| run.final_clip().is_none());
                outside.map_or(run.smooth.count(), |last| last + 1)
            } else {
                0
            };
            let verdict = if is_marked && !seen.is_lost() { Verdict::Escaped } else { seen };
            Self { run, verdict, is_marked, lost }
        };
        parts.into_iter().enumerate().map(judge).collect()
    }

    /// The batch of its start and its first `count` states, or none if that is 0.
    pub fn first_states(&self, count: usize) -> Vec<f64> {
        let Run { start, samples, smooth, .. } = &*self.run;
        let start = start.as_deref().unwrap_or(samples.start());
        if count == 0 {
            Vec::new()
        } else {
            [start, &smooth.states()[..count * start.len()]].concat()
        }
    }
}
