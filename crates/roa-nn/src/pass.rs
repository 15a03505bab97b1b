//! One batch through a whole network and back.
//!
//! Forward, a hidden layer is a = tanh z with tangent da = (1 - a²) dz. Backward, the gradients are
//! therefore g(dz) = (1 - a²) g(da) and g(z) = (1 - a²) g(a) - 2 a da g(da).

use std::cell::RefCell;

use pulp::{Arch, Simd, WithSimd};

use crate::Network;
use crate::kernel::{self, Pair, stride};

/// A batch by columns: the values of each unit and then, if there are any, their tangents.
pub(crate) type Columns = Vec<Vec<f32>>;

/// The activations of every layer, which the backward pass needs.
pub(crate) struct Pass {
    layers: Vec<Buffer>,
    rows: usize,
    tangents: bool,
}

impl Pass {
    /// Evaluates `network` on columns of equal length: its inputs, and optionally their tangents.
    pub(crate) fn forward(network: &Network, inputs: &[&[f32]]) -> (Self, Columns) {
        Arch::new().dispatch(Forward { network, inputs })
    }

    /// From the gradients of the outputs, adds to `gradient` that of the parameters, and returns
    /// those of the inputs if asked.
    pub(crate) fn backward(
        &self,
        network: &Network,
        outputs: &[&[f32]],
        gradient: Option<&mut [f32]>,
        to_inputs: bool,
    ) -> Columns {
        Arch::new().dispatch(Backward { pass: self, network, outputs, gradient, to_inputs })
    }

    fn panels<S: Simd>(&self) -> usize {
        self.rows.div_ceil(if self.tangents { S::F32_LANES } else { 2 * S::F32_LANES })
    }

    fn buffer<S: Simd>(&self, width: usize) -> Buffer {
        Buffer::new(self.panels::<S>() * stride(width) * 2 * S::F32_LANES)
    }

    /// The width of a layer given as `count` columns.
    fn width(&self, count: usize) -> usize {
        if self.tangents { count / 2 } else { count }
    }

    /// Where one vector of the rows of a column lies: its pair, and which half of it.
    #[inline(always)]
    fn place(&self, width: usize, column: usize, vector: usize) -> (usize, usize) {
        match (self.tangents, column < width) {
            (true, true) => (vector * stride(width) + column, 0),
            (true, false) => (vector * stride(width) + column - width, 1),
            (false, _) => (vector / 2 * stride(width) + column, vector % 2),
        }
    }

    /// Columns as panels. Rows past the end are zero, so they add nothing to a gradient.
    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, columns: &[&[f32]]) -> Buffer {
        let width = self.width(columns.len());
        let mut buffer = self.buffer::<S>(width);
        let pairs = buffer.pairs_mut::<S>();
        pairs.fill([simd.splat_f32s(0.0); 2]);
        for (column, values) in columns.iter().enumerate() {
            let (vectors, rest) = S::as_simd_f32s(values);
            for (vector, &values) in vectors.iter().enumerate() {
                let (pair, half) = self.place(width, column, vector);
                pairs[pair][half] = values;
            }
            if !rest.is_empty() {
                let (pair, half) = self.place(width, column, vectors.len());
                pairs[pair][half] = simd.partial_load_f32s(rest);
            }
        }
        buffer
    }

    #[inline(always)]
    fn unpack<S: Simd>(&self, buffer: &Buffer, width: usize) -> Columns {
        let pairs = buffer.pairs::<S>();
        let mut columns = Vec::new();
        for column in 0..if self.tangents { 2 * width } else { width } {
            let mut values = vec![0.0; self.rows.next_multiple_of(S::F32_LANES)];
            for (vector, values) in S::as_mut_simd_f32s(&mut values).0.iter_mut().enumerate() {
                let (pair, half) = self.place(width, column, vector);
                *values = pairs[pair][half];
            }
            values.truncate(self.rows);
            columns.push(values);
        }
        columns
    }
}

struct Forward<'a> {
    network: &'a Network,
    inputs: &'a [&'a [f32]],
}

impl WithSimd for Forward<'_> {
    type Output = (Pass, Columns);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { network, inputs } = self;
        let tangents = inputs.len() > network.inputs();
        let mut pass = Pass { layers: Vec::new(), rows: inputs[0].len(), tangents };
        let mut below = pass.pack(simd, inputs);
        for layer in network.layers() {
            let mut above = pass.buffer::<S>(layer.outputs);
            let inputs = below.pairs::<S>().chunks_exact(stride(layer.inputs));
            let outputs = above.pairs_mut::<S>().chunks_exact_mut(stride(layer.outputs));
            for (input, output) in inputs.zip(outputs) {
                let (input, output) = (&input[..layer.inputs], &mut output[..layer.outputs]);
                kernel::affine(simd, (layer.weights, layer.biases), tangents, input, output);
                if layer.hidden {
                    kernel::activate(simd, output, tangents);
                }
            }
            pass.layers.push(std::mem::replace(&mut below, above));
        }
        let outputs = pass.unpack::<S>(&below, network.outputs());
        (pass, outputs)
    }
}

