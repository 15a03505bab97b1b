//! What a survey found in each table and column.

use crate::notes::Note;

/// A description of some logs. It displays as the text that `roa init` shows.
#[derive(Debug)]
pub struct Survey {
    /// At least one table: one for each text file, and any number for a binary one.
    pub(super) tables: Vec<TableSurvey>,
    /// What was left out or decided, and the files whose scale is far from the others'.
    pub(super) notes: Vec<Note>,
}

/// One table of a log.
#[derive(Debug)]
pub(super) struct TableSurvey {
    /// The file, with the part of it where it holds several tables.
    pub name: String,
    /// The format and dialect, in words.
    pub format: String,
    /// The rows of data.
    pub rows: usize,
    /// The index of the time column.
    pub time: Option<usize>,
    /// The number of runs. It is zero when the times cannot be read, and a note says why.
    pub runs: usize,
    /// The usual seconds from row to row.
    pub step: Option<f64>,
    /// Every column, the time's included.
    pub columns: Vec<ColumnSurvey>,
}

/// One column of a log.
#[derive(Debug)]
pub(super) struct ColumnSurvey {
    /// The header without its unit. It is empty in a file with no header.
    pub name: String,
    /// The unit, if the file gives one.
    pub unit: Option<String>,
    /// The least and the greatest number, if it is a column of numbers.
    pub range: Option<[f64; 2]>,
    /// The median near the end of the longest run.
    pub rest: Option<f64>,
    /// Whether it could be a state: it varies, and is no clock, row counter or sparse remark.
    pub is_signal: bool,
    /// The header as it was written.
    pub header: String,
}

impl Survey {
    /// A column of the first table, in each table that has it.
    pub(super) fn counterparts(&self, index: usize) -> impl Iterator<Item = Option<&ColumnSurvey>> {
        let first = &self.tables[0].columns;
        let name = &first[index].name;
        let by_name = self.tables[0].has_own_name(index);
        self.tables.iter().map(move |table| match by_name {
            true => {
                let alike = table
                    .columns
                    .iter()
                    .filter(|column| column.name.to_lowercase() == name.to_lowercase());
                alike.min_by_key(|column| column.name != *name)
            }
            false => table.columns.get(index),
        })
    }
}

impl TableSurvey {
    /// Whether a column has a name that no other column shares.
    pub fn has_own_name(&self, index: usize) -> bool {
        let name = &self.columns[index].name;
        !name.is_empty() && self.columns.iter().filter(|other| other.name == *name).count() == 1
    }
}
