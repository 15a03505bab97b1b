//! One window's rows of the shooting problem.
//!
//! Every segment has a free start. Projecting its rows off the directions that the start can explain
//! eliminates it (a Schur complement), so only the field's parameters are ever solved for together.

use super::dictionary::Dictionary;
use super::noise::Noise;
use super::path::{Path, Response, multiply};
use super::window::Window;
use crate::expansion::tabulate;
use roa_expr::Function;
use roa_math::{Matrix, add_product, add_scaled, dot};

/// The steps whose features are evaluated at once: enough to fill the SIMD lanes, and few enough to stay in the cache.
const STEPS: usize = 64;

/// How one segment's start follows from the parameters.
pub(super) struct Segment {
    /// Its first sample in its window.
    pub first: usize,
    /// The best move of its start if the parameters stay.
    pub shift: Vec<f64>,
    /// How much of that each parameter's change takes over.
    pub coupling: Option<Matrix>,
}

/// One window's part in the shooting problem.
pub(super) struct Part {
    pub path: Path,
    pub segments: Vec<Segment>,
    /// Its share of the gradient of the log-likelihood.
    pub score: Vec<f64>,
    /// For each state, how far the samples put the start from its request, and the variance of that.
    pub offset: Option<Vec<(f64, f64)>>,
    /// The cost that moving the starts alone would remove.
    pub slack: f64,
}

/// Turns one window's response into rows of the least-squares problem.
pub(super) struct Shooter<'a> {
    pub dictionary: &'a Dictionary,
    pub noise: &'a Noise,
    pub window: &'a Window<'a>,
    pub response: &'a Response,
    /// The dictionary's function.
    pub features: &'a Function,
}

