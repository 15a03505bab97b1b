//! Numbers with either decimal mark, and whether a column's marks can be trusted.

use crate::column::Doubt;
use crate::layout::DecimalMark;

/// A number as it was written.
pub(super) struct Number {
    pub value: f64,
    pub mark: Option<DecimalMark>,
    /// Whether the mark could as well group thousands, as in 1,250.
    pub may_group: bool,
}

pub(super) fn parse(cell: &str, decimal: Option<DecimalMark>) -> Option<Number> {
    if decimal != Some(DecimalMark::Comma)
        && let Ok(value) = cell.parse()
    {
        let mark = cell.contains('.').then_some(DecimalMark::Point);
        return Some(Number { value, mark, may_group: is_grouped(cell, '.') });
    }
    // Typographic minus signs and Fortran's exponents.
    let plain = |letter| match letter {
        '−' | '–' => '-',
        'D' | 'd' => 'e',
        '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => ' ',
        other => other,
    };
    let cell: String = cell.chars().map(plain).collect();
    let last = cell.chars().rfind(|&letter| letter == '.' || letter == ',');
    let symbol = match (decimal, last) {
        (Some(DecimalMark::Comma), _) | (None, Some(',')) => ',',
        _ => '.',
    };
    let (whole, fraction) = cell.split_at(cell.rfind(symbol).unwrap_or(cell.len()));
    let group = whole.chars().find(|letter| [' ', '.', ','].contains(letter));
    if group.is_some_and(|group| group == symbol || !is_grouped(whole, group)) || fraction == "," {
        return None;
    }
    let value = (whole.replace([' ', '.', ','], "") + &fraction.replace(',', ".")).parse().ok()?;
    let mark = if symbol == ',' { DecimalMark::Comma } else { DecimalMark::Point };
    Some(Number {
        value,
        mark: (!fraction.is_empty()).then_some(mark),
        may_group: is_grouped(&cell, symbol),
    })
}

/// Whether some text is a whole number with its thousands set apart.
fn is_grouped(text: &str, separator: char) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let ends_in_three = text.len() > 4 && text.as_bytes()[text.len() - 4] == separator as u8;
    let mut parts = text.trim_start_matches(['-', '+']).split(separator);
    ends_in_three
        && parts.next().is_some_and(|first| {
            (1..=3).contains(&first.len()) && !first.starts_with('0') && digits(first)
        })
        && parts.all(|part| part.len() == 3 && digits(part))
}

/// The use of each decimal mark in one column.
#[derive(Default)]
pub(super) struct Marks {
    /// The row and text of the first cell with a point, and with a comma.
    first: [Option<(usize, String)>; 2],
    /// Whether some point, and some comma, can only have been a decimal mark.
    pub sure: [bool; 2],
}

impl Marks {
    pub fn add(&mut self, number: &Number, row: usize, cell: &str) {
        if let Some(mark) = number.mark {
            self.first[mark as usize].get_or_insert_with(|| (row, cell.to_owned()));
            self.sure[mark as usize] |= !number.may_group;
        }
    }

    pub fn has_commas(&self) -> bool {
        self.first[DecimalMark::Comma as usize].is_some()
    }

    /// `usual` tells which marks the rest of the file speaks for.
    pub fn doubt(self, usual: [bool; 2]) -> Option<Doubt> {
        const MIXED: &str = "has another decimal mark than other cells of its column: \
            correct it, or set `decimal` under [data] to \".\" or \",\" if it groups thousands";
        const GROUPED: &str = "may be a fraction or a number of thousands: \
            save it without thousands separators and with the other cells' decimal mark, \
            or for logs set `decimal` under [data] to \".\" or \",\"";
        let ((row, cell), problem) = match self.first {
            [Some(point), Some(comma)] => match self.sure {
                [true, false] => (comma, MIXED),
                [false, true] => (point, MIXED),
                _ => (point.max(comma), MIXED),
            },
            [Some(point), None] if !self.sure[0] && usual == [false, true] => (point, GROUPED),
            [None, Some(comma)] if !self.sure[1] && usual == [true, false] => (comma, GROUPED),
            _ => return None,
        };
        Some(Doubt { row, cell, problem })
    }
}
