//! Measurements as people save them: delimited text, spreadsheets, and MATLAB and NumPy arrays.
//!
//! A [`Table`] is one file's columns. [`read_logs`] turns files and folders into runs of a
//! problem's states, and [`survey`] describes them when there is no problem file yet.
//!
//! ```
//! use roa_io::logs::{Layout, Table};
//!
//! let text = "Bench 3\nTime [ms];Angle [rad]\n0;1,5\n20;1,25\n";
//! let table = Table::parse("swing.csv", text.as_bytes())?;
//! let run = table.trajectory(&Layout::named(["angle"]))?;
//! assert_eq!((run.times(), run.states()), (&[0.0, 0.02][..], &[1.5, 1.25][..]));
//! # Ok::<(), roa_io::logs::LogError>(())
//! ```

mod arrays;
mod clock;
mod column;
mod error;
mod files;
mod layout;
mod limits;
mod matching;
mod memory;
mod notes;
mod read;
mod runs;
mod source;
mod survey;
mod table;
mod text;
mod timebase;
mod units;
mod whole;
mod workbook;

pub use error::{Cause, LogError};
pub use layout::{
    ColumnChoice, DataOptions, DecimalMark, Layout, StateColumn, TimeUnit, Variables, Windows,
};
pub use memory::Data;
pub use notes::Note;
pub(crate) use read::read_data;
pub use read::{Logs, Run, read_logs};
pub use survey::{Survey, survey};
pub use table::Table;
pub(crate) use units::merge_units;
