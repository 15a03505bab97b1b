//! What some logs hold, for someone who has no problem file yet.

mod display;
mod template;

use std::path::Path;

use rayon::prelude::*;

use self::display::rounded;
use super::clock::{Clock, is_marked};
use super::column::{Column, is_text};
use super::error::{Cause, LogError, quoted};
use super::files::{self, LogFile};
use super::layout::DataOptions;
use super::notes::Note;
use super::runs::{Runs, Splitter};
use super::source::{self, Request};
use super::table::Table;
use crate::statistics::median;

/// The resting value is read off this last share of a run.
const TAIL: usize = 5;
/// Runs of one rig differ in size by less than this, and millimetres from metres by more.
const OTHER_SCALE: f64 = 20.0;

/// A description of some logs. It displays as the text that `roa init` shows.
#[derive(Debug)]
pub struct Survey {
    /// At least one table: one for each text file, and any number for a binary one.
    tables: Vec<TableSurvey>,
    /// What was left out or decided, and the files whose scale is far from the others'.
    notes: Vec<Note>,
}

/// One table of a log.
#[derive(Debug)]
struct TableSurvey {
    /// The file, with the part of it where it holds several tables.
    name: String,
    /// The format and dialect, in words.
    format: String,
    /// The rows of data.
    rows: usize,
    /// The index of the time column.
    time: Option<usize>,
    /// The number of runs. It is zero when the times cannot be read, and a note says why.
    runs: usize,
    /// The usual seconds from row to row.
    step: Option<f64>,
    /// Every column, the time's included.
    columns: Vec<ColumnSurvey>,
}

/// One column of a log.
#[derive(Debug)]
struct ColumnSurvey {
    /// The header without its unit. It is empty in a file with no header.
    name: String,
    /// The unit, if the file gives one.
    unit: Option<String>,
    /// The least and the greatest number, if it is a column of numbers.
    range: Option<[f64; 2]>,
    /// The median near the end of the longest run.
    rest: Option<f64>,
    /// Whether it could be a state: it varies, and is no clock, row counter or sparse remark.
    is_signal: bool,
    /// The header as it was written.
    header: String,
}

/// Describes files, and the logs in folders.
pub fn survey(paths: &[impl AsRef<Path>]) -> Result<Survey, LogError> {
    let mut survey = Survey { tables: Vec::new(), notes: Vec::new() };
    let paths = files::expand(paths, &mut survey.notes)?;
    let describe = |file: &LogFile| {
        let contents = source::open(file, &Request::all(&DataOptions::default()), likeness)?;
        let mut notes = contents.notes;
        let tables = contents.tables.iter().map(|table| describe_table(table, &mut notes));
        Ok(Survey { tables: tables.collect(), notes })
    };
    let files: Vec<Result<Survey, LogError>> = paths.par_iter().map(describe).collect();
    for file in files {
        let file = file?;
        survey.tables.extend(file.tables);
        survey.notes.extend(file.notes);
    }
    Note::gather(&mut survey.notes);
    survey.note_other_scales();
    Ok(survey)
}

/// How surely a sheet is a log: 2 if it has a time, and 1 if it has no header to tell by.
fn likeness(table: &Table) -> usize {
    let time = Clock::column(table, &DataOptions::default(), &[], &mut Vec::new());
    match time {
        Ok(time)
            if table.timebase.is_some() || time.is_some_and(|at| is_marked(&table.columns[at])) =>
        {
            2
        }
        _ => usize::from(table.nameless(None).is_some()),
    }
}

fn describe_table(table: &Table, notes: &mut Vec<Note>) -> TableSurvey {
    notes.extend_from_slice(&table.notes);
    let note = |cause: Cause| Note::new(&table.name, cause.to_string());
    let column = Clock::column(table, &DataOptions::default(), &[], notes);
    let time = column.as_ref().ok().copied().flatten();
    let runs = column.and_then(|_| split(table, time, notes));
    let runs = runs.map_err(|cause| notes.push(note(cause))).ok();
    let mut columns = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let described = describe_column(column, runs.as_ref(), time == Some(index));
        // Too much text keeps a column from being a signal, which the user must hear of too.
        if time != Some(index) && described.range.is_some_and(|[low, high]| low < high) {
            let text = column.values.iter().position(|&value| is_text(value));
            let text = text.map(|row| table.bad_cell(row, index, "is not a number"));
            notes.extend(table.certain(index).err().or(text).map(note));
        }
        columns.push(described);
    }
    TableSurvey {
        name: table.name.clone(),
        format: table.format.clone(),
        rows: table.rows,
        time,
        runs: runs.as_ref().map_or(0, |runs| runs.parts.len()),
        step: runs.map(|runs| runs.step),
        columns,
    }
}

