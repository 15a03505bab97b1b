//! Where the training points lie.

use rand::Rng;
use roa_sim::Domain;
use serde::{Deserialize, Serialize};

/// How points are placed in the ranges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sampling {
    /// The finest regular grid, faces included, with no more points than asked for.
    Grid,
    /// Independently and uniformly.
    Random,
    /// By a scrambled Sobol sequence.
    QuasiRandom,
}

impl Sampling {
    /// A batch of `count` states, or for a grid at most that many: none if the corners are more.
    pub fn points(self, domain: &Domain, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        match self {
            Self::Grid => grid(domain, count),
            Self::Random => domain.uniform(count, rng),
            Self::QuasiRandom => domain.quasi_random(count, rng.next_u64()),
        }
    }
}

fn grid(domain: &Domain, most: usize) -> Vec<f64> {
    let size = |side: usize| side.saturating_pow(domain.dimension() as u32);
    let Some(side) = (2..).take_while(|&side| size(side) <= most).last() else { return Vec::new() };
    let mut states = Vec::new();
    for mut index in 0..size(side) {
        for axis in domain.axes() {
            let cells = if axis.periodic { side } else { side - 1 };
            states.push(axis.low + axis.width() * (index % side) as f64 / cells as f64);
            index /= side;
        }
    }
    states
}
