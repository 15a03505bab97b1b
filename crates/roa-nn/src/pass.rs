//! One batch through a whole network and back.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::Network;
use crate::activation::{activate, pull_back, scale_by_slopes};
use crate::kernel::{GROUP, add_outer_products, add_rows, multiply, multiply_narrow};
use crate::table::{Rows, Table};

/// Rows that go through a layer together, so that they stay in the first-level cache between its steps.
const TILE: usize = 64;

/// A batch by columns: the values of each unit and then, if there are any, their tangents.
pub(crate) type Columns = Vec<Vec<f32>>;

/// A layer's values, with a row for each point, and then their tangents if there are any.
type Parts = Vec<Table>;

/// A network's parameters, laid out for the kernels.
pub(crate) struct Weights {
    pub network: Network,
    layers: Vec<LayerWeights>,
}

struct LayerWeights {
    by_output: Table,
    by_input: Table,

    biases: Table,
}

impl Weights {
    pub fn new(network: &Network) -> Self {
        Arch::new().dispatch(LayOut(network))
    }
}

struct LayOut<'a>(&'a Network);

impl WithSimd for LayOut<'_> {
    type Output = Weights;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Weights {
        let layers = self.0.layers().map(|layer| {
            let mut by_input = Table::scratch::<S>(layer.inputs, layer.outputs);
            by_input.set_columns(layer.weights.chunks_exact(layer.inputs));
            LayerWeights {
                by_output: Table::from_rows::<S>(layer.weights, layer.inputs),
                by_input,
                biases: Table::from_rows::<S>(layer.biases, layer.outputs),
            }
        });
        Weights { layers: layers.collect(), network: self.0.clone() }
    }
}

/// The input of every layer, which the backward pass needs.
pub(crate) struct Pass {
    layers: Vec<Parts>,
    points: usize,
}

impl Pass {
    /// Evaluates a network on columns of equal length: its inputs, and optionally their tangents.
    pub fn forward(weights: &Weights, inputs: &[&[f32]]) -> (Self, Columns) {
        Arch::new().dispatch(Forward { weights, inputs })
    }

    /// From the gradients of the outputs, adds to `gradient` that of the parameters, and returns
    /// those of the inputs if asked.
    pub fn backward(
        &self,
        weights: &Weights,
        outputs: &[&[f32]],
        gradient: Option<&mut [f32]>,
        to_inputs: bool,
    ) -> Columns {
        Arch::new().dispatch(Backward { pass: self, weights, outputs, gradient, to_inputs })
    }

    /// Forgets all but these points, which are in rising order.
    pub fn keep(&mut self, points: &[usize]) {
        self.points = points.len();
        let rows = self.rows();
        self.layers.iter_mut().flatten().for_each(|table| table.keep(points, rows));
    }

    /// The rows of its tables. Those past the points have no gradient.
    fn rows(&self) -> usize {
        self.points.next_multiple_of(GROUP)
    }

    fn tiles(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = self.rows();
        (0..rows).step_by(TILE).map(move |first| first..rows.min(first + TILE))
    }
}

fn scratch<S: Simd>(parts: usize, rows: usize, width: usize) -> Parts {
    (0..parts).map(|_| Table::scratch::<S>(rows, width)).collect()
}

/// Fills a layer with some points of `columns`, and zeros after them.
fn pack(columns: &[&[f32]], points: Range<usize>, layer: &mut Parts) {
    let parts = columns.chunks(columns.len() / layer.len());
    for (table, columns) in layer.iter_mut().zip(parts) {
        table.set_columns(columns.iter().map(|column| &column[points.clone()]));
    }
}

/// Appends the first `points` of a layer to `columns`.
fn unpack(layer: &Parts, points: usize, columns: &mut Columns) {
    let width = layer[0].all().width;
    for (table, columns) in layer.iter().zip(columns.chunks_mut(width)) {
        let Rows { numbers, stride, .. } = table.rows(0..points);
        for (unit, column) in columns.iter_mut().enumerate() {
            column.extend(numbers.chunks_exact(stride).map(move |row| row[unit]));
        }
    }
}

