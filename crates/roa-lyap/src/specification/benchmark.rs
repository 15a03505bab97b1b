//! V as a classifier, judged by simulation.

use std::time::{Duration, Instant};

use roa_expr::Function;
use roa_sim::{Fate, Field, Rollouts};

/// What V predicted of some states, beside what simulation found.
#[derive(Debug, Clone)]
pub struct Benchmark {
    /// A row for each state.
    pub rows: Vec<Classified>,
    /// The time taken by V and V'.
    pub evaluation_time: Duration,
    /// The time taken by the simulations.
    pub simulation_time: Duration,
}

/// One state of a [`Benchmark`].
#[derive(Debug, Clone, PartialEq)]
pub struct Classified {
    /// The state.
    pub start: Vec<f64>,
    /// Where its simulation ended.
    pub end: Vec<f64>,
    /// V there.
    pub value: f64,
    /// V' there.
    pub rate: f64,
    /// Whether it was predicted to return.
    pub predicted: bool,
    /// What became of it.
    pub fate: Fate,
}

/// Counts of predictions. A positive is a state predicted to return.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Confusion {
    /// Predicted to return, and did.
    pub true_positives: usize,
    /// Predicted to return, and did not: the dangerous kind.
    pub false_positives: usize,
    /// Not predicted to return, and did not.
    pub true_negatives: usize,
    /// Not predicted to return, but did.
    pub false_negatives: usize,
}

impl Benchmark {
    /// Simulates `field` from each of `states`.
    ///
    /// A state is predicted to return if V <= `level` or, without a level, if V' < 0.
    pub fn run(
        lyapunov: &Function,
        level: Option<f64>,
        field: &dyn Field,
        rollouts: &Rollouts,
        states: &[f64],
    ) -> Self {
        let (dimension, clock) = (field.dimension(), Instant::now());
        let rates = field.rates(states);
        let pairs = states.chunks_exact(dimension).zip(rates.chunks_exact(dimension));
        let pairs: Vec<f64> = pairs.flat_map(|(x, rate)| x.iter().chain(rate)).copied().collect();
        let values = lyapunov.tangent().values(&pairs);
        let evaluation_time = clock.elapsed();
        let (results, ends) = rollouts.run_with_ends(field, states);
        let simulation_time = clock.elapsed() - evaluation_time;

        let rows = results.iter().enumerate().map(|(row, result)| {
            let [start, end] = [states, &ends].map(|x| x[row * dimension..][..dimension].to_vec());
            let (value, rate) = (values[2 * row], values[2 * row + 1]);
            let predicted = level.map_or(rate < 0.0, |level| value <= level);
            Classified { start, end, value, rate, predicted, fate: result.fate }
        });
        Self { rows: rows.collect(), evaluation_time, simulation_time }
    }

    /// The confusion matrix. An undecided state did not return.
    pub fn confusion(&self) -> Confusion {
        let mut confusion = Confusion::default();
        for row in &self.rows {
            *match (row.predicted, row.fate == Fate::Returned) {
                (true, true) => &mut confusion.true_positives,
                (true, false) => &mut confusion.false_positives,
                (false, false) => &mut confusion.true_negatives,
                (false, true) => &mut confusion.false_negatives,
            } += 1;
        }
        confusion
    }
}
