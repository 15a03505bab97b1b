//! Register-blocked products and the activation, with the batch across the SIMD lanes.
//!
//! The unit of work is a panel: one [`Pair`] of vectors for each unit of a layer. A pair holds the
//! values and the tangents of one vector of rows or, without tangents, the values of two.

use pulp::Simd;

pub(crate) type Pair<S> = [<S as Simd>::f32s; 2];

/// tanh x = x P(x²) / Q(x²) to 1e-8 up to [`SATURATION`]: a minimax fit, highest power first.
const NUMERATOR: [f32; 5] = [1.481_997_3e-8, 2.162_247_3e-5, 3.555_785_6e-3, 0.134_313_64, 1.0];
const DENOMINATOR: [f32; 5] = [8.362_203_5e-7, 3.384_969_3e-4, 2.610_487_1e-2, 0.467_646_9, 1.0];
/// Beyond this, tanh is within 1.5e-7 of one.
const SATURATION: f32 = 8.2;

/// tanh of several vectors, in step, since one alone would wait on its own chain of products.
#[inline(always)]
fn tanh<S: Simd, const N: usize>(simd: S, mut x: [S::f32s; N]) -> [S::f32s; N] {
    let mut squares = x;
    for k in 0..N {
        x[k] = simd.min_f32s(simd.splat_f32s(SATURATION), x[k]);
        x[k] = simd.max_f32s(simd.splat_f32s(-SATURATION), x[k]);
        squares[k] = simd.mul_f32s(x[k], x[k]);
    }
    let mut above = [simd.splat_f32s(NUMERATOR[0]); N];
    let mut below = [simd.splat_f32s(DENOMINATOR[0]); N];
    for power in 1..NUMERATOR.len() {
        for k in 0..N {
            above[k] = simd.mul_add_e_f32s(above[k], squares[k], simd.splat_f32s(NUMERATOR[power]));
            below[k] =
                simd.mul_add_e_f32s(below[k], squares[k], simd.splat_f32s(DENOMINATOR[power]));
        }
    }
    for k in 0..N {
        x[k] = simd.div_f32s(simd.mul_f32s(x[k], above[k]), below[k]);
    }
    x
}

/// The derivative of tanh, from its value.
#[inline(always)]
pub(crate) fn slope<S: Simd>(simd: S, value: S::f32s) -> S::f32s {
    simd.negate_mul_add_e_f32s(value, value, simd.splat_f32s(1.0))
}

/// Adds `factor * pair` to `sum`.
#[inline(always)]
fn add_scaled<S: Simd>(simd: S, sum: &mut Pair<S>, factor: f32, pair: &Pair<S>) {
    let factor = simd.splat_f32s(factor);
    sum[0] = simd.mul_add_e_f32s(factor, pair[0], sum[0]);
    sum[1] = simd.mul_add_e_f32s(factor, pair[1], sum[1]);
}

/// Runs `$body` on `$count` units in blocks of each `$n` in turn, as many as fit. Twelve running
/// sums keep the FMA pipelines full, and leave four registers for the operands.
macro_rules! in_blocks {
    ($count:expr, [$($n:literal),*], |$first:ident, $size:ident| $body:block) => {{
        let (count, mut $first) = ($count, 0);
        $(for _ in 0..(count - $first) / $n {
            const $size: usize = $n;
            $body
            $first += $n;
        })*
    }};
}

/// Applies tanh to a panel's values, and its derivative to the tangents.
#[inline(always)]
pub(crate) fn activate<S: Simd>(simd: S, panel: &mut [Pair<S>], tangents: bool) {
    for half in 0..if tangents { 1 } else { 2 } {
        in_blocks!(panel.len(), [4, 1], |first, BLOCK| {
            let pairs = &mut panel[first..first + BLOCK];
            let mut sums = [pairs[0][half]; BLOCK];
            for unit in 0..BLOCK {
                sums[unit] = pairs[unit][half];
            }
            for (pair, value) in pairs.iter_mut().zip(tanh(simd, sums)) {
                pair[half] = value;
                if tangents {
                    pair[1] = simd.mul_f32s(slope(simd, value), pair[1]);
                }
            }
        });
    }
}

