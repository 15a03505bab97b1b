//! Delimited text, read line by line.

mod cells;
mod dialect;
mod fill;
mod lines;
mod number;
mod row;
mod settings;
mod stamp;
mod total;

use std::io::Read;

use self::cells::{Cells, SEPARATORS, SPACES, comment, is_placeholder};
use self::dialect::Dialect;
use self::fill::Filler;
use self::lines::Lines;
use self::row::QUOTED_LINES;
use crate::error::{LogFault, quoted};
use crate::limits;
use crate::notes::LineCount;
use crate::request::Request;
use crate::table::Table;

/// A binary file shows itself within this many lines. Later, a NUL spoils only its own cell.
const TEXT_LINES: usize = 10;

/// Whether a text file starts with a table of numbers.
pub(crate) fn holds_numbers(source: &mut dyn Read) -> Result<bool, LogFault> {
    Ok(Dialect::find(&Lines::new(source).head()?).is_some_and(|dialect| dialect.has_numbers))
}

pub(crate) fn read(
    name: &str,
    source: &mut dyn Read,
    request: &Request,
) -> Result<Table, LogFault> {
    let mut lines = Lines::new(source);
    let head = lines.head()?;
    if let Some(index) = head.iter().take(TEXT_LINES).position(|line| line.contains('\0')) {
        return Err(LogFault::Unsupported(format!(
            "line {} has a NUL byte, so this is not text, and it is no workbook, MATLAB v5 file or NumPy array: export it as CSV in UTF-8",
            index + 1
        )));
    }
    let dialect =
        Dialect::find(&head).ok_or_else(|| LogFault::NoData("the file is empty".to_owned()))?;
    let between = SEPARATORS.iter().find(|(byte, _)| *byte == dialect.separator);
    let format = format!("text with {} between cells", between.map_or("", |(_, word)| word));
    let table = Table { name: name.to_owned(), format, is_text: true, ..Table::default() };
    fill(table, dialect, &head, lines, request)
}

/// Reads a sheet whose cells were each written out with a tab after them, unless it has no numbers.
pub(crate) fn read_sheet(
    name: String,
    format: &str,
    mut source: &[u8],
    request: &Request,
) -> Result<Option<Table>, LogFault> {
    let mut lines = Lines::new(&mut source);
    let head = lines.head()?;
    let Some(dialect) = Dialect::with(b'\t', &head).filter(Dialect::has_data) else {
        return Ok(None);
    };
    let table = Table { name, format: format.to_owned(), ..Table::default() };
    fill(table, dialect, &head, lines, request).map(Some)
}

/// Gives a table, which has its name and format, the rows in `head` and in the `lines` after it.
fn fill(
    table: Table,
    dialect: Dialect,
    head: &[String],
    mut lines: Lines,
    request: &Request,
) -> Result<Table, LogFault> {
    limits::COLUMNS.check(dialect.columns.len())?;
    let mut body = Body::new(&dialect, head, request);
    for (index, line) in head.iter().enumerate() {
        if index >= dialect.data {
            body.add(index + 1, line)?;
        } else if dialect.continued.contains(&index) {
            body.skipped.continued.add(index + 1);
        } else if Some(index) != dialect.header
            && Some(index) != dialect.units
            && !line.trim().is_empty()
        {
            body.skipped.titles.add(index + 1);
        }
    }
    while let Some((number, line)) = lines.next()? {
        body.add(number, line)?;
    }
    body.finish(table, dialect)
}

#[derive(Default)]
struct Skipped {
    titles: LineCount,
    empty: LineCount,
    comments: LineCount,
    headers: LineCount,
    extras: LineCount,
    continued: LineCount,
    total: LineCount,
}

/// The rows below the header, as they arrive.
struct Body<'a> {
    cells: Cells,
    width: usize,
    /// The lines of the header and the units, which come again in files that were joined.
    headers: Vec<&'a str>,
    fillers: Vec<Filler>,
    rows: usize,
    lines: Vec<(usize, usize)>,
    /// The number and text of a row whose quote is still open.
    open: Option<(usize, String)>,
    /// The number and text of the last row.
    last: (usize, String),
    skipped: Skipped,
}

impl<'a> Body<'a> {
    fn new(dialect: &Dialect, head: &'a [String], request: &Request) -> Self {
        let width = dialect.columns.len();
        let mut needed = (request.needed)(&dialect.columns).unwrap_or_else(|| (0..width).collect());
        needed.sort_unstable();
        needed.dedup();
        Self {
            cells: Cells::new(dialect.separator),
            width,
            headers: dialect
                .header
                .iter()
                .chain(&dialect.units)
                .map(|&at| head[at].as_str())
                .collect(),
            fillers: needed
                .into_iter()
                .map(|column| Filler::new(column, request.options.decimal))
                .collect(),
            rows: 0,
            lines: Vec::new(),
            open: None,
            last: (0, String::new()),
            skipped: Skipped::default(),
        }
    }