fn split(table: &Table, time: Option<usize>, notes: &mut Vec<Note>) -> Result<Runs, Cause> {
    let clock = Clock::new(table, time, &DataOptions::default(), notes)?;
    // Which columns are states is not known, but complete ones tell copies from coarse times.
    let is_complete =
        |column: &Column| column.doubt.is_none() && column.numbers().count() == table.rows;
    let states: Vec<usize> =
        (0..table.columns.len()).filter(|&at| is_complete(&table.columns[at])).collect();
    Splitter { table, clock: &clock, states: &states, windows: None, skip_bad_rows: false }
        .split(notes)
}

fn describe_column(column: &Column, runs: Option<&Runs>, is_time: bool) -> ColumnSurvey {
    let range =
        column.numbers().map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let longest = runs.and_then(|runs| {
        Some(&runs.rows[runs.parts.iter().max_by_key(|part| part.len())?.clone()])
    });
    let rest = longest.and_then(|rows| {
        let tail = rows[rows.len() - rows.len().div_ceil(TAIL)..].iter();
        median(tail.map(|&row| column.values[row as usize]).filter(|value| value.is_finite()))
    });
    let is_filled = 2 * column.numbers().count() > column.values.len();
    let is_clock = is_time || column.stamped || column.is_counter();
    ColumnSurvey {
        name: column.name.clone(),
        unit: match column.stamped {
            true if column.numbers().next() == Some(0.0) => Some("s from the first row".to_owned()),
            true => Some("s".to_owned()),
            false => column.unit.clone(),
        },
        range,
        rest: rest.filter(|_| !is_clock),
        is_signal: is_filled && !is_clock && range.is_some_and(|[low, high]| low < high),
        header: column.header.clone(),
    }
}

impl Survey {
    /// A commented problem file with a state for each signal that all the logs have, if there is one.
    pub fn problem_file(&self) -> Result<String, LogError> {
        let cause = "no column could be a state: one must hold numbers that vary, in every log";
        let none = || Cause::NoData(cause.to_owned()).of(&self.tables[0].name);
        template::problem_file(self).ok_or_else(none)
    }

    /// A column of the first table, in each table that has it.
    fn counterparts(&self, index: usize) -> impl Iterator<Item = Option<&ColumnSurvey>> {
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

    fn note_other_scales(&mut self) {
        let mut notes = Vec::new();
        for (index, column) in
            self.tables[0].columns.iter().enumerate().filter(|(_, column)| column.is_signal)
        {
            let span = |column: Option<&ColumnSurvey>| column?.range.map(|[low, high]| high - low);
            let spans: Vec<Option<f64>> = self.counterparts(index).map(span).collect();
            let usual = median(spans.iter().flatten().copied()).unwrap_or(f64::NAN);
            let name = if column.name.is_empty() {
                format!("column {}", index + 1)
            } else {
                quoted(&column.name)
            };
            for (table, span) in self.tables.iter().zip(spans) {
                let text = match span {
                    None => format!("there are no numbers for {name}, which the first log has"),
                    Some(span) if span > OTHER_SCALE * usual || usual > OTHER_SCALE * span => {
                        format!(
                            "{name} spans {} here, but typically {} in these logs: is it in another unit?",
                            rounded(span),
                            rounded(usual)
                        )
                    }
                    Some(_) => continue,
                };
                notes.push(Note::new(&table.name, text));
            }
        }
        self.notes.extend(notes);
    }
}

impl TableSurvey {
    /// Whether a column has a name that no other column shares.
    fn has_own_name(&self, index: usize) -> bool {
        let name = &self.columns[index].name;
        !name.is_empty() && self.columns.iter().filter(|other| other.name == *name).count() == 1
    }
}
