//! Lyapunov candidates, their conditions, and the growth of their level sets.

mod candidate;

pub use candidate::Lyapunov;