/// Some rows of a layer's values, and of its tangents.
#[inline(always)]
fn tile_of<S: Simd>(
    parts: &mut Parts,
    tile: Range<usize>,
) -> (&mut [S::f32s], Option<&mut [S::f32s]>) {
    let (values, tangents) = parts.split_at_mut(1);
    let tangents = tangents.first_mut().map(|table| table.vectors_mut::<S>(tile.clone()));
    (values[0].vectors_mut::<S>(tile), tangents)
}

struct Forward<'a> {
    weights: &'a Weights,
    inputs: &'a [&'a [f32]],
}

impl WithSimd for Forward<'_> {
    type Output = (Pass, Columns);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { weights, inputs } = self;
        let mut pass = Pass { layers: Vec::new(), points: inputs[0].len() };
        let parts = inputs.len() / weights.network.inputs();
        let mut below = scratch::<S>(parts, pass.rows(), weights.network.inputs());
        pack(inputs, 0..pass.points, &mut below);
        for (layer, weights) in weights.network.layers().zip(&weights.layers) {
            let mut above = scratch::<S>(parts, pass.rows(), layer.outputs);
            for tile in pass.tiles() {
                // Tangents get no bias.
                let biases = [Some(weights.biases.all()), None];
                for ((input, output), biases) in below.iter().zip(&mut above).zip(biases) {
                    let input = input.rows(tile.clone());
                    if !layer.hidden && 2 * layer.outputs <= S::F32_LANES {
                        let output = output.numbers_mut(tile.clone());
                        multiply_narrow(simd, input, weights.by_output.all(), biases, output);
                    } else {
                        let output = output.vectors_mut::<S>(tile.clone());
                        multiply(simd, input, weights.by_input.all(), biases, output);
                    }
                }
                if layer.hidden {
                    let (values, tangents) = tile_of::<S>(&mut above, tile);
                    activate(simd, values, tangents);
                }
            }
            pass.layers.push(std::mem::replace(&mut below, above));
        }
        let mut outputs = vec![Vec::new(); parts * weights.network.outputs()];
        unpack(&below, pass.points, &mut outputs);
        (pass, outputs)
    }
}

struct Backward<'a> {
    pass: &'a Pass,
    weights: &'a Weights,
    outputs: &'a [&'a [f32]],
    gradient: Option<&'a mut [f32]>,
    to_inputs: bool,
}

impl WithSimd for Backward<'_> {
    type Output = Columns;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Columns {
        let Self { pass, weights, outputs, gradient, to_inputs } = self;
        let (network, parts) = (&weights.network, pass.layers[0].len());
        let mut sums: Vec<_> = network
            .layers()
            .map(|layer| LayerGradient::new::<S>(layer.inputs, layer.outputs))
            .collect();
        // The gradient by each layer's input, and last by the outputs, for one tile at a time.
        let widths = network.layers().map(|layer| layer.inputs).chain([network.outputs()]);
        let mut slopes: Vec<Parts> = widths.map(|width| scratch::<S>(parts, TILE, width)).collect();
        let mut of_inputs = vec![Vec::new(); if to_inputs { parts * network.inputs() } else { 0 }];
        for tile in pass.tiles() {
            let (rows, points) = (0..tile.len(), tile.start..tile.end.min(pass.points));
            pack(outputs, points.clone(), &mut slopes[sums.len()]);
            for (depth, sums) in sums.iter_mut().enumerate().rev() {
                let [below, above, ..] = &mut slopes[depth..] else { unreachable!() };
                let input = |part: usize| pass.layers[depth][part].rows(tile.clone());
                for part in (0..parts).filter(|_| depth > 0 || to_inputs) {
                    let (output, matrix) =
                        (above[part].rows(rows.clone()), weights.layers[depth].by_output.all());
                    multiply(
                        simd,
                        output,
                        matrix,
                        None,
                        below[part].vectors_mut::<S>(rows.clone()),
                    );
                }
                if depth > 0 {
                    let result = |part| input(part).vectors::<S>();
                    match tile_of::<S>(below, rows.clone()) {
                        (values, None) => scale_by_slopes(simd, values, result(0)),
                        (values, Some(tangents)) => {
                            pull_back(simd, [values, tangents], [result(0), result(1)])
                        }
                    }
                }
                // This comes last because it walks down columns, which is slow until the rows are in the cache.
                for part in (0..parts).filter(|_| gradient.is_some()) {
                    sums.add(simd, input(part), above[part].rows(rows.clone()), part == 0);
                }
            }
            unpack(&slopes[0], points.len(), &mut of_inputs);
        }
        if let Some(gradient) = gradient {
            for (layer, sums) in network.layers().zip(sums) {
                sums.add_to(&mut gradient[layer.offset..]);
            }
        }
        of_inputs
    }
}

