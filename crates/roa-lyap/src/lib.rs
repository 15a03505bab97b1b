#![doc = include_str!("../README.md")]

mod candidate;
pub mod growth;
pub mod neural;
pub mod paper;
mod polynomial;
pub mod specification;
mod tilted;

pub use candidate::Lyapunov;
pub use neural::Neural;
pub use polynomial::{Polynomial, WALL_LEVEL};
pub use specification::Specification;
pub use tilted::{Frame, Tilted};
