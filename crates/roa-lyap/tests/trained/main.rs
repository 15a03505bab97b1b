//! The trained candidates, against finite differences and simulation.

mod neural;
mod paper;
mod specification;

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_expr::Function;
use roa_lyap::specification::{Benchmark, Classified};
use roa_sim::{Domain, Ellipsoid, Fate, Field, Rollouts, field};

fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

fn van_der_pol() -> (impl Field, Domain) {
    let rates = field(2, |x, rate| {
        rate.copy_from_slice(&[-x[1], x[0] + (x[0] * x[0] - 1.0) * x[1]]);
    });
    (rates, Domain::from_ranges(&[[-2.5, 2.5], [-3.5, 3.5]]).unwrap())
}

/// The share of the true region below the lowest V at which V fails to fall or a state is lost.
fn checked_coverage(lyapunov: &Function, field: &dyn Field, domain: &Domain) -> f64 {
    let states = domain.quasi_random(4000, 99);
    let target = Ellipsoid::ball(&domain.middle(), &domain.scales(), 0.01);
    let rollouts = Rollouts::new(domain, &target, 100.0);
    let rows = Benchmark::run(lyapunov, None, field, &rollouts, &states).rows;
    let returned = |row: &&Classified| row.fate == Fate::Returned;
    let faults = rows.iter().filter(|row| !(row.predicted && returned(row)));
    let level = faults.map(|row| row.value).fold(f64::INFINITY, f64::min);
    let inside = rows.iter().filter(|row| row.value < level).count();
    inside as f64 / rows.iter().filter(returned).count() as f64
}
