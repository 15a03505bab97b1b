//! dfdx's tape for one chunk of rows, and the whole network as one operation on it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use dfdx::prelude::{Backward, Cpu, OwnedTape, PutTape, Rank0, Tensor, ZerosTensor};
use dfdx::tensor::Tape as _;

use crate::Column;
use crate::network::slices;
use crate::pass::{Columns, Pass, Weights};

pub(crate) type Gradients = dfdx::tensor::Gradients<f32, Cpu>;
pub(crate) type Vector = Tensor<(usize,), f32, Cpu>;

/// The numbers of a column. dfdx lends no slice of a tensor, so they are kept beside one.
pub(crate) struct Node {
    pub values: Vec<f32>,
    /// An empty tensor, which dfdx files the gradient under. Data have none.
    pub tensor: Option<Vector>,
}

impl Node {
    /// The gradient so far, to be added to.
    pub(crate) fn gradient<'g>(&self, gradients: &'g mut Gradients) -> Option<&'g mut Vec<f32>> {
        self.tensor.as_ref().map(|tensor| gradient_of(tensor, self.values.len(), gradients))
    }

    /// The finished gradient.
    pub(crate) fn take_gradient(&self, gradients: &mut Gradients) -> Vec<f32> {
        self.gradient(gradients).map(std::mem::take).unwrap_or_default()
    }
}

fn gradient_of<'g>(
    tensor: &Vector,
    length: usize,
    gradients: &'g mut Gradients,
) -> &'g mut Vec<f32> {
    let gradient = gradients.get_or_alloc_mut(tensor).expect("an empty tensor needs no memory");
    gradient.resize(length, 0.0);
    gradient
}

/// What a loss is written on: some rows of the data, and the networks being trained.
pub struct Tape {
    device: Cpu,
    operations: RefCell<OwnedTape<f32, Cpu>>,
    nodes: RefCell<Vec<Rc<Node>>>,
    networks: Vec<(Arc<Weights>, Vector)>,
    rows: Vec<usize>,
}

impl Tape {
    pub(crate) fn new(networks: &[Arc<Weights>], rows: Vec<usize>) -> Self {
        let device = Cpu::default();
        let with_tensor = |weights: &Arc<Weights>| (weights.clone(), device.zeros_like(&(0,)));
        let networks = networks.iter().map(with_tensor).collect();
        Self { device, operations: RefCell::default(), nodes: RefCell::default(), networks, rows }
    }

