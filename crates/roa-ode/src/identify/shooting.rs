//! Multiple shooting: the likelihood of the parameters, linearised about the present field.
//!
//! Every segment has a free start. Projecting its rows off the directions that the start can explain
//! eliminates it (a Schur complement), so only the field's parameters are ever solved for together.

use super::likelihood::Likelihood;
use super::noise::Noise;
use super::path::{Follower, Path, Response, multiply};
use super::pool::Pool;
use super::window::Window;
use crate::expansion::Expansion;
use rayon::prelude::*;
use roa_sim::linalg::{Matrix, add_scaled, dot};

/// Windows followed in step, which fills the field's SIMD lanes.
const BATCH: usize = 16;
/// The sums are split into this many parts, whatever the number of threads.
const PARTS: usize = 4;
/// A segment ends when it strays from the fitted states by this many deviations of the noise,
const STRAY: f64 = 8.0;
/// or by this share of the scale if that is more.
const LEAST_STRAY: f64 = 0.03;

/// How one segment's start follows from the parameters.
struct Segment {
    /// Its first sample in its window.
    first: usize,
    /// The best move of its start if the parameters stay.
    shift: Vec<f64>,
    /// How much of that each parameter's change takes over.
    coupling: Matrix,
}

/// One window's part in a [`Linearised`].
struct Part {
    path: Path,
    segments: Vec<Segment>,
    /// Its share of the gradient of the log-likelihood.
    score: Vec<f64>,
    /// For each state, how far the samples put the start from its request, and the variance of that.
    offset: Option<Vec<(f64, f64)>>,
    /// The cost that moving the starts alone would remove.
    slack: f64,
}

/// The shooting problem near one field.
pub(super) struct Linearised {
    /// The likelihood of the pool's parameters themselves, not of their changes.
    pub likelihood: Likelihood,
    /// The present field's parameters.
    pub weights: Vec<f64>,
    /// Its cost.
    pub cost: f64,
    gradient: Vec<f64>,
    parts: Vec<Part>,
}

impl Linearised {
    /// No segment has more than `longest` samples.
    pub fn new(
        field: &Expansion,
        pool: &Pool,
        windows: &[Window],
        noise: &Noise,
        longest: usize,
    ) -> Self {
        let (follower, columns, size) = (Follower::new(field), pool.function(), pool.parameters());
        let strays = noise.deviations.iter().zip(&pool.frame.scales);
        let tolerance: Vec<f64> =
            strays.map(|(deviation, scale)| (STRAY * deviation).max(LEAST_STRAY * scale)).collect();
        let sum_part = |windows: &[Window]| {
            let (mut curvature, mut parts, mut rows) =
                (Matrix::zeros(size, size), Vec::new(), Vec::new());
            for batch in windows.chunks(BATCH) {
                for (window, (path, response)) in
                    batch.iter().zip(follower.explore(batch, &tolerance, longest))
                {
                    let features = columns.values(&response.nodes);
                    let shooter =
                        Shooter { pool, noise, window, response: &response, features: &features };
                    parts.push(roa_sim::linalg::vectorised(
                        #[inline(always)]
                        || shooter.part(path, &mut rows),
                    ));
                    if rows.len() >= 256 * size {
                        curvature.add_gram(&rows);
                        rows.clear();
                    }
                }
            }
            curvature.add_gram(&rows);
            (curvature, parts)
        };
        let sums: Vec<_> =
            windows.par_chunks(windows.len().div_ceil(PARTS).max(1)).map(sum_part).collect();
        let (mut curvature, mut parts, mut gradient) =
            (Matrix::zeros(size, size), Vec::new(), vec![0.0; size]);
        for (more, more_parts) in sums {
            add_scaled(curvature.entries_mut(), 1.0, more.entries());
            parts.extend(more_parts);
        }
        parts.iter().for_each(|part| add_scaled(&mut gradient, 1.0, &part.score));
        let weights = pool.weights(field);
        let mut pull = curvature.apply(&weights);
        add_scaled(&mut pull, 1.0, &gradient);
        let cost =
            windows.iter().zip(&parts).map(|(window, part)| noise.cost(window, &part.path)).sum();
        Self { likelihood: Likelihood { curvature, pull }, weights, cost, gradient, parts }
    }

