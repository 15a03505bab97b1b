//! Checks equations against closed forms, finite differences and high-precision arithmetic.

mod functions;
mod hints;
mod math;
mod text;

use std::collections::HashMap;

use roa_expr::{Function, Graph, ParseError};

/// An equation in `x` and `y`, with parameters `n` = 3, `gamma` = 0.1 and `θ` = 2.
fn parse(text: &str) -> Result<Function, ParseError> {
    let graph = Graph::new(2);
    let parameters = [3.0, 0.1, 2.0].map(|value| graph.decimal(value));
    let names = ["x", "y", "n", "gamma", "θ"].map(String::from);
    let scope: HashMap<_, _> =
        names.into_iter().zip(graph.inputs().into_iter().chain(parameters)).collect();
    Ok(graph.function(&[graph.parse(text, &scope)?]))
}

fn value(text: &str, x: f64, y: f64) -> f64 {
    parse(text).unwrap().values(&[x, y])[0]
}
