//! A `roa._simulator.Simulator` as an executor.

use crate::data::Given;
use pyo3::prelude::*;
use pyo3::types::PyString;
use roa_io::logs::Layout;
use roa_io::{Batch, Executor, Failure, Identity, Samples};
use roa_sim::Experiment;
use std::time::Duration;

pub struct Simulator<'a> {
    object: Py<PyAny>,
    name: String,
    jobs: usize,
    layout: &'a Layout,
}

impl<'a> Simulator<'a> {
    pub fn new(
        object: Bound<'_, PyAny>,
        layout: &'a Layout,
        timeout: Option<Duration>,
    ) -> PyResult<Self> {
        if let Some(timeout) = timeout {
            object.call_method1("limit", (timeout.as_secs_f64(),))?;
        }
        let (name, jobs) = (object.getattr("name")?.extract()?, object.getattr("jobs")?.extract()?);
        Ok(Self { object: object.unbind(), name, jobs, layout })
    }

    /// Blocks, mostly without the GIL, until the run ends or the job is cancelled.
    fn answer(&self, experiment: &Experiment) -> Result<Samples, Failure> {
        let Experiment { start, dt, horizon, seed } = experiment;
        let given = Python::attach(|py| -> PyResult<Result<Given, String>> {
            let answer = self.object.bind(py).call_method1("run", (start, dt, horizon, seed))?;
            // Text says why the experiment failed.
            Ok(if answer.is_instance_of::<PyString>() {
                Err(answer.extract()?)
            } else {
                Ok(answer.extract()?)
            })
        });
        let given = given.map_err(|exception| Failure::Fatal(exception.into()))?;
        let given = given.map_err(Failure::Failed)?;
        given.samples(self.layout).map_err(|error| Failure::Fatal(error.into()))
    }
}

impl Executor for Simulator<'_> {
    fn identity(&self) -> Identity {
        let values = Python::attach(|py| self.object.bind(py).call_method0("values")?.extract());
        let values = values.unwrap_or_else(|error: PyErr| vec![("it".into(), error.to_string())]);
        Identity { name: self.name.clone(), files: Vec::new(), values }
    }

    fn run(&self, batch: &Batch<'_>) {
        batch.each(self.jobs, |experiment| {
            Some(self.answer(experiment)).filter(|result| result.is_ok() || !batch.cancelled())
        });
    }
}
