//! Which rows of a table make up each run.

use std::ops::Range;

use roa_math::quantile;

use crate::clock::Clock;
use crate::column::{is_empty, trend};
use crate::error::LogFault;
use crate::layout::Windows;
use crate::notes::{LineCount, Note};
use crate::table::Table;

/// After a pause of this many steps the rig may have been handled, so a new run starts.
const PAUSE: f64 = 50.0;
/// A step this many times the usual one has lost a sample.
const DROPOUT: f64 = 1.75;
/// When more than one row in this many repeats a time with other values, the clock is too coarse.
const RARE_REPEATS: usize = 10;
/// A few repeats are a glitch however short the log is.
const FEW_REPEATS: usize = 2;
/// About this many steps settle the usual one. The stride is odd, in case two steps alternate.
const STEPS_SAMPLED: usize = 10_000;
/// Of two middle steps the shorter is the usual one, since the longer may be a pause.
const LOWER_MEDIAN: f64 = 0.5 - 1e-9;

/// The rows of a table that are used, in order of time within each run.
pub(crate) struct Split {
    pub rows: Vec<u32>,
    /// The part of `rows` that each run takes: at least two rows.
    pub parts: Vec<Range<usize>>,
    /// The usual time from row to row.
    pub step: f64,
}

/// What decides the runs of a table.
pub(crate) struct Splitter<'a> {
    pub table: &'a Table,
    pub clock: &'a Clock,
    pub states: &'a [usize],
    pub windows: Option<&'a Windows>,
    pub skip_bad_rows: bool,
}

/// The lines that were left out or start a run, by reason.
#[derive(Default)]
struct LineCounts {
    outside: LineCount,
    incomplete: LineCount,
    bad: LineCount,
    duplicate: LineCount,
    repeated: LineCount,
    alone: LineCount,
    resets: LineCount,
    pauses: LineCount,
    dropouts: LineCount,
}

