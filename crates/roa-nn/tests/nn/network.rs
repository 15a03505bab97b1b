use roa_expr::{Function, Graph};
use roa_math::Matrix;
use roa_nn::{Network, NetworkError};
use serde_json::json;

use crate::{assert_close, random_batch, random_network};

fn exact(network: &Network) -> Function {
    let graph = Graph::new(network.inputs());
    graph.function(&network.terms(&graph, &graph.inputs()))
}

#[test]
fn kernels_agree_with_double_precision_for_any_shape_and_batch() {
    for widths in [&[1, 1][..], &[2, 32, 32, 2], &[3, 7, 5, 6, 3], &[5, 2, 9], &[2, 24, 40, 1]] {
        let (network, width) = (random_network(widths, 1), widths[0]);
        let function = exact(&network);
        for rows in [0, 1, 7, 16, 17, 300] {
            let [points, directions] = [2, 3].map(|seed| random_batch(rows * width, seed));
            let jacobians = function.jacobian().values(&points);
            let along = |(row, entries): (usize, &[f64])| -> f64 {
                let direction = &directions[row / network.outputs() * width..];
                entries.iter().zip(direction).map(|(a, b)| a * b).sum()
            };
            let expected: Vec<f64> = jacobians.chunks(width).enumerate().map(along).collect();
            let (values, tangents) = network.tangents(&points, &directions);
            assert_close(&network.values(&points), &function.values(&points), 1e-5);
            assert_close(&values, &function.values(&points), 1e-5);
            assert_close(&tangents, &expected, 1e-5);
            assert_close(&network.jacobians(&points), &jacobians, 1e-5);
        }
    }
}

#[test]
fn parameters_as_inputs_give_the_network_that_has_them() {
    let [shape, network] = [0, 1].map(|seed| random_network(&[3, 5, 4, 2], seed));
    let point = random_batch(3, 2);
    let parameters = network.parameters().iter().map(|&weight| f64::from(weight));
    let arguments: Vec<f64> = point.iter().copied().chain(parameters).collect();
    assert_close(&shape.parametric().values(&arguments), &network.values(&point), 1e-5);
}

#[test]
fn mixing_the_first_inputs_is_a_product_before_the_network() {
    let network = random_network(&[3, 5, 2], 0);
    let mut mixed = network.clone();
    mixed.mix_inputs(&Matrix::new(2, 2, vec![1.0, 2.0, 0.0, -3.0]));
    assert_close(&mixed.values(&[0.1, 0.2, 0.3]), &network.values(&[0.5, -0.6, 0.3]), 1e-5);
}

#[test]
fn tanh_is_as_accurate_as_stated() {
    let mut network = random_network(&[1, 1, 1], 0);
    network.parameters_mut().copy_from_slice(&[1.0, 0.0, 1.0, 0.0]);
    let mut points: Vec<f64> = (-50_000..50_000).map(|i| f64::from(i) / 4096.0).collect();
    points.extend([1e30, -1e30]);
    let expected: Vec<f64> = points.iter().map(|x| x.tanh()).collect();
    assert_close(&network.values(&points), &expected, 5e-7);
}

#[test]
fn saving_loses_nothing() {
    let network = random_network(&[3, 5, 2], 4);
    let text = serde_json::to_string(&network).unwrap();
    assert_eq!(serde_json::from_str::<Network>(&text).unwrap(), network);
}

#[test]
fn loading_refuses_what_is_no_network() {
    let layer = json!({"weights": [[1.0, 2.0]], "biases": [0.0]});
    let cases = [
        (json!([]), NetworkError::Depth(1)),
        (json!([{"weights": [], "biases": []}]), NetworkError::Width(0)),
        (json!([layer, layer]), NetworkError::Shape(2)),
        (json!([{"weights": [[1.0], [1.0]], "biases": [0.0]}]), NetworkError::Shape(1)),
        (json!([{"weights": [[1e300]], "biases": [0.0]}]), NetworkError::NotFinite(1)),
    ];
    for (saved, error) in cases {
        let message = serde_json::from_value::<Network>(saved).unwrap_err().to_string();
        assert_eq!(message, error.to_string());
    }
}
