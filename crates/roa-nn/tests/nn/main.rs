//! The network against a plain evaluation, and every gradient against finite differences.

mod gradients;
mod network;
mod training;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use roa_nn::Network;

fn random_network(widths: &[usize], seed: u64) -> Network {
    Network::new(widths, &mut StdRng::seed_from_u64(seed)).unwrap()
}

fn random_batch(length: usize, seed: u64) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}
