//! tanh on the rows of a layer, and back.
//!
//! Forward, a = tanh z has the tangent da = (1 - a²) dz. Backward, the gradients are therefore
//! g(dz) = (1 - a²) g(da) and g(z) = (1 - a²) g(a) - 2 a da g(da).

use pulp::Simd;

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
fn slope<S: Simd>(simd: S, value: S::f32s) -> S::f32s {
    simd.negate_mul_add_e_f32s(value, value, simd.splat_f32s(1.0))
}

/// Applies tanh to an even number of vectors, and its derivative to their tangents.
#[inline(always)]
pub(crate) fn activate<S: Simd>(simd: S, values: &mut [S::f32s], tangents: Option<&mut [S::f32s]>) {
    for sums in values.as_chunks_mut::<2>().0 {
        *sums = tanh(simd, *sums);
    }
    if let Some(tangents) = tangents {
        scale_by_slopes(simd, tangents, values);
    }
}

/// Multiplies each of `vectors` by the derivative of tanh where it has these `values`.
#[inline(always)]
pub(crate) fn scale_by_slopes<S: Simd>(simd: S, vectors: &mut [S::f32s], values: &[S::f32s]) {
    for (vector, &value) in vectors.iter_mut().zip(values) {
        *vector = simd.mul_f32s(slope(simd, value), *vector);
    }
}

/// Turns the gradients of tanh's values and tangents into those of its arguments.
#[inline(always)]
pub(crate) fn pull_back<S: Simd>(
    simd: S,
    [of_values, of_tangents]: [&mut [S::f32s]; 2],
    [values, tangents]: [&[S::f32s]; 2],
) {
    let gradients = of_values.iter_mut().zip(of_tangents);
    for ((of_value, of_tangent), (&value, &tangent)) in gradients.zip(values.iter().zip(tangents)) {
        let slope = slope(simd, value);
        let curvature = simd.mul_f32s(simd.add_f32s(value, value), tangent);
        *of_value =
            simd.negate_mul_add_e_f32s(curvature, *of_tangent, simd.mul_f32s(slope, *of_value));
        *of_tangent = simd.mul_f32s(slope, *of_tangent);
    }
}