impl Splitter<'_> {
    pub fn split(&self, notes: &mut Vec<Note>) -> Result<Split, LogFault> {
        let table = self.table;
        let mut tallies = LineCounts::default();
        self.check_windows()?;
        let mut rows = self.usable_rows(&mut tallies)?;
        let [up, _, down] = self.clock.column.map_or([0; 3], |at| trend(&table.columns[at].values));
        if up == 0 && down > 1 && self.clock.dt.is_none() {
            rows.reverse();
            notes.push(Note::new(
                &table.name,
                "the newest row comes first, so the rows are reversed",
            ));
        }
        self.drop_repeats(&mut rows, &mut tallies)?;
        let step = self.usual_step(&rows);
        let parts = self.parts(&rows, step, &mut tallies);
        let reasons = [
            (&tallies.outside, "outside the time window"),
            (&tallies.incomplete, "skipped for an empty cell"),
            (&tallies.bad, "skipped for a cell that is not a number"),
            (&tallies.duplicate, "skipped as a copy of the row before"),
            (&tallies.repeated, "skipped for repeating the time of the row before"),
            (&tallies.alone, "skipped as a run of one sample"),
            (&tallies.resets, "a new run starts where the time goes back"),
            (&tallies.pauses, "a new run starts after a long pause"),
            (&tallies.dropouts, "samples are missing before"),
        ];
        let said = reasons
            .iter()
            .filter_map(|(tally, why)| tally.note(&table.name, why, table.line_word()));
        if parts.is_empty() {
            let said: String = said.map(|note| format!("; {}", note.text)).collect();
            let rows = table.rows;
            return Err(LogFault::NoData(format!(
                "a run needs two samples, and {rows} rows gave none{said}"
            )));
        }
        notes.extend(said);
        Ok(Split { rows, parts, step })
    }

    fn time(&self, row: u32) -> f64 {
        self.clock.seconds(self.table, row as usize)
    }

    fn line(&self, row: u32) -> usize {
        self.table.line(row as usize)
    }

    /// The first window that holds a time.
    fn window(&self, time: f64) -> Option<usize> {
        let Some(windows) = self.windows else { return Some(0) };
        windows.spans().iter().position(|&[from, to]| (from..=to).contains(&time))
    }

    fn check_windows(&self) -> Result<(), LogFault> {
        let mut spans = self.windows.iter().flat_map(|windows| windows.spans());
        match spans.find(|[from, to]| !(from < to)) {
            Some(span) => Err(LogFault::Inconsistent(format!(
                "the time window {span:?} must start before it ends"
            ))),
            None => Ok(()),
        }
    }

    fn usable_rows(&self, tallies: &mut LineCounts) -> Result<Vec<u32>, LogFault> {
        let table = self.table;
        let needed = self.clock.column.iter().chain(self.states);
        let needed =
            needed.map(|&at| Ok((at, table.certain(at)?))).collect::<Result<Vec<_>, LogFault>>()?;
        if let Some((at, _)) =
            needed.iter().find(|(_, cells)| cells.iter().all(|&cell| is_empty(cell)))
        {
            return Err(LogFault::NoData(format!("column {} has no values", table.label(*at))));
        }
        let mut rows = Vec::with_capacity(table.rows);
        for row in 0..table.rows {
            let time = self.clock.seconds(table, row);
            let mut unusable =
                needed.iter().filter(|(_, cells)| !cells[row].is_finite()).peekable();
            let tally = if time.is_finite() && self.window(time).is_none() {
                &mut tallies.outside
            } else if unusable.peek().is_none() {
                rows.push(row as u32);
                continue;
            } else if let Some(&(column, _)) = unusable.find(|(_, cells)| !is_empty(cells[row])) {
                if !self.skip_bad_rows {
                    let problem = "is not a finite number (`skip_bad_rows = true` under [data] leaves out such rows)";
                    return Err(table.bad_cell(row, column, problem));
                }
                &mut tallies.bad
            } else {
                &mut tallies.incomplete
            };
            tally.add(table.line(row));
        }
        Ok(rows)
    }

    fn drop_repeats(&self, rows: &mut Vec<u32>, tallies: &mut LineCounts) -> Result<(), LogFault> {
        let (count, mut first) = (rows.len(), None);
        rows.dedup_by(|&mut row, &mut kept| {
            if self.time(row) != self.time(kept) {
                return false;
            }
            let mut states = self.states.iter().map(|&at| &self.table.columns[at].values);
            if states.all(|cells| cells[row as usize] == cells[kept as usize]) {
                tallies.duplicate.add(self.line(row));
            } else {
                tallies.repeated.add(self.line(row));
                first.get_or_insert(row);
            }
            true
        });
        match first.filter(|_| tallies.repeated.count > FEW_REPEATS.max(count / RARE_REPEATS)) {
            Some(row) => Err(LogFault::Ambiguous(format!(
                "{} of {count} rows repeat the time of the row before with other values, first at {} {}: \
                 save the times with more digits, or give the step as `dt` under [data]",
                tallies.repeated.count,
                self.table.line_word(),
                self.line(row)
            ))),
            None => Ok(()),
        }
    }

    /// The median of a sample of the steps forward, or NaN if there are none.
    fn usual_step(&self, rows: &[u32]) -> f64 {
        let pairs = rows.windows(2).step_by(rows.len() / STEPS_SAMPLED * 2 + 1);
        let steps = pairs.map(|pair| self.time(pair[1]) - self.time(pair[0]));
        quantile(steps.filter(|&step| step > 0.0), LOWER_MEDIAN).unwrap_or(f64::NAN)
    }

    fn parts(&self, rows: &[u32], usual: f64, tallies: &mut LineCounts) -> Vec<Range<usize>> {
        // With a fixed step, the file's own clock still shows where it was reset.
        let clock = self.clock.dt.and(self.clock.column).map(|at| &self.table.columns[at].values);
        let mut starts = vec![0];
        let mut last_step = usual;
        for (at, pair) in rows.windows(2).enumerate() {
            let (before, time) = (self.time(pair[0]), self.time(pair[1]));
            // A solver's steps grow by degrees, which is no pause.
            let (step, expected) = (time - before, usual.max(last_step));
            last_step = step;
            if step < 0.0
                || clock.is_some_and(|clock| clock[pair[1] as usize] < clock[pair[0] as usize])
            {
                tallies.resets.add(self.line(pair[1]));
            } else if self.window(before) != self.window(time) {
                last_step = usual;
            } else if step > PAUSE * expected {
                last_step = usual;
                tallies.pauses.add(self.line(pair[1]));
            } else {
                if step > DROPOUT * expected {
                    tallies.dropouts.add(self.line(pair[1]));
                }
                continue;
            }
            starts.push(at + 1);
        }
        starts.push(rows.len());
        let mut parts: Vec<Range<usize>> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        for part in parts.iter().filter(|part| part.len() == 1) {
            tallies.alone.add(self.line(rows[part.start]));
        }
        parts.retain(|part| part.len() > 1);
        parts
    }
}
