//! The dense linear algebra that the workspace needs, on faer.
//!
//! faer is generic and slow to compile, so it is instantiated once, here. Everything runs on the
//! calling thread, which keeps results independent of the number of threads.

use crate::{add_scaled, dot};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, MatMut, MatRef, Par, Side};
use std::ops::{Add, Index, IndexMut, Mul, Sub};

/// The rows that are read side by side when a triangle is mirrored, so that they stay in the fastest cache.
const BAND: usize = 32;
/// Products whose left factor has a side shorter than this are faster as plain loops than as calls of faer.
const SHORT_SIDE: usize = 5;

/// A dense matrix, stored row by row.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// The matrix with these entries, row by row.
    ///
    /// # Panics
    /// If there are not `rows * columns` of them.
    pub fn new(rows: usize, columns: usize, entries: Vec<f64>) -> Self {
        assert_eq!(entries.len(), rows * columns, "entries of a {rows} by {columns} matrix");
        Self { rows, columns, entries }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    /// The matrix whose entry in each row and column is `entry(row, column)`.
    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            entries.extend((0..columns).map(|column| entry(row, column)));
        }
        Self::new(rows, columns, entries)
    }

    /// A diagonal matrix.
    pub fn diagonal(values: &[f64]) -> Self {
        Self::from_fn(values.len(), values.len(), |i, j| if i == j { values[i] } else { 0.0 })
    }

    /// The identity.
    pub fn identity(size: usize) -> Self {
        Self::diagonal(&vec![1.0; size])
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All entries, row by row.
    pub fn entries(&self) -> &[f64] {
        &self.entries
    }

    /// All entries, row by row, to change.
    pub fn entries_mut(&mut self) -> &mut [f64] {
        &mut self.entries
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.columns..][..self.columns]
    }

    /// Whether no entry is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        self.entries.iter().all(|entry| entry.is_finite())
    }

    /// The transpose.
    pub fn transpose(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self[(j, i)])
    }

    /// (A + A') / 2, which is symmetric to the last bit.
    pub fn symmetrised(&self) -> Self {
        Self::from_fn(self.rows, self.rows, |i, j| 0.5 * (self[(i, j)] + self[(j, i)]))
    }

    /// Every entry times `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        Self::new(
            self.rows,
            self.columns,
            self.entries.iter().map(|entry| entry * factor).collect(),
        )
    }

    /// The square submatrix on `indices`.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self::from_fn(indices.len(), indices.len(), |i, j| self[(indices[i], indices[j])])
    }

    /// The rows with these `indices`.
    pub fn select_rows(&self, indices: &[usize]) -> Self {
        let rows: Vec<&[f64]> = indices.iter().map(|&row| self.row(row)).collect();
        Self::new(indices.len(), self.columns, rows.concat())
    }

    /// A x.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.rows).map(|row| dot(self.row(row), vector)).collect()
    }

    /// x'Ax.
    pub fn quadratic_form(&self, vector: &[f64]) -> f64 {
        (0..self.rows).map(|row| vector[row] * dot(self.row(row), vector)).sum()
    }

    /// A B'.
    pub fn times_transposed(&self, other: &Self) -> Self {
        product(self.view(), other.view().transpose())
    }

    /// A'B.
    pub fn transposed_times(&self, other: &Self) -> Self {
        product(self.view().transpose(), other.view())
    }

    /// Adds R'R to this symmetric matrix, where `rows` holds the rows of R one after another.
    pub fn add_gram(&mut self, rows: &[f64]) {
        let size = self.columns;
        if rows.is_empty() {
            return;
        }
        let factor = MatRef::from_column_major_slice(rows, size, rows.len() / size);
        triangular::matmul(
            MatMut::from_column_major_slice_mut(&mut self.entries, size, size),
            BlockStructure::TriangularLower,
            Accum::Add,
            factor,
            BlockStructure::Rectangular,
            factor.transpose(),
            BlockStructure::Rectangular,
            1.0,
            Par::Seq,
        );
        for first in (0..size).step_by(BAND) {
            for i in first..size {
                for j in first..i.min(first + BAND) {
                    self.entries[i * size + j] = self.entries[j * size + i];
                }
            }
        }
    }

    /// The Cholesky factorisation, if this symmetric matrix is positive definite.
    pub fn cholesky(&self) -> Option<Cholesky> {
        self.is_finite().then(|| self.view().transpose().llt(Side::Upper).ok().map(Cholesky))?
    }

    /// The solution X of A X = B, unless A is singular.
    pub fn solve(&self, right: &Self) -> Option<Self> {
        let solution = Self::from_view(self.view().partial_piv_lu().solve(right.view()).as_ref());
        solution.is_finite().then_some(solution)
    }

    /// The eigenvalues as (real, imaginary) pairs, largest real part first.
    pub fn eigenvalues(&self) -> Option<Vec<(f64, f64)>> {
        let found = self.is_finite().then(|| self.view().eigenvalues().ok())??;
        let mut values: Vec<_> = found.iter().map(|value| (value.re, value.im)).collect();
        values.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
        Some(values)
    }

    /// The eigenvalues of a symmetric matrix, smallest first, and a matrix with their eigenvectors as columns.
    pub fn symmetric_eigen(&self) -> Option<(Vec<f64>, Self)> {
        let eigen = self.is_finite().then(|| self.view().self_adjoint_eigen(faer::Side::Lower))?;
        let eigen = eigen.ok()?;
        Some((eigen.S().column_vector().iter().copied().collect(), Self::from_view(eigen.U())))
    }

    /// The solution P of A'P + PA = -Q, unless two eigenvalues of A sum to zero.
    pub fn solve_lyapunov(&self, cost: &Self) -> Option<Self> {
        let size = self.rows;
        let mut operator = Self::zeros(size * size, size * size);
        for i in 0..size {
            for j in 0..size {
                for k in 0..size {
                    operator[(i * size + j, k * size + j)] -= self[(k, i)];
                    operator[(i * size + j, i * size + k)] -= self[(k, j)];
                }
            }
        }
        let solution = operator.solve(&Self::new(size * size, 1, cost.entries.clone()))?;
        Some(Self::new(size, size, solution.entries).symmetrised())
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.entries, self.rows, self.columns)
    }

    fn from_view(view: MatRef<'_, f64>) -> Self {
        Self::from_fn(view.nrows(), view.ncols(), |i, j| view[(i, j)])
    }

    fn zip(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let entries = self.entries.iter().zip(&other.entries).map(|(&a, &b)| combine(a, b));
        Self::new(self.rows, self.columns, entries.collect())
    }
}

