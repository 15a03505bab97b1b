#![doc = include_str!("../README.md")]

mod candidate;
pub mod growth;
pub mod neural;
pub mod paper;
mod polynomial;
pub mod specification;

pub use candidate::Lyapunov;
pub use neural::Neural;
pub use polynomial::{Polynomial, WALL_LEVEL};
pub use specification::Specification;
