//! Reproduction of the paper, benchmarks and installation checks.

fn main() {}
