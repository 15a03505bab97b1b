//! Shapes a polynomial V so that {V <= 1} is as large as its conditions allow.
//!
//! V is linear in its weights, so Gauss-Newton steps reach a precision that gradient descent does not.

use super::basis::Basis;
use super::loss::Loss;
use super::points::Points;
use super::rows::Rows;
use super::system::{TASK, evaluate};
use rayon::prelude::*;
use roa_math::{Matrix, add_scaled, vectorised};
use roa_sim::condition::Role;

/// The weight of roughness, which slows the proof and opens gaps between the points.
const RIDGE: f64 = 1e-6;
/// The factor by which a condition that is still broken weighs more in the next round.
const BOOST: f64 = 6.0;
/// The most that those factors come to, since some conditions cannot be met.
const MAX_BOOST: f64 = 1e5;
/// Steps end once a full one removes less than this share of the loss.
const LEAST_GAIN: f64 = 1e-3;

/// The rows in one product, which then stay in the second-level cache.
const GRAM_ROWS: usize = 192;

/// A polynomial V in training.
#[derive(Debug, Clone)]
pub(super) struct Fit {
    pub basis: Basis,
    pub weights: Vec<f64>,
    damping: f64,
}

impl Fit {
    /// Starts from the weights of a basis of the same or lower degree.
    pub fn new(basis: Basis, mut weights: Vec<f64>) -> Self {
        weights.resize(basis.size(), 0.0);
        Self { basis, weights, damping: 1.0 }
    }

    /// The weights whose V is closest to `values` at a batch of states.
    pub fn through(basis: Basis, states: &[f64], values: &[f64]) -> Option<Self> {
        let (size, dimension) = (basis.size(), states.len() / values.len().max(1));
        let (mut rows, still) = (Rows::new(&basis), vec![0.0; dimension]);
        states.chunks_exact(dimension.max(1)).for_each(|state| rows.push(state, 1.0, &still));
        let rows = Matrix::new(values.len(), size, rows.entries().to_vec());
        let mut normal = Matrix::identity(size).scaled(1e-12);
        normal.add_gram(rows.entries());
        Some(Self::new(basis, normal.cholesky()?.solve(&rows.transpose().apply(values))))
    }

    /// Takes at most `steps` damped Gauss-Newton steps, then weighs the conditions that are still broken more.
    pub fn improve(&mut self, points: &mut Points, loss: &Loss, steps: usize) {
        let ridge: Vec<f64> = self.basis.orders().map(|order| RIDGE * order.powi(4)).collect();
        let mut slopes = self.slopes(&self.weights, points);
        for _ in 0..steps {
            let (mut normal, mut descent) = self.normal_equations(points, loss, &slopes);
            for (term, ridge) in ridge.iter().enumerate() {
                normal[(term, term)] += ridge * (1.0 + self.damping);
                descent[term] -= ridge * self.weights[term];
            }
            let Some(step) = normal.cholesky().map(|factors| factors.solve(&descent)) else {
                self.damping *= 100.0;
                continue;
            };
            let change = self.slopes(&step, points);
            let total = |length: f64| {
                let roughness: f64 = (0..step.len())
                    .map(|term| ridge[term] * (self.weights[term] + length * step[term]).powi(2))
                    .sum();
                roughness + loss_along(points, loss, &slopes, &change, length)
            };
            let (length, gain) = line_search(total);
            add_scaled(&mut self.weights, length, &step);
            add_scaled(&mut slopes, length, &change);
            self.damping = next_damping(self.damping, length);
            if gain < LEAST_GAIN && length >= 0.25 {
                break;
            }
        }
        if !loss.convex {
            boost_broken(points, loss.margin, &slopes);
        }
    }

    /// V and its gradient at every point, for these weights.
    fn slopes(&self, weights: &[f64], points: &Points) -> Vec<f64> {
        evaluate(&self.basis.series(weights).function().with_gradient(), &points.samples.states)
    }

    /// J'J and -J'r, summed over a fixed number of parts so that the result does not depend on the threads.
    fn normal_equations(&self, points: &Points, loss: &Loss, slopes: &[f64]) -> (Matrix, Vec<f64>) {
        const PARTS: usize = 4;
        let (size, count) = (self.basis.size(), points.samples.count());
        let stride = slopes.len() / count;
        let part = |part: usize| {
            let (mut normal, mut descent) = (Matrix::zeros(size, size), vec![0.0; size]);
            let (mut rows, mut sizes) = (Rows::new(&self.basis), Vec::new());
            let mut add = |rows: &mut Rows, sizes: &mut Vec<f64>| {
                let entries = rows.entries();
                normal.add_gram(entries);
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, size) in entries.chunks_exact(size).zip(sizes.drain(..)) {
                            add_scaled(&mut descent, -size, row);
                        }
                    },
                );
                rows.clear();
            };
            let mut direction = vec![0.0; stride - 1];
            for index in (part..count).step_by(PARTS) {
                let slope = &slopes[index * stride..][..stride];
                loss.residuals(points, index, slope, |residual| {
                    if residual.by_rise == 0.0 {
                        direction.fill(0.0);
                    } else {
                        points.samples.worst_rate(index, &slope[1..], &mut direction);
                        direction.iter_mut().for_each(|part| *part *= residual.by_rise);
                    }
                    rows.push(points.samples.state(index), residual.by_value, &direction);
                    sizes.push(residual.size);
                });
                if sizes.len() >= GRAM_ROWS {
                    add(&mut rows, &mut sizes);
                }
            }
            add(&mut rows, &mut sizes);
            (normal, descent)
        };
        let parts: Vec<_> = (0..PARTS).into_par_iter().map(part).collect();
        let add = |(normal, mut descent): (Matrix, Vec<f64>),
                   (more, more_descent): (Matrix, Vec<f64>)| {
            add_scaled(&mut descent, 1.0, &more_descent);
            (&normal + &more, descent)
        };
        parts.into_iter().reduce(add).expect("there are parts")
    }
}

