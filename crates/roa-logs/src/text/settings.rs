//! Finding an oscilloscope's timebase among the settings at the top of a file.

use super::number;
use super::row::Row;
use crate::column::TableColumn;
use crate::layout::TimeUnit;
use crate::timebase::Timebase;

/// Labels in lower case and letters alone. A sample rate is not among them, since it is the
/// converter's, and a file may hold only some of its samples.
const STEPS: [&str; 10] = [
    "increment",
    "xincrement",
    "xinc",
    "tinc",
    "deltax",
    "timeinterval",
    "sampleinterval",
    "samplinginterval",
    "sampleperiod",
    "samplingperiod",
];
const STARTS: [&str; 5] = ["start", "t0", "x0", "xorg", "xorigin"];

/// The start and the step, each with the index of its line.
#[derive(Default)]
struct Settings([Option<(f64, usize)>; 2]);

/// Takes the timebase out of the rows, so that it passes neither for a header nor for data.
pub(super) fn take_timebase(rows: &mut Vec<Row>) -> Option<Timebase> {
    let mut settings = Settings::default();
    for at in 0..rows.len() {
        if let [labels, values, data, ..] = &mut rows[at..] {
            settings.take_stacked(labels, values, data);
        }
        settings.take_inline(&mut rows[at]);
    }
    rows.retain(|row| !row.cells.is_empty());
    let [start, step] = settings.0;
    let start = start.map(|(start, _)| start).filter(|start| start.is_finite()).unwrap_or(0.0);
    step.map(|(step, index)| Timebase { start, step, line: index + 1 })
}

impl Settings {
    /// `X,CH1,Start,Increment` above `Sequence,Volt,0,2e-9`, with no data below the last two.
    fn take_stacked(&mut self, labels: &mut Row, values: &mut Row, data: &Row) {
        let columns = 0..labels.cells.len().min(values.cells.len());
        let (unused, used): (Vec<usize>, Vec<usize>) =
            columns.partition(|&at| data.cells.get(at).is_none_or(String::is_empty));
        if !used.iter().any(|&at| data.is_numeric(at))
            || used.iter().any(|&at| values.is_numeric(at))
        {
            return;
        }
        let found: Vec<_> =
            unused.iter().filter_map(|&at| Some((at, label(&labels.cells[at])?))).collect();
        for (at, (setting, unit)) in found.into_iter().rev() {
            let Some(value) = values.cells.get(at).filter(|value| !value.is_empty()) else {
                continue;
            };
            self.0[setting].get_or_insert((seconds(value, unit).unwrap_or(f64::NAN), values.index));
            labels.clear(at..at + 1);
            values.clear(at..at + 1);
            values.is_known_units = true;
        }
    }

    /// `Sample Interval,2e-9,s` or `tInc = 2e-9`.
    fn take_inline(&mut self, row: &mut Row) {
        // The first and the end of the last cells that were settings in a row.
        let mut taken = (0, 0);
        for (at, cell) in row.cells.iter().enumerate().filter(|&(at, _)| row.is_text(at)) {
            let (name, value) = cell.split_once(['=', ':']).unwrap_or((cell, ""));
            let Some((setting, mut unit)) = label(name) else { continue };
            let mut rest = row.cells[at + 1..].iter().map(String::as_str).peekable();
            let value = if value.trim().is_empty() { rest.next().unwrap_or("") } else { value };
            if let Some(next) = rest.next_if(|cell| TimeUnit::parse(cell).is_some()) {
                unit = Some(next.to_owned());
            }
            if !value.trim_start_matches([' ', '-', '+', '.']).starts_with(char::is_numeric) {
                continue;
            }
            self.0[setting].get_or_insert((seconds(value, unit).unwrap_or(f64::NAN), row.index));
            taken = (if taken.1 == at { taken.0 } else { at }, row.cells.len() - rest.len());
        }
        // A row of data may have the remark `start`, but it has numbers before it.
        if taken.1 == row.cells.len()
            && (0..taken.0).all(|at| !row.is_numeric(at))
            && self.0[1].is_some()
        {
            row.clear(taken.0..taken.1);
        }
    }
}

/// Which setting a cell names, and the unit that it gives.
fn label(cell: &str) -> Option<(usize, Option<String>)> {
    let TableColumn { name, unit, .. } = TableColumn::headed(cell.trim_end_matches([':', ' ']));
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    let setting = [&STARTS[..], &STEPS].iter().position(|names| names.contains(&name.as_str()))?;
    Some((setting, unit))
}

/// A time such as `2e-9` or `0.2uS`.
fn seconds(text: &str, unit: Option<String>) -> Option<f64> {
    let text = text.trim();
    let (digits, suffix) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let unit = Some(suffix).filter(|suffix| !suffix.is_empty()).or(unit.as_deref());
    let unit = unit.map_or(Some(TimeUnit::SECOND), TimeUnit::parse)?;
    Some(unit.seconds(number::parse(digits.trim(), None)?.value))
}
