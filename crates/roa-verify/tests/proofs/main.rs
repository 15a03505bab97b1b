//! Checks proofs against known levels, planted faults and simulation.

mod barriers;
mod constraints;
mod faults;
mod levels;
mod periodic;
mod search;
mod simulation;

use std::collections::HashMap;

use roa_expr::{Function, Graph, Quadratic};
use roa_math::Matrix;
use roa_verify::{Bound, Claim, Goal, Limits, Lyapunov, Verdict, largest_level, prove};

/// A function of `states` states, which are called x, y, z or x1, x2, ...
fn function(states: usize, texts: &[impl AsRef<str>]) -> Function {
    let graph = Graph::new(states);
    let mut scope = HashMap::new();
    scope.extend(["x", "y", "z"].map(String::from).into_iter().zip(graph.inputs()));
    scope.extend((1..).map(|index| format!("x{index}")).zip(graph.inputs()));
    let terms: Vec<_> =
        texts.iter().map(|text| graph.parse(text.as_ref(), &scope).unwrap()).collect();
    graph.function(&terms)
}

/// The claim for the quadratic with A'P + PA = -I at `centre`.
fn claim_at(centre: &[f64], rates: &[impl AsRef<str>], ranges: &[[f64; 2]]) -> Claim {
    let n = centre.len();
    let field = function(n, rates);
    let jacobian = Matrix::new(n, n, field.jacobian().values(centre));
    let matrix = jacobian.solve_lyapunov(&Matrix::identity(n)).unwrap_or(Matrix::identity(n));
    let quadratic = Quadratic { centre: centre.to_vec(), matrix: matrix.entries().to_vec() };
    Claim {
        constraints: None,
        field,
        bounds: ranges.iter().map(|&[low, high]| Bound { low, high, periodic: false }).collect(),
        lyapunov: Lyapunov::Quadratic(quadratic.clone()),
        goal: Goal::Equilibrium(quadratic),
    }
}

/// The same at the origin, on ranges that are symmetric.
fn claim(rates: &[impl AsRef<str>], reaches: &[f64]) -> Claim {
    let ranges: Vec<_> = reaches.iter().map(|&reach| [-reach, reach]).collect();
    claim_at(&vec![0.0; reaches.len()], rates, &ranges)
}

fn with_v(claim: Claim, text: &str) -> Claim {
    Claim { lyapunov: Lyapunov::Function(function(claim.bounds.len(), &[text])), ..claim }
}

fn van_der_pol(gamma: u32) -> Claim {
    claim(&["-y".to_owned(), format!("x + {gamma}*(x^2 - 1)*y")], &[3.0, 6.0])
}

/// Limits under which only the enclosures stand between a false claim and a certificate.
fn blind() -> Limits<'static> {
    Limits { counterexamples: false, boxes: 1_000_000, ..Limits::default() }
}

fn is_proved(claim: &Claim, level: f64) -> bool {
    matches!(prove(claim, level, &blind()), Verdict::Proved(_))
}

/// The largest level under `limits`, after checking that it can be proved again.
fn repeatable_level(claim: &Claim, limits: &Limits<'_>) -> Option<f64> {
    let certificate = largest_level(claim, f64::INFINITY, limits).certificate?;
    let again =
        prove(claim, certificate.level(), &Limits { boxes: certificate.boxes(), ..blind() });
    assert!(matches!(again, Verdict::Proved(_)), "{again:?} for {certificate:?}");
    Some(certificate.level())
}

/// Checks that the largest level is just below `truth`, with and without counterexamples.
#[track_caller]
fn assert_level(claim: &Claim, truth: f64) {
    for limits in [blind(), Limits { counterexamples: true, ..blind() }] {
        let level = repeatable_level(claim, &limits).expect("a level is proved");
        assert!(0.998 * truth < level && level < truth, "{level} for {truth}");
    }
    assert!(!is_proved(claim, truth));
}