    /// The cost that the linear model expects a full step of `change` to remove.
    pub fn expected_gain(&self, change: &[f64]) -> f64 {
        let starts: f64 = self.parts.iter().map(|part| part.slack).sum();
        starts + 2.0 * dot(&self.gradient, change)
            - self.likelihood.curvature.quadratic_form(change)
    }

    /// The paths of `field` and their cost, with each start moved `length` of the way that suits `change`.
    pub fn try_step(
        &self,
        field: &Expansion,
        change: &[f64],
        length: f64,
        windows: &[Window],
        noise: &Noise,
    ) -> (Vec<Path>, f64) {
        let (follower, dimension) = (Follower::new(field), field.frame.dimension());
        let moved = |part: &Part| {
            let mut path = part.path.clone();
            for Segment { first, shift, coupling } in &part.segments {
                let start = &mut path.states[first * dimension..][..dimension];
                add_scaled(start, length, shift);
                add_scaled(start, -length, &coupling.apply(change));
            }
            path
        };
        let mut paths: Vec<Path> = self.parts.iter().map(moved).collect();
        let follow = |(windows, paths): (&[Window], &mut [Path])| {
            follower.repeat(windows, paths);
            windows.iter().zip(paths).map(|(window, path)| noise.cost(window, path)).sum::<f64>()
        };
        let costs: Vec<f64> = windows
            .par_chunks(2 * BATCH)
            .zip(paths.par_chunks_mut(2 * BATCH))
            .map(follow)
            .collect();
        (paths, costs.iter().sum())
    }

    /// Each window's share of the gradient of the log-likelihood.
    pub fn scores(&self) -> impl Iterator<Item = &[f64]> {
        self.parts.iter().map(|part| &part.score[..])
    }

    /// For each requested start, each state's offset from it and the variance of that.
    pub fn start_offsets(&self) -> Vec<Vec<(f64, f64)>> {
        self.parts.iter().filter_map(|part| part.offset.clone()).collect()
    }
}

/// Turns one window's response into rows of the least-squares problem.
struct Shooter<'a> {
    pool: &'a Pool,
    noise: &'a Noise,
    window: &'a Window<'a>,
    response: &'a Response,
    /// The pool's columns at the response's nodes.
    features: &'a [f64],
}

