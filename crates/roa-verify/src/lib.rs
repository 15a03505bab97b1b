#![doc = include_str!("../README.md")]

mod barrier;
mod cell;
mod claim;
mod contraction;
mod curve;
mod ellipsoid;
#[cfg(test)]
mod enclosure_tests;
mod examine;
mod fit;
mod form;
mod hunt;
mod interval;
mod lanes;
mod margin;
mod matrix;
mod outcome;
mod period;
mod polynomial;
mod problem;
mod program;
mod proof;
mod rounding;
mod search;
mod surface;
mod swing;

pub use claim::{Bound, Claim, Goal, Limits, Lyapunov};
pub use hunt::failing_points;
pub use margin::rounding_margin;
pub use outcome::{Certificate, Largest, Reason, Stop, Verdict};
pub use period::is_periodic;
pub use proof::{core_level, largest_level, prove};
pub use rounding::Precision;
