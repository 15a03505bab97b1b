//! The start and step that an oscilloscope writes above its samples, in place of their times.

use crate::column::{TableColumn, is_even};

/// Sample `n` was taken at `start + n * step` seconds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Timebase {
    pub start: f64,
    /// NaN if it is written in a way that cannot be read.
    pub step: f64,
    /// The line that gives the step, from 1.
    pub line: usize,
}

impl Timebase {
    /// Whether a column numbers the samples, of which a few may be missing.
    pub fn is_index(column: &TableColumn) -> bool {
        let steps = column.numbers().zip(column.numbers().skip(1));
        let by_one = steps.filter(|(before, after)| after - before == 1.0).count();
        !column.stamped
            && column.numbers().all(|value| value.fract() == 0.0)
            && 2 * by_one >= column.numbers().count().max(1)
    }

    /// Whether a rising column could be the samples' numbers or times, and not just a signal.
    pub fn may_be_clock(column: &TableColumn) -> bool {
        Self::is_index(column) || is_even(&column.values)
    }
}
