//! Small square matrices, stored one row after another: a whitening that needs no accuracy, and
//! bounds on norms that are rigorous.

use crate::claim::MAX_STATES;
use crate::interval::TINY;
use crate::lanes::{Lanes, vectorised};

/// The bound on a norm exceeds it by at most the 2048th root of the order.
const SQUARINGS: usize = 10;

/// More than the relative error of any sum here: at most 32² products, and a few other roundings.
pub(crate) const SUMMING: f64 = 2048.0 * f64::EPSILON;
const _: () = assert!(2.0 * (MAX_STATES * MAX_STATES) as f64 * f64::EPSILON <= SUMMING);

/// Roughly a matrix W with W'AW = I, by Gram-Schmidt. It holds NaN unless A is positive definite.
pub(crate) fn whitening(a: &[f64], n: usize) -> Vec<f64> {
    let inner = |x: &[f64], y: &[f64]| -> f64 {
        (0..n * n).map(|at| x[at / n] * 0.5 * (a[at] + a[at % n * n + at / n]) * y[at % n]).sum()
    };
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for axis in 0..n {
        let mut column: Vec<f64> = (0..n).map(|i| f64::from(i == axis)).collect();
        for earlier in &columns {
            let overlap = inner(&column, earlier);
            column.iter_mut().zip(earlier).for_each(|(x, y)| *x -= overlap * y);
        }
        let length = inner(&column, &column).sqrt();
        columns.push(column.iter().map(|x| x / length).collect());
    }
    (0..n * n).map(|at| columns[at % n][at / n]).collect()
}

/// A matrix known to within `error` in each entry.
pub(crate) struct Rounded {
    pub value: Vec<f64>,
    pub error: Vec<f64>,
}

impl Rounded {
    /// The symmetric part of `a`.
    pub fn symmetric(a: &[f64], n: usize) -> Self {
        let value: Vec<f64> = (0..n * n).map(|at| 0.5 * (a[at] + a[at % n * n + at / n])).collect();
        Self { error: value.iter().map(|x| x.abs() * f64::EPSILON + TINY).collect(), value }
    }

    /// The transpose of this matrix times the exact `b`.
    pub fn times_transposed(&self, b: &[f64], n: usize) -> Self {
        let rounding = (n + 2) as f64 * f64::EPSILON;
        let (mut value, mut error) = (vec![0.0; n * n], vec![TINY; n * n]);
        for at in 0..n * n {
            for k in 0..n {
                let (own, factor) = (at % n * n + k, b[k * n + at / n]);
                value[at] += self.value[own] * factor;
                let doubt = self.error[own] + rounding * self.value[own].abs();
                error[at] += doubt * factor.abs() * (1.0 + SUMMING);
            }
        }
        Self { value, error }
    }

    /// A bound on the norm of this matrix less `shift` times the identity.
    pub fn norm_after(&self, shift: f64, n: usize) -> f64 {
        let entry = |at: usize| self.value[at] - shift * f64::from(at / n == at % n);
        let squares = (0..n * n).map(|at| (entry(at).abs() + self.error[at]).powi(2));
        squares.sum::<f64>().sqrt() * (1.0 + SUMMING) + TINY
    }
}

/// A bound on the Frobenius norm.
#[inline(always)]
pub(crate) fn frobenius(a: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for &entry in a {
        sum = sum.plus(entry, entry);
    }
    sum.sqrt() * (1.0 + SUMMING) + TINY
}

/// AA', for a matrix with `n` rows. It is exactly symmetric.
#[inline(always)]
fn gram(a: &[Lanes], n: usize) -> Vec<Lanes> {
    let width = a.len() / n;
    let mut gram = vec![Lanes::ZERO; n * n];
    for i in 0..n {
        for j in 0..=i {
            let mut sum = Lanes::ZERO;
            for (&x, &y) in a[i * width..][..width].iter().zip(&a[j * width..][..width]) {
                sum = sum.plus(x, y);
            }
            (gram[i * n + j], gram[j * n + i]) = (sum, sum);
        }
    }
    gram
}

/// A bound on the spectral norm of a matrix with `n` rows, from ‖A‖² = ‖AA'‖.
pub(crate) fn norm(a: &[Lanes], n: usize) -> Lanes {
    vectorised!({
        let mut a = a.to_vec();
        let mut sizes = [Lanes::ZERO; SQUARINGS];
        for size in &mut sizes {
            *size = frobenius(&a);
            let scale = Lanes::splat(1.0) / *size;
            for entry in &mut a {
                *entry = *entry * scale;
            }
            a = gram(&a, n);
        }
        // Each scaled matrix has a Frobenius norm of at most 1, which bounds its rounding.
        let mut bound = frobenius(&a);
        for &size in sizes.iter().rev() {
            bound = ((bound + SUMMING).sqrt() + SUMMING) * size;
        }
        bound
    })
}

/// A bound on the largest eigenvalue of a symmetric matrix.
pub(crate) fn largest_eigenvalue(a: &[Lanes], n: usize) -> Lanes {
    let shift = norm(a, n);
    let mut shifted = a.to_vec();
    shifted.iter_mut().step_by(n + 1).for_each(|entry| *entry += shift);
    norm(&shifted, n) - shift + shift * SUMMING
}
