#![doc = include_str!("../README.md")]

pub mod catalogue;
mod columns;
mod command;
mod error;
mod executor;
mod files;
mod folder;
pub mod logs;
mod problem;
mod process;
mod query;
mod starts;

pub use command::Command;
pub use error::Error;
pub use executor::{Batch, Executor, Failure, Identity, Samples, Threads};
pub use files::create_file;
pub use folder::{Campaign, Finished, Folder, Reuse, Suggestions, Trials, Validated, save_model};
pub use problem::{Problem, ProblemError};
pub use query::{Departure, write_evaluation, write_trajectory};
