//! A row-major matrix whose rows are whole SIMD vectors.

use std::cell::RefCell;
use std::ops::Range;

use pulp::Simd;

/// Bytes in a cache line, which is no less than in a vector.
const LINE: usize = 64;

thread_local! {
    /// The memory of tables that were dropped. Allocating and clearing it anew would cost a fifth of a pass.
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Table {
    memory: Vec<f32>,
    /// Where the first row starts: on a cache line.
    start: usize,
    rows: usize,
    width: usize,
    /// The width, rounded up to whole vectors.
    stride: usize,
}

/// Consecutive rows of a [`Table`].
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub numbers: &'a [f32],
    pub width: usize,
    pub stride: usize,
}

impl Table {
    /// A table whose contents are left from earlier use.
    pub fn scratch<S: Simd>(rows: usize, width: usize) -> Self {
        let stride = width.next_multiple_of(S::F32_LANES);
        let mut memory = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if memory.len() < rows * stride + LINE {
            memory = vec![0.0; rows * stride + LINE];
        }
        let start = memory.as_ptr().addr().wrapping_neg() % LINE / size_of::<f32>();
        Self { memory, start, rows, width, stride }
    }

    pub fn zeros<S: Simd>(rows: usize, width: usize) -> Self {
        let mut table = Self::scratch::<S>(rows, width);
        table.numbers_mut(0..rows).fill(0.0);
        table
    }

    /// A table with these rows.
    pub fn from_rows<S: Simd>(rows: &[f32], width: usize) -> Self {
        let mut table = Self::zeros::<S>(rows.len() / width, width);
        for (row, numbers) in rows.chunks_exact(width).enumerate() {
            table.numbers_mut(row..row + 1)[..width].copy_from_slice(numbers);
        }
        table
    }

    #[inline(always)]
    pub fn all(&self) -> Rows<'_> {
        self.rows(0..self.rows)
    }

    #[inline(always)]
    pub fn rows(&self, rows: Range<usize>) -> Rows<'_> {
        Rows { numbers: &self.memory[self.span(rows)], width: self.width, stride: self.stride }
    }

    #[inline(always)]
    pub fn numbers_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        let span = self.span(rows);
        &mut self.memory[span]
    }

    #[inline(always)]
    pub fn vectors_mut<S: Simd>(&mut self, rows: Range<usize>) -> &mut [S::f32s] {
        bytemuck::cast_slice_mut(self.numbers_mut(rows))
    }

    /// Writes these columns, and zeros everywhere else.
    pub fn set_columns<'a>(&mut self, columns: impl Iterator<Item = &'a [f32]>) {
        let stride = self.stride;
        let numbers = self.numbers_mut(0..self.rows);
        numbers.fill(0.0);
        for (column, values) in columns.enumerate() {
            numbers
                .chunks_exact_mut(stride)
                .zip(values)
                .for_each(|(row, &value)| row[column] = value);
        }
    }

    /// Keeps the rows `kept`, which are in rising order, and then zeros up to `rows` rows.
    pub fn keep(&mut self, kept: &[usize], rows: usize) {
        let stride = self.stride;
        let numbers = self.numbers_mut(0..self.rows);
        for (place, &row) in kept.iter().enumerate() {
            numbers.copy_within(row * stride..(row + 1) * stride, place * stride);
        }
        self.rows = rows;
        self.numbers_mut(kept.len()..rows).fill(0.0);
    }

    #[inline(always)]
    fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.start + rows.start * self.stride..self.start + rows.end * self.stride
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.memory)));
    }
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn vectors<S: Simd>(self) -> &'a [S::f32s] {
        bytemuck::cast_slice(self.numbers)
    }

    /// The vectors in one row.
    #[inline(always)]
    pub fn length<S: Simd>(self) -> usize {
        self.stride / S::F32_LANES
    }
}
