//! Monitors.

use crate::error::{choice, raise};
use crate::threads::{Watch, detached};
use pyo3::prelude::*;
use roa_export::{Language, Precision, Settings};
use roa_io::Folder;
use std::path::PathBuf;

/// Writes the monitor of the model at `path`. Returns the files, the level and the notes.
#[pyfunction]
pub fn export(
    py: Python<'_>,
    path: PathBuf,
    out: PathBuf,
    settings: (String, String, String),
    watch: &Watch,
) -> PyResult<(Vec<PathBuf>, Option<f64>, Vec<String>)> {
    let (language, precision, name) = settings;
    let language = choice("language", &language, [("c", Language::C), ("rust", Language::Rust)])?;
    let precision = choice(
        "precision",
        &precision,
        [("double", Precision::Double), ("single", Precision::Single)],
    )?;
    let settings = Settings { language, precision, name };
    let (monitor, paths) =
        detached(py, || Folder::new(path).export(&settings, Some(&out), watch)).map_err(raise)?;
    Ok((paths, monitor.level, monitor.notes))
}
