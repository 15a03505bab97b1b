//! Catches a simulator that does not start where it is asked to.
//!
//! Noise and small misses are fine, since the learner uses the start that was achieved. What is
//! caught is a state that does not follow its requests, or that is far from them every time.

use roa_core::{Observation, Space};

/// A start follows its request if it moves by at least this share of the request's moves.
const FOLLOWS: f64 = 0.5;
/// A miss of this share of a half-range is not a small one.
const FAR: f64 = 0.25;
/// Requests that vary by less than this share of a half-range test nothing.
const VARIED: f64 = 0.01;
/// Fewer runs than this are too few to tell by.
const ENOUGH: usize = 3;

/// Gathers how one simulator kept its starts.
pub(crate) struct Starts {
    space: Space,
    /// For each state, each run's requested and achieved value, and the noise of that run.
    seen: Vec<Vec<[f64; 3]>>,
}

impl Starts {
    pub fn new(space: &Space) -> Self {
        Self { space: space.clone(), seen: vec![Vec::new(); space.dimension()] }
    }

    pub fn add(&mut self, run: &Observation) {
        let (Some(request), Some(trajectory)) = (&run.request, &run.trajectory) else { return };
        let measured = (0..self.seen.len()).filter(|state| !run.absent.contains(state));
        let mut achieved = request.start.clone();
        measured.clone().zip(trajectory.start()).for_each(|(state, &x)| achieved[state] = x);
        self.space.wrap_near(&request.start, &mut achieved);
        for (column, state) in measured.enumerate() {
            let values = trajectory.component(column);
            // The median second difference of white noise is 1.65 standard deviations.
            let bends = values.windows(3).map(|x| (x[0] - 2.0 * x[1] + x[2]).abs());
            self.seen[state].push([request.start[state], achieved[state], median(bends) / 1.65]);
        }
    }

    /// What is wrong, if the runs so far leave no doubt.
    pub fn fault(&self) -> Option<String> {
        let scales = self.space.domain().scales();
        let state =
            (0..scales.len()).find(|&state| is_ignored(&self.seen[state], scales[state]))?;
        let miss = |run: &&[f64; 3]| (run[1] - run[0]).abs();
        let [asked, got, _] = self.seen[state].iter().max_by(|a, b| miss(a).total_cmp(&miss(b)))?;
        let name = self.space.names()[state];
        Some(format!(
            "the simulator ignores the requested start: asked for {name} = {asked}, its first row has {got}, and the other runs are no better. It must begin at `start` from its input. If `{name}` cannot be set, give that state its `start` in the problem file"
        ))
    }
}

fn is_ignored(runs: &[[f64; 3]], scale: f64) -> bool {
    if runs.len() < ENOUGH {
        return false;
    }
    let noise = median(runs.iter().map(|run| run[2]));
    if median(runs.iter().map(|run| (run[1] - run[0]).abs())) > FAR * scale + 3.0 * noise {
        return true;
    }
    // The line through achieved against requested values, and the standard error of its slope.
    let count = runs.len() as f64;
    let mean = [0, 1].map(|part| runs.iter().map(|run| run[part]).sum::<f64>() / count);
    let moment = |a: usize, b: usize| {
        runs.iter().map(|run| (run[a] - mean[a]) * (run[b] - mean[b])).sum::<f64>()
    };
    let (spread, freedom) = (moment(0, 0), count - 2.0);
    let slope = moment(0, 1) / spread;
    let error = ((moment(1, 1) - slope * moment(0, 1)).max(0.0) / (freedom * spread)).sqrt();
    // Close to Student's t for a false alarm once in a hundred thousand.
    let doubt = (freedom * ((18.2 * (freedom - 0.5) / (freedom * freedom)).exp() - 1.0)).sqrt();
    spread > count * (VARIED * scale).powi(2) && slope < FOLLOWS && slope + doubt * error < 0.9
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}
