//! The separator, the header and the start of the data, from a file's first lines.

use super::cells::{SEPARATORS, SPACES};
use super::row::{Row, rows};
use super::settings::take_timebase;
use crate::column::TableColumn;
use crate::timebase::Timebase;

pub(super) struct Dialect {
    pub separator: u8,
    pub columns: Vec<TableColumn>,
    /// Indices of lines.
    pub header: Option<usize>,
    pub units: Option<usize>,
    pub data: usize,
    /// The lines that go on with a quoted cell.
    pub continued: Vec<usize>,
    pub timebase: Option<Timebase>,
    /// Whether some line is mostly numbers, and has several.
    pub has_numbers: bool,
    /// Compared in order: the characters read as numbers, and whether the header fits them.
    score: (usize, bool),
}

impl Dialect {
    /// The reading under which most of the text is numbers, or `None` if all lines are blank.
    pub fn find(head: &[String]) -> Option<Self> {
        let occurs = |separator: u8| head.iter().any(|line| line.contains(char::from(separator)));
        let separators = SEPARATORS.map(|(separator, _)| separator).into_iter();
        let readings = separators.filter(|&separator| separator == SPACES || occurs(separator));
        readings
            .filter_map(|separator| Self::with(separator, head))
            .rev()
            .max_by_key(|dialect| dialect.score)
    }

    pub fn with(separator: u8, head: &[String]) -> Option<Self> {
        let (mut rows, continued) = rows(separator, head);
        let timebase = take_timebase(&mut rows);
        let data: Vec<&Row> = rows.iter().filter(|row| row.numbers() > 0).collect();
        let is_split =
            |row: &Row| separator == SPACES || head[row.index].contains(char::from(separator));
        if data.is_empty() {
            return Self::without_data(separator, &rows).filter(|_| rows.iter().any(is_split));
        }
        // Titles and settings are at the top, so the later rows show which columns hold numbers.
        let later = &data[data.len() / 2..];
        later.iter().find(|row| is_split(row))?;
        let width = later.iter().map(|row| row.cells.len()).max()?;
        let filled = |column| later.iter().filter(|row| row.is_numeric(column)).count();
        let most = (0..width).map(filled).max()?;
        let numeric: Vec<usize> = (0..width).filter(|&column| 2 * filled(column) > most).collect();
        let count = |row: &Row, test: fn(&Row, usize) -> bool| {
            numeric.iter().filter(|&&at| test(row, at)).count()
        };
        let is_clean = |row: &&&Row| {
            count(row, Row::is_text) == 0 && count(row, Row::is_numeric) >= numeric.len().min(2)
        };
        let is_full = |row: &&&Row| count(row, Row::is_numeric) == numeric.len();
        let first =
            data.iter().find(is_full).or_else(|| data.iter().find(is_clean)).unwrap_or(&later[0]);

        let above: Vec<&Row> = rows.iter().take_while(|row| row.index < first.index).collect();
        let (header, units) = header_rows(&above, &numeric, first, separator);
        // A damaged first row is data all the same, so that it is reported and not lost.
        let top = units.or(header.as_ref().map(|(row, _)| *row));
        let is_data = |row: &&&Row| match top {
            Some(top) => row.index > top.index && (row.numbers() > 0 || row.has_placeholders()),
            None => 2 * row.numbers() >= numeric.len() && row.cells.len() == first.cells.len(),
        };
        let start = above.iter().find(is_data).unwrap_or(first).index;

        let names = header.as_ref().map_or(&[][..], |(_, names)| names);
        let nameless = first.cells.len().max(numeric[numeric.len() - 1] + 1);
        let columns = columns(names, units, if header.is_some() { names.len() } else { nameless });
        let numbers = data.iter().flat_map(|row| row.cells.iter().zip(&row.numeric));
        let characters =
            numbers.filter(|(_, numeric)| **numeric).flat_map(|(cell, _)| cell.bytes());
        Some(Self {
            separator,
            header: header.as_ref().map(|(row, _)| row.index),
            units: units.map(|row| row.index),
            data: start,
            continued,
            timebase,
            has_numbers: data
                .iter()
                .any(|row| row.numbers() > 1 && 2 * row.numbers() > row.cells.len()),
            score: (
                characters.filter(u8::is_ascii_alphanumeric).count(),
                names.len() == first.cells.len(),
            ),
            columns,
        })
    }

