//! The fused network against the same one made of dfdx's own layers, in double precision.

use dfdx::nn::modules::{Linear, Tanh};
use dfdx::prelude::{Backward, Const, Cpu, Module, SumTo, Tensor, TensorFromVec, Trace};
use roa_nn::{Column, Loss, Network, evaluate};

use crate::{assert_close, random_batch, random_network};

/// No width is a multiple of a vector's lanes, and the rows fill more than one chunk.
const WIDTHS: [usize; 4] = [3, 19, 7, 2];
const ROWS: usize = 531;

fn linear<const I: usize, const O: usize>(rest: &mut &[f32]) -> Linear<I, O, f64, Cpu> {
    let mut take = |count| rest.split_off(..count).unwrap().iter().map(|&w| w.into()).collect();
    Linear {
        weight: Cpu::default().tensor_from_vec(take(I * O), (Const, Const)),
        bias: Cpu::default().tensor_from_vec(take(O), (Const,)),
    }
}

/// The outputs, and the gradients of their sum times `seeds` by the parameters and by the inputs.
fn with_layers(network: &Network, points: &[f64], seeds: &[f64]) -> [Vec<f64>; 3] {
    let rest = &mut network.parameters();
    let model = (linear::<3, 19>(rest), Tanh, linear::<19, 7>(rest), Tanh, linear::<7, 2>(rest));
    let inputs: Tensor<(Const<ROWS>, Const<3>), f64, Cpu> =
        Cpu::default().tensor_from_vec(points.to_vec(), (Const, Const));
    let outputs = model.forward(inputs.leaky_trace());
    let values = outputs.as_vec();
    let seeds = Cpu::default().tensor_from_vec(seeds.to_vec(), (Const::<ROWS>, Const::<2>));
    let gradients = (outputs * seeds).sum().backward();
    let by_parameters = [
        gradients.get(&model.0.weight).as_vec(),
        gradients.get(&model.0.bias).as_vec(),
        gradients.get(&model.2.weight).as_vec(),
        gradients.get(&model.2.bias).as_vec(),
        gradients.get(&model.4.weight).as_vec(),
        gradients.get(&model.4.bias).as_vec(),
    ];
    [values, by_parameters.concat(), gradients.get(&inputs).as_vec()]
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
