//! Catches a simulator that does not start where it is asked to.
//!
//! Noise and small misses are fine, since the learner uses the start that was achieved. What is
//! caught is a state that does not follow its requests, or that is far from them every time.

mod dropped;
mod fault;
#[cfg(test)]
mod tests;

pub use fault::StartFault;

use crate::{Observation, Space};
use dropped::Sequels;
use roa_math::{median, white_noise};
use roa_sim::Field;

/// A start follows its request if it moves by at least this share of the request's moves.
const FOLLOWS: f64 = 0.5;
/// It is not blamed while the runs leave room for a share this large.
const FOLLOWS_CLOSELY: f64 = 0.9;
/// A miss of this share of a half-range is not a small one.
const FAR: f64 = 0.25;
/// Requests that vary by less than this share of a half-range test nothing.
const VARIED: f64 = 0.01;
/// Fewer runs than this are too few to tell by.
const ENOUGH: usize = 3;

/// One state at the start of one run.
#[derive(Clone, Copy)]
struct FirstSample {
    requested: f64,
    achieved: f64,
    /// The standard deviation of that run's noise.
    noise: f64,
}

impl FirstSample {
    fn miss(&self) -> f64 {
        (self.achieved - self.requested).abs()
    }
}

/// Gathers how one simulator kept its starts.
pub struct StartCheck {
    space: Space,
    /// For each state, its start in each run that measured it.
    seen: Vec<Vec<FirstSample>>,
    sequels: Sequels,
    /// The runs that were added, and whether any got past its first sample.
    count: usize,
    moved: bool,
}

impl StartCheck {
    /// A check that has seen no runs.
    pub fn new(space: &Space) -> Self {
        let seen = vec![Vec::new(); space.dimension()];
        Self { space: space.clone(), seen, sequels: Sequels::default(), count: 0, moved: false }
    }

    /// Adds a run that [fits the states](Observation::check). One that failed or was not requested is ignored.
    pub fn add(&mut self, run: &Observation) {
        let (Some(request), Some(trajectory)) = (&run.request, &run.trajectory) else { return };
        self.count += 1;
        self.moved |= trajectory.count() > 1;
        let measured: Vec<usize> =
            (0..self.seen.len()).filter(|state| !run.absent.contains(state)).collect();
        let mut achieved = request.start.clone();
        measured.iter().zip(trajectory.start()).for_each(|(&state, &x)| achieved[state] = x);
        self.space.wrap_near(&request.start, &mut achieved);
        let mut noise = vec![0.0; self.seen.len()];
        for (column, &state) in measured.iter().enumerate() {
            noise[state] = white_noise([&trajectory.component(column)[..]], 2);
            self.seen[state].push(FirstSample {
                requested: request.start[state],
                achieved: achieved[state],
                noise: noise[state],
            });
        }
        self.sequels.add(&self.space, request, (trajectory, &measured), noise);
    }

    /// What is wrong, if the runs so far leave no doubt.
    ///
    /// The job has `total` runs with samples, those of any earlier check included. Its `equations`,
    /// if they are known, excuse a system that settles within one step.
    pub fn fault(&self, total: usize, equations: Option<&dyn Field>) -> Option<StartFault> {
        // Among longer runs, one of a single row was lost within a step, and must count as lost.
        if !self.moved && self.count == total && total > 0 {
            return Some(StartFault::NoMotion);
        }
        self.ignored().or_else(|| self.sequels.fault(&self.space, equations))
    }

    fn ignored(&self) -> Option<StartFault> {
        let is_ignored = |(starts, scale): (&Vec<FirstSample>, f64)| {
            starts.len() >= ENOUGH && (is_far(starts, scale) || does_not_follow(starts, scale))
        };
        let state = self.seen.iter().zip(self.space.domain().scales()).position(is_ignored)?;
        let &FirstSample { requested, achieved, .. } =
            self.seen[state].iter().max_by(|a, b| a.miss().total_cmp(&b.miss()))?;
        Some(StartFault::Ignored {
            name: self.space.names()[state].to_owned(),
            requested,
            achieved,
        })
    }
}

/// Whether most starts miss by more than noise explains.
fn is_far(starts: &[FirstSample], scale: f64) -> bool {
    let noise = median(starts.iter().map(|start| start.noise)).unwrap_or(0.0);
    2 * starts.iter().filter(|start| start.miss() > FAR * scale + 3.0 * noise).count()
        > starts.len()
}

/// Whether the line through achieved against requested values is too flat, beyond doubt.
fn does_not_follow(starts: &[FirstSample], scale: f64) -> bool {
    let count = starts.len() as f64;
    let centred = |part: fn(&FirstSample) -> f64| -> Vec<f64> {
        let mean = starts.iter().map(part).sum::<f64>() / count;
        starts.iter().map(|start| part(start) - mean).collect()
    };
    let (requested, achieved) = (centred(|start| start.requested), centred(|start| start.achieved));
    let moment = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (spread, joint) = (moment(&requested, &requested), moment(&requested, &achieved));
    let (slope, freedom) = (joint / spread, count - 2.0);
    let unexplained = (moment(&achieved, &achieved) - slope * joint).max(0.0);
    let error = (unexplained / (freedom * spread)).sqrt();
    // Close to Student's t for a false alarm once in a hundred thousand.
    let doubt = (freedom * ((18.2 * (freedom - 0.5) / (freedom * freedom)).exp() - 1.0)).sqrt();
    spread > count * (VARIED * scale).powi(2)
        && slope < FOLLOWS
        && slope + doubt * error < FOLLOWS_CLOSELY
}
