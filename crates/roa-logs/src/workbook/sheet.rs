//! A sheet as text: a line for each row, and a tab after each cell.

use std::iter::repeat_n;

use calamine::Data;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use crate::error::{LogFault, damaged, printable};
use crate::layout::DecimalMark;
use crate::limits::{self, Limit};

/// The day that spreadsheets count from.
const EPOCH: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);
/// Fewer days than this are a time of day or a duration, since nothing was logged before 1905.
const FIRST_DATE: f64 = 2000.0;
/// A date that is saved as 15 digits of days is off by up to this many microseconds.
const DATE_ROUNDING: f64 = 5.0;

pub(super) struct SheetText {
    text: String,
    /// The row and column that come next.
    next: (usize, usize),
    /// The bytes of earlier sheets.
    spent: usize,
    limit: Limit,
    decimal: Option<DecimalMark>,
}

impl SheetText {
    pub fn new(limit: Limit, decimal: Option<DecimalMark>) -> Self {
        Self { text: String::new(), next: (0, 0), spent: 0, limit, decimal }
    }

    /// Adds a cell after the earlier ones. It keeps its place, so that messages give the sheet's own.
    pub fn add(&mut self, row: usize, column: usize, cell: &Data) -> Result<(), LogFault> {
        if *cell == Data::Empty {
            return Ok(());
        } else if (row, column) < self.next {
            return Err(damaged("a sheet's cells are out of order"));
        }
        limits::COLUMNS.check(column + 1)?;
        let (cell, rows) = (self.written(cell), row - self.next.0);
        let tabs = if rows == 0 { column - self.next.1 } else { column };
        self.limit.check(self.spent + self.text.len() + rows + tabs + cell.len())?;
        self.text.extend(repeat_n('\n', rows).chain(repeat_n('\t', tabs)));
        self.text.extend([&cell, "\t"]);
        self.next = (row, column + 1);
        Ok(())
    }

    /// Ends a sheet.
    pub fn take(&mut self) -> String {
        (self.spent, self.next) = (self.spent + self.text.len(), (0, 0));
        std::mem::take(&mut self.text)
    }

    fn written(&self, cell: &Data) -> String {
        match cell {
            // With an exponent, 1.125 cannot pass for thousands.
            Data::Float(value) if self.decimal == Some(DecimalMark::Comma) => {
                format!("{value:e}").replace('.', ",")
            }
            Data::Float(value) => format!("{value:e}"),
            Data::DateTime(time) => stamp(time.as_f64()).unwrap_or_else(|| "#NUM!".to_owned()),
            Data::DurationIso(text) if let Ok(time) = text.parse() => clock(time),
            cell => match printable(&cell.to_string()) {
                text if text.contains('"') => format!("\"{}\"", text.replace('"', "\"\"")),
                text => text,
            },
        }
    }
}

/// A date or a time, from a number of days.
fn stamp(days: f64) -> Option<String> {
    let micros = days * 86_400e6;
    let millis = (micros / 1e3).round() * 1e3;
    let is_rounded = days >= FIRST_DATE && (micros - millis).abs() <= DATE_ROUNDING;
    let time = SignedDuration::from_micros(if is_rounded { millis } else { micros.round() } as i64);
    if days < FIRST_DATE {
        return Some(clock(time));
    }
    Some(EPOCH.checked_add(time).ok()?.to_string())
}

fn clock(time: SignedDuration) -> String {
    let sign = if time.is_negative() { "-" } else { "" };
    let (seconds, nanos) = (time.as_secs().unsigned_abs(), time.subsec_nanos().unsigned_abs());
    format!("{sign}{}:{:02}:{:02}.{nanos:09}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
