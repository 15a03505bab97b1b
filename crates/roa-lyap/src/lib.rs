#![doc = include_str!("../README.md")]

mod bend;
mod candidate;
mod custom;
mod frame;
pub mod growth;
pub mod neural;
pub mod paper;
mod polynomial;
pub mod specification;
mod tilted;

pub use bend::Bend;
pub use candidate::Lyapunov;
pub use frame::Frame;
pub use neural::Neural;
pub use polynomial::{Polynomial, WALL_LEVEL};
pub use specification::Specification;
pub use tilted::Tilted;
