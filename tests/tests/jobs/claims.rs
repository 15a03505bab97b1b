//! A stored claim is proved again only while it is true.

use roa_core::{CertifySettings, Equations, Model, Space, State, Verification, certify};
use serde_json::{Value, json};
use std::f64::consts::TAU;

/// x' = -x + x³ on [-2, 2], which attracts (-1, 1), with the region |x| ≤ 0.9.
fn cubic() -> Value {
    json!({
        "format": roa_core::FORMAT,
        "evidence": "proved",
        "level": 0.81,
        "target_level": null,
        "states": [{ "name": "x", "range": [-2.0, 2.0] }],
        "equilibrium": [0.0],
        "dynamics": { "equations": { "rates": ["a - b*x + x^3"], "parameters": { "a": 0.0, "b": 1.0 } } },
        "lyapunov": { "quadratic": { "centre": [0.0], "matrix": [1.0] } },
        "core": [1.0],
    })
}

/// The same with V = (x/0.95)², as a series between walls.
fn walled() -> Value {
    let series = json!({
        "centre": [0.0], "scales": [0.95], "periodic": [false],
        "degrees": [[0], [2]], "coefficients": [0.5, 0.5],
    });
    edit(
        cubic(),
        "/lyapunov",
        json!({ "polynomial": { "series": series, "walls": [[true, true]] } }),
    )
}

/// The same with V = x², in the coordinate 2x.
fn tilted() -> Value {
    let frame = json!({ "centre": [0.0], "rows": [[2.0]], "bends": [] });
    let inner = json!({ "quadratic": { "centre": [0.0], "matrix": [0.25] } });
    edit(cubic(), "/lyapunov", json!({ "tilted": { "frame": frame, "inner": inner } }))
}

fn edit(mut stored: Value, pointer: &str, value: Value) -> Value {
    *stored.pointer_mut(pointer).unwrap() = value;
    stored
}

fn proved(stored: &Value) -> Option<Model> {
    let model: Model = serde_json::from_value(stored.clone()).ok()?;
    matches!(model.verify(&()), Verification::Proved { .. }).then_some(model)
}

/// The pointers to the numbers and flags in `value`.
fn leaves(value: &Value, at: &str) -> Vec<String> {
    let below = |key: String, part| leaves(part, &format!("{at}/{key}"));
    match value {
        Value::Object(parts) => {
            parts.iter().flat_map(|(key, part)| below(key.clone(), part)).collect()
        }
        Value::Array(parts) => {
            (0..).zip(parts).flat_map(|(i, part)| below(i.to_string(), part)).collect()
        }
        Value::String(_) => Vec::new(),
        _ => vec![at.to_owned()],
    }
}

#[test]
fn no_edit_of_one_number_gets_a_false_claim_proved() {
    let numbers =
        [0.0, 1e-300, 0.001, -0.001, 0.5, -1.0, 1.3, 30.0, 1e300, -1e300].map(|x| json!(x));
    let values = [&numbers[..], &[json!(3), json!(false), json!(true), json!(null)]].concat();
    let states: Vec<f64> = (-400..=400).map(|i| f64::from(i) / 100.0).collect();
    for stored in [cubic(), walled(), tilted()] {
        assert!(proved(&stored).is_some(), "{stored}");
        for pointer in leaves(&stored, "") {
            for value in &values {
                let Some(model) = proved(&edit(stored.clone(), &pointer, value.clone())) else {
                    continue;
                };
                // On a line, a state returns if the flow points home all the way.
                let home = model.equilibrium()[0];
                for (&x, _) in states.iter().zip(model.contains(&states)).filter(|pair| pair.1) {
                    let way = (0..=40).map(|step| home + (x - home) * 0.8f64.powi(step));
                    let way: Vec<f64> = way.filter(|x| (x - home).abs() > 1e-5).collect();
                    let returns = model.rates(&way).iter().all(|rate| rate * (x - home) < 0.0);
                    assert!(returns, "x = {x} with {pointer} = {value} in {stored}");
                }
            }
        }
    }
}

#[test]
fn an_angle_too_large_to_wrap_is_outside() {
    let stored = edit(cubic(), "/dynamics/equations/rates/0", json!("-sin(x)"));
    let state = json!({ "name": "x", "range": [-3.2, 3.2], "period": TAU });
    let model = proved(&edit(stored, "/states/0", state)).unwrap();
    assert_eq!(model.contains(&[1000.0 * TAU + 0.5, 1000.0 * TAU + 1.0]), [true, false]);
    // These wrap to zero in floats, and are really near the unstable equilibrium.
    let huge = (50..80).map(|power| TAU * 2f64.powi(power)).filter(|x| x.cos() < -0.5);
    let inside = model.contains(&huge.collect::<Vec<_>>());
    assert!(!inside.is_empty() && !inside.contains(&true));
}

#[test]
fn an_equilibrium_on_an_invariant_face_is_proved() {
    let state = State { equilibrium: Some(0.0), ..State::new("x", [0.0, 2.0]) };
    let (space, equations) = (Space::new(vec![state]).unwrap(), Equations::new(&["-x + x^2"]));
    let model = certify(&space, &equations, &CertifySettings::default(), &()).unwrap().model;
    assert!(matches!(model.verify(&()), Verification::Proved { .. }));
    assert_eq!(model.contains(&[-1e-9, 0.0, 0.99, 1.0]), [false, true, true, false]);
}

#[test]
fn a_period_that_the_equations_lack_is_not_proved() {
    assert!(
        proved(&edit(
            cubic(),
            "/states/0",
            json!({ "name": "x", "range": [-0.5, 0.5], "period": 1.0 })
        ))
        .is_none()
    );
}

#[test]
fn a_frame_cannot_make_a_wrong_equilibrium_look_near() {
    let bend = |reads: usize| json!({ "reads": [reads], "shifts": [1 - reads], "units": [[0, 0]], "outputs": [[1e5]] });
    let stored = |at: f64| {
        let frame = json!({ "centre": [0, 0], "rows": [[1, 0], [1]], "bends": [bend(0), bend(1)] });
        let inner = json!({ "quadratic": { "centre": [at, 0], "matrix": [1, 0, 0, 1] } });
        json!({
            "format": roa_core::FORMAT, "evidence": "proved", "level": 0.5, "target_level": null,
            "states": [{ "name": "x", "range": [-1, 1] }, { "name": "y", "range": [-1, 1] }],
            "equilibrium": [at, 0],
            "dynamics": { "equations": { "rates": ["-x", "-y"] } },
            "lyapunov": { "tilted": { "frame": frame, "inner": inner } },
            "core": [1, 0, 0, 1],
        })
    };
    assert!(proved(&stored(0.0)).is_some() && proved(&stored(0.03)).is_none());
}

#[test]
fn an_inner_set_as_large_as_the_region_is_no_claim() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/released/0.1.0/logs/model.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(proved(&stored).is_some());
    for factor in [1.0, 2.0] {
        let inner = factor * stored["level"].as_f64().unwrap();
        assert!(proved(&edit(stored.clone(), "/target_level", json!(inner))).is_none());
    }
}