/// The running sums of one layer's gradient.
struct LayerGradient {
    /// The wider side of the layer lies along the rows, where it fills the lanes.
    weights: Table,
    biases: Table,
    inputs: usize,
    outputs: usize,
}

impl LayerGradient {
    fn new<S: Simd>(inputs: usize, outputs: usize) -> Self {
        let weights = Table::zeros::<S>(inputs.min(outputs), inputs.max(outputs));
        Self { weights, biases: Table::zeros::<S>(1, outputs), inputs, outputs }
    }

    /// Adds some rows' `input` times the gradient of their `output`.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, input: Rows, output: Rows, biased: bool) {
        let (narrow, wide) =
            if self.inputs < self.outputs { (input, output) } else { (output, input) };
        add_outer_products(simd, narrow, wide, self.weights.vectors_mut::<S>(0..narrow.width));
        if biased {
            add_rows(simd, output, self.biases.vectors_mut::<S>(0..1));
        }
    }

    /// Adds the sums to the start of `gradient`, in the order of the parameters.
    #[inline(always)]
    fn add_to(&self, gradient: &mut [f32]) {
        let (weights, biases) = gradient.split_at_mut(self.inputs * self.outputs);
        let Rows { numbers, stride, .. } = self.weights.all();
        for (unit, row) in weights.chunks_exact_mut(self.inputs).enumerate() {
            if self.inputs < self.outputs {
                add(row, numbers[unit..].iter().step_by(stride));
            } else {
                add(row, numbers[unit * stride..].iter());
            }
        }
        add(&mut biases[..self.outputs], self.biases.all().numbers.iter());
    }
}

#[inline(always)]
fn add<'a>(sums: &mut [f32], parts: impl Iterator<Item = &'a f32>) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::slices;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    /// The outputs, and the gradients of the inputs and parameters, with the outputs as their own seeds.
    fn there_and_back<S: Simd>(simd: S, network: &Network, inputs: &[&[f32]]) -> Vec<f32> {
        let weights = &LayOut(network).with_simd(simd);
        let (pass, values) = Forward { weights, inputs }.with_simd(simd);
        let mut sums = vec![0.0; network.parameters().len()];
        let (outputs, gradient) = (&slices(&values), Some(&mut sums[..]));
        let slopes =
            Backward { pass: &pass, weights, outputs, gradient, to_inputs: true }.with_simd(simd);
        [values.concat(), slopes.concat(), sums].concat()
    }

    #[test]
    fn every_number_of_lanes_gives_the_same() {
        let rng = &mut StdRng::seed_from_u64(0);
        let columns: Columns =
            (0..6).map(|_| (0..TILE + 7).map(|_| rng.random()).collect()).collect();
        for widths in [&[3, 24, 40, 2][..], &[3, 70, 9, 17], &[3, 1]] {
            let network = Network::new(widths, rng).unwrap();
            for inputs in [slices(&columns[..3]), slices(&columns)] {
                let expected = there_and_back(pulp::Scalar, &network, &inputs);
                for found in [
                    there_and_back(pulp::Scalar128b, &network, &inputs),
                    there_and_back(pulp::Scalar256b, &network, &inputs),
                    there_and_back(pulp::Scalar512b, &network, &inputs),
                ] {
                    let close = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-4 * (1.0 + b.abs());
                    assert!(found.iter().zip(&expected).all(close), "{widths:?}");
                }
            }
        }
    }
}