    fn add(&mut self, number: usize, line: &str) -> Result<(), LogFault> {
        if let Some((first, start)) = self.open.take() {
            if number - first > QUOTED_LINES {
                return Err(unclosed(first));
            }
            self.skipped.continued.add(number);
            return self.add(first, &format!("{start} {line}"));
        }
        if comment(line, self.cells.separator).is_some() {
            self.skipped.comments.add(number);
        } else if self.headers.contains(&line.trim_start_matches('\u{feff}')) {
            self.skipped.headers.add(number);
        } else if !self.cells.split(line) {
            self.open = Some((number, line.to_owned()));
        } else if self.cells.iter().all(str::is_empty) {
            self.skipped.empty.add(number);
        } else if self.is_remark() {
            self.skipped.comments.add(number);
        } else {
            self.add_row(number)?;
            self.last.0 = number;
            line.clone_into(&mut self.last.1);
        }
        Ok(())
    }

    /// Whether the line is words with no cells beside them, such as "End of run 2".
    fn is_remark(&self) -> bool {
        let first = self.cells.get(0);
        let is_word = |cell: &str| number::parse(cell, None).is_none() && !is_placeholder(cell);
        let stands_alone = || match self.cells.separator {
            SPACES => self.cells.iter().all(is_word),
            _ => self.cells.iter().skip(1).all(str::is_empty) && is_word(first),
        };
        self.width > 1 && !first.starts_with(|c: char| c.is_ascii_digit()) && stands_alone()
    }

    fn add_row(&mut self, number: usize) -> Result<(), LogFault> {
        if self.cells.count() != self.width {
            self.check_width(number)?;
        }
        if self.lines.last().is_none_or(|(row, line)| line + self.rows - row != number) {
            self.lines.push((self.rows, number));
        }
        self.rows += 1;
        limits::CELLS.check(self.rows * self.fillers.len())?;
        for filler in &mut self.fillers {
            filler.add(self.cells.get(filler.column));
        }
        Ok(())
    }

    /// Rows may be ragged, unless that could mean that their cells have shifted.
    fn check_width(&mut self, line: usize) -> Result<(), LogFault> {
        let (cells, width) = (&self.cells, self.width);
        let extra = cells.iter().skip(width).find(|cell| !cell.is_empty());
        let is_digits =
            |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
        let may_be_cut = |&at: &usize| {
            is_digits(cells.get(at).trim_start_matches('-'))
                && cells.get(at + 1).starts_with(|c: char| c.is_ascii_digit())
        };
        let has_extra_number = extra.is_some_and(|cell| number::parse(cell, None).is_some());
        let cut = (0..width).find(may_be_cut).filter(|_| has_extra_number);
        let why = match (cells.separator, cut) {
            (b',', Some(at)) => {
                let number = quoted(&format!("{},{}", cells.get(at), cells.get(at + 1)));
                format!("if {number} is one number, save the file with semicolons between cells")
            }
            (SPACES, _) if cells.count() < width || has_extra_number => {
                "with spaces between cells there is no telling which is which".to_owned()
            }
            _ => {
                if extra.is_some() {
                    self.skipped.extras.add(line);
                }
                return Ok(());
            }
        };
        Err(LogFault::Line {
            line,
            problem: format!("{} cells for {width} columns; {why}", cells.count()),
        })
    }

    fn finish(mut self, table: Table, dialect: Dialect) -> Result<Table, LogFault> {
        if let Some((line, _)) = self.open {
            return Err(unclosed(line));
        }
        self.cells.split(&self.last.1);
        if total::is_total(&self.cells, &self.fillers) {
            self.fillers.iter_mut().for_each(Filler::remove_last);
            self.rows -= 1;
            self.skipped.total.add(self.last.0);
        }
        let Dialect { separator, mut columns, header, units, timebase, .. } = dialect;
        let has_commas = fill::finish(self.fillers, &mut columns, separator);
        let word = table.line_word();
        let format = [
            Some(table.format),
            has_commas.then(|| "decimal commas".to_owned()),
            Some(
                header.map_or("no header".to_owned(), |at| format!("header on {word} {}", at + 1)),
            ),
            units.map(|index| format!("units on {word} {}", index + 1)),
        ];
        let reasons = [
            (self.skipped.titles, "skipped above the data"),
            (self.skipped.empty, "skipped as empty"),
            (self.skipped.comments, "skipped as a comment"),
            (self.skipped.headers, "skipped as a repeat of the header"),
            (self.skipped.extras, "cells past the last column are ignored"),
            (self.skipped.continued, "read as part of a quoted cell"),
            (self.skipped.total, "skipped as the total of the rows above"),
        ];
        Ok(Table {
            format: format.into_iter().flatten().collect::<Vec<_>>().join(", "),
            columns,
            rows: self.rows,
            lines: self.lines,
            timebase,
            notes: reasons
                .iter()
                .filter_map(|(tally, why)| tally.note(&table.name, why, word))
                .collect(),
            ..table
        })
    }
}

fn unclosed(line: usize) -> LogFault {
    LogFault::Line { line, problem: "a quote is never closed".to_owned() }
}
