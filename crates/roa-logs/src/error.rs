//! Why a file cannot be read.

/// A fault in a file of measurements.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct LogError {
    /// The file, with the part of it where it holds several tables.
    pub file: String,
    /// What is wrong, and where in the file.
    pub cause: LogFault,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogFault {
    /// The system could not read it.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// It is past one of the stated limits.
    #[error("more than {most} {what}, which is the limit")]
    TooLarge {
        /// The limit.
        most: usize,
        /// What is counted.
        what: &'static str,
    },
    /// Its format is not one that is read. The text says what to save instead.
    #[error("{0}")]
    Unsupported(String),
    /// It breaks the rules of its format.
    #[error("the file is damaged or cut short: {0}")]
    Damaged(String),
    /// It holds nothing to use.
    #[error("{0}")]
    NoData(String),
    /// A line cannot be split into the table's columns.
    #[error("line {line}: {problem}")]
    Line {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// A cell that is needed holds no usable number.
    #[error("{place}, column {column}: {value} {problem}")]
    Cell {
        /// The line of a text file, or the row of an array.
        place: String,
        /// The column's number and header.
        column: String,
        /// The cell, quoted.
        value: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A column or variable that is needed is not there.
    #[error("there is no {wanted}; {found}")]
    Missing {
        /// What was looked for.
        wanted: String,
        /// What is there, and how to choose from it.
        found: String,
    },
    /// It can be read in more than one way. The text says how to choose.
    #[error("{0}")]
    Ambiguous(String),
    /// It contradicts itself, the settings or another file.
    #[error("{0}")]
    Inconsistent(String),
}

impl LogFault {
    pub(crate) fn of(self, file: &str) -> LogError {
        LogError { file: file.to_owned(), cause: self }
    }
}

pub(crate) fn damaged(why: impl ToString) -> LogFault {
    LogFault::Damaged(printable(&why.to_string()))
}

/// A file's own text for a message: short, and with nothing that a terminal would obey.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let cut = text.char_indices().nth(LONGEST).map_or(text.len(), |(at, _)| at);
    format!("`{}{}`", printable(&text[..cut]), if cut < text.len() { "..." } else { "" })
}

pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The first few items, with commas between them.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 16;
    let mut items: Vec<String> = items.into_iter().take(MOST + 1).collect();
    if let Some(last) = items.get_mut(MOST) {
        *last = "...".to_owned();
    }
    items.join(", ")
}
