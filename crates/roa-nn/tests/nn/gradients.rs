use std::collections::HashMap;

use roa_expr::Graph;
use roa_nn::{Column, Loss, evaluate, gradient_error};

use crate::{random_batch, random_network};

type Operation = for<'t> fn(Column<'t>, Column<'t>) -> Column<'t>;
type Case = (Operation, fn(f64, f64) -> f64);

#[test]
fn each_operation_has_the_right_value_and_gradient() {
    let cases: [Case; 14] = [
        (|a, b| a + b - a * a, |a, b| a + b - a * a),
        (|a, b| -a * b / (b.square() + 1.0), |a, b| -a * b / (b * b + 1.0)),
        (|a, b| 2.0 / (4.0 - a) + 3.0 * b, |a, b| 2.0 / (4.0 - a) + 3.0 * b),
        (|a, b| (a + 4.0).sqrt() * b.exp(), |a, b| (a + 4.0).sqrt() * b.exp()),
        (|a, b| (a + 4.0).log() * b.tanh(), |a, b| (a + 4.0).ln() * b.tanh()),
        (|a, b| a.abs() * a + b, |a, b| a.abs() * a + b),
        (|a, b| (a - b).relu().square(), |a, b| (a - b).max(0.0).powi(2)),
        (|a, b| a.softplus() * b.sigmoid(), |a, b| a.exp().ln_1p() / (1.0 + (-b).exp())),
        (|a, b| (a + 9.0).step() * a + (b - 9.0).step(), |a, _| a),
        (|a, b| a.huber(9.0) + (b + 5.0).huber(1.0), |a, b| 0.5 * a * a + b + 4.5),
        (|a, b| a.max(b - 9.0) + 2.0 * a.max(b + 9.0), |a, b| a + 2.0 * (b + 9.0)),
        (|a, b| a.min(b - 9.0) + 2.0 * a.min(b + 9.0), |a, b| b - 9.0 + 2.0 * a),
        (|a, b| Column::dot(&[a, b], &[b, b]), |a, b| a * b + b * b),
        (|a, b| a + 0.0 * (b - b).sqrt(), |a, _| a),
    ];
    let (networks, points) = ([random_network(&[2, 3, 2], 0)], random_batch(40, 1));
    let outputs = networks[0].values(&points);
    for (case, (operation, plain)) in cases.into_iter().enumerate() {
        let losses = [Loss::mean(20, |tape| {
            let outputs = tape.network(0, &tape.read(&points, 2));
            operation(outputs[0], outputs[1])
        })];
        let expected = outputs.chunks(2).map(|row| plain(row[0], row[1])).sum::<f64>() / 20.0;
        assert!((evaluate(&networks, &losses).loss - expected).abs() < 1e-5, "case {case}");
        assert!(gradient_error(&networks, &losses) < 2e-3, "case {case}");
    }
}

#[test]
fn gradients_pass_through_inputs_directions_and_anchors() {
    let networks = [random_network(&[3, 7, 6, 2], 0), random_network(&[3, 5, 3], 1)];
    let points = random_batch(3 * 301, 2);
    let chained = Loss::mean(301, |tape| {
        let states = tape.read(&points, 3);
        let policy = tape.network(1, &states);
        let inputs = [states[0], policy[0], policy[1]];
        let directions = [policy[2] * states[1], policy[0], states[2]];
        let (values, tangents) = tape.network_along(0, &inputs, &directions);
        let anchor = tape.network_at(0, &[0.1, 0.2, 0.3]);
        (values[0] - anchor[0]).square() + values[1] * anchor[1] + Column::dot(&tangents, &tangents)
    });
    let plain = Loss::mean(5, |tape| tape.network(1, &tape.read(&points, 3))[1].square());
    assert!(gradient_error(&networks, &[chained, plain.times(0.3)]) < 1e-3);
}

#[test]
fn rows_without_a_gradient_can_be_skipped() {
    let networks = [random_network(&[2, 6, 2], 0), random_network(&[2, 4, 2], 1)];
    let points = random_batch(2 * 300, 2);
    for threshold in [0.9, 0.3, -0.5] {
        let losses = [Loss::mean(300, |tape| {
            let states = tape.read(&points, 2);
            let (values, tangents) = tape.network_along(0, &tape.network(1, &states), &states);
            (states[0] - threshold).relu() * values[0]
                + (states[1] - threshold).relu() * tangents[1]
        })];
        assert!(gradient_error(&networks, &losses) < 2e-3, "threshold {threshold}");
    }
}

#[test]
fn wide_layers_have_the_right_gradient() {
    let points = random_batch(2 * 70, 2);
    let losses = [Loss::mean(70, |tape| {
        let states = tape.read(&points, 2);
        let (values, tangents) = tape.network_along(0, &states, &[states[1], states[0]]);
        (values[0] + tangents[0]).square()
    })];
    assert!(gradient_error(&[random_network(&[2, 24, 34, 17, 1], 0)], &losses) < 2e-3);
}

#[test]
fn a_row_without_a_gradient_may_be_undefined() {
    let points = [0.5, f64::NAN, -0.5];
    let losses = [Loss::mean(3, |tape| {
        let output = tape.network(0, &tape.read(&points, 1))[0];
        output.map(|x| if x.is_nan() { 0.0 } else { x }, |x, _| f32::from(!x.is_nan()))
    })];
    assert!(gradient_error(&[random_network(&[1, 3, 1], 0)], &losses) < 2e-3);
}

#[test]
fn the_check_notices_a_missing_gradient() {
    let losses = [Loss::mean(1, |tape| {
        let output = tape.network_at(0, &[0.5])[0];
        output + output.detach()
    })];
    assert!(gradient_error(&[random_network(&[1, 3, 1], 0)], &losses) > 0.9);
}

#[test]
fn any_function_and_its_tangent_run_on_columns() {
    let graph = Graph::new(2);
    let x = graph.inputs();
    let scope = HashMap::from([("a".to_owned(), x[0]), ("b".to_owned(), x[1])]);
    let text = "sin(a)*cos(b) + tan(a/3) + asin(a/4)*acos(b/4) + atan(a) + sinh(a)/cosh(b) \
        + (a + 4)^(b/2) + abs(a - 5)*max(a, b - 9) + min(-a, 9)*sqrt(log(exp(a) + 2)) + tanh(b) \
        + asinh(a)*acosh(b + 5) + atanh(a/4) + cbrt(b - 5)*sigmoid(a) + atan2(a + 4, b)*hypot(a, b + 4)";
    let (cos, sin) = graph.turns(0.1 * x[0]);
    let sum = graph.dot(0.5, &[1.0, 2.0, 3.0], &[graph.parse(text, &scope).unwrap(), cos, sin]);
    let function = graph.function(&[sum]).tangent();

    let (networks, points) = ([random_network(&[2, 3, 4], 0)], random_batch(40, 1));
    let losses = [Loss::mean(20, |tape| {
        Column::call(&function, &tape.network(0, &tape.read(&points, 2))).into_iter().sum()
    })];
    let expected = function.values(&networks[0].values(&points)).iter().sum::<f64>() / 20.0;
    assert!((evaluate(&networks, &losses).loss - expected).abs() < 1e-4);
    assert!(gradient_error(&networks, &losses) < 2e-3);
}
