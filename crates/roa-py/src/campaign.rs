//! The ask-and-tell loop.

use crate::data::{Given, Logs};
use crate::error::raise;
use crate::model::Model;
use crate::threads::{Watch, detached};
use pyo3::prelude::*;
use roa_core::Proposal;
use roa_io::logs::Layout;
use roa_io::{Error, Folder};
use std::sync::Mutex;

/// The fields of `roa.Experiment`.
type Request = (usize, Vec<f64>, f64, f64, u64, Option<f64>);

#[pyclass(frozen, module = "roa._native")]
pub struct Campaign {
    campaign: Mutex<roa_io::Campaign>,
    folder: Folder,
    layout: Layout,
}

impl Campaign {
    pub fn new(campaign: roa_io::Campaign, folder: &Folder, layout: &Layout) -> Self {
        Self { campaign: Mutex::new(campaign), folder: folder.clone(), layout: layout.clone() }
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut roa_io::Campaign) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        detached(py, || work(&mut self.campaign.lock().expect("no holder panics"))).map_err(raise)
    }
}

#[pymethods]
impl Campaign {
    fn ask(&self, py: Python<'_>, watch: &Watch) -> PyResult<Vec<Request>> {
        let request = |(number, Proposal { experiment: run, risk, .. })| {
            (number, run.start, run.dt, run.horizon, run.seed, risk)
        };
        Ok(self.with(py, |campaign| campaign.ask(watch))?.into_iter().map(request).collect())
    }

    fn tell(
        &self,
        py: Python<'_>,
        request: (usize, u64),
        run: Option<Given>,
        watch: &Watch,
    ) -> PyResult<()> {
        self.with(py, |campaign| {
            campaign.tell(request, run.map(|run| run.samples(&self.layout)).transpose()?, watch)
        })
    }

    fn add(&self, py: Python<'_>, data: Logs, watch: &Watch) -> PyResult<Model> {
        let finished =
            self.with(py, |campaign| campaign.add(Given::all(data, &self.layout)?, watch));
        Ok(Model::finished(finished?, &self.folder))
    }

    fn conclude(&self, py: Python<'_>, watch: &Watch) -> PyResult<Model> {
        Ok(Model::finished(self.with(py, |campaign| campaign.conclude(watch))?, &self.folder))
    }
}
