#![doc = include_str!("../README.md")]

pub mod catalogue;
mod columns;
mod command;
mod departure;
mod error;
mod executor;
mod files;
mod folder;
pub mod logs;
mod problem;
mod process;
mod query;
mod statistics;

pub use command::Command;
pub use departure::Departure;
pub use error::Error;
pub use executor::{Batch, Executor, Failure, Identity, Samples};
pub use files::create_file;
pub use folder::{Campaign, Finished, Folder, Reuse, Suggestions, Trials, Validated, save_model};
pub use problem::{Problem, ProblemError};
pub use query::{write_evaluation, write_trajectory};
