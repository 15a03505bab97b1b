//! Catches a simulator that does not start where it is asked to.
//!
//! Noise and small misses are fine, since the learner uses the start that was achieved. What is
//! caught is a state that does not follow its requests, or that is far from them every time.

mod dropped;
#[cfg(test)]
mod tests;

use crate::Problem;
use crate::statistics::median;
use dropped::Sequels;
use roa_core::{Observation, Space};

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
/// The median size of white noise's second difference, in standard deviations.
const MEDIAN_BEND: f64 = 1.65;

/// One state at the start of one run.
#[derive(Clone, Copy)]
struct Start {
    requested: f64,
    achieved: f64,
    /// The standard deviation of that run's noise.
    noise: f64,
}

impl Start {
    fn miss(&self) -> f64 {
        (self.achieved - self.requested).abs()
    }
}

/// Gathers how one simulator kept its starts.
pub(super) struct Starts {
    space: Space,
    /// For each state, its start in each run that measured it.
    seen: Vec<Vec<Start>>,
    sequels: Sequels,
}

impl Starts {
    pub fn new(space: &Space) -> Self {
        let seen = vec![Vec::new(); space.dimension()];
        Self { space: space.clone(), seen, sequels: Sequels::default() }
    }

    pub fn add(&mut self, run: &Observation) {
        let (Some(request), Some(trajectory)) = (&run.request, &run.trajectory) else { return };
        let measured: Vec<usize> =
            (0..self.seen.len()).filter(|state| !run.absent.contains(state)).collect();
        let mut achieved = request.start.clone();
        measured.iter().zip(trajectory.start()).for_each(|(&state, &x)| achieved[state] = x);
        self.space.wrap_near(&request.start, &mut achieved);
        let mut noise = vec![0.0; self.seen.len()];
        for (column, &state) in measured.iter().enumerate() {
            let values = trajectory.component(column);
            let bends = values.windows(3).map(|x| (x[0] - 2.0 * x[1] + x[2]).abs());
            noise[state] = median(bends).unwrap_or(0.0) / MEDIAN_BEND;
            self.seen[state].push(Start {
                requested: request.start[state],
                achieved: achieved[state],
                noise: noise[state],
            });
        }
        self.sequels.add(&self.space, request, (trajectory, &measured), noise);
    }

    /// What is wrong, if the runs so far leave no doubt.
    pub fn fault(&self, problem: &Problem) -> Option<String> {
        self.ignored().or_else(|| self.sequels.fault(problem))
    }

    fn ignored(&self) -> Option<String> {
        let is_ignored = |(starts, scale): (&Vec<Start>, f64)| {
            starts.len() >= ENOUGH && (is_far(starts, scale) || does_not_follow(starts, scale))
        };
        let state = self.seen.iter().zip(self.space.domain().scales()).position(is_ignored)?;
        let Start { requested, achieved, .. } =
            self.seen[state].iter().max_by(|a, b| a.miss().total_cmp(&b.miss()))?;
        let name = self.space.names()[state];
        Some(format!(
            "the simulator ignores the requested start: asked for {name} = {requested}, its first row has {achieved}, and the other runs are no better. It must begin at `start` from its input. If `{name}` cannot be set, give that state its `start` in the problem file"
        ))
    }
}

/// Whether most starts miss by more than noise explains.
fn is_far(starts: &[Start], scale: f64) -> bool {
    let noise = median(starts.iter().map(|start| start.noise)).unwrap_or(0.0);
    median(starts.iter().map(Start::miss)).is_some_and(|miss| miss > FAR * scale + 3.0 * noise)
}

/// Whether the line through achieved against requested values is too flat, beyond doubt.
fn does_not_follow(starts: &[Start], scale: f64) -> bool {
    let count = starts.len() as f64;
    let centred = |part: fn(&Start) -> f64| -> Vec<f64> {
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