#[inline(always)]
fn through_activation<S: Simd>(
    simd: S,
    gradients: &mut [Pair<S>],
    panel: &[Pair<S>],
    tangents: bool,
) {
    if tangents {
        for ([of_value, of_tangent], &[value, tangent]) in gradients.iter_mut().zip(panel) {
            let slope = kernel::slope(simd, value);
            let bend = simd.mul_f32s(simd.add_f32s(value, value), tangent);
            let direct = simd.mul_f32s(slope, *of_value);
            *of_value = simd.negate_mul_add_e_f32s(bend, *of_tangent, direct);
            *of_tangent = simd.mul_f32s(slope, *of_tangent);
        }
    } else {
        for (gradient, &value) in gradients.as_flattened_mut().iter_mut().zip(panel.as_flattened())
        {
            *gradient = simd.mul_f32s(kernel::slope(simd, value), *gradient);
        }
    }
}

struct Backward<'a> {
    pass: &'a Pass,
    network: &'a Network,
    outputs: &'a [&'a [f32]],
    gradient: Option<&'a mut [f32]>,
    to_inputs: bool,
}

impl WithSimd for Backward<'_> {
    type Output = Columns;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Columns {
        let Self { pass, network, outputs, mut gradient, to_inputs } = self;
        let mut above = pass.pack(simd, outputs);
        for (depth, layer) in network.layers().enumerate().rev() {
            let (width, height) = (layer.inputs, layer.outputs);
            let (activations, outputs) = (pass.layers[depth].pairs::<S>(), above.pairs::<S>());
            if let Some(gradient) = &mut gradient {
                let (weights, biases) = gradient[layer.offset..].split_at_mut(width * height);
                if pass.rows == 1 && !pass.tangents {
                    add_outer_product::<S>(&outputs[..height], &activations[..width], weights);
                } else {
                    kernel::add_outer_products(
                        simd,
                        (outputs, height),
                        (activations, width),
                        weights,
                    );
                }
                add_bias_gradient(simd, outputs, pass.tangents, &mut biases[..height]);
            }
            if depth == 0 && !to_inputs {
                return Vec::new();
            }
            let mut below = pass.buffer::<S>(width);
            let inputs = below.pairs_mut::<S>().chunks_exact_mut(stride(width));
            let panels = inputs.zip(activations.chunks_exact(stride(width)));
            for ((input, activations), output) in panels.zip(outputs.chunks_exact(stride(height))) {
                kernel::transposed(simd, layer.weights, &output[..height], &mut input[..width]);
                if depth > 0 {
                    through_activation(simd, &mut input[..width], activations, pass.tangents);
                }
            }
            above = below;
        }
        pass.unpack::<S>(&above, network.inputs())
    }
}

/// The weights' gradient from a single row, which needs no sums across lanes.
#[inline(always)]
fn add_outer_product<S: Simd>(outputs: &[Pair<S>], inputs: &[Pair<S>], gradient: &mut [f32]) {
    let first = |pair: &Pair<S>| bytemuck::cast_slice::<_, f32>(pair)[0];
    let inputs: Vec<f32> = inputs.iter().map(first).collect();
    for (row, output) in gradient.chunks_exact_mut(inputs.len()).zip(outputs.iter().map(first)) {
        row.iter_mut().zip(&inputs).for_each(|(entry, input)| *entry += output * input);
    }
}

#[inline(always)]
fn add_bias_gradient<S: Simd>(simd: S, outputs: &[Pair<S>], tangents: bool, biases: &mut [f32]) {
    let mut sums = vec![simd.splat_f32s(0.0); biases.len()];
    for panel in outputs.chunks_exact(stride(biases.len())) {
        for (sum, &[first, second]) in sums.iter_mut().zip(panel) {
            let values = if tangents { first } else { simd.add_f32s(first, second) };
            *sum = simd.add_f32s(*sum, values);
        }
    }
    for (bias, sum) in biases.iter_mut().zip(sums) {
        *bias += simd.reduce_sum_f32s(sum);
    }
}

/// Scratch memory that starts on a cache line. Its contents are left from earlier use: clearing
/// and allocating it anew would cost a fifth of a pass.
struct Buffer {
    memory: Vec<f32>,
    range: std::ops::Range<usize>,
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

impl Buffer {
    fn new(length: usize) -> Self {
        const LINE: usize = 64;
        let mut memory = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if memory.len() < length + LINE {
            memory = vec![0.0; length + LINE];
        }
        let start = memory.as_ptr().addr().wrapping_neg() % LINE / size_of::<f32>();
        Self { memory, range: start..start + length }
    }

    #[inline(always)]
    fn pairs<S: Simd>(&self) -> &[Pair<S>] {
        bytemuck::cast_slice(&self.memory[self.range.clone()])
    }

    #[inline(always)]
    fn pairs_mut<S: Simd>(&mut self) -> &mut [Pair<S>] {
        bytemuck::cast_slice_mut(&mut self.memory[self.range.clone()])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.memory)));
    }
}
