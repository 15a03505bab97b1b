//! Fates at a bounded cost, for weakly damped and stiff systems, whose runs take many steps.

use super::{Fate, Rollout, Rollouts};
use crate::Field;
use rayon::prelude::*;

impl Rollouts<'_> {
    /// [`Self::run_with_ends`], where a run that is out of steps shares the fate of the nearest of a few that go on.
    ///
    /// `follow` is given a batch of at most `followed` states, and says what becomes of them.
    pub fn run_roughly(
        &self,
        field: &dyn Field,
        starts: &[f64],
        followed: usize,
        follow: impl FnOnce(&[f64]) -> (Vec<Rollout>, Vec<f64>),
    ) -> (Vec<Rollout>, Vec<f64>) {
        let (mut results, mut ends) = self.run_with_ends(field, starts);
        let dimension = self.domain.dimension();
        let end = |run: usize| &ends[run * dimension..][..dimension];
        // It was the steps that ran out, and not the time.
        let is_cut = |run: &Rollout| run.fate == Fate::Undecided && run.time < 0.99 * self.horizon;
        let open: Vec<usize> = (0..results.len()).filter(|&run| is_cut(&results[run])).collect();
        let stride = open.len().div_ceil(followed).max(1);
        let followed: Vec<usize> = open.iter().copied().step_by(stride).collect();
        let (rests, last_ends) =
            follow(&followed.iter().flat_map(|&run| end(run)).copied().collect::<Vec<_>>());
        let nearest = |&run: &usize| {
            let distances =
                followed.iter().map(|&other| self.domain.distance(end(run), end(other)));
            distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map(|(guide, _)| guide)
        };
        let guides: Vec<usize> = open.par_iter().filter_map(nearest).collect();
        for (&run, guide) in open.iter().zip(guides) {
            let (own, rest) = (results[run], rests[guide]);
            results[run] =
                Rollout { fate: rest.fate, time: own.time + rest.time, cost: own.cost + rest.cost };
            ends[run * dimension..][..dimension]
                .copy_from_slice(&last_ends[guide * dimension..][..dimension]);
        }
        (results, ends)
    }
}
