//! Branch and bound over the boxes, lowest values of V first.
//!
//! Every point at which the condition may fail for a level up to `target` is in a box of `queue`
//! or of `parked`. So wherever the search stops, it holds outside the core for every level below
//! the least value in the queue. Work is dealt out in rounds of fixed shares, which makes the
//! result the same for any number of threads.

use rayon::prelude::*;

use crate::cell::Cell;
use crate::claim::MAX_BOX_STATES;
use crate::examine::{Examiner, Failure};
use crate::lanes::LANES;
use crate::problem::Problem;
use crate::{Bottleneck, Limits, Reason};

/// The most shares in a round: enough to balance the threads of a large machine.
const SHARES: usize = 64;
/// The boxes in a share grow with the work done, between these, so that early rounds stay short.
const SHARE_BOXES: (u64, u64) = (256, 1 << 16);
/// A round works at most this far above the level proved so far, so a limit loses little work.
const BAND_GROWTH: f64 = 1.2;
/// From this length on the queue's boxes are finished depth first, which needs no more memory.
const LONG_QUEUE: usize = 1 << 19;
/// The boxes taken from a long queue in one round.
const DEEP_ROUND: usize = 1 << 14;
/// The search gives up rather than hold more boxes than this, which is 350 MB.
const MAX_HELD: usize = 4_000_000;
/// Batches between two calls of the cancelling function.
const CANCEL_INTERVAL: u64 = 64;
/// The largest level stays below a failure by this share of its height above V at the goal. The
/// boxes grow without bound as the gap closes.
const TOLERANCE: f64 = 1e-4;

/// What a search is for.
#[derive(Clone, Copy)]
pub(crate) enum Aim {
    /// Exactly the target. The first failure ends the search.
    Level,
    /// The largest level above `floor`. A failure lowers the target.
    Largest { floor: f64 },
}

