//! A region against runs that played no part in finding it.

use crate::learn::judge::{Judged, judge};
use crate::{
    LearnSettings, Model, Observation, ObservationError, Observer, Progress, Protocol, Verdict,
};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use roa_sim::Experiment;
use serde::Serialize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The confidence of [`Validation::failure_bound`].
pub const CONFIDENCE: f64 = 0.95;
/// A lost run refutes the region once it was this deep in it. Noise alone can carry it over the edge.
const DEEP: f64 = 0.9;
/// The most runs that are judged together. They share a kernel and an estimate of the noise.
const BATCH: usize = 256;
/// Candidates drawn at a time, and the most draws, in search of starts that the rig can do.
const DRAWS: (usize, usize) = (1 << 14, 200);
/// Keeps these starts and seeds apart from those that learning draws from the same seed.
const STREAM: u64 = 0x7661_6c69_6461_7465;

/// One run of a validation.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Trial {
    /// The run's name.
    pub name: String,
    /// Its start, or the state of the region from which it was lost. Empty if the experiment failed.
    pub state: Vec<f64>,
    /// Whether that state is in the region.
    pub inside: bool,
    /// What became of it.
    pub verdict: Verdict,
}

/// One row of the confusion matrix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// The runs that came back.
    pub returned: usize,
    /// Those that left the ranges, left the region without coming back, or came to rest elsewhere.
    pub lost: usize,
    /// Those that ended before either was clear.
    pub undecided: usize,
}

/// What a region said of some runs, beside what became of them.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Validation {
    /// The runs from the region.
    pub inside: Tally,
    /// The runs from outside it.
    pub outside: Tally,
    /// The experiments that gave no samples, which count nowhere else.
    pub failed: usize,
    /// The Clopper-Pearson upper bound, at [`CONFIDENCE`], on the chance that a start drawn as these
    /// were in the region does not return. Undecided runs count as not returning.
    pub failure_bound: f64,
    /// Every run.
    pub trials: Vec<Trial>,
}

impl Validation {
    fn of(trials: Vec<Trial>) -> Self {
        let (mut inside, mut outside, mut failed) = (Tally::default(), Tally::default(), 0);
        for trial in &trials {
            let row = if trial.inside { &mut inside } else { &mut outside };
            *match trial.verdict {
                Verdict::Returned => &mut row.returned,
                Verdict::Escaped | Verdict::Settled => &mut row.lost,
                Verdict::Undecided => &mut row.undecided,
                Verdict::Failed => &mut failed,
            } += 1;
        }
        let misses = inside.lost + inside.undecided;
        let failure_bound = clopper_pearson(misses, misses + inside.returned);
        Self { inside, outside, failed, failure_bound, trials }
    }

    /// Whether runs from the region returned, and none was lost.
    pub fn passed(&self) -> bool {
        self.inside.lost == 0 && self.inside.returned > 0
    }
}

impl Model {
    /// Experiments from `inside` uniform states of the region and `outside` uniform states around it.
    ///
    /// They keep to the settings' start ranges, and there are fewer only if such states are all but absent.
    /// Without a protocol, runs last long enough for the slowest mode to die out.
    pub fn trials(
        &self,
        settings: &LearnSettings,
        inside: usize,
        outside: usize,
    ) -> Vec<Experiment> {
        let mut rng = StdRng::seed_from_u64(settings.seed ^ STREAM);
        let mut starts = match settings.start_ranges.iter().any(Option::is_some) {
            true => self.draw(settings, true, inside, &mut rng),
            false => self.uniform(inside, rng.next_u64()),
        };
        starts.extend(self.draw(settings, false, outside, &mut rng));
        let protocol = settings.protocol.unwrap_or_else(|| self.protocol());
        let starts = starts.chunks_exact(self.domain().dimension());
        starts.map(|start| protocol.experiment(start.to_vec(), &mut rng)).collect()
    }

    /// Compares the region with what became of `runs`, as their samples alone show it.
    ///
    /// There is no result if `observer` cancels while batches of runs remain, since they may hold a loss.
    pub fn validate(
        &self,
        runs: &[Observation],
        observer: &dyn Observer,
    ) -> Result<Option<Validation>, ObservationError> {
        runs.iter().try_for_each(|run| run.check(self.space()))?;
        // Batches are of one size, so that none is too small to show the noise.
        let size = runs.len().div_ceil(runs.len().div_ceil(BATCH).max(1)).max(1);
        let done = AtomicUsize::new(0);
        let judge_batch = |(place, batch): (usize, &[Observation])| {
            let trials = (place == 0 || !observer.cancelled()).then(|| self.judge(batch))?;
            let done = done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len();
            observer.progress(Progress { activity: "judging the runs", done, total: runs.len() });
            Some(trials)
        };
        let batches: Option<Vec<_>> = runs.par_chunks(size).enumerate().map(judge_batch).collect();
        Ok(batches.map(|batches| Validation::of(batches.concat())))
    }

