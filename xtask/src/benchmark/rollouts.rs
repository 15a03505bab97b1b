//! Batched rollouts beside a jitted, vectorised JAX stepper that is just as accurate.

use super::{Selection, fastest, peer};
use anyhow::Result;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use roa_expr::{Function, Graph};
use roa_io::catalogue;
use roa_sim::{Domain, Ellipsoid, Rollouts};
use serde_json::{Value, json};

const HORIZON: f64 = 5.0;
const TOLERANCE: f64 = 1e-7;
/// Starts lie within this share of the ranges, from where none escapes.
const SPREAD: f64 = 1.0 / 6.0;

/// A field, and its description for the peer.
struct Case {
    name: &'static str,
    function: Function,
    domain: Domain,
    description: Value,
}

impl Case {
    fn from_catalogue(name: &'static str) -> Result<Self> {
        let problem = catalogue::problem(name)?;
        let (space, equations) = (problem.space(), problem.equations()?);
        let description = json!({
            "states": space.names(), "rates": equations.rates, "parameters": equations.parameters,
        });
        Ok(Self {
            name,
            function: equations.function(space)?,
            domain: space.domain().clone(),
            description,
        })
    }

    /// -x + N(x), for a tanh network N with random weights.
    fn network() -> Result<Self> {
        let (graph, mut rng) = (Graph::new(2), StdRng::seed_from_u64(0));
        let (mut terms, mut layers) = (graph.inputs(), Vec::new());
        for (width, hidden) in [(32, true), (32, true), (2, false)] {
            let bound = (3.0 / terms.len() as f64).sqrt();
            let rows: Vec<Vec<f64>> = (0..width)
                .map(|_| terms.iter().map(|_| rng.random_range(-bound..bound)).collect())
                .collect();
            let sums = rows.iter().map(|row| graph.dot(0.0, row, &terms));
            terms = sums.map(|sum| if hidden { sum.tanh() } else { sum }).collect();
            layers.push(rows);
        }
        let rates: Vec<_> = terms.iter().zip(graph.inputs()).map(|(&term, x)| term - x).collect();
        Ok(Self {
            name: "2-32-32-2 network",
            function: graph.function(&rates),
            domain: Domain::from_ranges(&[[-6.0, 6.0]; 2])?,
            description: json!({ "layers": layers }),
        })
    }
}

pub fn run(selection: &Selection) -> Result<()> {
    println!("| Field | Starts | Error | Time | JAX | JAX over roa |\n|---|---|---|---|---|---|");
    let known = ["van-der-pol", "two-machine", "three-machines"].map(Case::from_catalogue);
    for case in known.into_iter().chain([Case::network()]) {
        let Case { name, function, domain, description } = case?;
        let (field, dimension) = (function, domain.dimension());
        let nowhere = Ellipsoid::ball(&domain.middle(), &domain.scales(), 0.0);
        for count in [100, 1000, 10_000, 100_000] {
            let starts: Vec<f64> =
                domain.quasi_random(count, 0).iter().map(|x| SPREAD * x).collect();
            let follow = |tolerance| {
                let rollouts = Rollouts { tolerance, ..Rollouts::new(&domain, &nowhere, HORIZON) };
                rollouts.run_with_ends(&field, &starts).1
            };
            let (ends, exact) = (follow(TOLERANCE), follow(1e-12));
            let squares: f64 = ends.iter().zip(&exact).map(|(a, b)| (a - b).powi(2)).sum();
            let error = (squares / count as f64).sqrt();
            let seconds = fastest(|| follow(TOLERANCE));
            let mut rival = " | ".to_owned();
            if !selection.no_peers {
                let request = json!({
                    "field": description, "dimension": dimension, "horizon": HORIZON,
                    "starts": starts, "ends": exact, "error": error,
                });
                let theirs = peer::number(&peer::ask("rollouts.py", &request)?, "seconds")?;
                rival = format!("{:.2} ms | {:.2}", 1e3 * theirs, theirs / seconds);
            }
            println!("| {name} | {count} | {error:.0e} | {:.2} ms | {rival} |", 1e3 * seconds);
        }
    }
    Ok(())
}
