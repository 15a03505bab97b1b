//! Problem files, logs, result folders and simulator processes for roa.

pub mod catalogue;
mod problem;

pub use problem::{Problem, ProblemError};

pub mod logs;