    fn judge(&self, runs: &[Observation]) -> Vec<Trial> {
        let failed = |run: &Observation| Trial {
            name: run.name.clone(),
            state: Vec::new(),
            inside: false,
            verdict: Verdict::Failed,
        };
        let mut trials: Vec<Trial> = runs.iter().map(failed).collect();
        for run in judge(self.space(), self.equilibrium(), runs) {
            let trial = &mut trials[run.index];
            (trial.state, trial.verdict) = self.decide(&run);
            trial.inside = self.contains(&trial.state)[0];
        }
        trials
    }

    /// The state that a run tests, and its verdict on the model's claim.
    fn decide(&self, run: &Judged) -> (Vec<f64>, Verdict) {
        let values = self.where_inside(&run.states, Some);
        let last = values.last().copied().flatten();
        let arrived = self.target_level().zip(last).is_some_and(|(inner, value)| value <= inner);
        if arrived && run.verdict != Verdict::Escaped {
            return (run.start.clone(), Verdict::Returned);
        }
        let deep =
            values.iter().position(|value| value.is_some_and(|value| value <= DEEP * self.level()));
        let starts_inside = self.contains(&run.start)[0];
        // No motion leaves a true region, so one that ends clear of it needs no more time to be wrong.
        let has_left = run.verdict == Verdict::Undecided
            && (starts_inside || deep.is_some())
            && !self.contains(&run.ends).contains(&true);
        let verdict = if has_left { Verdict::Escaped } else { run.verdict };
        match deep.filter(|_| verdict.is_lost() && !starts_inside) {
            Some(at) => (run.states[at * run.start.len()..][..run.start.len()].to_vec(), verdict),
            None => (run.start.clone(), verdict),
        }
    }

    /// Up to `count` uniform starts that the rig can do, from `inside` the region or from outside it.
    fn draw(
        &self,
        settings: &LearnSettings,
        inside: bool,
        count: usize,
        rng: &mut StdRng,
    ) -> Vec<f64> {
        let axes = self.domain().axes();
        let mut starts = Vec::new();
        for _ in 0..DRAWS.1 {
            if starts.len() >= count * axes.len() {
                break;
            }
            let mut probes = self.domain().uniform(DRAWS.0, rng);
            let ranges = settings.start_ranges.iter().zip(axes).cycle();
            for (value, (range, axis)) in probes.iter_mut().zip(ranges) {
                if let Some([low, high]) = range {
                    *value = low + (high - low) * (*value - axis.low) / axis.width();
                }
            }
            let pairs = probes.chunks_exact(axes.len()).zip(self.contains(&probes));
            starts.extend(pairs.filter(|(_, is)| *is == inside).flat_map(|(state, _)| state));
        }
        starts.truncate(count * axes.len());
        starts
    }

    /// Thirty of the slowest time constants, sampled finely enough for the fastest mode.
    fn protocol(&self) -> Protocol {
        let linear = self.linearisation().filter(|linear| linear.is_stable());
        let horizon = linear.as_ref().map_or(1000.0, |linear| 30.0 / linear.decay_rate());
        let samples = linear.map_or(0.0, |linear| 4.0 * horizon * linear.fastest_rate());
        Protocol { budget: 0, dt: horizon / samples.clamp(300.0, 10_000.0).round(), horizon }
    }
}

/// The largest chance of a miss under which `misses` or fewer in `trials` are not unlikely.
fn clopper_pearson(misses: usize, trials: usize) -> f64 {
    let at_most = |chance: f64| {
        let odds = (chance / (1.0 - chance)).ln();
        let mut term = trials as f64 * (-chance).ln_1p();
        let mut total = term.exp();
        for count in 1..=misses {
            term += odds + ((trials - count + 1) as f64 / count as f64).ln();
            total += term.exp();
        }
        total
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..50 {
        let middle = 0.5 * (low + high);
        *(if at_most(middle) > 1.0 - CONFIDENCE { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::clopper_pearson;

    #[test]
    fn the_bound_is_the_beta_quantile() {
        assert!((clopper_pearson(0, 100) - (1.0 - 0.05_f64.powf(0.01))).abs() < 1e-12);
        assert!((clopper_pearson(9, 10) - 0.95_f64.powf(0.1)).abs() < 1e-12);
        // From scipy.stats.beta.ppf(0.95, misses + 1, trials - misses).
        assert!((clopper_pearson(3, 50) - 0.147837176364).abs() < 1e-9);
        assert!((clopper_pearson(2000, 100_000) - 0.020743592275).abs() < 1e-9);
        assert_eq!((clopper_pearson(0, 0), clopper_pearson(4, 4)), (1.0, 1.0));
    }
}
