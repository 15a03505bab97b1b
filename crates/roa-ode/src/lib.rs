//! Learns a vector field, with its uncertainty, from noisy trajectories.
