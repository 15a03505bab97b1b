#![doc = include_str!("../README.md")]

mod expansion;
mod identify;
pub mod matching;

pub use expansion::{Expansion, Frame};
pub use identify::{Doubt, Identified, IdentifyError, Run, identify};
pub use matching::NetworkField;
