//! Turning the cells of one column into numbers.

use super::number::{self, Marks};
use super::stamp::Stamps;
use crate::column::{Doubt, EMPTY, TEXT, TableColumn};
use crate::layout::DecimalMark;

/// A column of labels would otherwise be kept whole, for messages that quote one cell.
const TEXTS_KEPT: usize = 1000;

pub(super) struct Filler {
    pub column: usize,
    decimal: Option<DecimalMark>,
    values: Vec<f64>,
    texts: Vec<(usize, String)>,
    marks: Marks,
    stamps: Stamps,
    /// Whether the column holds dates and times, once its first readable cell has shown it.
    stamped: Option<bool>,
    doubt: Option<Doubt>,
}

impl Filler {
    pub fn new(column: usize, decimal: Option<DecimalMark>) -> Self {
        let (values, texts, marks, stamps) = Default::default();
        Self { column, decimal, values, texts, marks, stamps, stamped: None, doubt: None }
    }

    pub fn add(&mut self, cell: &str) {
        let row = self.values.len();
        let value = if cell.is_empty() {
            Some(EMPTY)
        } else {
            self.number(row, cell).or_else(|| self.stamp(row, cell))
        };
        if value.is_none() && self.texts.len() < TEXTS_KEPT {
            self.texts.push((row, cell.to_owned()));
        }
        self.values.push(value.unwrap_or(TEXT));
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn remove_last(&mut self) {
        self.values.pop();
        self.texts.pop_if(|(row, _)| *row == self.values.len());
    }

    fn number(&mut self, row: usize, cell: &str) -> Option<f64> {
        // Nearly every cell of a long log takes this way.
        if self.marks.sure[DecimalMark::Point as usize]
            && let Ok(value) = cell.parse()
        {
            return Some(value);
        }
        if self.stamped == Some(true) {
            return None;
        }
        let number = number::parse(cell, self.decimal)?;
        self.marks.add(&number, row, cell);
        self.stamped = self.stamped.or(number.value.is_finite().then_some(false));
        Some(number.value)
    }

    fn stamp(&mut self, row: usize, cell: &str) -> Option<f64> {
        if self.stamped == Some(false) {
            return None;
        }
        let seconds = self.stamps.seconds(cell)?;
        self.stamped = Some(true);
        if self.stamps.is_ambiguous && self.doubt.is_none() {
            let problem = "may have the day or the month first: write dates as 2024-01-31";
            self.doubt = Some(Doubt { row, cell: cell.to_owned(), problem });
        }
        Some(seconds)
    }
}

/// Moves the numbers into their columns, and tells whether any had a decimal comma.
pub(super) fn finish(fillers: Vec<Filler>, columns: &mut [TableColumn], separator: u8) -> bool {
    let has_commas = fillers.iter().any(|filler| filler.marks.has_commas());
    let [points, commas] = [0, 1].map(|mark| fillers.iter().any(|filler| filler.marks.sure[mark]));
    let usual = [points || separator == b',' && !commas, commas];
    for filler in fillers {
        let column = &mut columns[filler.column];
        column.doubt =
            filler.doubt.or(filler.marks.doubt(usual).filter(|_| filler.decimal.is_none()));
        column.stamped = filler.stamped == Some(true);
        (column.values, column.texts) = (filler.values, filler.texts);
    }
    has_commas
}
