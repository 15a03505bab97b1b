//! Models with known regions, for the tests of the crates that present them.

use roa_core::Model;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

/// A name that is markup, ends comments and lines, and holds a template's key.
pub const AWKWARD: &str = "</svg><script>\"&*/ ??/ @real@ \u{202e}\\";

/// A model that claims a proof, whether or not there is one.
pub fn model(states: Value, equilibrium: &[f64], rates: &[&str], v: Value, level: f64) -> Model {
    let stored = json!({
        "format": roa_core::FORMAT, "evidence": "proved", "level": level, "states": states,
        "equilibrium": equilibrium, "dynamics": {"equations": {"rates": rates}}, "lyapunov": v,
    });
    serde_json::from_value(stored).unwrap()
}

/// `model` with one key of its stored form replaced.
pub fn with(model: &Model, key: &str, value: Value) -> Model {
    let mut stored = serde_json::to_value(model).unwrap();
    stored[key] = value;
    serde_json::from_value(stored).unwrap()
}

/// The stored form of a quadratic V.
pub fn quadratic(centre: &[f64], matrix: &[f64]) -> Value {
    json!({"quadratic": {"centre": centre, "matrix": matrix}})
}

/// The region is `centre` ± 0.9.
pub fn cubic(centre: f64) -> Model {
    let states = json!([{"name": "x", "range": [centre - 2.0, centre + 2.0], "unit": "m"}]);
    let rate = format!("(x - {centre})^3 - (x - {centre})");
    model(states, &[centre], &[&rate], quadratic(&[centre], &[1.0]), 0.81)
}

/// The region is an ellipse of area 2.3 π / √1.25.
pub fn van_der_pol() -> Model {
    let states = json!([
        {"name": "x", "range": [-2.5, 2.5], "unit": AWKWARD},
        {"name": "y", "range": [-3.5, 3.5]},
    ]);
    let v = quadratic(&[0.0; 2], &[1.5, -0.5, -0.5, 1.0]);
    model(states, &[0.0; 2], &["-y", "x + (x^2 - 1)*y"], v, 2.3)
}

/// A pendulum that hangs at π, with a periodic network for V.
pub fn pendulum() -> Model {
    let states = json!([
        {"name": "theta", "range": [0.0, TAU], "period": TAU, "unit": "rad"},
        {"name": "omega", "range": [-4, 4], "unit": "rad/s"},
    ]);
    let layer = |inputs: usize, outputs: usize| {
        let weight = |k: usize| (1.7 * (k * k) as f64).sin() / (inputs as f64).sqrt();
        let row = |unit: usize| (0..inputs).map(|k| weight(unit * inputs + k)).collect::<Vec<_>>();
        json!({
            "weights": (0..outputs).map(row).collect::<Vec<_>>(),
            "biases": (1..=outputs).map(weight).collect::<Vec<_>>(),
        })
    };
    let v = json!({"neural": {
        "embedding": {"centre": [PI, 0.0], "scales": [PI, 4.0], "periodic": [true, false]},
        "structure": "exponential", "delta": 0.0, "metric": [1, 0, 0, 0, 1, 0, 0, 0, 1],
        "network": [layer(3, 12), layer(12, 12), layer(12, 1)],
    }});
    model(states, &[PI, 0.0], &["omega", "sin(theta) - 0.3*omega"], v, 0.3)
}

/// Damped oscillators side by side, with a ball of this radius in ranges of ±4.
pub fn oscillators(count: usize, radius: f64) -> Model {
    let states = (0..2 * count).map(|index| json!({"name": format!("x{index}"), "range": [-4, 4]}));
    let pair = |k: usize| [format!("x{}", k + 1), format!("-x{k} - x{}", k + 1)];
    let rates: Vec<String> = (0..count).flat_map(|index| pair(2 * index)).collect();
    let rates: Vec<&str> = rates.iter().map(String::as_str).collect();
    let (centre, identity) = (vec![0.0; 2 * count], roa_math::Matrix::identity(2 * count));
    model(
        states.collect(),
        &centre,
        &rates,
        quadratic(&centre, identity.entries()),
        radius * radius,
    )
}

/// x' = x + u under u = -3x, clipped to ±1.
pub fn controlled() -> Model {
    let closed_loop = json!({"closed-loop": {
        "equations": {"rates": ["x + u"], "inputs": [{"name": "u", "range": [-1, 1]}]},
        "policy": {"trim": [0], "gain": [[-3]], "embedding": {"centre": [0], "scales": [2], "periodic": [false]}},
    }});
    with(&cubic(0.0), "dynamics", closed_loop)
}
