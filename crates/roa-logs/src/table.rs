//! Columns of numbers from one file, and finding a problem's states among them.

use roa_sim::Trajectory;

use crate::column::{self, TableColumn};
use crate::error::{LogFault, listed, quoted};
use crate::layout::{ColumnChoice, StateColumn};
use crate::notes::Note;
use crate::timebase::Timebase;

/// Columns of equal length. A cell that is not a number is an error only once it is asked for.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub(crate) name: String,
    /// The format and dialect, in words.
    pub(crate) format: String,
    pub(crate) columns: Vec<TableColumn>,
    pub(crate) rows: usize,
    /// The row and line wherever lines were skipped. It is empty for arrays.
    pub(crate) lines: Vec<(usize, usize)>,
    /// Whether those are lines of text, and not a sheet's rows.
    pub(crate) is_text: bool,
    pub(crate) timebase: Option<Timebase>,
    pub(crate) notes: Vec<Note>,
}

impl Table {
    /// The lines that were not read as data.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub(crate) fn require_rows(&self) -> Result<(), LogFault> {
        match self.rows {
            0 => Err(LogFault::NoData("there is a header, but no rows of data".to_owned())),
            _ => Ok(()),
        }
    }

    /// No column may serve twice, and a state is no date.
    pub(crate) fn check_states(
        &self,
        states: &[usize],
        time: Option<usize>,
    ) -> Result<(), LogFault> {
        for (state, &column) in states.iter().enumerate() {
            let problem = if states[..state].contains(&column) {
                "would be read for two states"
            } else if time == Some(column) {
                "would be read as both the time and a state"
            } else if self.columns[column].stamped {
                "holds dates or times, which cannot be a state"
            } else {
                continue;
            };
            return Err(LogFault::Inconsistent(format!("column {} {problem}", self.label(column))));
        }
        Ok(())
    }

    pub(crate) fn run(
        &self,
        times: Vec<f64>,
        columns: &[usize],
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Trajectory, LogFault> {
        let columns: Vec<&[f64]> = columns.iter().map(|&at| &self.columns[at].values[..]).collect();
        Trajectory::new(times, interleave(&columns, rows))
            .map_err(|error| LogFault::NoData(error.to_string()))
    }

    /// A column's cells, unless the way its numbers are written is in doubt.
    pub(crate) fn certain(&self, index: usize) -> Result<&[f64], LogFault> {
        let column = &self.columns[index];
        match &column.doubt {
            Some(doubt) => Err(self.cell(doubt.row, index, quoted(&doubt.cell), doubt.problem)),
            None => Ok(&column.values),
        }
    }

    pub(crate) fn bad_cell(&self, row: usize, index: usize, problem: &'static str) -> LogFault {
        let column = &self.columns[index];
        let value = match column.texts.iter().find(|(at, _)| *at == row) {
            Some((_, text)) => quoted(text),
            None if column::is_empty(column.values[row]) => "an empty cell".to_owned(),
            None if column::is_text(column.values[row]) => "the text there".to_owned(),
            None => quoted(&column.values[row].to_string()),
        };
        self.cell(row, index, value, problem)
    }

    fn cell(&self, row: usize, column: usize, value: String, problem: &'static str) -> LogFault {
        let place = format!("{} {}", self.line_word(), self.line(row));
        LogFault::Cell { place, column: self.label(column), value, problem }
    }

    pub(crate) fn missing_state(&self, state: &StateColumn) -> LogFault {
        let wanted = match &state.column {
            Some(choice) => format!("column {choice} for the state {}", quoted(&state.name)),
            None => format!("column {}", quoted(&state.name)),
        };
        self.missing(wanted, "give the state's `column`, as a header or a number")
    }

    pub(crate) fn missing(&self, wanted: String, remedy: &str) -> LogFault {
        let found = if self.columns.iter().all(|column| column.header.is_empty()) {
            format!("no header was found above the {} columns", self.columns.len())
        } else {
            format!("the columns are {}", listed((0..self.columns.len()).map(|at| self.label(at))))
        };
        LogFault::Missing { wanted, found: format!("{found}: {remedy}") }
    }

    pub(crate) fn label(&self, column: usize) -> String {
        self.columns[column].label(column)
    }

    /// A row's line in a text file, or its number in an array.
    pub(crate) fn line(&self, row: usize) -> usize {
        let known = &self.lines[..self.lines.partition_point(|&(from, _)| from <= row)];
        known.last().map_or(row + 1, |(from, line)| line + row - from)
    }

    pub(crate) fn line_word(&self) -> &'static str {
        if self.is_text { "line" } else { "row" }
    }
}

/// The index of a column. Exact names win over those that differ in case, spaces or underscores.
pub(crate) fn find(
    columns: &[TableColumn],
    choice: &ColumnChoice,
) -> Result<Option<usize>, LogFault> {
    let name = match choice {
        ColumnChoice::Number(number) => {
            return Ok(number.checked_sub(1).filter(|&index| index < columns.len()));
        }
        ColumnChoice::Name(name) => name,
    };
    let fits: Vec<Option<usize>> = columns.iter().map(|column| column.fit(name)).collect();
    let Some(&best) = fits.iter().flatten().min() else { return Ok(None) };
    match (0..columns.len()).filter(|&at| fits[at] == Some(best)).collect::<Vec<_>>()[..] {
        [only] => Ok(Some(only)),
        ref several => Err(LogFault::Ambiguous(format!(
            "{choice} could be any of the columns {}: choose one by its number",
            listed(several.iter().map(|&at| columns[at].label(at)))
        ))),
    }
}

pub(crate) fn interleave(
    columns: &[&[f64]],
    rows: impl ExactSizeIterator<Item = usize>,
) -> Vec<f64> {
    let mut batch = Vec::with_capacity(columns.len() * rows.len());
    for row in rows {
        batch.extend(columns.iter().map(|column| column[row]));
    }
    batch
}
