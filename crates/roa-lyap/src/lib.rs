//! Lyapunov candidates, their conditions, and the growth of their level sets.

mod candidate;
pub mod neural;
pub mod specification;

pub use candidate::Lyapunov;
pub use neural::Neural;
pub use specification::Specification;
