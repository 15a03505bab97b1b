//! The fused network against the same one made of dfdx's own layers, in double precision.

use dfdx::nn::modules::{Linear, Tanh};
use dfdx::prelude::*;
use roa_nn::{Column, Loss, Network, evaluate};

use crate::{assert_close, random_batch, random_network};

/// No width is a multiple of a vector's lanes, and the rows fill more than one chunk.
const WIDTHS: [usize; 4] = [3, 19, 7, 2];
const ROWS: usize = 531;

type Batch<const N: usize> = Tensor<Rank2<ROWS, N>, f64, Cpu, OwnedTape<f64, Cpu>>;

/// A layer as the sum of a `Linear` for each input. Without its `cpu` feature, which roa has no other
/// use for, dfdx 0.13 keeps only the last term of a matrix product.
struct Dense<const I: usize, const O: usize>([Linear<1, O, f64, Cpu>; I]);

impl<const I: usize, const O: usize> Dense<I, O> {
    fn new(units: &[Vec<f64>]) -> Self {
        let column = |i: usize, by: f64| units.iter().map(|unit| by * unit[i]).collect();
        Self(std::array::from_fn(|i| Linear {
            weight: Cpu::default().tensor_from_vec(column(i, 1.0), (Const, Const)),
            bias: Cpu::default().tensor_from_vec(column(I, f64::from(i == 0)), (Const,)),
        }))
    }

    fn forward(&self, inputs: Batch<I>) -> Batch<O> {
        let part = |i: usize, inputs: Batch<I>| {
            let input: Batch<1> = inputs.slice((.., i..i + 1)).realize();
            self.0[i].forward(input)
        };
        let others: Vec<_> = (1..I).map(|i| part(i, inputs.with_empty_tape())).collect();
        others.into_iter().fold(part(0, inputs), |sum, part| sum + part)
    }

    /// In the order of a network's parameters.
    fn gradient(&self, gradients: &Gradients<f64, Cpu>) -> Vec<f64> {
        let columns = self.0.each_ref().map(|part| gradients.get(&part.weight).as_vec());
        let weights = (0..O).flat_map(|unit| columns.iter().map(move |column| column[unit]));
        weights.chain(gradients.get(&self.0[0].bias).as_vec()).collect()
    }
}

/// The outputs, and the gradients of their sum times `seeds` by the parameters and by the inputs.
fn with_layers(network: &Network, points: &[f64], seeds: &[f64]) -> [Vec<f64>; 3] {
    let first = Dense::<3, 19>::new(&network.units(0));
    let second = Dense::<19, 7>::new(&network.units(1));
    let third = Dense::<7, 2>::new(&network.units(2));
    let inputs = Cpu::default().tensor_from_vec(points.to_vec(), (Const::<ROWS>, Const::<3>));
    let hidden = Tanh.forward(first.forward(inputs.leaky_trace()));
    let outputs = third.forward(Tanh.forward(second.forward(hidden)));
    let values = outputs.as_vec();
    let seeds = Cpu::default().tensor_from_vec(seeds.to_vec(), (Const::<ROWS>, Const::<2>));
    let gradients = &(outputs * seeds).sum().backward();
    let layers = [first.gradient(gradients), second.gradient(gradients), third.gradient(gradients)];
    [values, layers.concat(), gradients.get(&inputs).as_vec()]
}

#[test]
fn values_and_gradients_by_the_weights_are_those_of_dfdx() {
    let (networks, points) = ([random_network(&WIDTHS, 0)], random_batch(3 * ROWS, 1));
    let seeds = random_batch(2 * ROWS, 2);
    let [values, by_parameters, _] = with_layers(&networks[0], &points, &seeds);
    assert_close(&networks[0].values(&points), &values, 2e-6);

    let loss = Loss::mean(ROWS, |tape| {
        Column::dot(&tape.network(0, &tape.read(&points, 3)), &tape.read(&seeds, 2))
    });
    let gradient = evaluate(&networks, &[loss.times(ROWS as f64)]).gradient;
    assert_close(&gradient.into_iter().map(f64::from).collect::<Vec<_>>(), &by_parameters, 1e-4);
}

#[test]
fn gradients_by_the_inputs_are_those_of_dfdx() {
    let (network, points) = (random_network(&WIDTHS, 0), random_batch(3 * ROWS, 1));
    let directions = random_batch(3 * ROWS, 2);
    let (jacobians, (_, tangents)) =
        (network.jacobians(&points), network.tangents(&points, &directions));
    for (output, seed) in [[1.0, 0.0], [0.0, 1.0]].into_iter().enumerate() {
        let [.., by_inputs] = with_layers(&network, &points, &seed.repeat(ROWS));
        let rows = jacobians.chunks(3).skip(output).step_by(2);
        assert_close(&rows.collect::<Vec<_>>().concat(), &by_inputs, 5e-6);

        let along = by_inputs.chunks(3).zip(directions.chunks(3)).map(|(a, b)| roa_math::dot(a, b));
        let found: Vec<f64> = tangents.iter().copied().skip(output).step_by(2).collect();
        assert_close(&found, &along.collect::<Vec<_>>(), 5e-6);
    }
}