    /// This chunk's rows of a batch that has `width` numbers in each row.
    pub fn read(&self, batch: &[f64], width: usize) -> Vec<Column<'_>> {
        let column = |unit: usize| {
            let values = self.rows.iter().map(move |&row| batch[row * width + unit] as f32);
            self.push(values.collect(), false).0
        };
        (0..width).map(column).collect()
    }

    /// This chunk's rows of a batch that has one number in each row.
    pub fn read_one(&self, batch: &[f64]) -> Column<'_> {
        self.read(batch, 1)[0]
    }

    /// The outputs of the network with this index among those being trained.
    pub fn network<'t>(&'t self, index: usize, inputs: &[Column<'t>]) -> Vec<Column<'t>> {
        assert_eq!(inputs.len(), self.inputs_of(index), "each input needs a column");
        self.through(index, inputs.iter().map(|input| input.node(self)).collect())
    }

    /// The outputs of a network, and their derivatives along `directions`.
    ///
    /// Gradients reach the inputs and the directions too, so either may come from another network.
    pub fn network_along<'t>(
        &'t self,
        index: usize,
        inputs: &[Column<'t>],
        directions: &[Column<'t>],
    ) -> (Vec<Column<'t>>, Vec<Column<'t>>) {
        let width = self.inputs_of(index);
        assert_eq!([inputs.len(), directions.len()], [width; 2], "each input needs two columns");
        let nodes = inputs.iter().chain(directions).map(|input| input.node(self));
        let mut values = self.through(index, nodes.collect());
        let tangents = values.split_off(values.len() / 2);
        (values, tangents)
    }

    /// The outputs of a network at one point, such as an equilibrium, repeated in every row.
    pub fn network_at(&self, index: usize, point: &[f64]) -> Vec<Column<'_>> {
        assert_eq!(point.len(), self.inputs_of(index), "each input needs a value");
        let inputs = point.iter().map(|&value| self.push(vec![value as f32], false).1);
        self.through(index, inputs.collect())
    }

    fn inputs_of(&self, index: usize) -> usize {
        self.networks[index].0.network.inputs()
    }

    /// The custom operation. Inputs have either all rows or a single one that stands for all.
    fn through(&self, index: usize, inputs: Vec<Rc<Node>>) -> Vec<Column<'_>> {
        let (weights, parameters) = self.networks[index].clone();
        let values: Vec<&[f32]> = inputs.iter().map(|input| input.values.as_slice()).collect();
        let single = values[0].len() < self.rows();
        let (pass, outputs) = Pass::forward(&weights, &values);
        let spread = |values: Vec<f32>| if single { vec![values[0]; self.rows()] } else { values };
        let (columns, outputs): (Vec<_>, Vec<_>) =
            outputs.into_iter().map(|values| self.push(spread(values), true)).unzip();
        self.on_backward(move |gradients| {
            let gather = |seed: Vec<f32>| if single { vec![sum(&seed) as f32] } else { seed };
            let seeds: Vec<_> =
                outputs.iter().map(|output| gather(output.take_gradient(gradients))).collect();
            backward(&weights, &parameters, pass, &inputs, seeds, gradients);
        });
        columns
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn node(&self, index: usize) -> Rc<Node> {
        self.nodes.borrow()[index].clone()
    }

    pub(crate) fn push(&self, values: Vec<f32>, trained: bool) -> (Column<'_>, Rc<Node>) {
        let tensor = trained.then(|| self.device.zeros_like(&(0,)));
        let (node, mut nodes) = (Rc::new(Node { values, tensor }), self.nodes.borrow_mut());
        nodes.push(node.clone());
        (Column::on(self, nodes.len() - 1), node)
    }

    pub(crate) fn on_backward(&self, operation: impl FnOnce(&mut Gradients) + 'static) {
        self.operations.borrow_mut().add_backward_op(|gradients| {
            operation(gradients);
            Ok(())
        });
    }

    /// `weight` times the sum of `loss`, and its gradient for each network.
    pub(crate) fn differentiate(&self, loss: Column<'_>, weight: f64) -> (f64, Vec<Vec<f32>>) {
        let loss = loss.node(self);
        let total = sum(&loss.values);
        self.on_backward(move |gradients| {
            loss.gradient(gradients).into_iter().for_each(|seed| seed.fill(weight as f32));
        });
        let root: Tensor<Rank0, f32, Cpu> = self.device.zeros();
        let mut gradients = root.put_tape(self.operations.take()).backward();
        let take = |(weights, tensor): &(Arc<Weights>, Vector)| {
            std::mem::take(gradient_of(tensor, weights.network.parameters().len(), &mut gradients))
        };
        (weight * total, self.networks.iter().map(take).collect())
    }
}

/// Passes the `seeds` of a network's outputs on to its parameters and its inputs.
fn backward(
    weights: &Weights,
    parameters: &Vector,
    mut pass: Pass,
    inputs: &[Rc<Node>],
    mut seeds: Columns,
    gradients: &mut Gradients,
) {
    // A hinge leaves most rows without a gradient.
    let mut live = vec![false; seeds[0].len()];
    for seed in &seeds {
        live.iter_mut().zip(seed).for_each(|(live, &seed)| *live |= seed != 0.0);
    }
    let mut rows: Vec<usize> = (0..live.len()).collect();
    if !live.iter().fold(true, |all, live| all & live) {
        rows.retain(|&row| live[row]);
        if rows.is_empty() {
            return;
        }
        pass.keep(&rows);
        seeds = seeds.iter().map(|seed| rows.iter().map(|&row| seed[row]).collect()).collect();
    }
    let to_inputs = inputs.iter().any(|input| input.tensor.is_some());
    let gradient = gradient_of(parameters, weights.network.parameters().len(), gradients);
    let of_inputs = pass.backward(weights, &slices(&seeds), Some(gradient), to_inputs);
    for (input, parts) in inputs.iter().zip(of_inputs) {
        if let Some(sums) = input.gradient(gradients) {
            rows.iter().zip(parts).for_each(|(&row, part)| sums[row] += part);
        }
    }
}

/// The sum, in several running parts so that no addition waits for the last.
fn sum(values: &[f32]) -> f64 {
    let mut parts = [0.0; 8];
    let mut add = |values: &[f32]| {
        parts.iter_mut().zip(values).for_each(|(part, &value)| *part += f64::from(value))
    };
    let (whole, rest) = values.as_chunks::<8>();
    whole.iter().for_each(|values| add(values));
    add(rest);
    parts.iter().sum()
}
