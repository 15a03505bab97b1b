#![doc = include_str!("../README.md")]

mod candidate;
mod custom;
pub mod growth;
pub mod neural;
pub mod paper;
pub mod specification;
mod tilted;

pub use candidate::Lyapunov;
pub use neural::Neural;
pub use specification::Specification;
pub use tilted::Tilted;