pub(crate) struct Search<'a> {
    problem: &'a Problem,
    limits: Limits<'a>,
    aim: Aim,
    pub target: f64,
    /// What set the target.
    pub stop: Bottleneck,
    pub queue: Vec<Cell>,
    /// Boxes in the core. They matter only to a level that V may cross in them.
    pub parked: Vec<Cell>,
    pub failures: Vec<f64>,
    pub boxes: u64,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem, limits: Limits<'a>, aim: Aim, target: f64) -> Self {
        let (queue, parked, failures) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            problem,
            limits,
            aim,
            target,
            stop: Bottleneck::Ceiling,
            queue,
            parked,
            failures,
            boxes: 0,
        }
    }

    /// Examines and queues the roots that the core has not settled.
    pub fn start(&mut self) {
        let mut roots = self.problem.roots();
        roots.retain(|root| root.least <= self.target);
        if self.problem.bounds.len() > MAX_BOX_STATES {
            self.queue = roots;
            return;
        }
        let mut examiner = Examiner::new(self.problem);
        for batch in roots.chunks_mut(LANES) {
            let open = self.examine(&mut examiner, batch);
            self.queue.extend(&batch[..open]);
        }
    }

    /// Works until the queue is empty, the target is lost or a limit is met.
    pub fn run(&mut self) -> Result<(), Reason> {
        loop {
            let target = self.target;
            self.queue.retain(|cell| cell.least <= target);
            let (states, limit) = (self.problem.bounds.len(), MAX_BOX_STATES);
            if self.queue.is_empty() || self.is_lost() {
                return Ok(());
            } else if states > limit {
                return Err(Reason::TooManyStates { states, limit });
            } else if self.limits.observer.cancelled() {
                return Err(Reason::Cancelled);
            } else if self.boxes + 2 > self.limits.boxes
                || self.queue.len() + self.parked.len() > MAX_HELD
            {
                return Err(Reason::WorkLimit);
            }
            self.round();
        }
    }

    fn is_lost(&self) -> bool {
        match self.aim {
            Aim::Level => self.stop != Bottleneck::Ceiling,
            Aim::Largest { floor } => self.target <= floor,
        }
    }

    fn round(&mut self) {
        let length = self.queue.len();
        let (band, wanted) = match self.aim {
            Aim::Largest { floor } if length < LONG_QUEUE => {
                let lowest = self.queue.iter().map(|cell| cell.least).fold(f64::INFINITY, f64::min);
                let band = (floor + BAND_GROWTH * (lowest - floor)).max(floor).max(lowest);
                let within = self.queue.iter().filter(|cell| cell.least <= band).count();
                (Some(band), within.min(length / 2).max(LANES / 2))
            }
            _ => (None, DEEP_ROUND),
        };
        let left = self.limits.boxes - self.boxes;
        let taken = wanted.min(length).min(usize::try_from(left / 2).unwrap_or(usize::MAX));
        self.queue.select_nth_unstable_by(length - taken, |a, b| b.least.total_cmp(&a.least));
        let lowest = self.queue.split_off(length - taken);
        let band = band.map_or(self.target, |band| band.min(lowest[0].least));

        let size = taken.div_ceil(SHARES).max(LANES / 2);
        let usual = (self.boxes / SHARES as u64).clamp(SHARE_BOXES.0, SHARE_BOXES.1);
        let boxes = usual.max(8 * size as u64).min(left / taken.div_ceil(size) as u64);
        let shares: Vec<Self> = (lowest.par_chunks(size))
            .map_init(
                || Examiner::new(self.problem),
                |examiner, cells| {
                    let limits = Limits { boxes, ..self.limits };
                    let mut share = Self::new(self.problem, limits, self.aim, self.target);
                    share.descend(examiner, cells, band);
                    share
                },
            )
            .collect();
        for share in shares {
            self.lower(share.target, share.stop);
            self.queue.extend(share.queue);
            self.parked.extend(share.parked);
            self.failures.extend(share.failures);
            self.boxes += share.boxes;
        }
    }

    /// Halves `cells` depth first until all that is left of them lies above `band`.
    fn descend(&mut self, examiner: &mut Examiner<'_>, cells: &[Cell], band: f64) {
        let (mut stack, mut batch) = (cells.to_vec(), Vec::with_capacity(LANES));
        for count in 0.. {
            let crowded = self.queue.len() > 4 * cells.len() + LANES;
            if crowded
                || self.is_lost()
                || count % CANCEL_INTERVAL == 0 && self.limits.observer.cancelled()
            {
                break;
            }
            batch.clear();
            while batch.len() < LANES && self.boxes + batch.len() as u64 + 2 <= self.limits.boxes {
                let Some(cell) = stack.pop() else { break };
                match cell.halves() {
                    _ if cell.least > self.target => {}
                    Some(halves) => batch.extend(halves),
                    None => {
                        let state = cell.middle(&self.problem.bounds);
                        self.fail(cell.least, state, |state| {
                            Bottleneck::Unknown(Reason::Undecided(state))
                        });
                    }
                }
            }
            if batch.is_empty() {
                break;
            }
            let open = self.examine(examiner, &mut batch);
            for &cell in &batch[..open] {
                if cell.least > band { self.queue.push(cell) } else { stack.push(cell) }
            }
        }
        self.queue.append(&mut stack);
    }

    /// Examines a batch, moves the boxes that need more work to its front, and counts them.
    fn examine(&mut self, examiner: &mut Examiner<'_>, batch: &mut [Cell]) -> usize {
        examiner.examine(batch);
        self.boxes += batch.len() as u64;
        let (mut open, mut suspect) = (0, None);
        let mut lowest = self.target;
        for lane in 0..batch.len() {
            let cell = batch[lane];
            if self.problem.is_settled(&cell, self.target) {
                continue;
            }
            match self.aim {
                Aim::Level if cell.in_core && cell.most < self.target => continue,
                Aim::Largest { .. } if cell.in_core => {
                    self.parked.push(cell);
                    continue;
                }
                _ => {}
            }
            if self.limits.counterexamples && !cell.in_core && examiner.failing.0[lane] < lowest {
                (lowest, suspect) = (examiner.failing.0[lane], Some((lane, cell.demand)));
            }
            batch[open] = cell;
            open += 1;
        }
        let failure =
            suspect.and_then(|(lane, demand)| examiner.confirm(examiner.suspect(lane), demand));
        if let Some(Failure { state, value }) = failure.filter(|found| found.value <= self.target) {
            self.fail(value, state, Bottleneck::Counterexample);
        }
        open
    }

    /// Gives up every level from `value` upwards.
    fn fail(&mut self, value: f64, state: Vec<f64>, stop: fn(Vec<f64>) -> Bottleneck) {
        self.failures.extend(&state);
        let slack = match self.aim {
            Aim::Level => 0.0,
            Aim::Largest { floor } => TOLERANCE * (value - floor),
        };
        self.lower(value.next_down().min(value - slack), stop(state));
    }

    fn lower(&mut self, target: f64, stop: Bottleneck) {
        if target < self.target {
            (self.target, self.stop) = (target, stop);
        }
    }
}
