//! Looks for states at which a level fails. Nothing here has a part in a proof.

use rayon::prelude::*;

use crate::cell::Cell;
use crate::claim::MAX_BOX_STATES;
use crate::examine::Examiner;
use crate::lanes::LANES;
use crate::problem::Problem;
use crate::reduction::Reduction;
use crate::{Claim, Limits};

/// The most boxes of one size that the search for failing points keeps.
const MAX_GENERATION: usize = 1 << 20;

/// Up to `count` states, one after another, at which the conditions for `level` fail. They are
/// spread over the failing set, for training. Finding none is no proof, and a claim that cannot
/// be examined has none.
pub fn failing_points(claim: &Claim, level: f64, count: usize, limits: &Limits<'_>) -> Vec<f64> {
    let Ok(reduction) = Reduction::new(claim, level) else { return Vec::new() };
    let Some(problem) =
        Problem::new(&reduction.claim).ok().filter(|p| p.bounds.len() <= MAX_BOX_STATES)
    else {
        return Vec::new();
    };
    let (mut cells, mut found, mut boxes) = (problem.roots(), Vec::new(), 0);
    // Breadth first, so that large failing sets do not crowd out small ones.
    while found.len() < count && !cells.is_empty() && !limits.observer.cancelled() {
        boxes += cells.len() as u64;
        if boxes > limits.boxes || cells.len() > MAX_GENERATION {
            break;
        }
        let batches: Vec<_> = (cells.par_chunks_mut(LANES))
            .map_init(
                || Examiner::new(&problem),
                |examiner, batch| split(&problem, examiner, batch, level),
            )
            .collect();
        let (halves, states): (Vec<_>, Vec<_>) = batches.into_iter().unzip();
        cells = halves.concat();
        let states = states.concat();
        let kept = states.len().min(count - found.len());
        found.extend((0..kept).map(|index| states[index * states.len() / kept].clone()));
    }
    reduction.states(found.concat())
}

/// The halves of the boxes that are still open, and a failing state from each box that has one.
fn split(
    problem: &Problem,
    examiner: &mut Examiner<'_>,
    batch: &mut [Cell],
    level: f64,
) -> (Vec<Cell>, Vec<Vec<f64>>) {
    examiner.examine(batch);
    let open = |&lane: &usize| !batch[lane].in_core && !problem.is_settled(&batch[lane], level);
    let suspects: Vec<_> = ((0..batch.len()).filter(open))
        .filter(|&lane| examiner.failing.0[lane] <= level)
        .map(|lane| (examiner.suspect(lane), batch[lane].demand))
        .collect();
    let halves = (0..batch.len()).filter(open).filter_map(|lane| batch[lane].halves()).flatten();
    let failures =
        suspects.into_iter().filter_map(|(state, demand)| examiner.confirm(state, demand));
    (halves.collect(), failures.map(|failure| failure.state).collect())
}
