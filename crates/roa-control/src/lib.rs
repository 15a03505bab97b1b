#![doc = include_str!("../README.md")]

mod counterexamples;
mod demands;
mod design;
mod lqr;
mod policy;
mod search;
mod training;
mod trim;
mod tuning;
mod variables;

pub use policy::{Input, Policy};
pub use search::{Proposal, Search};
pub use trim::Trim;

/// Why no controller was designed.
#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    /// No inputs were found that hold an equilibrium in the ranges.
    NoTrim,
    /// The equilibrium needs these values of the inputs, some of which are beyond their limits.
    BeyondLimits(Vec<f64>),
    /// It needs the inputs with these indices at their very limits, which leaves no room to correct.
    AtLimits(Vec<usize>),
    /// The rates have no finite derivatives there.
    NotDifferentiable,
    /// The linearisation has a mode that does not decay, and that the inputs reach too weakly or not at all.
    Unstabilisable,
}
