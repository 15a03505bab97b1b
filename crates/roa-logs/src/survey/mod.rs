//! What some logs hold, for someone who has no problem file yet.

mod display;
mod summary;
mod template;

use std::path::Path;

use rayon::prelude::*;

use self::display::rounded;
pub use self::summary::Survey;
use self::summary::{ColumnSurvey, TableSurvey};
use crate::clock::{Clock, is_marked};
use crate::column::{TableColumn, is_text};
use crate::error::{LogError, LogFault, quoted};
use crate::files::{self, LogFile};
use crate::layout::DataOptions;
use crate::notes::Note;
use crate::request::Request;
use crate::runs::{Split, Splitter};
use crate::source;
use crate::table::Table;
use roa_math::median;

/// The resting value is read off this last share of a run.
const TAIL: usize = 5;
/// Runs of one rig differ in size by less than this, and millimetres from metres by more.
const OTHER_SCALE: f64 = 20.0;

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
    let is_timed = time.is_ok_and(|time| {
        table.timebase.is_some() || time.is_some_and(|at| is_marked(&table.columns[at]))
    });
    if is_timed { 2 } else { usize::from(table.nameless(None).is_some()) }
}

fn describe_table(table: &Table, notes: &mut Vec<Note>) -> TableSurvey {
    notes.extend_from_slice(&table.notes);
    let note = |cause: LogFault| Note::new(&table.name, cause.to_string());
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

fn split(table: &Table, time: Option<usize>, notes: &mut Vec<Note>) -> Result<Split, LogFault> {
    let clock = Clock::new(table, time, &DataOptions::default(), notes)?;
    // Which columns are states is not known, but complete ones tell copies from coarse times.
    let is_complete =
        |column: &TableColumn| column.doubt.is_none() && column.numbers().count() == table.rows;
    let states: Vec<usize> =
        (0..table.columns.len()).filter(|&at| is_complete(&table.columns[at])).collect();
    Splitter { table, clock: &clock, states: &states, windows: None, skip_bad_rows: false }
        .split(notes)
}

fn describe_column(column: &TableColumn, runs: Option<&Split>, is_time: bool) -> ColumnSurvey {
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
        let none = || LogFault::NoData(cause.to_owned()).of(&self.tables[0].name);
        template::problem_file(self).ok_or_else(none)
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
