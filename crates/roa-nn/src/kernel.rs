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

#[inline(always)]
pub(crate) fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let x = simd.min_f32s(simd.splat_f32s(SATURATION), x);
    let x = simd.max_f32s(simd.splat_f32s(-SATURATION), x);
    let square = simd.mul_f32s(x, x);
    let (mut above, mut below) = (simd.splat_f32s(NUMERATOR[0]), simd.splat_f32s(DENOMINATOR[0]));
    for power in 1..NUMERATOR.len() {
        above = simd.mul_add_e_f32s(above, square, simd.splat_f32s(NUMERATOR[power]));
        below = simd.mul_add_e_f32s(below, square, simd.splat_f32s(DENOMINATOR[power]));
    }
    simd.div_f32s(simd.mul_f32s(x, above), below)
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

/// Runs `$body` on blocks of 4, 2 and 1 of `$count` units. Four pairs of sums fill the FMA
/// pipelines and still leave registers for the operands.
macro_rules! in_blocks {
    ($count:expr, |$first:ident, $size:ident| $body:block) => {{
        let (count, mut $first) = ($count, 0);
        in_blocks!(@one 4, count, $first, $size, $body);
        in_blocks!(@one 2, count, $first, $size, $body);
        in_blocks!(@one 1, count, $first, $size, $body);
    }};
    (@one $n:literal, $count:ident, $first:ident, $size:ident, $body:block) => {
        for _ in 0..($count - $first) / $n {
            const $size: usize = $n;
            $body
            $first += $n;
        }
    };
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
    in_blocks!(output.len(), |first, BLOCK| {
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
    in_blocks!(width, |first, BLOCK| {
        let mut sums = [[simd.splat_f32s(0.0); 2]; BLOCK];
        for (row, pair) in output.iter().enumerate() {
            let factors = &weights[row * width + first..][..BLOCK];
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
    in_blocks!(height, |row, ROWS| {
        for column in (0..width - 1).step_by(2) {
            let sums = outer_block::<S, ROWS, 2>(simd, output, input, row, column);
            for (unit, sums) in sums.iter().enumerate() {
                gradient[(row + unit) * width + column] += sums[0];
                gradient[(row + unit) * width + column + 1] += sums[1];
            }
        }
        if width % 2 == 1 {
            let sums = outer_block::<S, ROWS, 1>(simd, output, input, row, width - 1);
            for (unit, sums) in sums.iter().enumerate() {
                gradient[(row + unit) * width + width - 1] += sums[0];
            }
        }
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
    let (mut above, mut below) = (row, column);
    while above + ROWS <= output.len() {
        let (left, right) = (&output[above..above + ROWS], &input[below..below + COLUMNS]);
        for half in 0..2 {
            for (sums, left) in sums.iter_mut().zip(left) {
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = simd.mul_add_e_f32s(left[half], right[half], *sum);
                }
            }
        }
        above += output_stride;
        below += input_stride;
    }
    let mut totals = [[0.0; COLUMNS]; ROWS];
    for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = simd.reduce_sum_f32s(sum);
    }
    totals
}
