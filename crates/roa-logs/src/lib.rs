#![doc = include_str!("../README.md")]

mod arrays;
mod clock;
mod column;
mod error;
mod files;
mod hash;
mod layout;
mod limits;
mod matching;
mod memory;
mod notes;
mod read;
mod request;
mod runs;
mod samples;
mod source;
mod survey;
mod table;
mod text;
mod timebase;
mod units;
mod whole;
mod workbook;

pub use error::{LogError, LogFault};
pub use hash::{fingerprint, sha256};
pub use layout::{
    ColumnChoice, DataOptions, DecimalMark, Layout, StateColumn, TimeUnit, Variables, Windows,
};
pub use memory::Data;
pub use notes::Note;
pub use read::{LogRun, Logs, names_file, read_data, read_logs};
pub use samples::Samples;
pub use survey::{Survey, survey};
pub use table::Table;
pub use units::merge_units;
