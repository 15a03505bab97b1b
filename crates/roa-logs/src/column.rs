//! One column of a table, with the cells that held no number.

use crate::error::quoted;

/// Cells without a number are NaNs that say why, so that they cost no memory of their own.
pub(crate) const EMPTY: f64 = f64::from_bits(0x7ff8_0000_0000_e001);
pub(crate) const TEXT: f64 = f64::from_bits(0x7ff8_0000_0000_e002);

pub(crate) fn is_empty(value: f64) -> bool {
    value.to_bits() == EMPTY.to_bits()
}

pub(crate) fn is_text(value: f64) -> bool {
    value.to_bits() == TEXT.to_bits()
}

/// A column's header and cells.
#[derive(Debug, Clone, Default)]
pub(crate) struct TableColumn {
    pub(crate) header: String,
    /// The header without its unit.
    pub(crate) name: String,
    /// From the header or a row of units.
    pub(crate) unit: Option<String>,
    /// Another name that finds it, such as an array's full path.
    pub(crate) alias: Option<String>,
    /// Whether only its position tells what it holds.
    pub(crate) anonymous: bool,
    /// Whether the cells were times by their form or type, and are now seconds. Dates and clock
    /// times count from the first.
    pub(crate) stamped: bool,
    pub(crate) values: Vec<f64>,
    /// The row and text of the first cells that are not numbers.
    pub(crate) texts: Vec<(usize, String)>,
    /// A cell that leaves the meaning of the whole column in doubt.
    pub(crate) doubt: Option<Doubt>,
}

#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    pub row: usize,
    pub cell: String,
    pub problem: &'static str,
}

impl TableColumn {
    /// Splits a unit off a header such as `theta [rad]`, `theta (rad)` or `theta / rad`.
    pub(crate) fn headed(header: &str) -> Self {
        let header = header.trim();
        let bracketed = [('[', ']'), ('(', ')'), ('{', '}')]
            .into_iter()
            .find_map(|(open, close)| header.strip_suffix(close)?.split_once(open));
        let split = bracketed
            .or_else(|| header.split_once(" / "))
            .or_else(|| header.split_once(" in "))
            .map(|(name, unit)| (name.trim(), unit.trim()))
            .filter(|(name, unit)| !name.is_empty() && unit.parse::<usize>().is_err());
        Self {
            header: header.to_owned(),
            name: split.map_or(header, |(name, _)| name).to_owned(),
            unit: split.map(|(_, unit)| unit.to_owned()).filter(|unit| !unit.is_empty()),
            anonymous: header.is_empty(),
            ..Self::default()
        }
    }

    /// How well a name fits, where 0 is best.
    pub(crate) fn fit(&self, wanted: &str) -> Option<usize> {
        // A temperature that is missing must not be read from the time.
        if wanted == "T" && self.name == "t" {
            return None;
        }
        let loose = |name: &str| unspaced(name).to_lowercase();
        let names = self.names().enumerate();
        let ranks = names.filter(|(_, name)| !name.is_empty() && loose(name) == loose(wanted));
        ranks.map(|(rank, name)| if name == wanted { rank } else { rank + 3 }).min()
    }

    /// Whether a name fits with its letters in the same case.
    pub(crate) fn fits_in_case(&self, wanted: &str) -> bool {
        self.names().any(|name| unspaced(name) == unspaced(wanted))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.header, &self.name].into_iter().chain(&self.alias)
    }

    /// Its number and header, for a message.
    pub(crate) fn label(&self, index: usize) -> String {
        match self.header.as_str() {
            "" => format!("{}", index + 1),
            header => format!("{} {}", index + 1, quoted(header)),
        }
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().copied().filter(|value| value.is_finite())
    }

    /// Whether it counts rows.
    pub(crate) fn is_counter(&self) -> bool {
        let steps_by_one = self.values.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
        !self.stamped
            && self.values.first().is_some_and(|first| first.fract() == 0.0)
            && steps_by_one
    }
}

fn unspaced(name: &str) -> String {
    name.replace([' ', '_'], "")
}

/// How many steps between finite numbers go up, stay level and go down.
pub(crate) fn trend(values: &[f64]) -> [usize; 3] {
    let numbers = values.iter().filter(|value| value.is_finite());
    let mut counts = [0; 3];
    for (before, after) in numbers.clone().zip(numbers.skip(1)) {
        counts[usize::from(after <= before) + usize::from(after < before)] += 1;
    }
    counts
}

/// Whether numbers rise in equal steps, but for jitter and rounding.
pub(crate) fn is_even(values: &[f64]) -> bool {
    /// Times that were saved with few digits stray by up to this share of a step.
    const JITTER: f64 = 0.5;
    let [first, .., last] = *values else { return false };
    let step = (last - first) / (values.len() - 1) as f64;
    values
        .iter()
        .enumerate()
        .all(|(at, value)| (value - first - step * at as f64).abs() < JITTER * step)
}

/// Whether numbers rise as a clock does, but for a few repeats and resets.
pub(crate) fn increases(values: &[f64]) -> bool {
    let [up, level, down] = trend(values);
    up > 3 * (level + down)
}

/// Whether a header can only mean the time. A capital T is as often a temperature.
pub(crate) fn is_surely_time(column: &TableColumn) -> bool {
    column.name == "t" || column.name.eq_ignore_ascii_case("time")
}

/// Whether a header starts with t or time as a word, which `theta` and `torque` do not.
pub(crate) fn is_like_time(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("time")
        || name.strip_prefix('t').is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}
