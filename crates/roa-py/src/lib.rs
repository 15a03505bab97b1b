//! `roa._native`: conversions between Python and `roa-io`. The package around it is in `python/`.

#![cfg(feature = "extension")]

mod campaign;
mod data;
mod error;
mod export;
mod job;
mod model;
mod simulator;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::campaign::Campaign;
    #[pymodule_export]
    use crate::error::Error;
    #[pymodule_export]
    use crate::export::export;
    #[pymodule_export]
    use crate::job::{FolderJob, Problem, examples};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::threads::Watch;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::threads::remember_process();
        Ok(())
    }
}
