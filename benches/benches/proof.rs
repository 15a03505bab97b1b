//! Points evaluated and boxes proved in a second.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use roa_expr::{Function, Graph, Quadratic, Series};
use roa_math::Matrix;
use roa_verify::{Bound, Claim, Goal, Limits, Lyapunov, core_level, largest_level};

const REACH: f64 = 3.0;

/// A ring of damped pendulums, and its quadratic from the Lyapunov equation.
fn pendulums(count: usize) -> (Function, Quadratic) {
    let states = 2 * count;
    let graph = Graph::new(states);
    let x = graph.inputs();
    let rates: Vec<_> = (0..states)
        .step_by(2)
        .flat_map(|i| {
            let pull = |other: usize| (x[i] - x[other % states]).sin();
            let coupling = pull(i + 2) + pull(i + states - 2);
            [x[i + 1], -0.3 * x[i + 1] - x[i].sin() - 0.25 * coupling]
        })
        .collect();
    let (field, centre) = (graph.function(&rates), vec![0.0; states]);
    let jacobian = Matrix::new(states, states, field.jacobian().values(&centre));
    let matrix = jacobian.solve_lyapunov(&Matrix::identity(states)).unwrap().entries().to_vec();
    (field, Quadratic { centre, matrix })
}

/// `quadratic` as a full series, whose other terms cost their time but change nothing.
fn series(quadratic: &Quadratic, degree: u8) -> Series {
    let n = quadratic.centre.len();
    let mut degrees = vec![Vec::new()];
    for _ in 0..n {
        let longer = |term: Vec<u8>| {
            (0..=degree - term.iter().sum::<u8>()).map(move |k| [&term[..], &[k]].concat())
        };
        degrees = degrees.into_iter().flat_map(longer).collect();
    }
    let entry = |i: usize, j: usize| REACH * REACH * quadratic.matrix[i * n + j];
    let coefficient = |term: &Vec<u8>| {
        let axes: Vec<_> = (0..n).flat_map(|i| vec![i; term[i].into()]).collect();
        match axes[..] {
            [] => (0..n).map(|i| 0.5 * entry(i, i)).sum(),
            [i, j] => entry(i, j) * if i == j { 0.5 } else { 2.0 },
            _ => 1e-12,
        }
    };
    Series {
        centre: vec![0.0; n],
        scales: vec![REACH; n],
        periodic: vec![false; n],
        coefficients: degrees.iter().map(coefficient).collect(),
        degrees,
    }
}

fn bounds(states: usize) -> Vec<Bound> {
    vec![Bound { low: -REACH, high: REACH, periodic: false }; states]
}

fn evaluation(criterion: &mut Criterion) {
    let points: Vec<f64> = (0..20_000).map(|i| f64::from(i).sin()).collect();
    let graph = Graph::new(2);
    let mut layer = graph.inputs();
    for width in [32, 32, 8] {
        let unit = |i: usize| graph.dot(0.1, &points[i..][..layer.len()], &layer);
        layer = (0..width).map(|i| if width > 8 { unit(i).tanh() } else { unit(i) }).collect();
    }
    let (field, quadratic) = pendulums(1);
    let mut group = criterion.benchmark_group("evaluate");
    group.throughput(Throughput::Elements(points.len() as u64 / 2));
    for (name, function) in [
        ("pendulum", field),
        ("series of degree 16", series(&quadratic, 16).function()),
        ("network 2-32-32-8", graph.function(&layer)),
    ] {
        let mut out = function.values(&points);
        group.bench_function(name, |b| b.iter(|| function.evaluate(&points, &mut out)));
    }
}

fn boxes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("boxes");
    for (count, degree) in [(1, 16), (2, 6)] {
        let (field, quadratic) = pendulums(count);
        let lyapunov = Lyapunov::Series(series(&quadratic, degree));
        let goal = Goal::Equilibrium(quadratic);
        let claim = Claim { field, bounds: bounds(2 * count), constraints: None, lyapunov, goal };
        let search = || largest_level(&claim, f64::INFINITY, &Limits::default());
        group.throughput(Throughput::Elements(search().boxes));
        group.bench_function(format!("{} states, degree {degree}", 2 * count), |b| b.iter(search));
    }
}

fn core(criterion: &mut Criterion) {
    for count in [3, 6] {
        let (field, quadratic) = pendulums(count);
        criterion.bench_function(&format!("core/{} states", 2 * count), |b| {
            b.iter(|| core_level(&field, &bounds(2 * count), &quadratic).unwrap());
        });
    }
}

criterion_group!(benches, evaluation, boxes, core);
criterion_main!(benches);
