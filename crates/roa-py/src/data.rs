//! Measurements, in the few forms that `roa._data` brings them to.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use roa_io::Samples;
use roa_io::logs::{Data, Layout, LogError, Note, Table};
use std::path::PathBuf;

/// A column, copied so that it can be read without the GIL.
pub struct Numbers(Vec<f64>);

impl FromPyObject<'_, '_> for Numbers {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(object.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec()))
    }
}

/// Every form but a path starts with the name that messages call it by.
#[derive(FromPyObject)]
pub enum Given {
    Path(PathBuf),
    Text(String, PyBackedBytes),
    /// A column that holds no numbers is `None`.
    Columns(String, Vec<(String, Option<Numbers>)>),
    Samples(String, Numbers, Vec<Numbers>),
}

/// Some logs, and those that are marked as failed.
pub type Logs = (Vec<Given>, Vec<Given>);

impl Given {
    pub fn data(self, layout: &Layout) -> Result<Data, LogError> {
        Ok(match self {
            Self::Path(path) => Data::Path(path),
            Self::Text(name, text) => Data::Table(Table::parse(&name, &text[..])?),
            Self::Columns(name, columns) => {
                let rows = columns.iter().find_map(|(_, values)| Some(values.as_ref()?.0.len()));
                let text = || vec![Table::TEXT; rows.unwrap_or(1)];
                let columns = columns
                    .into_iter()
                    .map(|(header, values)| (header, values.map_or_else(text, |values| values.0)));
                Data::Table(Table::from_columns(&name, columns.collect())?)
            }
            Self::Samples(name, times, columns) => {
                let columns = columns.into_iter().map(|values| values.0).collect();
                Data::Samples(Table::from_samples(&name, layout, times.0, columns)?)
            }
        })
    }

    pub fn all((plain, failed): Logs, layout: &Layout) -> Result<Vec<Data>, LogError> {
        let failed = failed.into_iter().map(|given| given.data(layout).map(Data::failed));
        plain.into_iter().map(|given| given.data(layout)).chain(failed).collect()
    }

    /// As the answer to one experiment.
    pub fn samples(self, layout: &Layout) -> Result<Samples, LogError> {
        self.with_table(layout, Samples::from_table)
    }

    /// As a batch of states, with a note on each that is found only in another letter case.
    pub fn points(self, layout: &Layout) -> Result<(Vec<f64>, Vec<Note>), LogError> {
        self.with_table(layout, |table, layout| {
            Ok((table.points(layout)?, table.case_notes(layout)))
        })
    }

    fn with_table<T>(
        self,
        layout: &Layout,
        read: impl Fn(&Table, &Layout) -> Result<T, LogError>,
    ) -> Result<T, LogError> {
        match self.data(layout)? {
            Data::Path(path) => read(&Table::read(path)?, layout),
            Data::Table(table) => read(&table, layout),
            Data::Samples(table) => read(&table, &layout.of_samples()),
            Data::Failed(_) => unreachable!("only `all` marks logs"),
        }
    }
}
