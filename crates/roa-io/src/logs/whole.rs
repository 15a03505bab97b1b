//! A table taken whole, with no row left out: points to evaluate, or a simulator's run.

use roa_sim::Trajectory;

use super::clock::{Clock, is_like_time, is_surely_time, written_unit};
use super::column::{self, Column};
use super::error::{Cause, LogError, quoted};
use super::layout::{ColumnChoice, DataOptions, Layout, StateColumn};
use super::table::{Table, find, interleave};

impl Table {
    /// The batch of states, one a row, where NaN and infinity are allowed and every state is needed.
    ///
    /// A state is looked for by its name first, since such files are seldom laid out as the logs
    /// are. A table with no header and one column for each state is taken in order.
    pub fn points(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        let batch = || {
            let columns = self.by_name_first(layout, None)?.into_iter().map(|at| self.checked(at));
            Ok(interleave(&columns.collect::<Result<Vec<_>, Cause>>()?, 0..self.rows))
        };
        batch().map_err(|cause: Cause| cause.of(&self.name))
    }

    /// The time in seconds of each row of a file of points, which must increase.
    ///
    /// Such a file is on a clock of its own. The layout's `dt` serves only if it has no time
    /// column, and `time_unit` only if it has the logs' time column with no unit in the header.
    pub(crate) fn own_times(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        let times = || {
            self.require_rows()?;
            let logs = &layout.options;
            let time = logs.time.clone().filter(|time| self.has_time_at(time, layout));
            let is_like_logs = time == logs.time;
            let mut options = DataOptions { time, dt: logs.dt, ..DataOptions::default() };
            let column = Clock::column(self, &options, &self.named(layout), &mut Vec::new())?;
            if let Some(at) = column {
                let has_unit = written_unit(&self.columns[at]).is_some();
                options.time_unit = logs.time_unit.filter(|_| is_like_logs && !has_unit);
                options.dt = None;
            }
            self.increasing(&Clock::new(self, column, &options, &mut Vec::new())?, self.rows)
        };
        times().map_err(|cause| cause.of(&self.name))
    }

    /// Whether the logs' time column is this table's too.
    fn has_time_at(&self, choice: &ColumnChoice, layout: &Layout) -> bool {
        let Ok(Some(at)) = find(&self.columns, choice) else { return false };
        // A number finds some column in any file, so it counts only if the headers allow it.
        let is_elsewhere = self.columns.iter().position(is_surely_time).is_some_and(|to| to != at);
        matches!(choice, ColumnChoice::Name(_))
            || !(is_elsewhere || self.named(layout).contains(&at))
    }

    /// Whether it has several rows, and beside the states a column that is headed as the time.
    pub(crate) fn is_timed(&self, layout: &Layout) -> bool {
        let is_time = |column: &Column| {
            let name = column.name.to_lowercase();
            matches!(&*name, "t" | "t_") || name.starts_with("time")
        };
        let spare = self.columns.len() > layout.states.len() && self.rows > 1;
        spare && (layout.options.time.is_some() || self.columns.iter().any(is_time))
    }

    /// Whether some column may be this state's.
    pub(crate) fn has(&self, state: &StateColumn) -> bool {
        let choices = [ColumnChoice::Name(state.name.clone()), state.choice()];
        choices.iter().any(|choice| !matches!(find(&self.columns, choice), Ok(None)))
    }

    /// The rows as one run, with states found as by [`Table::points`].
    ///
    /// It ends where a state turns infinite or NaN for good. No other row is left out.
    pub fn trajectory(&self, layout: &Layout) -> Result<Trajectory, LogError> {
        let last_finite = self.points(layout).ok().and_then(|states| {
            let mut rows = states.chunks_exact(layout.states.len().max(1));
            rows.rposition(|state| state.iter().all(|value| value.is_finite()))
        });
        let rows = last_finite.map_or(self.rows, |last| last + 1);
        self.first_rows(layout, rows).map_err(|cause| cause.of(&self.name))
    }

    fn first_rows(&self, layout: &Layout, rows: usize) -> Result<Trajectory, Cause> {
        let clock = Clock::find(self, &layout.options, &self.named(layout), &mut Vec::new())?;
        let times = self.increasing(&clock, rows)?;
        let columns = self.by_name_first(layout, clock.column)?;
        columns.iter().try_for_each(|&column| self.check_finite(column, rows))?;
        self.run(times, &columns, 0..rows)
    }

    /// The times of the first rows.
    fn increasing(&self, clock: &Clock, rows: usize) -> Result<Vec<f64>, Cause> {
        let times: Vec<f64> = (0..rows).map(|row| clock.seconds(self, row)).collect();
        let Some(column) = clock.column else { return Ok(times) };
        self.check_finite(column, rows)?;
        match times.windows(2).position(|pair| pair[1] <= pair[0]) {
            Some(row) => Err(self.bad_cell(row + 1, column, "is not after the time before it")),
            None => Ok(times),
        }
    }

    fn check_finite(&self, column: usize, rows: usize) -> Result<(), Cause> {
        match self.checked(column)?[..rows].iter().position(|value| !value.is_finite()) {
            Some(row) => Err(self.bad_cell(row, column, "is not a finite number")),
            None => Ok(()),
        }
    }

    /// The columns that are headed with a state's name.
    fn named(&self, layout: &Layout) -> Vec<usize> {
        let names = layout.states.iter().map(|state| ColumnChoice::Name(state.name.clone()));
        names.filter_map(|name| find(&self.columns, &name).ok()?).collect()
    }

    fn by_name_first(&self, layout: &Layout, time: Option<usize>) -> Result<Vec<usize>, Cause> {
        let free: Vec<usize> = (0..self.columns.len()).filter(|&at| Some(at) != time).collect();
        if free.len() == layout.states.len() && free.iter().all(|&at| self.columns[at].anonymous) {
            return Ok(free);
        }
        // Column numbers count the logs' time column, so they mean nothing in a file without one.
        let is_log = time.is_some() || self.columns.iter().any(|column| is_like_time(&column.name));
        let column = |state: &StateColumn| {
            let applies = is_log || matches!(state.column, Some(ColumnChoice::Name(_)));
            let by_name = find(&self.columns, &ColumnChoice::Name(state.name.clone()))?;
            let found = if by_name.is_some() || !applies {
                by_name
            } else {
                find(&self.columns, &state.choice())?
            };
            let remedy = "head a column with each state's name";
            found.ok_or_else(|| self.missing(format!("column {}", quoted(&state.name)), remedy))
        };
        let columns = layout.states.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        self.check_states(&columns, time)?;
        for (&at, state) in columns.iter().zip(&layout.states) {
            self.unit_of(at, state)?;
        }
        Ok(columns)
    }

    /// A column's cells, which may be NaN or infinite, but not empty or text.
    fn checked(&self, column: usize) -> Result<&[f64], Cause> {
        let values = self.certain(column)?;
        match values.iter().position(|&value| column::is_empty(value) || column::is_text(value)) {
            Some(row) => Err(self.bad_cell(row, column, "is not a number")),
            None => Ok(values),
        }
    }
}
