//! Tables that a program holds already, read by the same rules as files.

use std::path::{Path, PathBuf};

use crate::column::{self, EMPTY, TableColumn};
use crate::error::{LogError, LogFault, listed, quoted};
use crate::layout::{ColumnChoice, DataOptions, Layout, StateColumn};
use crate::limits;
use crate::table::Table;

/// Measurements, wherever they are.
#[derive(Debug, Clone)]
pub enum Data {
    /// A log, or a folder of logs.
    Path(PathBuf),
    /// Columns, which are found as a log's are. NaN is an empty cell.
    Table(Table),
    /// The result of [`Table::from_samples`], whose columns need no finding.
    Samples(Table),
    /// Any of those, whose runs are marked as failed. It may be among the other data too.
    Failed(Box<Data>),
}

impl Data {
    /// Files and folders of logs, and those whose runs are marked as failed.
    pub fn paths(logs: &[impl AsRef<Path>], failed: &[PathBuf]) -> Vec<Self> {
        let logs = logs.iter().map(|path| Self::Path(path.as_ref().to_owned()));
        logs.chain(failed.iter().map(|path| Self::Path(path.clone()).failed())).collect()
    }

    /// The same, with its runs marked as failed.
    pub fn failed(self) -> Self {
        Self::Failed(Box::new(self))
    }
}

impl Table {
    /// Stands in [`Table::from_columns`] for a cell that is no number, and is an error if needed.
    pub const TEXT: f64 = column::TEXT;

    /// Columns under their headers, which may be empty or hold a unit. Messages call it `name`.
    pub fn from_columns(name: &str, columns: Vec<(String, Vec<f64>)>) -> Result<Self, LogError> {
        limits::COLUMNS.check(columns.len()).map_err(|cause| cause.of(name))?;
        let rows = columns.first().map_or(0, |(_, values)| values.len());
        let column =
            |(header, values): (String, _)| TableColumn { values, ..TableColumn::headed(&header) };
        let columns: Vec<TableColumn> = columns.into_iter().map(column).collect();
        if let Some(at) = columns.iter().position(|column| column.values.len() != rows) {
            let (first, other) = (columns[0].label(0), columns[at].label(at));
            let found = columns[at].values.len();
            let cause = format!("column {first} has {rows} values, and column {other} has {found}");
            return Err(LogFault::Inconsistent(cause).of(name));
        }
        Ok(Self { name: name.to_owned(), columns, rows, ..Self::default() })
    }

    /// Times in seconds, and a column for each state in order, or for each that is not optional.
    pub fn from_samples(
        name: &str,
        layout: &Layout,
        times: Vec<f64>,
        columns: Vec<Vec<f64>>,
    ) -> Result<Self, LogError> {
        let all = columns.len() == layout.states.len();
        let states = layout.states.iter().filter(|state| all || !state.optional);
        let names: Vec<String> = states.map(|state| state.name.clone()).collect();
        if names.len() != columns.len() {
            let wanted = listed(layout.states.iter().map(|state| quoted(&state.name)));
            let cause =
                format!("each time has {} values, and the states are {wanted}", columns.len());
            return Err(LogFault::Inconsistent(cause).of(name));
        }
        let mut time = "t".to_owned();
        while names.contains(&time) {
            time.push('_');
        }
        let columns = std::iter::once((time, times)).chain(names.into_iter().zip(columns));
        let mut table = Self::from_columns(name, columns.collect())?;
        // Brackets in a state's name hold no unit.
        for column in &mut table.columns {
            (column.name, column.unit) = (column.header.clone(), None);
        }
        Ok(table)
    }

    /// The same, with each NaN as an empty cell.
    pub(crate) fn with_gaps(mut self) -> Self {
        let cells = self.columns.iter_mut().flat_map(|column| &mut column.values);
        cells
            .filter(|cell| cell.is_nan() && !column::is_text(**cell))
            .for_each(|cell| *cell = EMPTY);
        self
    }
}

impl Layout {
    /// The layout of [`Table::from_samples`], on which what the problem says of files has no bearing.
    pub fn of_samples(&self) -> Self {
        let state = |state: &StateColumn| StateColumn { column: None, ..state.clone() };
        let options = DataOptions {
            time: Some(ColumnChoice::Number(1)),
            window: self.options.window.clone(),
            skip_bad_rows: self.options.skip_bad_rows,
            ..DataOptions::default()
        };
        Self { states: self.states.iter().map(state).collect(), options, keys_unknown: false }
    }
}
