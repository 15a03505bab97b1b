//! The dense tanh network.

use std::sync::Arc;

use rand::{Rng, RngExt};
use roa_expr::{Function, Graph, Term};
use roa_math::Matrix;
use serde::{Deserialize, Serialize};

use crate::CHUNK;
use crate::pass::{Columns, Pass, Weights};

/// The most units in a layer.
pub const MAX_WIDTH: usize = 1024;
/// The most hidden layers.
pub const MAX_DEPTH: usize = 16;

/// Why some sizes or weights make no network.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NetworkError {
    /// There is no layer, or there are too many.
    #[error("a network has inputs, outputs and at most {MAX_DEPTH} hidden layers, not {0} sizes")]
    Depth(usize),
    /// A layer is empty or too wide.
    #[error("a layer has from 1 to {MAX_WIDTH} units, not {0}")]
    Width(usize),
    /// A saved layer, counted from 1, does not fit the one before it or its own biases.
    #[error("the weights of layer {0} do not match its inputs and biases")]
    Shape(usize),
    /// A saved layer, counted from 1, holds a number that single precision cannot.
    #[error("layer {0} has a weight that is not finite in single precision")]
    NotFinite(usize),
}

/// A dense network in single precision, with tanh after every layer but the last.
///
/// A batch is a flat slice of points, one after another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<SavedLayer>", into = "Vec<SavedLayer>")]
pub struct Network {
    widths: Arc<[usize]>,
    parameters: Arc<[f32]>,
}

pub(crate) struct Layer<'a> {
    pub inputs: usize,
    pub outputs: usize,
    /// Where the layer starts among the parameters.
    pub offset: usize,
    pub weights: &'a [f32],
    pub biases: &'a [f32],
    pub hidden: bool,
}

impl Network {
    /// A random network with these numbers of inputs, hidden units and outputs.
    ///
    /// Weights are uniform with variance 1 / inputs, which suits inputs of about unit size. Hidden
    /// biases are random too, because a network without them is an odd function.
    pub fn new(widths: &[usize], rng: &mut impl Rng) -> Result<Self, NetworkError> {
        check_widths(widths)?;
        let mut parameters = Vec::new();
        for (depth, layer) in widths.windows(2).enumerate() {
            let reach = (3.0 / layer[0] as f32).sqrt();
            let bias = if depth + 2 < widths.len() { 0.5 * reach } else { 0.0 };
            for (count, reach) in [(layer[0] * layer[1], reach), (layer[1], bias)] {
                parameters.extend((0..count).map(|_| reach * rng.random_range(-1.0..1.0f32)));
            }
        }
        Ok(Self { widths: widths.into(), parameters: parameters.into() })
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.widths[0]
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.widths[self.widths.len() - 1]
    }

    /// Each layer's weights, a row for each of its units, followed by its biases.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// The same, to be changed.
    pub fn parameters_mut(&mut self) -> &mut [f32] {
        Arc::make_mut(&mut self.parameters)
    }

    /// Each unit of the layer at `depth`, counted from 0: its weights and then its bias.
    pub fn units(&self, depth: usize) -> Vec<Vec<f64>> {
        let layer = self.layers().nth(depth).expect("the network is as deep as that");
        let units = layer.weights.chunks(layer.inputs).zip(layer.biases);
        units.map(|(row, &bias)| widen(&[row, &[bias]].concat())).collect()
    }

    /// Has the first inputs multiplied by a square `matrix` before they are used.
    pub fn mix_inputs(&mut self, matrix: &Matrix) {
        let (inputs, units, mixing) = (self.inputs(), self.widths[1], matrix.transpose());
        for row in self.parameters_mut().chunks_mut(inputs).take(units) {
            let mixed = mixing.apply(&widen(&row[..matrix.rows()]));
            row.iter_mut().zip(mixed).for_each(|(weight, mixed)| *weight = mixed as f32);
        }
    }

    /// Multiplies each output by its factor. With zeros, training starts from the zero function.
    pub fn scale_outputs(&mut self, factors: &[f32]) {
        assert_eq!(factors.len(), self.outputs(), "each output needs a factor");
        let last = self.layers().next_back().expect("a network has a layer");
        let (offset, width) = (last.offset, last.inputs);
        let (weights, biases) = self.parameters_mut()[offset..].split_at_mut(width * factors.len());
        for ((row, bias), factor) in weights.chunks_mut(width).zip(biases).zip(factors) {
            row.iter_mut().chain([bias]).for_each(|weight| *weight *= factor);
        }
    }

    /// The outputs at each of `points`.
    pub fn values(&self, points: &[f64]) -> Vec<f64> {
        let (weights, mut values) = (Weights::new(self), Vec::new());
        for points in points.chunks(CHUNK * self.inputs()) {
            let (_, outputs) = Pass::forward(&weights, &slices(&to_columns(points, self.inputs())));
            append_rows(&outputs, &mut values);
        }
        values
    }

    /// The outputs at each of `points`, and their derivatives along the matching `directions`.
    pub fn tangents(&self, points: &[f64], directions: &[f64]) -> (Vec<f64>, Vec<f64>) {
        assert_eq!(points.len(), directions.len(), "each point needs a direction");
        let (mut values, mut tangents, size) = (Vec::new(), Vec::new(), CHUNK * self.inputs());
        let weights = Weights::new(self);
        for (points, directions) in points.chunks(size).zip(directions.chunks(size)) {
            let inputs = [points, directions].map(|batch| to_columns(batch, self.inputs()));
            let (_, outputs) = Pass::forward(&weights, &slices(&inputs.concat()));
            append_rows(&outputs[..self.outputs()], &mut values);
            append_rows(&outputs[self.outputs()..], &mut tangents);
        }
        (values, tangents)
    }

