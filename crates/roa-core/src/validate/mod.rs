//! A region against runs that played no part in finding it.

mod starts;

use crate::judge::Judgement;
use crate::learn::data::Data;
use crate::{Model, Observation, ObservationError, Observer, Progress, Verdict};
use rayon::prelude::*;
use serde::Serialize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The confidence of [`Validation::failure_bound`]: the customary one.
pub const CONFIDENCE: f64 = 0.95;
/// The most runs that are judged together. They share a kernel and an estimate of the noise,
/// and a job can be cancelled between batches.
const BATCH: usize = 256;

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
    /// Those that left the ranges, climbed out of the region, came to rest elsewhere or were marked as failed.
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
    /// Every run, but for the aimed ones.
    pub trials: Vec<Trial>,
    /// The runs that were aimed at the region's edge. They are no random sample, so the bound leaves them out.
    pub edge: Vec<Trial>,
    /// A state of a sampled region that does not return under the model's own equations.
    pub counterexample: Option<Vec<f64>>,
}

impl Validation {
    fn of(trials: Vec<Trial>, counterexample: Option<Vec<f64>>) -> Self {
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
        Self { inside, outside, failed, failure_bound, trials, edge: Vec::new(), counterexample }
    }

    /// Whether runs from the region returned, and none was lost.
    pub fn passed(&self) -> bool {
        self.losses().next().is_none() && self.counterexample.is_none() && self.inside.returned > 0
    }

    /// The runs that were lost from the region, aimed or not.
    pub fn losses(&self) -> impl Iterator<Item = &Trial> {
        let all = self.trials.iter().chain(&self.edge);
        all.filter(|trial| trial.inside && trial.verdict.is_lost())
    }
}

impl Model {
    /// Compares the region with what became of `runs`.
    ///
    /// There is no result if `observer` cancels while batches of runs remain, since they may hold a loss.
    pub fn validate(
        &self,
        runs: &[Observation],
        observer: &dyn Observer,
    ) -> Result<Option<Validation>, ObservationError> {
        let trials = self.judge_all(runs, observer)?;
        Ok(trials.map(|trials| Validation::of(trials, self.counterexample())))
    }

    /// What became of each run, for [`Validation::edge`]. There is no result if `observer` cancels.
    pub fn judge_all(
        &self,
        runs: &[Observation],
        observer: &dyn Observer,
    ) -> Result<Option<Vec<Trial>>, ObservationError> {
        runs.iter().try_for_each(|run| run.check(self.space()))?;
        // Batches are of one size, so that none is too small to show the noise.
        let size = runs.len().div_ceil(runs.len().div_ceil(BATCH).max(1)).max(1);
        let done = AtomicUsize::new(0);
        let judge_batch = |(place, batch): (usize, &[Observation])| {
            let trials = (place == 0 || !observer.cancelled()).then(|| self.judge_batch(batch))?;
            let done = done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len();
            observer.progress(Progress { activity: "judging the runs", done, total: runs.len() });
            Some(trials)
        };
        let batches: Option<Vec<_>> = runs.par_chunks(size).enumerate().map(judge_batch).collect();
        Ok(batches.map(|batches| batches.concat()))
    }

    fn judge_batch(&self, runs: &[Observation]) -> Vec<Trial> {
        let failed = |run: &Observation| Trial {
            name: run.name.clone(),
            state: Vec::new(),
            inside: false,
            verdict: Verdict::Failed,
        };
        let mut trials: Vec<Trial> = runs.iter().map(failed).collect();
        let mut data = Data::new(self.space());
        data.add(self.space(), runs);
        for (at, Judgement { verdict, start, contradiction }) in
            self.judge(&data, 0.0).into_iter().enumerate()
        {
            let trial = &mut trials[data.place(at)];
            trial.state = contradiction.get(..start.len()).map_or(start, <[f64]>::to_vec);
            (trial.inside, trial.verdict) = (self.contains(&trial.state)[0], verdict);
        }
        trials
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
    // Bisection to 1e-15.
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