impl Shooter<'_> {
    /// Appends the window's rows, with the starts eliminated.
    #[inline(always)]
    pub fn part(&self, path: Path, rows: &mut Vec<f64>) -> Part {
        let (dimension, size) = (self.dictionary.frame.dimension(), self.dictionary.parameters());
        let mut part =
            Part { path, segments: Vec::new(), score: vec![0.0; size], offset: None, slack: 0.0 };
        // Row i holds the derivative of state i by each parameter, and then by the segment's start.
        let width = size + dimension;
        let (mut sensitivity, mut spare) =
            (vec![0.0; dimension * width], vec![0.0; dimension * width]);
        let (mut by_start, mut residuals) = (Vec::new(), Vec::new());
        let (mut first, mut step) = (0, 0);
        let (mut features, mut forcing) = (Matrix::zeros(0, 0), vec![0.0; 3 * size]);
        for at in 0..self.window.times.len() {
            if part.path.steps[at] == 0 {
                first = at;
                sensitivity.fill(0.0);
                (0..dimension).for_each(|state| sensitivity[state * width + size + state] = 1.0);
            }
            for _ in 0..part.path.steps[at] {
                if step % STEPS == 0 {
                    let nodes = &self.response.nodes[3 * step * dimension..];
                    features =
                        tabulate(self.features, &nodes[..nodes.len().min(3 * STEPS * dimension)]);
                }
                for (node, forcing) in forcing.chunks_exact_mut(size).enumerate() {
                    let values = features.row(3 * (step % STEPS) + node);
                    for (entry, &output) in forcing.iter_mut().zip(self.dictionary.outputs()) {
                        *entry = values[output];
                    }
                }
                self.propagate(step, &forcing, &mut sensitivity, &mut spare);
                std::mem::swap(&mut sensitivity, &mut spare);
                step += 1;
            }
            for (state, row) in sensitivity
                .chunks_exact(width)
                .enumerate()
                .filter(|(state, _)| self.window.measured[*state])
            {
                let residual = self.window.samples[at * dimension + state]
                    - part.path.states[at * dimension + state];
                let weight = self.noise.weight(state, residual);
                rows.extend(row[..size].iter().map(|entry| weight * entry));
                by_start.extend(row[size..].iter().map(|entry| weight * entry));
                residuals.push(weight * residual);
            }
            if part.path.steps.get(at + 1).is_none_or(|&steps| steps == 0) {
                self.eliminate(
                    first,
                    rows,
                    std::mem::take(&mut by_start),
                    std::mem::take(&mut residuals),
                    &mut part,
                );
            }
        }
        part
    }

    /// Carries the sensitivities over one step, spoiling those `before` it. `forcing` holds each
    /// parameter's feature at the step's three nodes, and is summed by Simpson's rule.
    #[inline(always)]
    fn propagate(&self, step: usize, forcing: &[f64], before: &mut [f64], after: &mut [f64]) {
        let (dimension, columns) = (self.dictionary.frame.dimension(), self.dictionary.columns());
        let (whole, half) = self.response.transitions[step * 2 * dimension * dimension..]
            .split_at(dimension * dimension);
        let (width, sixth) = (before.len() / dimension, self.response.lengths[step] / 6.0);
        let node = |node: usize, rate: usize| {
            &forcing[node * self.dictionary.parameters() + rate * columns..][..columns]
        };
        let block = |state: usize, rate: usize| state * width + rate * columns;
        for (rate, &(driven, size)) in self.dictionary.rates.iter().enumerate() {
            add_scaled(&mut before[block(driven, rate)..], size * sixth, node(0, rate));
        }
        multiply(whole, before, dimension, after);
        for (rate, &(driven, size)) in self.dictionary.rates.iter().enumerate() {
            for state in 0..dimension {
                let weight = 4.0 * size * sixth * half[state * dimension + driven];
                add_scaled(&mut after[block(state, rate)..], weight, node(1, rate));
            }
            add_scaled(&mut after[block(driven, rate)..], size * sixth, node(2, rate));
        }
    }

    /// Projects the last rows, those of the segment that began at `first`, off its start's directions.
    #[inline(always)]
    fn eliminate(
        &self,
        first: usize,
        rows: &mut Vec<f64>,
        mut by_start: Vec<f64>,
        mut residuals: Vec<f64>,
        part: &mut Part,
    ) {
        let (scales, size) = (&self.dictionary.frame.scales, self.dictionary.parameters());
        let dimension = scales.len();
        let mut add_prior = |by_start: &mut Vec<f64>,
                             residuals: &mut Vec<f64>,
                             state: usize,
                             deviation: f64,
                             offset: f64| {
            rows.resize(rows.len() + size, 0.0);
            by_start.extend((0..dimension).map(|other| f64::from(other == state) / deviation));
            residuals.push(offset / deviation);
        };
        let solve = |by_start: &[f64], residuals: &[f64]| {
            let design = Matrix::new(residuals.len(), dimension, by_start.to_vec());
            let covariance = design
                .transposed_times(&design)
                .cholesky()
                .map_or(Matrix::zeros(dimension, dimension), |factors| factors.inverse());
            (covariance.apply(&design.transpose().apply(residuals)), covariance, design)
        };
        // A state that was not measured may not show in a short segment at all.
        for state in (0..dimension).filter(|&state| !self.window.measured[state]) {
            add_prior(&mut by_start, &mut residuals, state, scales[state], 0.0);
        }
        if let Some(request) = self.window.request.filter(|_| first == 0) {
            let (shift, covariance, _) = solve(&by_start, &residuals);
            let gap = |state: usize| request[state] - part.path.states[state];
            part.offset = Some(
                (0..dimension)
                    .map(|state| (shift[state] - gap(state), covariance[(state, state)]))
                    .collect(),
            );
            (0..dimension).for_each(|state| {
                add_prior(
                    &mut by_start,
                    &mut residuals,
                    state,
                    self.noise.start_errors[state],
                    gap(state),
                )
            });
        }

        let (shift, covariance, design) = solve(&by_start, &residuals);
        let own = rows.len() - residuals.len() * size;
        let mut shared = Matrix::zeros(dimension, size);
        add_product(
            shared.entries_mut(),
            1.0,
            design.transpose().entries(),
            &rows[own..],
            residuals.len(),
        );
        let coupling = &covariance * &shared;
        add_product(&mut rows[own..], -1.0, &by_start, coupling.entries(), dimension);
        for (row, residual) in rows[own..].chunks_exact(size).zip(&residuals) {
            add_scaled(&mut part.score, *residual, row);
        }
        part.slack += dot(&design.apply(&shift), &residuals);
        // A lone sample owes nothing to the parameters, and a field that is far off leaves thousands.
        let is_lone = part.path.steps.get(first + 1).is_none_or(|&steps| steps == 0);
        part.segments.push(Segment { first, shift, coupling: (!is_lone).then_some(coupling) });
    }
}
