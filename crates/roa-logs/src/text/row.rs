//! A file's first lines as rows of cells, and what kind of row each looks like.

use std::ops::Range;

use super::cells::{Cells, comment, is_placeholder};
use super::number;
use super::stamp::Stamps;
use crate::column::is_like_time;
use crate::layout::TimeUnit;
use crate::limits;

/// A quoted cell that runs over more lines than this is a stray quote swallowing the data.
pub(super) const QUOTED_LINES: usize = 20;

/// Units that are common in a row of their own, beside those of time.
const UNITS: [&str; 28] = [
    "-", "%", "°", "rad", "deg", "degrees", "rpm", "Hz", "m", "cm", "mm", "V", "mV", "kV", "A",
    "mA", "W", "kW", "MW", "N", "Nm", "K", "°C", "Pa", "bar", "pu", "kg", "Volt",
];

/// A line that is not blank, under one separator.
pub(super) struct Row {
    pub index: usize,
    pub is_comment: bool,
    /// Whether its place shows it to be the row of units, whatever it says.
    pub is_known_units: bool,
    pub cells: Vec<String>,
    pub numeric: Vec<bool>,
}

impl Row {
    fn new(index: usize, line: &str, splitter: &mut Cells) -> Option<Self> {
        let comment = comment(line, splitter.separator);
        splitter.split(comment.unwrap_or(line));
        let mut cells: Vec<String> =
            splitter.iter().take(limits::COLUMNS.most + 1).map(str::to_owned).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        let is_numeric = |cell: &String| {
            number::parse(cell, None).is_some() || Stamps::default().seconds(cell).is_some()
        };
        let numeric = cells.iter().map(is_numeric).collect();
        Some(Self { index, is_comment: comment.is_some(), is_known_units: false, cells, numeric })
    }

    /// Empties some cells. A row ends with its last cell that is not empty.
    pub fn clear(&mut self, cells: Range<usize>) {
        self.cells[cells.clone()].fill(String::new());
        self.numeric[cells].fill(false);
        let count = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        self.cells.truncate(count);
        self.numeric.truncate(count);
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.numeric.get(column) == Some(&true)
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty()) && !self.numeric[column]
    }

    pub fn numbers(&self) -> usize {
        if self.is_comment { 0 } else { self.numeric.iter().filter(|&&numeric| numeric).count() }
    }

    pub fn is_rule(&self) -> bool {
        self.cells.iter().all(|cell| cell.chars().all(|letter| "-=_:*".contains(letter)))
    }

    pub fn has_placeholders(&self) -> bool {
        !self.is_comment && self.cells.iter().all(|cell| cell.is_empty() || is_placeholder(cell))
    }

    pub fn is_units(&self, margin: usize) -> bool {
        let is_likely = |cell: &&String| {
            cell.is_empty() || cell.contains('/') || UNITS.contains(&cell.as_str())
        };
        let cells = self.cells.get(margin..).unwrap_or_default();
        self.is_known_units
            || cells.iter().any(|cell| is_surely_unit(cell))
            || 2 * cells.iter().filter(is_likely).count() > cells.len()
    }

    /// Whether a row that passes for units could be the header itself, as `t,V,A` could.
    pub fn may_be_names(&self) -> bool {
        let is_unit = |cell: &String| is_surely_unit(cell) || cell.contains('/') || cell == "-";
        self.cells.iter().any(|cell| is_like_time(cell)) || !self.cells.iter().any(is_unit)
    }
}

fn is_surely_unit(cell: &str) -> bool {
    cell.starts_with(['[', '('])
        || TimeUnit::parse(cell).is_some_and(|_| cell != "h" && cell != "d")
}

/// The rows that are not blank, and the lines that were joined to the one before.
pub(super) fn rows(separator: u8, head: &[String]) -> (Vec<Row>, Vec<usize>) {
    let (mut splitter, mut rows, mut continued) = (Cells::new(separator), Vec::new(), Vec::new());
    let mut index = 0;
    while index < head.len() {
        // A title's stray quote must not swallow a quoted header.
        let (mut line, mut last) = (head[index].clone(), index);
        while comment(&line, separator).is_none() && !splitter.split(&line) {
            last += 1;
            match head
                .get(last)
                .filter(|next| !next.starts_with('"') && last - index <= QUOTED_LINES)
            {
                Some(next) => line.extend([" ", next]),
                None => {
                    (line, last) = (head[index].clone(), index);
                    break;
                }
            }
        }
        if !head[index].starts_with("sep=") {
            rows.extend(Row::new(index, &line, &mut splitter));
        }
        continued.extend(index + 1..=last);
        index = last + 1;
    }
    (rows, continued)
}
