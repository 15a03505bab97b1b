//! Columns of numbers from one file, and finding a problem's states among them.

use std::path::Path;

use roa_sim::Trajectory;

use super::clock::{Clock, is_like_time};
use super::column::{self, Column};
use super::error::{Cause, LogError, listed, quoted};
use super::layout::{ColumnChoice, DataOptions, Layout, StateColumn};
use super::notes::Note;
use super::source::{self, Request};

/// Columns of equal length. A cell that is not a number is an error only once it is asked for.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub(super) name: String,
    /// The format and dialect, in words.
    pub(super) format: String,
    pub(super) columns: Vec<Column>,
    pub(super) rows: usize,
    /// The row and line wherever lines were skipped. It is empty for arrays.
    pub(super) lines: Vec<(usize, usize)>,
    pub(super) notes: Vec<Note>,
}

impl Table {
    /// Reads a file that holds one table, in any of the formats.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, LogError> {
        let (path, options) = (path.as_ref(), DataOptions::default());
        let name = path.display().to_string();
        source::open(path, &Request::all(&options))
            .and_then(source::Contents::only)
            .map_err(|cause| cause.of(&name))
    }

    /// Reads the contents of such a file. Messages call it `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, LogError> {
        let options = DataOptions::default();
        source::read(name, bytes, &Request::all(&options))
            .and_then(source::Contents::only)
            .map_err(|cause| cause.of(name))
    }

    /// The number of rows of data, which may be zero.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The lines that were not read as data.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The index of a column. Exact names win over those that differ in case, spaces or underscores.
    pub fn find(&self, choice: &ColumnChoice) -> Result<Option<usize>, LogError> {
        find(&self.columns, choice).map_err(|cause| cause.of(&self.name))
    }

    /// The cells of the column with an index. They may be NaN or infinite, but not empty or text.
    pub fn numbers(&self, column: usize) -> Result<&[f64], LogError> {
        self.checked(column).map_err(|cause| cause.of(&self.name))
    }

    /// The batch of states, one a row, where NaN and infinity are allowed and every state is needed.
    ///
    /// A state is looked for by its name first, since such files are seldom laid out as the logs
    /// are. A table with no header and one column for each state is taken in order.
    pub fn points(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        let columns = self.by_name_first(layout, None).map_err(|cause| cause.of(&self.name))?;
        let columns = columns.into_iter().map(|column| self.numbers(column));
        Ok(interleave(&columns.collect::<Result<Vec<_>, _>>()?, 0..self.rows))
    }

    /// The time in seconds of each row, from the column that a log's time would come from.
    pub fn times(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        self.timed(layout).map(|(_, times)| times).map_err(|cause| cause.of(&self.name))
    }

    /// All rows as one run, with states found as by [`Table::points`] and no row left out.
    pub fn trajectory(&self, layout: &Layout) -> Result<Trajectory, LogError> {
        let run = || {
            let (clock, times) = self.timed(layout)?;
            let columns = self.by_name_first(layout, clock.column)?;
            for &column in columns.iter().chain(&clock.column) {
                if let Some(row) = self.checked(column)?.iter().position(|value| !value.is_finite())
                {
                    return Err(self.bad_cell(row, column, "is not a finite number"));
                }
            }
            let back = times.windows(2).position(|pair| pair[1] <= pair[0]);
            if let (Some(row), Some(column)) = (back, clock.column) {
                return Err(self.bad_cell(row + 1, column, "is not after the time before it"));
            }
            self.run(times, &columns, 0..self.rows)
        };
        run().map_err(|cause| cause.of(&self.name))
    }

    fn timed(&self, layout: &Layout) -> Result<(Clock, Vec<f64>), Cause> {
        let names = layout.states.iter().map(|state| ColumnChoice::Name(state.name.clone()));
        let taken: Vec<usize> = names.filter_map(|name| find(&self.columns, &name).ok()?).collect();
        let clock = Clock::find(self, &layout.options, &taken, &mut Vec::new())?;
        clock.column.map(|column| self.checked(column)).transpose()?;
        let times = (0..self.rows).map(|row| clock.seconds(self, row)).collect();
        Ok((clock, times))
    }

    fn by_name_first(&self, layout: &Layout, time: Option<usize>) -> Result<Vec<usize>, Cause> {
        let free: Vec<usize> = (0..self.columns.len()).filter(|&at| Some(at) != time).collect();
        if free.len() == layout.states.len() && free.iter().all(|&at| self.columns[at].anonymous) {
            return Ok(free);
        }
        // Column numbers count the logs' time column, so they mean nothing in a file without one.
        let is_log = time.is_some() || self.columns.iter().any(|column| is_like_time(&column.name));
        let column = |state: &StateColumn| {
            let applies = is_log || matches!(state.column, Some(ColumnChoice::Name(_)));
            let by_name = find(&self.columns, &ColumnChoice::Name(state.name.clone()))?;
            let found = if by_name.is_some() || !applies {
                by_name
            } else {
                find(&self.columns, &state.choice())?
            };
            let remedy = "head a column with each state's name";
            found.ok_or_else(|| self.missing(format!("column {}", quoted(&state.name)), remedy))
        };
        let columns = layout.states.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        self.check_states(&columns, time)?;
        Ok(columns)
    }

    /// No column may serve twice, and a state is no date.
    pub(super) fn check_states(&self, states: &[usize], time: Option<usize>) -> Result<(), Cause> {
        for (state, &column) in states.iter().enumerate() {
            let problem = if states[..state].contains(&column) {
                "would be read for two states"
            } else if time == Some(column) {
                "would be read as both the time and a state"
            } else if self.columns[column].stamped {
                "holds dates or clock times, which cannot be a state"
            } else {
                continue;
            };
            return Err(Cause::Inconsistent(format!("column {} {problem}", self.label(column))));
        }
        Ok(())
    }

    pub(super) fn run(
        &self,
        times: Vec<f64>,
        columns: &[usize],
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Trajectory, Cause> {
        let columns: Vec<&[f64]> = columns.iter().map(|&at| &self.columns[at].values[..]).collect();
        Trajectory::new(times, interleave(&columns, rows))
            .map_err(|error| Cause::NoData(error.to_string()))
    }

    fn checked(&self, column: usize) -> Result<&[f64], Cause> {
        let values = self.certain(column)?;
        match values.iter().position(|&value| column::is_empty(value) || column::is_text(value)) {
            Some(row) => Err(self.bad_cell(row, column, "is not a number")),
            None => Ok(values),
        }
    }

    /// A column's cells, unless the way its numbers are written is in doubt.
    pub(super) fn certain(&self, index: usize) -> Result<&[f64], Cause> {
        let missing = || self.missing(format!("column {}", index + 1), "choose one of them");
        let column = self.columns.get(index).ok_or_else(missing)?;
        match &column.doubt {
            Some(doubt) => Err(self.cell(doubt.row, index, quoted(&doubt.cell), doubt.problem)),
            None => Ok(&column.values),
        }
    }

    pub(super) fn bad_cell(&self, row: usize, index: usize, problem: &'static str) -> Cause {
        let column = &self.columns[index];
        let value = match column.texts.iter().find(|(at, _)| *at == row) {
            Some((_, text)) => quoted(text),
            None if column::is_empty(column.values[row]) => "an empty cell".to_owned(),
            None if column::is_text(column.values[row]) => "the text there".to_owned(),
            None => quoted(&column.values[row].to_string()),
        };
        self.cell(row, index, value, problem)
    }

    fn cell(&self, row: usize, column: usize, value: String, problem: &'static str) -> Cause {
        let place = format!("{} {}", self.line_word(), self.line(row));
        Cause::Cell { place, column: self.label(column), value, problem }
    }

    pub(super) fn missing_state(&self, state: &StateColumn) -> Cause {
        let wanted = match &state.column {
            Some(choice) => format!("column {choice} for the state {}", quoted(&state.name)),
            None => format!("column {}", quoted(&state.name)),
        };
        self.missing(wanted, "give the state's `column`, as a header or a number")
    }

    pub(super) fn missing(&self, wanted: String, remedy: &str) -> Cause {
        let found = if self.columns.iter().all(|column| column.header.is_empty()) {
            format!("no header was found above the {} columns", self.columns.len())
        } else {
            format!("the columns are {}", listed((0..self.columns.len()).map(|at| self.label(at))))
        };
        Cause::Missing { wanted, found: format!("{found}: {remedy}") }
    }

    pub(super) fn label(&self, column: usize) -> String {
        self.columns[column].label(column)
    }

    /// A row's line in a text file, or its number in an array.
    pub(super) fn line(&self, row: usize) -> usize {
        let known = &self.lines[..self.lines.partition_point(|&(from, _)| from <= row)];
        known.last().map_or(row + 1, |(from, line)| line + row - from)
    }

    pub(super) fn line_word(&self) -> &'static str {
        if self.lines.is_empty() { "row" } else { "line" }
    }
}

pub(super) fn find(columns: &[Column], choice: &ColumnChoice) -> Result<Option<usize>, Cause> {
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
        ref several => Err(Cause::Ambiguous(format!(
            "{choice} could be any of the columns {}: choose one by its number",
            listed(several.iter().map(|&at| columns[at].label(at)))
        ))),
    }
}

fn interleave(columns: &[&[f64]], rows: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
    let mut batch = Vec::with_capacity(columns.len() * rows.len());
    for row in rows {
        batch.extend(columns.iter().map(|column| column[row]));
    }
    batch
}
