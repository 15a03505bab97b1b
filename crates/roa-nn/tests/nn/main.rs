//! The network against a plain evaluation and dfdx's own layers, and every gradient against finite differences.

mod gradients;
mod layers;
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

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < tolerance, "{found} is not {expected}");
    }
}
