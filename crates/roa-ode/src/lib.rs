//! Learns a vector field, with its uncertainty, from noisy trajectories.

pub mod matching;

pub use matching::NetworkField;