/// Less damping after a step that went most of the way, and more after one that was cut short.
fn next_damping(damping: f64, length: f64) -> f64 {
    let factor = if length >= 0.5 {
        0.3
    } else if length > 0.1 {
        1.0
    } else {
        4.0
    };
    (damping * factor).clamp(1e-2, 1e9)
}

/// Weighs the points more whose conditions hold by less than half of `margin`.
fn boost_broken(points: &mut Points, margin: f64, slopes: &[f64]) {
    let stride = slopes.len() / points.samples.count();
    for (index, slope) in slopes.chunks_exact(stride).enumerate() {
        let broken = slope[0] < 1.0 + 0.5 * margin
            && match points.samples.roles[index] {
                Role::Arrived => false,
                Role::Outside => true,
                Role::Moving { pace } => {
                    points.samples.rise(index, &slope[1..]) / pace > -0.5 * margin
                }
            };
        if broken {
            points.boosts[index] = (points.boosts[index] * BOOST).min(MAX_BOOST);
        }
    }
}

/// The points' loss after a step of `length` times `change` from `slopes`.
fn loss_along(points: &Points, loss: &Loss, slopes: &[f64], change: &[f64], length: f64) -> f64 {
    const CHUNK: usize = 2 * TASK;
    let stride = slopes.len() / points.samples.count();
    let chunks =
        slopes.par_chunks(CHUNK * stride).zip(change.par_chunks(CHUNK * stride)).enumerate();
    let sum = |(chunk, (slopes, change)): (usize, (&[f64], &[f64]))| {
        let (mut moved, mut sum) = (slopes.to_vec(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                add_scaled(&mut moved, length, change);
                for (offset, slope) in moved.chunks_exact(stride).enumerate() {
                    loss.residuals(points, chunk * CHUNK + offset, slope, |residual| {
                        sum += residual.size * residual.size
                    });
                }
            },
        );
        sum
    };
    chunks.map(sum).collect::<Vec<f64>>().iter().sum()
}

/// The best of the lengths 1, 1/2, 1/4 and so on, and the share of the loss that it removes.
fn line_search(total: impl Fn(f64) -> f64) -> (f64, f64) {
    let start = total(0.0);
    let mut best = (0.0, start);
    for halvings in 0..14 {
        let length = 0.5f64.powi(halvings);
        let loss = total(length);
        if loss < best.1 {
            best = (length, loss);
        } else if best.0 > 0.0 {
            break;
        }
    }
    (best.0, 1.0 - best.1 / start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::growth::System;
    use crate::growth::survey::Survey;
    use rand::SeedableRng;
    use roa_sim::condition::Uncertainty;
    use roa_sim::{Domain, Linearisation};

    struct Blur;

    impl Uncertainty for Blur {
        fn spreads(&self, states: &[f64]) -> Vec<f64> {
            states
                .chunks(2)
                .flat_map(|x| [0.02, 0.01, 0.01, 0.03].map(|entry| entry * x[0] * x[0]))
                .collect()
        }

        fn supports(&self, states: &[f64]) -> Vec<bool> {
            vec![true; states.len() / 2]
        }
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let field = roa_sim::field(2, |x, rate| {
            rate.copy_from_slice(&[-x[1], x[0] + (x[0] * x[0] - 1.0) * x[1]])
        });
        let domain = Domain::from_ranges(&[[-3.0, 3.0]; 2]).unwrap();
        let exact =
            System::new(&field, &domain, &Linearisation::new(&field, &domain, &[0.0; 2]).unwrap())
                .unwrap();
        let (system, rng) = (
            System { uncertainty: Some(&Blur), ..exact },
            &mut rand::rngs::StdRng::seed_from_u64(0),
        );
        let survey = Survey::new(&system, system.local.with_level(0.01), rng);
        let points = Points::new(&system, &survey, 500, rng);
        let fit =
            Fit::new(Basis::new(&survey.window, &[0.0; 2], 4), vec![0.6, 0.1, 0.7, 0.05, -0.03]);
        let slopes = fit.slopes(&fit.weights, &points);
        for convex in [true, false] {
            let loss = Loss { band: 0.3, margin: 0.02, strictness: 10.0, convex };
            for (term, descent) in
                fit.normal_equations(&points, &loss, &slopes).1.into_iter().enumerate()
            {
                let change = fit.slopes(
                    &(0..fit.weights.len())
                        .map(|other| f64::from(other == term))
                        .collect::<Vec<_>>(),
                    &points,
                );
                let along = |length| loss_along(&points, &loss, &slopes, &change, length);
                let slope = (along(1e-7) - along(-1e-7)) / 2e-7;
                assert!(
                    (slope + 2.0 * descent).abs() < 1e-5 * (1.0 + slope.abs()),
                    "term {term}: {slope} against {descent}"
                );
            }
        }
    }
}