/// `output = W input + b` for one panel. Tangents get no bias.
#[inline(always)]
pub(crate) fn affine<S: Simd>(
    simd: S,
    (weights, biases): (&[f32], &[f32]),
    tangents: bool,
    input: &[Pair<S>],
    output: &mut [Pair<S>],
) {
    let (width, zero) = (input.len(), simd.splat_f32s(0.0));
    in_blocks!(output.len(), [6, 4, 2, 1], |first, BLOCK| {
        let mut sums = [[zero; 2]; BLOCK];
        let mut rows = [&weights[..width]; BLOCK];
        for unit in 0..BLOCK {
            let bias = simd.splat_f32s(biases[first + unit]);
            sums[unit] = [bias, if tangents { zero } else { bias }];
            rows[unit] = &weights[(first + unit) * width..][..width];
        }
        for column in 0..width {
            for unit in 0..BLOCK {
                add_scaled(simd, &mut sums[unit], rows[unit][column], &input[column]);
            }
        }
        output[first..first + BLOCK].copy_from_slice(&sums);
    });
}

/// `input = W' output` for one panel.
#[inline(always)]
pub(crate) fn transposed<S: Simd>(
    simd: S,
    weights: &[f32],
    output: &[Pair<S>],
    input: &mut [Pair<S>],
) {
    let width = input.len();
    in_blocks!(width, [6, 4, 2, 1], |first, BLOCK| {
        let mut sums = [[simd.splat_f32s(0.0); 2]; BLOCK];
        for (row, pair) in weights.chunks_exact(width).zip(output) {
            let factors = &row[first..first + BLOCK];
            for unit in 0..BLOCK {
                add_scaled(simd, &mut sums[unit], factors[unit], pair);
            }
        }
        input[first..first + BLOCK].copy_from_slice(&sums);
    });
}

/// The distance in pairs between the panels of a layer. It is odd so that one unit's pairs do not
/// all fall in the same cache sets.
pub(crate) fn stride(width: usize) -> usize {
    width | 1
}

/// Adds the sum over all panels of `output input'` to the row-major `gradient`.
#[inline(always)]
pub(crate) fn add_outer_products<S: Simd>(
    simd: S,
    (output, height): (&[Pair<S>], usize),
    (input, width): (&[Pair<S>], usize),
    gradient: &mut [f32],
) {
    let (output, input) = ((output, stride(height)), (input, stride(width)));
    in_blocks!(height, [4, 2, 1], |row, ROWS| {
        in_blocks!(width, [3, 2, 1], |column, COLUMNS| {
            let sums = outer_block::<S, ROWS, COLUMNS>(simd, output, input, row, column);
            for (unit, sums) in sums.iter().enumerate() {
                let entries = &mut gradient[(row + unit) * width + column..][..COLUMNS];
                entries.iter_mut().zip(sums).for_each(|(entry, sum)| *entry += sum);
            }
        });
    });
}

#[inline(always)]
fn outer_block<S: Simd, const ROWS: usize, const COLUMNS: usize>(
    simd: S,
    (output, output_stride): (&[Pair<S>], usize),
    (input, input_stride): (&[Pair<S>], usize),
    row: usize,
    column: usize,
) -> [[f32; COLUMNS]; ROWS] {
    let mut sums = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
    for (left, right) in output.chunks_exact(output_stride).zip(input.chunks_exact(input_stride)) {
        let (left, right) = (&left[row..row + ROWS], &right[column..column + COLUMNS]);
        for half in 0..2 {
            for (sums, left) in sums.iter_mut().zip(left) {
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = simd.mul_add_e_f32s(left[half], right[half], *sum);
                }
            }
        }
    }
    let mut totals = [[0.0; COLUMNS]; ROWS];
    for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = simd.reduce_sum_f32s(sum);
    }
    totals
}
