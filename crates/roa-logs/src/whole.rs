//! A table taken whole, with no row left out: points to evaluate, or a simulator's run.

use roa_sim::Trajectory;

use crate::clock::{Clock, written_unit};
use crate::column::{self, TableColumn, is_surely_time};
use crate::error::{LogError, LogFault};
use crate::layout::{ColumnChoice, DataOptions, Layout};
use crate::notes::Note;
use crate::table::{Table, find, interleave};

impl Table {
    /// The batch of states, one a row, where NaN and infinity are allowed and every state is needed.
    ///
    /// The table may be laid out as the logs are, be headed with the states' names, or have no
    /// header and one column for each state. It is refused where two of these fit and disagree.
    pub fn points(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        let batch = || {
            let columns = self.match_whole(layout, None)?.into_iter().map(|at| self.checked(at));
            Ok(interleave(&columns.collect::<Result<Vec<_>, LogFault>>()?, 0..self.rows))
        };
        batch().map_err(|cause: LogFault| cause.of(&self.name))
    }

    /// A note for each state that [`Table::points`] finds only in another letter case.
    pub fn case_notes(&self, layout: &Layout) -> Vec<Note> {
        let columns = self.match_whole(layout, None).unwrap_or_default();
        columns
            .iter()
            .zip(&layout.states)
            .filter_map(|(&at, state)| self.case_note(at, state))
            .collect()
    }

    /// The time in seconds of each row of a file of points, which must increase.
    ///
    /// Such a file is on a clock of its own. The layout's `dt` serves only if it has no time
    /// column, and `time_unit` only if it has the logs' time column with no unit in the header.
    pub fn times(&self, layout: &Layout) -> Result<Vec<f64>, LogError> {
        let times = || {
            self.require_rows()?;
            let logs = &layout.options;
            let states = self.match_whole(layout, None)?;
            let time = logs.time.clone().filter(|time| self.has_time_at(time, &states));
            let is_like_logs = time == logs.time;
            let mut options = DataOptions { time, dt: logs.dt, ..DataOptions::default() };
            let column = Clock::column(self, &options, &states, &mut Vec::new())?;
            if let Some(at) = column {
                let has_unit = written_unit(&self.columns[at]).is_some();
                options.time_unit = logs.time_unit.filter(|_| is_like_logs && !has_unit);
            }
            // The logs' step serves only a file that tells no times of its own.
            options.dt = options.dt.filter(|_| column.is_none() && self.timebase.is_none());
            self.increasing(&Clock::new(self, column, &options, &mut Vec::new())?, self.rows)
        };
        times().map_err(|cause| cause.of(&self.name))
    }

    /// Whether the logs' time column is this table's too.
    fn has_time_at(&self, choice: &ColumnChoice, states: &[usize]) -> bool {
        let Ok(Some(at)) = find(&self.columns, choice) else { return false };
        // A number finds some column in any file, so it counts only if the headers allow it.
        let is_elsewhere = self.columns.iter().position(is_surely_time).is_some_and(|to| to != at);
        !states.contains(&at) && (matches!(choice, ColumnChoice::Name(_)) || !is_elsewhere)
    }

    /// Whether it has several rows, and beside the states a column that is headed as the time.
    pub fn is_timed(&self, layout: &Layout) -> bool {
        let is_time = |column: &TableColumn| {
            let name = column.name.to_lowercase();
            matches!(&*name, "t" | "t_") || name.starts_with("time")
        };
        let spare = self.columns.len() > layout.states.len() && self.rows > 1;
        spare && (layout.options.time.is_some() || self.columns.iter().any(is_time))
    }

    /// The rows as one run, with states found as by [`Table::points`].
    ///
    /// It ends where a state turns infinite or NaN for good. No other row is left out.
    pub fn trajectory(&self, layout: &Layout) -> Result<Trajectory, LogError> {
        self.whole_run(layout).map_err(|cause| cause.of(&self.name))
    }

    fn whole_run(&self, layout: &Layout) -> Result<Trajectory, LogFault> {
        // Without a header, the time must be known before the states can be.
        let taken = match self.nameless(None) {
            Some(_) => Vec::new(),
            None => self.match_whole(layout, None).unwrap_or_else(|_| self.named(layout)),
        };
        let clock = Clock::find(self, &layout.options, &taken, &mut Vec::new())?;
        let columns = self.match_whole(layout, clock.column)?;
        let is_finite =
            |row: &usize| columns.iter().all(|&at| self.columns[at].values[*row].is_finite());
        let rows = (0..self.rows).rfind(is_finite).map_or(self.rows, |last| last + 1);
        let times = self.increasing(&clock, rows)?;
        columns.iter().try_for_each(|&column| self.check_finite(column, rows))?;
        self.run(times, &columns, 0..rows)
    }

    /// The times of the first rows.
    fn increasing(&self, clock: &Clock, rows: usize) -> Result<Vec<f64>, LogFault> {
        let times: Vec<f64> = (0..rows).map(|row| clock.seconds(self, row)).collect();
        let Some(column) = clock.column else { return Ok(times) };
        self.check_finite(column, rows)?;
        match times.windows(2).position(|pair| pair[1] <= pair[0]) {
            Some(row) => Err(self.bad_cell(row + 1, column, "is not after the time before it")),
            None => Ok(times),
        }
    }

    fn check_finite(&self, column: usize, rows: usize) -> Result<(), LogFault> {
        match self.checked(column)?[..rows].iter().position(|value| !value.is_finite()) {
            Some(row) => Err(self.bad_cell(row, column, "is not a finite number")),
            None => Ok(()),
        }
    }

    /// The columns that are headed with a state's name.
    fn named(&self, layout: &Layout) -> Vec<usize> {
        layout
            .states
            .iter()
            .filter_map(|state| find(&self.columns, &state.own_name()).ok()?)
            .collect()
    }

    /// A column's cells, which may be NaN or infinite, but not empty or text.
    fn checked(&self, column: usize) -> Result<&[f64], LogFault> {
        let values = self.certain(column)?;
        match values.iter().position(|&value| column::is_empty(value) || column::is_text(value)) {
            Some(row) => Err(self.bad_cell(row, column, "is not a number")),
            None => Ok(values),
        }
    }
}