impl Shooter<'_> {
    /// Appends the window's rows, with the starts eliminated.
    #[inline(always)]
    fn part(&self, path: Path, rows: &mut Vec<f64>) -> Part {
        let (dimension, size) = (self.pool.frame.dimension(), self.pool.parameters());
        let mut part =
            Part { path, segments: Vec::new(), score: vec![0.0; size], offset: None, slack: 0.0 };
        // Row i holds the derivative of state i by each parameter, and then by the segment's start.
        let stride = size + dimension;
        let (mut sensitivity, mut spare) =
            (vec![0.0; dimension * stride], vec![0.0; dimension * stride]);
        let (mut by_start, mut residuals) = (Vec::new(), Vec::new());
        let (mut first, mut step) = (0, 0);
        for at in 0..self.window.times.len() {
            if part.path.steps[at] == 0 {
                first = at;
                sensitivity.fill(0.0);
                (0..dimension).for_each(|state| sensitivity[state * stride + size + state] = 1.0);
            }
            for _ in 0..part.path.steps[at] {
                self.propagate(step, &sensitivity, &mut spare);
                std::mem::swap(&mut sensitivity, &mut spare);
                step += 1;
            }
            for (state, row) in sensitivity
                .chunks_exact(stride)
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

    /// Carries the sensitivities over one step. The features' forcing is summed by Simpson's rule.
    #[inline(always)]
    fn propagate(&self, step: usize, before: &[f64], after: &mut [f64]) {
        let (dimension, columns) = (self.pool.frame.dimension(), self.pool.columns());
        let (whole, half) = self.response.transitions[step * 2 * dimension * dimension..]
            .split_at(dimension * dimension);
        let nodes: [&[f64]; 3] =
            std::array::from_fn(|node| &self.features[(3 * step + node) * columns..][..columns]);
        multiply(whole, before, dimension, after);
        for (state, row) in after.chunks_exact_mut(before.len() / dimension).enumerate() {
            for (block, &(driven, size)) in row.chunks_exact_mut(columns).zip(&self.pool.rates) {
                let unit = size * self.response.lengths[step] / 6.0;
                let entry = state * dimension + driven;
                let [a, b, c] = [
                    unit * whole[entry],
                    4.0 * unit * half[entry],
                    unit * f64::from(state == driven),
                ];
                for (column, entry) in block.iter_mut().enumerate() {
                    *entry += a * nodes[0][column] + b * nodes[1][column] + c * nodes[2][column];
                }
            }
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
        let (scales, size) = (&self.pool.frame.scales, self.pool.parameters());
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
                    self.noise.misses[state],
                    gap(state),
                )
            });
        }

        let (shift, covariance, design) = solve(&by_start, &residuals);
        let own = rows.len() - residuals.len() * size;
        let mut shared = Matrix::zeros(dimension, size);
        for (row, weights) in rows[own..].chunks_exact(size).zip(by_start.chunks_exact(dimension)) {
            for (state, weight) in weights.iter().enumerate() {
                add_scaled(shared.row_mut(state), *weight, row);
            }
        }
        let coupling = &covariance * &shared;
        for ((row, weights), residual) in
            rows[own..].chunks_exact_mut(size).zip(by_start.chunks_exact(dimension)).zip(&residuals)
        {
            for (state, weight) in weights.iter().enumerate() {
                add_scaled(row, -weight, coupling.row(state));
            }
            add_scaled(&mut part.score, *residual, row);
        }
        part.slack += dot(&design.apply(&shift), &residuals);
        part.segments.push(Segment { first, shift, coupling });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expansion::{Frame, Shape, Unit};
    use crate::identify::{Run, window::windows};
    use roa_sim::{Domain, Experiment, Oracle, Simulator};

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let truth =
            roa_sim::field(2, |x, rate| rate.copy_from_slice(&[x[1], -x[0].sin() - 0.4 * x[1]]));
        let rig = Simulator::new(truth, Domain::from_ranges(&[[-3.0, 3.0]; 2]).unwrap(), &[0.02]);
        let samples =
            rig.run(&Experiment { start: vec![1.5, 0.0], dt: 0.1, horizon: 3.0, seed: 0 }).unwrap();
        let (runs, frame) =
            ([Run::interpolated(samples).unwrap()], Frame::new(&[0.0; 2], &[1.0; 2]));
        let pool = Pool::new(
            &frame,
            1.0,
            &[(1, Unit { shape: Shape::Sine, direction: vec![1.02, 0.0], bias: 0.01 })],
        );
        let unit = pool.groups.last().unwrap().parameters.start;
        let mut weights = vec![0.0; pool.parameters()];
        (weights[2], weights[pool.columns() + 2], weights[unit]) = (1.0, -0.38, -0.97);

        let noise = Noise::new(&[0.02; 2], &frame.scales);
        let windows = windows(&frame, &runs, &noise.deviations, 1000);
        let field = |weights: &[f64]| pool.field(weights, weights, runs[0].smooth.states());
        let linearised = Linearised::new(&field(&weights), &pool, &windows, &noise, usize::MAX);
        // A linear term, a power, the unit, its direction and a wave.
        for parameter in [1, pool.columns() + 6, unit, unit + 2, pool.parameters() - 3] {
            let cost = |step: f64| {
                let (mut moved, mut change) = (weights.clone(), vec![0.0; weights.len()]);
                moved[parameter] += step;
                // The starts move as the elimination says, and their own shift is scaled away.
                change[parameter] = step * 1e12;
                linearised.try_step(&field(&moved), &change, 1e-12, &windows, &noise).1
            };
            let (slope, expected) =
                ((cost(1e-5) - cost(-1e-5)) / 2e-5, -2.0 * linearised.gradient[parameter]);
            assert!(
                (slope - expected).abs() < 1e-3 * expected.abs() + 1e-2,
                "parameter {parameter}: {slope} against {expected}"
            );
        }
    }
}
