//! The separator, the header and the start of the data, from a file's first lines.

use super::cells::{Cells, SEPARATORS, SPACES, comment, is_placeholder};
use super::number;
use super::stamp::Stamps;
use crate::logs::column::Column;
use crate::logs::layout::TimeUnit;
use crate::logs::limits;

/// Units that are common in a row of their own, beside those of time.
const UNITS: [&str; 28] = [
    "-", "%", "°", "rad", "deg", "degrees", "rpm", "Hz", "m", "cm", "mm", "V", "mV", "kV", "A",
    "mA", "W", "kW", "MW", "N", "Nm", "K", "°C", "Pa", "bar", "pu", "kg", "Volt",
];

pub(super) struct Dialect {
    pub separator: u8,
    pub columns: Vec<Column>,
    /// Indices of lines.
    pub header: Option<usize>,
    pub units: Option<usize>,
    pub data: usize,
    /// Whether some line is mostly numbers, and has several.
    pub has_numbers: bool,
    /// Compared in order: the characters read as numbers, and whether the header fits them.
    score: (usize, bool),
}

/// A line that is not blank, under one separator.
struct Row {
    index: usize,
    is_comment: bool,
    cells: Vec<String>,
    numeric: Vec<bool>,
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
        Some(Self { index, is_comment: comment.is_some(), cells, numeric })
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.numeric.get(column) == Some(&true)
    }

    fn is_text(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| !cell.is_empty()) && !self.numeric[column]
    }

    fn numbers(&self) -> usize {
        if self.is_comment { 0 } else { self.numeric.iter().filter(|&&numeric| numeric).count() }
    }

    fn is_rule(&self) -> bool {
        self.cells.iter().all(|cell| cell.chars().all(|letter| "-=_:*".contains(letter)))
    }

    fn has_placeholders(&self) -> bool {
        !self.is_comment && self.cells.iter().all(|cell| cell.is_empty() || is_placeholder(cell))
    }

    fn is_units(&self) -> bool {
        let is_sure = |cell: &String| {
            cell.starts_with(['[', '('])
                || TimeUnit::parse(cell).is_some_and(|_| cell != "h" && cell != "d")
        };
        let is_likely = |cell: &&String| {
            cell.is_empty() || cell.contains('/') || UNITS.contains(&cell.as_str())
        };
        self.cells.iter().any(is_sure)
            || 2 * self.cells.iter().filter(is_likely).count() > self.cells.len()
    }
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

    fn with(separator: u8, head: &[String]) -> Option<Self> {
        let mut splitter = Cells::new(separator);
        let lines = head.iter().enumerate().filter(|(_, line)| !line.starts_with("sep="));
        let rows: Vec<Row> =
            lines.filter_map(|(index, line)| Row::new(index, line, &mut splitter)).collect();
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
        let columns = columns(
            names,
            units,
            if header.is_some() {
                names.len()
            } else {
                first.cells.len().max(numeric[numeric.len() - 1] + 1)
            },
        );
        let numbers = data.iter().flat_map(|row| row.cells.iter().zip(&row.numeric));
        let characters =
            numbers.filter(|(_, numeric)| **numeric).flat_map(|(cell, _)| cell.bytes());
        Some(Self {
            separator,
            header: header.as_ref().map(|(row, _)| row.index),
            units: units.map(|row| row.index),
            data: start,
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
    for units in (1..worded.len()).rev().take(2).filter(|&at| worded[at].is_units()) {
        let header = best(&worded[units - 1..units])
            .filter(|(row, _)| row.is_comment == worded[units].is_comment);
        if header.as_ref().is_some_and(|(row, _)| {
            row.cells.len() >= worded[units].cells.len() && !row.cells[1..].contains(&String::new())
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

fn columns(names: &[String], units: Option<&Row>, count: usize) -> Vec<Column> {
    let column = |at: usize| {
        let mut column = Column::headed(names.get(at).map_or("", String::as_str));
        if let Some(cell) = units.and_then(|row| row.cells.get(at)).filter(|cell| !cell.is_empty())
        {
            let unit = Some(cell.trim_matches(['[', ']', '(', ')'])).filter(|&unit| unit != "-");
            column.unit = unit.map(str::to_owned).or(column.unit);
            // Names such as V and A pass for units.
            column.alias = Some(cell.clone());
        }
        column
    };
    (0..count).map(column).collect()
}
