#![doc = include_str!("../README.md")]

pub mod catalogue;
mod columns;
mod command;
mod error;
mod executor;
mod files;
mod folder;
mod problem;
mod process;
mod query;

pub use command::Command;
pub use error::Error;
pub use executor::{Batch, Executor, Failure, Identity};
pub use files::create_file;
pub use folder::{Campaign, Finished, Folder, Reuse, Suggestions, Trials, Validated, save_model};
pub use problem::{Problem, ProblemError};
pub use query::{layout, write_evaluation, write_trajectory};
pub use roa_core::Departure;
pub use roa_logs as logs;
pub use roa_logs::Samples;