    /// Whether any cell is a number.
    pub fn has_data(&self) -> bool {
        self.score.0 > 0
    }

    fn without_data(separator: u8, rows: &[Row]) -> Option<Self> {
        let header = rows.iter().rev().max_by_key(|row| (!row.is_comment, row.cells.len()))?;
        let names =
            if separator == SPACES { join_units(&header.cells) } else { header.cells.clone() };
        Some(Self {
            separator,
            columns: columns(&names, None, names.len()),
            header: Some(header.index),
            units: None,
            data: header.index + 1,
            continued: Vec::new(),
            timebase: None,
            has_numbers: false,
            score: (0, false),
        })
    }
}

/// The header with its names, and the row of units below it.
fn header_rows<'a>(
    above: &[&'a Row],
    numeric: &[usize],
    first: &Row,
    separator: u8,
) -> (Option<(&'a Row, Vec<String>)>, Option<&'a Row>) {
    let is_words = |row: &&&Row| {
        !row.is_rule() && !row.has_placeholders() && !numeric.iter().any(|&at| row.is_numeric(at))
    };
    let worded: Vec<&Row> = above.iter().filter(is_words).copied().collect();
    let names = |row: &Row| {
        let names = if separator == SPACES {
            spaced_names(&row.cells, first.cells.len())
        } else {
            row.cells.clone()
        };
        let named = numeric
            .iter()
            .filter(|&&at| names.get(at).is_some_and(|name| !name.is_empty()))
            .count();
        // Any sentence splits at spaces, and a comment at commas, so those must fit exactly.
        let fits = names.len() == first.cells.len() || !(row.is_comment || separator == SPACES);
        (fits && (named >= numeric.len().min(2) || named == 1 && names[0].is_empty()))
            .then_some((named, names))
    };
    let best = |rows: &[&'a Row]| {
        let named = rows.iter().filter_map(|&row| Some((row, names(row)?)));
        named
            .max_by_key(|(row, (named, _))| (!row.is_comment, *named))
            .map(|(row, (_, names))| (row, names))
    };
    // A table need not start in a sheet's first column.
    let margin = first.cells.iter().take_while(|cell| cell.is_empty()).count();
    for units in (1..worded.len()).rev().take(2).filter(|&at| worded[at].is_units(margin)) {
        let header = best(&worded[units - 1..units])
            .filter(|(row, _)| row.is_comment == worded[units].is_comment);
        if header.as_ref().is_some_and(|(row, _)| {
            worded[units].is_known_units
                || row.cells.len() >= worded[units].cells.len()
                    && !row.cells.iter().skip(margin + 1).any(String::is_empty)
        }) {
            return (header, Some(worded[units]));
        }
    }
    (best(&worded), None)
}

/// The names above columns set apart by spaces, which people also write with commas.
fn spaced_names(words: &[String], wanted: usize) -> Vec<String> {
    let listed: Vec<String> = words.join(" ").split([',', ';']).map(str::to_owned).collect();
    if listed.len() == wanted && wanted > 1 { listed } else { join_units(words) }
}

/// Keeps `t [s]` together.
fn join_units(words: &[String]) -> Vec<String> {
    let names = words.chunk_by(|_, next| next.starts_with(['[', '(']));
    names.map(|parts| parts.join(" ")).collect()
}

fn columns(names: &[String], units: Option<&Row>, count: usize) -> Vec<TableColumn> {
    let may_be_names = units.is_some_and(Row::may_be_names);
    let column = |at: usize| {
        let mut column = TableColumn::headed(names.get(at).map_or("", String::as_str));
        if let Some(cell) = units.and_then(|row| row.cells.get(at)).filter(|cell| !cell.is_empty())
        {
            let unit = Some(cell.trim_matches(['[', ']', '(', ')'])).filter(|&unit| unit != "-");
            column.unit = unit.map(str::to_owned).or(column.unit);
            column.alias = may_be_names.then(|| cell.clone());
        }
        column
    };
    (0..count).map(column).collect()
}
