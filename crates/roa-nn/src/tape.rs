//! dfdx's tape for one chunk of rows, and the whole network as one operation on it.

use std::cell::RefCell;
use std::rc::Rc;

use dfdx::prelude::{Backward, Cpu, OwnedTape, PutTape, Rank0, Tensor, ZerosTensor};
use dfdx::tensor::Tape as _;

use crate::network::slices;
use crate::pass::{Columns, Pass};
use crate::{Column, Network};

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
    networks: Vec<(Network, Vector)>,
    rows: Vec<usize>,
}

impl Tape {
    pub(crate) fn new(networks: &[Network], rows: Vec<usize>) -> Self {
        let device = Cpu::default();
        let with_tensor = |network: &Network| (network.clone(), device.zeros_like(&(0,)));
        let networks = networks.iter().map(with_tensor).collect();
        Self { device, operations: RefCell::default(), nodes: RefCell::default(), networks, rows }
    }

    /// This chunk's rows of a batch that has `width` numbers in each row.
    pub fn read(&self, batch: &[f64], width: usize) -> Vec<Column<'_>> {
        (0..width).map(|unit| self.read_with(|row| batch[row * width + unit])).collect()
    }

    /// This chunk's rows of a batch that has one number in each row.
    pub fn read_one(&self, batch: &[f64]) -> Column<'_> {
        self.read_with(|row| batch[row])
    }

    fn read_with(&self, entry: impl Fn(usize) -> f64) -> Column<'_> {
        self.push(self.rows.iter().map(|&row| entry(row) as f32).collect(), false).0
    }

    /// The outputs of the network with this index among those being trained.
    pub fn network<'t>(&'t self, index: usize, inputs: &[Column<'t>]) -> Vec<Column<'t>> {
        assert_eq!(inputs.len(), self.networks[index].0.inputs(), "each input needs a column");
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
        let width = self.networks[index].0.inputs();
        assert_eq!([inputs.len(), directions.len()], [width; 2], "each input needs two columns");
        let nodes = inputs.iter().chain(directions).map(|input| input.node(self));
        let mut values = self.through(index, nodes.collect());
        let tangents = values.split_off(values.len() / 2);
        (values, tangents)
    }

    /// The outputs of a network at one point, such as an equilibrium, repeated in every row.
    pub fn network_at(&self, index: usize, point: &[f64]) -> Vec<Column<'_>> {
        assert_eq!(point.len(), self.networks[index].0.inputs(), "each input needs a value");
        let inputs = point.iter().map(|&value| self.push(vec![value as f32], false).1);
        self.through(index, inputs.collect())
    }

    /// The custom operation. Inputs have either all rows or a single one that stands for all.
    fn through(&self, index: usize, inputs: Vec<Rc<Node>>) -> Vec<Column<'_>> {
        let (network, parameters) = self.networks[index].clone();
        let values: Vec<&[f32]> = inputs.iter().map(|input| input.values.as_slice()).collect();
        let single = values[0].len() < self.rows();
        let (pass, outputs) = Pass::forward(&network, &values);
        let spread = |values: Vec<f32>| if single { vec![values[0]; self.rows()] } else { values };
        let (columns, outputs): (Vec<_>, Vec<_>) =
            outputs.into_iter().map(|values| self.push(spread(values), true)).unzip();
        self.on_backward(move |gradients| {
            let gather = |seed: Vec<f32>| if single { vec![seed.iter().sum()] } else { seed };
            let seeds: Vec<_> =
                outputs.iter().map(|output| gather(output.take_gradient(gradients))).collect();
            backward(&network, &parameters, pass, &inputs, seeds, gradients);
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
        let sum: f64 = loss.values.iter().map(|&value| f64::from(value)).sum();
        self.on_backward(move |gradients| {
            loss.gradient(gradients).into_iter().for_each(|seed| seed.fill(weight as f32));
        });
        let root: Tensor<Rank0, f32, Cpu> = self.device.zeros();
        let mut gradients = root.put_tape(self.operations.take()).backward();
        let take = |(network, tensor): &(Network, Vector)| {
            std::mem::take(gradient_of(tensor, network.parameters().len(), &mut gradients))
        };
        (weight * sum, self.networks.iter().map(take).collect())
    }
}

/// Passes the `seeds` of a network's outputs on to its parameters and its inputs.
fn backward(
    network: &Network,
    parameters: &Vector,
    mut pass: Pass,
    inputs: &[Rc<Node>],
    mut seeds: Columns,
    gradients: &mut Gradients,
) {
    let mut live = vec![false; seeds[0].len()];
    for seed in &seeds {
        live.iter_mut().zip(seed).for_each(|(live, &seed)| *live |= seed != 0.0);
    }
    let mut rows: Vec<usize> = (0..live.len()).collect();
    // A hinge leaves most rows without a gradient. Below half, a second forward pass on the others
    // costs less than a backward pass on all.
    if 2 * live.iter().filter(|&&live| live).count() < live.len() {
        rows.retain(|&row| live[row]);
        if rows.is_empty() {
            return;
        }
        let select = |column: &[f32]| rows.iter().map(|&row| column[row]).collect();
        let selected: Columns = inputs.iter().map(|input| select(&input.values)).collect();
        pass = Pass::forward(network, &slices(&selected)).0;
        seeds = seeds.iter().map(|seed| select(seed)).collect();
    }
    let to_inputs = inputs.iter().any(|input| input.tensor.is_some());
    let gradient = gradient_of(parameters, network.parameters().len(), gradients);
    let of_inputs = pass.backward(network, &slices(&seeds), Some(gradient), to_inputs);
    for (input, parts) in inputs.iter().zip(of_inputs) {
        if let Some(sums) = input.gradient(gradients) {
            rows.iter().zip(parts).for_each(|(&row, part)| sums[row] += part);
        }
    }
}
