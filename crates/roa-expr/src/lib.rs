#![doc = include_str!("../README.md")]

mod builtin;
mod code;
mod derivative;
mod evaluate;
mod function;
mod graph;
mod hint;
pub mod math;
mod op;
mod parse;
mod series;
mod term;
mod token;

pub use evaluate::LANES;
pub use function::{Function, Schedule};
pub use graph::Graph;
pub use op::{Binary, Op, Unary};
pub use parse::MAX_NESTING;
pub use series::{Quadratic, Series, ShapeError};
pub use term::Term;
pub use token::{MAX_LENGTH, ParseError, is_name, names};
