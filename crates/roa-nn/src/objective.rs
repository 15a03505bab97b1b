//! What is minimised: a weighted sum of means over rows.

use std::sync::Arc;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::pass::Weights;
use crate::{CHUNK, Column, Network, Tape};

/// Chunks whose gradients are held at once, which bounds memory however many rows there are.
const WAVE: usize = 64;

type RowLoss<'a> = dyn for<'t> Fn(&'t Tape) -> Column<'t> + Sync + Send + 'a;

/// The mean of a loss over the rows of some data.
pub struct Loss<'a> {
    rows: usize,
    batch: usize,
    weight: f64,
    per_row: Box<RowLoss<'a>>,
}

impl<'a> Loss<'a> {
    /// The mean of `per_row` over `rows` rows, or zero if there are none.
    pub fn mean(
        rows: usize,
        per_row: impl for<'t> Fn(&'t Tape) -> Column<'t> + Sync + Send + 'a,
    ) -> Self {
        Self { rows, batch: rows, weight: 1.0, per_row: Box::new(per_row) }
    }

    /// Has each step of Adam look at only this many random rows. L-BFGS always takes all.
    pub fn in_batches_of(self, batch: usize) -> Self {
        Self { batch: batch.max(1).min(self.rows), ..self }
    }

    /// Multiplies the loss by `weight`.
    pub fn times(self, weight: f64) -> Self {
        Self { weight: self.weight * weight, ..self }
    }
}

/// A loss, and its gradient for the parameters of all networks, one network after another.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The sum of the losses.
    pub loss: f64,
    /// Its gradient.
    pub gradient: Vec<f32>,
}

impl Evaluation {
    pub(crate) fn is_finite(&self) -> bool {
        self.gradient.iter().fold(self.loss.is_finite(), |all, slope| all & slope.is_finite())
    }
}

/// The sum of `losses` over all their rows, and its gradient.
pub fn evaluate(networks: &[Network], losses: &[Loss]) -> Evaluation {
    evaluate_on(networks, losses, None)
}

/// The same on batches drawn from `rng`, if given. Chunks have a fixed size and are summed in
/// order, so the result does not depend on the number of threads.
pub(crate) fn evaluate_on(
    networks: &[Network],
    losses: &[Loss],
    mut rng: Option<&mut StdRng>,
) -> Evaluation {
    let mut chunks = Vec::new();
    for loss in losses.iter().filter(|loss| loss.weight != 0.0) {
        let count = if rng.is_some() { loss.batch } else { loss.rows };
        for start in (0..count).step_by(CHUNK) {
            let seed = rng.as_mut().filter(|_| count < loss.rows).map(|rng| rng.random::<u64>());
            chunks.push((loss, start..count.min(start + CHUNK), seed, loss.weight / count as f64));
        }
    }
    let size = networks.iter().map(|network| network.parameters().len()).sum();
    let mut total = Evaluation { loss: 0.0, gradient: vec![0.0; size] };
    let weights: Vec<_> = networks.iter().map(Weights::new).map(Arc::new).collect();
    for wave in chunks.chunks(WAVE) {
        let parts = wave.par_iter().with_max_len(1).map(|(loss, range, seed, weight)| {
            let rows = match seed.map(StdRng::seed_from_u64) {
                Some(mut rng) => range.clone().map(|_| rng.random_range(0..loss.rows)).collect(),
                None => range.clone().collect(),
            };
            let tape = Tape::new(&weights, rows);
            tape.differentiate((loss.per_row)(&tape), *weight)
        });
        for (loss, gradients) in parts.collect::<Vec<_>>() {
            total.loss += loss;
            let mut start = 0;
            for gradient in gradients {
                let sums = total.gradient[start..].iter_mut();
                sums.zip(&gradient).for_each(|(sum, part)| *sum += part);
                start += gradient.len();
            }
        }
    }
    total
}

/// The largest difference between the gradient of `losses` and central differences, relative to
/// the gradient's largest entry. A smooth loss that is written rightly gives about 1e-3 or less.
pub fn gradient_error(networks: &[Network], losses: &[Loss]) -> f64 {
    // About the cube root of single precision's rounding, where the two errors balance.
    const STEP: f32 = 2e-3;
    let gradient = evaluate(networks, losses).gradient;
    let places = networks.iter().enumerate().flat_map(|(index, network)| {
        (0..network.parameters().len()).map(move |parameter| (index, parameter))
    });
    let errors = places.zip(&gradient).map(|((index, parameter), &slope)| {
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut moved = networks.to_vec();
            moved[index].parameters_mut()[parameter] += step;
            evaluate(&moved, losses).loss
        });
        ((above - below) / f64::from(2.0 * STEP) - f64::from(slope)).abs()
    });
    let largest = gradient.iter().fold(0.0, |largest, slope| slope.abs().max(largest));
    errors.max_by(f64::total_cmp).unwrap_or(0.0) / f64::from(largest)
}
