//! A survey as the text that `roa init` shows.

use std::fmt;

use super::summary::{ColumnSurvey, Survey, TableSurvey};
use crate::error::printable;

/// Four significant digits.
pub(super) fn rounded(value: f64) -> String {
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