/// Adds `factor` times A B to `target`. All three hold their entries row by row, and B has `inner` rows.
#[inline(always)]
pub fn add_product(target: &mut [f64], factor: f64, left: &[f64], right: &[f64], inner: usize) {
    let (rows, columns) = (left.len() / inner, right.len() / inner);
    if rows.min(inner) >= SHORT_SIDE {
        return add_large_product(target, factor, left, right, inner);
    }
    for (weights, row) in left.chunks_exact(inner).zip(target.chunks_exact_mut(columns)) {
        for (weight, source) in weights.iter().zip(right.chunks_exact(columns)) {
            add_scaled(row, factor * weight, source);
        }
    }
}

fn add_large_product(target: &mut [f64], factor: f64, left: &[f64], right: &[f64], inner: usize) {
    let (rows, columns) = (left.len() / inner, right.len() / inner);
    faer::linalg::matmul::matmul(
        MatMut::from_row_major_slice_mut(target, rows, columns),
        Accum::Add,
        MatRef::from_row_major_slice(left, rows, inner),
        MatRef::from_row_major_slice(right, inner, columns),
        factor,
        Par::Seq,
    );
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Matrix {
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    let view = MatMut::from_row_major_slice_mut(&mut result.entries, left.nrows(), right.ncols());
    faer::linalg::matmul::matmul(view, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// The factorisation A = L L' of a positive definite matrix.
#[derive(Debug, Clone)]
pub struct Cholesky(Llt<f64>);

impl Cholesky {
    /// The solution x of A x = b.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        self.0.solve_in_place(MatMut::from_column_major_slice_mut(&mut solution, right.len(), 1));
        solution
    }

    /// B R, with R the [`Self::inverse_root`], which is not formed.
    pub fn whiten(&self, mut rows: Matrix) -> Matrix {
        let columns =
            MatMut::from_column_major_slice_mut(&mut rows.entries, rows.columns, rows.rows);
        self.0.L().solve_lower_triangular_in_place(columns);
        rows
    }

    /// The inverse of A.
    pub fn inverse(&self) -> Matrix {
        Matrix::from_view(self.0.inverse().as_ref())
    }

    /// The inverse R of L', so that R R' is the inverse of A: it maps the unit ball onto x'Ax <= 1.
    pub fn inverse_root(&self) -> Matrix {
        let mut root = faer::Mat::identity(self.0.L().nrows(), self.0.L().nrows());
        self.0.L().solve_lower_triangular_in_place(root.as_mut());
        Matrix::from_view(root.transpose())
    }

    /// The logarithm of A's determinant.
    pub fn log_determinant(&self) -> f64 {
        let lower = self.0.L();
        (0..lower.nrows()).map(|i| 2.0 * lower[(i, i)].ln()).sum()
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.entries[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.entries[row * self.columns + column]
    }
}

impl Add for &Matrix {
    type Output = Matrix;

    fn add(self, other: Self) -> Matrix {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for &Matrix {
    type Output = Matrix;

    fn sub(self, other: Self) -> Matrix {
        self.zip(other, |a, b| a - b)
    }
}

impl Mul for &Matrix {
    type Output = Matrix;

    fn mul(self, other: Self) -> Matrix {
        product(self.view(), other.view())
    }
}
