#![doc = include_str!("../README.md")]

mod barrier;
mod bend;
mod cell;
mod certificate;
mod claim;
mod contraction;
mod counterexamples;
mod curve;
mod ellipsoid;
#[cfg(test)]
mod enclosure_tests;
mod examine;
mod fit;
mod form;
mod frame;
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
mod range_bound;
mod reduction;
mod region;
mod rounding;
mod search;
mod surface;
mod walled;

pub use bend::Bend;
pub use certificate::Certificate;
pub use claim::{BOXED_STATES, Bound, Claim, Goal, Limits, Lyapunov};
pub use counterexamples::failing_points;
pub use frame::Frame;
pub use margin::rounding_margin;
pub use outcome::{Bottleneck, Largest, Reason, Verdict};
pub use period::is_periodic;
pub use proof::{core_level, largest_level, prove};
pub use region::{largest_region, prove_region};
pub use rounding::Precision;
pub use walled::{WALL_LEVEL, Walled};
