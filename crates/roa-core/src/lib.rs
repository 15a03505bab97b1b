//! Learns or proves the region of attraction of an equilibrium.
