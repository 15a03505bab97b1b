//! Register-blocked products, with a layer's units across the SIMD lanes.
//!
//! Each multiplies whole vectors of one matrix by single numbers of another, so that none has to
//! transpose anything.

use pulp::Simd;

use crate::table::Rows;

/// Tables have a multiple of this many rows.
///
/// A block is one group of two vectors, or two groups of one. Eight running sums keep the FMA pipelines
/// full. Twelve would need all of AVX2's registers, and the compiler then spills one.
pub(crate) const GROUP: usize = 4;

/// Runs `$body` on a range in blocks of the sizes `$n`, each as often as it fits.
macro_rules! in_blocks {
    ($range:expr, [$($n:literal),*], |$first:ident, $size:ident| $body:block) => {{
        let std::ops::Range { start: mut $first, end } = $range;
        $(for _ in 0..(end - $first) / $n {
            const $size: usize = $n;
            $body
            $first += $n;
        })*
    }};
}

/// The first `N` rows of this `length`.
#[inline(always)]
fn split<T, const N: usize>(rows: &[T], length: usize) -> [&[T]; N] {
    let mut parts = [&rows[..length]; N];
    for (row, part) in parts.iter_mut().enumerate() {
        *part = &rows[row * length..][..length];
    }
    parts
}

/// Adds the outer product of `numbers` and `vectors` to `sums`.
#[inline(always)]
fn accumulate<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    numbers: &[f32],
    vectors: &[S::f32s],
) {
    for row in 0..ROWS {
        let factor = simd.splat_f32s(numbers[row]);
        for at in 0..VECTORS {
            sums[row][at] = simd.mul_add_e_f32s(factor, vectors[at], sums[row][at]);
        }
    }
}

/// `output = left right`, plus `biases` in each row.
#[inline(always)]
pub(crate) fn multiply<S: Simd>(
    simd: S,
    left: Rows,
    right: Rows,
    biases: Option<Rows>,
    output: &mut [S::f32s],
) {
    let length = right.length::<S>();
    for first in (0..length - 1).step_by(2) {
        multiply_strip::<S, GROUP, 2>(simd, left, right, biases, first, output);
    }
    if length % 2 == 1 {
        let done =
            multiply_strip::<S, { 2 * GROUP }, 1>(simd, left, right, biases, length - 1, output);
        let rest = Rows { numbers: &left.numbers[done * left.stride..], ..left };
        multiply_strip::<S, GROUP, 1>(
            simd,
            rest,
            right,
            biases,
            length - 1,
            &mut output[done * length..],
        );
    }
}

/// The same for some vectors of each row, from `first` on. Returns the rows that whole blocks covered.
#[inline(always)]
fn multiply_strip<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Rows,
    right: Rows,
    biases: Option<Rows>,
    first: usize,
    output: &mut [S::f32s],
) -> usize {
    let length = right.length::<S>();
    let factors = right.vectors::<S>().chunks_exact(length);
    let mut start = [simd.splat_f32s(0.0); VECTORS];
    if let Some(biases) = biases {
        start.copy_from_slice(&biases.vectors::<S>()[first..first + VECTORS]);
    }
    let blocks = left.numbers.chunks_exact(ROWS * left.stride);
    let covered = ROWS * blocks.len();
    for (block, output) in blocks.zip(output.chunks_exact_mut(ROWS * length)) {
        let (rows, mut sums) = (split::<_, ROWS>(block, left.stride), [start; ROWS]);
        for (at, factors) in (0..left.stride).zip(factors.clone()) {
            let mut numbers = [0.0; ROWS];
            for row in 0..ROWS {
                numbers[row] = rows[row][at];
            }
            accumulate(simd, &mut sums, &numbers, &factors[first..first + VECTORS]);
        }
        for row in 0..ROWS {
            output[row * length..][..length][first..first + VECTORS].copy_from_slice(&sums[row]);
        }
    }
    covered
}

/// `output = left right'`, plus `biases` in each row, where the rows of `right` are too few to fill a vector.
#[inline(always)]
pub(crate) fn multiply_narrow<S: Simd>(
    simd: S,
    left: Rows,
    right: Rows,
    biases: Option<Rows>,
    output: &mut [f32],
) {
    let length = left.length::<S>();
    for (unit, weights) in right.vectors::<S>().chunks_exact(length).enumerate() {
        let bias = biases.map_or(0.0, |biases| biases.numbers[unit]);
        let groups = left.vectors::<S>().chunks_exact(GROUP * length);
        for (group, output) in groups.zip(output.chunks_exact_mut(GROUP * S::F32_LANES)) {
            let (rows, mut sums) =
                (split::<_, GROUP>(group, length), [simd.splat_f32s(0.0); GROUP]);
            for at in 0..length {
                for row in 0..GROUP {
                    sums[row] = simd.mul_add_e_f32s(weights[at], rows[row][at], sums[row]);
                }
            }
            for row in 0..GROUP {
                output[row * S::F32_LANES + unit] = bias + simd.reduce_sum_f32s(sums[row]);
            }
        }
    }
}

/// `total += left' right`.
#[inline(always)]
pub(crate) fn add_outer_products<S: Simd>(simd: S, left: Rows, right: Rows, total: &mut [S::f32s]) {
    let (length, height) = (right.length::<S>(), left.width);
    let grouped = height - height % GROUP;
    let pairs =
        left.numbers.chunks_exact(left.stride).zip(right.vectors::<S>().chunks_exact(length));
    macro_rules! cover {
        ($rows:expr, $heights:tt, $vectors:expr, $lengths:tt) => {
            in_blocks!($vectors, $lengths, |first, VECTORS| {
                in_blocks!($rows, $heights, |row, ROWS| {
                    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
                    for (left, right) in pairs.clone() {
                        let (numbers, vectors) =
                            (&left[row..row + ROWS], &right[first..first + VECTORS]);
                        accumulate(simd, &mut sums, numbers, vectors);
                    }
                    for (offset, sums) in sums.into_iter().enumerate() {
                        let totals = &mut total[(row + offset) * length + first..][..VECTORS];
                        for at in 0..VECTORS {
                            totals[at] = simd.add_f32s(totals[at], sums[at]);
                        }
                    }
                });
            })
        };
    }
    cover!(0..grouped, [4], 0..length, [2]);
    cover!(0..grouped, [8, 4], length - length % 2..length, [1]);
    cover!(grouped..height, [2, 1], 0..length, [4, 3, 2, 1]);
}

/// Adds each of the `rows` to `total`.
#[inline(always)]
pub(crate) fn add_rows<S: Simd>(simd: S, rows: Rows, total: &mut [S::f32s]) {
    let length = rows.length::<S>();
    in_blocks!(0..length, [4, 3, 2, 1], |first, VECTORS| {
        let mut sums = [simd.splat_f32s(0.0); VECTORS];
        sums.copy_from_slice(&total[first..first + VECTORS]);
        for row in rows.vectors::<S>().chunks_exact(length) {
            for (sum, &part) in sums.iter_mut().zip(&row[first..first + VECTORS]) {
                *sum = simd.add_f32s(*sum, part);
            }
        }
        total[first..first + VECTORS].copy_from_slice(&sums);
    });
}