    /// The row-major Jacobian at each of `points`. With one output, that is its gradient.
    pub fn jacobians(&self, points: &[f64]) -> Vec<f64> {
        let (weights, mut jacobians) = (Weights::new(self), Vec::new());
        for points in points.chunks(CHUNK * self.inputs()) {
            let (pass, _) = Pass::forward(&weights, &slices(&to_columns(points, self.inputs())));
            let [zeros, ones] = [0.0, 1.0].map(|value| vec![value; points.len() / self.inputs()]);
            let entries = (0..self.outputs()).flat_map(|output| {
                let mut seeds = vec![zeros.as_slice(); self.outputs()];
                seeds[output] = &ones;
                pass.backward(&weights, &seeds, None, true)
            });
            append_rows(&entries.collect::<Columns>(), &mut jacobians);
        }
        jacobians
    }

    /// The outputs as terms of `graph`, with exactly these weights and the exact tanh.
    pub fn terms<'g>(&self, graph: &'g Graph, inputs: &[Term<'g>]) -> Vec<Term<'g>> {
        assert_eq!(inputs.len(), self.inputs(), "each input needs a term");
        self.layers().fold(inputs.to_vec(), |below, layer| {
            let units = layer.weights.chunks(layer.inputs).zip(layer.biases);
            let sums = units.map(|(row, &bias)| graph.dot(bias.into(), &widen(row), &below));
            sums.map(|sum| if layer.hidden { sum.tanh() } else { sum }).collect()
        })
    }

    /// The function from the inputs and then any parameters to the outputs, for training inside a graph.
    pub fn parametric(&self) -> Function {
        let graph = Graph::new(self.inputs() + self.parameters.len());
        let mut inputs = graph.inputs();
        let parameters = inputs.split_off(self.inputs());
        graph.function(&self.layers().fold(inputs, |below, layer| {
            let (weights, biases) = parameters[layer.offset..].split_at(layer.weights.len());
            let units = weights.chunks(layer.inputs).zip(biases);
            let sums = units.map(|(row, &bias)| graph.inner(row, &below) + bias);
            sums.map(|sum| if layer.hidden { sum.tanh() } else { sum }).collect()
        }))
    }

    /// The outputs where all inputs are zero, as [`Self::terms`] gives them in double precision.
    pub fn at_origin(&self) -> Vec<f64> {
        let graph = Graph::new(self.inputs());
        graph.function(&self.terms(&graph, &graph.inputs())).values(&vec![0.0; self.inputs()])
    }

    pub(crate) fn layers(&self) -> impl DoubleEndedIterator<Item = Layer<'_>> + ExactSizeIterator {
        (0..self.widths.len() - 1).map(|depth| {
            let (inputs, outputs) = (self.widths[depth], self.widths[depth + 1]);
            let offset = self.widths[..=depth].windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum();
            let (weights, rest) = self.parameters[offset..].split_at(inputs * outputs);
            let hidden = depth + 2 < self.widths.len();
            Layer { inputs, outputs, offset, weights, biases: &rest[..outputs], hidden }
        })
    }
}

fn check_widths(widths: &[usize]) -> Result<(), NetworkError> {
    if !(2..=MAX_DEPTH + 2).contains(&widths.len()) {
        return Err(NetworkError::Depth(widths.len()));
    }
    let misfit = widths.iter().find(|width| !(1..=MAX_WIDTH).contains(width));
    misfit.map_or(Ok(()), |&width| Err(NetworkError::Width(width)))
}

pub(crate) fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn to_columns(batch: &[f64], width: usize) -> Columns {
    (0..width).map(|unit| batch.chunks_exact(width).map(|row| row[unit] as f32).collect()).collect()
}

pub(crate) fn slices(columns: &[Vec<f32>]) -> Vec<&[f32]> {
    columns.iter().map(Vec::as_slice).collect()
}

fn append_rows(columns: &[Vec<f32>], batch: &mut Vec<f64>) {
    for row in 0..columns[0].len() {
        batch.extend(columns.iter().map(|column| f64::from(column[row])));
    }
}

/// Weights are saved in double precision, so that any reader gets exactly the numbers in use.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedLayer {
    weights: Vec<Vec<f64>>,
    biases: Vec<f64>,
}

impl From<Network> for Vec<SavedLayer> {
    fn from(network: Network) -> Self {
        let save = |layer: Layer| SavedLayer {
            weights: layer.weights.chunks(layer.inputs).map(widen).collect(),
            biases: widen(layer.biases),
        };
        network.layers().map(save).collect()
    }
}

impl TryFrom<Vec<SavedLayer>> for Network {
    type Error = NetworkError;

    fn try_from(layers: Vec<SavedLayer>) -> Result<Self, NetworkError> {
        let inputs = layers.first().and_then(|layer| layer.weights.first()).map_or(0, Vec::len);
        let mut widths = vec![inputs];
        widths.extend(layers.iter().map(|layer| layer.biases.len()));
        check_widths(&widths)?;
        let mut parameters = Vec::new();
        for (depth, SavedLayer { weights, biases }) in layers.iter().enumerate() {
            if weights.len() != biases.len() || weights.iter().any(|row| row.len() != widths[depth])
            {
                return Err(NetworkError::Shape(depth + 1));
            }
            let start = parameters.len();
            parameters.extend(weights.iter().flatten().chain(biases).map(|&value| value as f32));
            if !parameters[start..].iter().all(|value| value.is_finite()) {
                return Err(NetworkError::NotFinite(depth + 1));
            }
        }
        Ok(Self { widths: widths.into(), parameters: parameters.into() })
    }
}
