//! What some logs hold, for someone who has no problem file yet.

use std::fmt;
use std::path::Path;

use rayon::prelude::*;

use super::clock::Clock;
use super::column::{Column, is_text};
use super::error::{LogError, printable, quoted};
use super::layout::DataOptions;
use super::notes::Note;
use super::read::windows_of;
use super::runs::{Runs, Splitter, median};
use super::source::{self, Request};
use super::table::Table;
use super::{files, template};

/// The resting value is read off this last share of a run.
const TAIL: usize = 5;
/// Runs of one rig differ in size by less than this, and millimetres from metres by more.
const OTHER_SCALE: f64 = 20.0;

/// A description of some logs. It displays as the text that `roa init` shows.
#[derive(Debug, Clone, PartialEq)]
pub struct Survey {
    /// At least one table: one for each text file, and any number for a binary one.
    pub tables: Vec<TableSurvey>,
    /// What was left out or decided, and the files whose scale is far from the others'.
    pub notes: Vec<Note>,
}

/// One table of a log.
#[derive(Debug, Clone, PartialEq)]
pub struct TableSurvey {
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
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnSurvey {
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
    pub(super) header: String,
}

/// Describes files, and the logs in folders.
pub fn survey(paths: &[impl AsRef<Path>]) -> Result<Survey, LogError> {
    survey_with(paths, &DataOptions::default())
}

/// Describes logs as they are read with some options.
pub fn survey_with(paths: &[impl AsRef<Path>], options: &DataOptions) -> Result<Survey, LogError> {
    let mut survey = Survey { tables: Vec::new(), notes: Vec::new() };
    let paths = files::expand(paths, &mut survey.notes)?;
    let describe = |path: &Path| {
        let contents =
            source::open(path, &Request::all(options)).map_err(|cause| files::at(path, cause))?;
        let mut notes = contents.notes;
        let tables =
            contents.tables.iter().map(|table| describe_table(table, path, options, &mut notes));
        Ok(Survey { tables: tables.collect(), notes })
    };
    let files: Vec<Result<Survey, LogError>> =
        paths.par_iter().map(|path| describe(path)).collect();
    for file in files {
        let file = file?;
        survey.tables.extend(file.tables);
        survey.notes.extend(file.notes);
    }
    survey.note_other_scales();
    Ok(survey)
}

fn describe_table(
    table: &Table,
    path: &Path,
    options: &DataOptions,
    notes: &mut Vec<Note>,
) -> TableSurvey {
    notes.extend_from_slice(&table.notes);
    let mut time = None;
    let runs = Clock::find(table, options, &[], notes).and_then(|clock| {
        time = clock.column;
        let (windows, skip_bad_rows) = (windows_of(options, path), options.skip_bad_rows);
        // Which columns are states is not known, but complete ones tell copies from coarse times.
        let is_complete =
            |column: &Column| column.doubt.is_none() && column.numbers().count() == table.rows;
        let states: Vec<usize> =
            (0..table.columns.len()).filter(|&at| is_complete(&table.columns[at])).collect();
        Splitter { table, clock: &clock, states: &states, windows, skip_bad_rows }.split(notes)
    });
    let runs = runs.map_err(|cause| notes.push(Note::new(&table.name, cause.to_string()))).ok();
    let mut columns = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let described = describe_column(column, runs.as_ref(), time == Some(index));
        let bad = column.values.iter().position(|&value| is_text(value));
        let fault = table
            .certain(index)
            .err()
            .or(bad.map(|row| table.bad_cell(row, index, "is not a number")));
        notes.extend(
            fault
                .filter(|_| described.is_signal)
                .map(|cause| Note::new(&table.name, cause.to_string())),
        );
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

fn describe_column(column: &Column, runs: Option<&Runs>, is_time: bool) -> ColumnSurvey {
    let range =
        column.numbers().map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let longest = runs.and_then(|runs| {
        Some(&runs.rows[runs.parts.iter().max_by_key(|part| part.len())?.clone()])
    });
    let rest = longest.map(|rows| {
        let tail = rows[rows.len() - rows.len().div_ceil(TAIL)..].iter();
        median(
            tail.map(|&row| column.values[row as usize])
                .filter(|value| value.is_finite())
                .collect(),
        )
    });
    let is_filled = 2 * column.numbers().count() > column.values.len();
    let is_clock = is_time || column.stamped || column.is_counter();
    ColumnSurvey {
        name: column.name.clone(),
        unit: if column.stamped {
            Some("s from the first row".to_owned())
        } else {
            column.unit.clone()
        },
        range,
        rest: rest.filter(|rest| rest.is_finite() && !is_clock),
        is_signal: is_filled && !is_clock && range.is_some_and(|[low, high]| low < high),
        header: column.header.clone(),
    }
}

impl Survey {
    /// A commented problem file with a state for each signal that all the logs have.
    pub fn problem_file(&self) -> String {
        template::problem_file(self)
    }

    /// A column of the first table, in each table that has it.
    pub(super) fn counterparts(&self, index: usize) -> impl Iterator<Item = Option<&ColumnSurvey>> {
        let first = &self.tables[0].columns;
        let name = first[index].name.to_lowercase();
        let by_name = self.tables[0].has_own_name(index);
        self.tables.iter().map(move |table| match by_name {
            true => table.columns.iter().find(|column| column.name.to_lowercase() == name),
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
            let usual = median(spans.iter().flatten().copied().collect());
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
    pub(super) fn has_own_name(&self, index: usize) -> bool {
        let name = self.columns[index].name.to_lowercase();
        !name.is_empty()
            && self.columns.iter().filter(|other| other.name.to_lowercase() == name).count() == 1
    }
}

/// Four significant digits.
fn rounded(value: f64) -> String {
    shown(value, value.abs())
}

/// A value with enough digits to resolve a thousandth of `span`.
pub(super) fn shown(value: f64, span: f64) -> String {
    let digits = if span > 0.0 { (value.abs() / span).log10().ceil() + 3.0 } else { 5.0 };
    let value: f64 =
        format!("{value:.*e}", digits.clamp(2.0, 16.0) as usize).parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e12).contains(&value.abs()) {
        format!("{}", value + 0.0)
    } else {
        format!("{value:e}")
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tables.iter().try_for_each(|table| writeln!(out, "{table}"))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }
}

impl fmt::Display for TableSurvey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n  {}", printable(&self.name), self.format)?;
        let plural = |count: usize, word: &str| {
            format!("{count} {word}{}", if count == 1 { "" } else { "s" })
        };
        let step =
            self.step.map(|step| format!(", a row every {} s", rounded(step))).unwrap_or_default();
        writeln!(out, "  {}, {}{step}", plural(self.rows, "row"), plural(self.runs, "run"))?;
        let label = |column: &ColumnSurvey| match &column.unit {
            Some(unit) => printable(&format!("{} [{unit}]", column.name)),
            None => printable(&column.name),
        };
        let width = self
            .columns
            .iter()
            .map(|column| label(column).chars().count())
            .max()
            .unwrap_or(0)
            .min(40);
        for (index, column) in self.columns.iter().enumerate() {
            write!(out, "  {:>3}  {:width$}  ", index + 1, label(column))?;
            let Some([low, high]) = column.range else {
                writeln!(out, "no numbers")?;
                continue;
            };
            let show = |value| shown(value, high - low);
            match column.rest {
                _ if low == high => writeln!(out, "always {}", show(low)),
                _ if self.time == Some(index) => {
                    writeln!(out, "{} to {}, the time", show(low), show(high))
                }
                Some(rest) => {
                    writeln!(out, "{} to {}, ends around {}", show(low), show(high), show(rest))
                }
                None => writeln!(out, "{} to {}", show(low), show(high)),
            }?;
        }
        Ok(())
    }
}
