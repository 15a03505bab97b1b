//! The `roa` program.

fn main() {}
