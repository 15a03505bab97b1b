//! Problems, and the jobs that are done for one in a folder.

use crate::campaign::Campaign;
use crate::data::{Given, Logs};
use crate::error::{bad, choice, raise};
use crate::model::Model;
use crate::simulator::Simulator;
use crate::threads::{Watch, detached};
use pyo3::prelude::*;
use roa_core::{CertifySettings, LearnSettings, Method};
use roa_io::{Executor, Folder, Reuse, catalogue};
use std::path::PathBuf;
use std::time::Duration;

#[pyfunction]
pub fn examples() -> Vec<&'static str> {
    catalogue::names()
}

#[pyclass(frozen, module = "roa._native")]
pub struct Problem(roa_io::Problem);

#[pymethods]
impl Problem {
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        roa_io::Problem::load(path).map(Self).map_err(bad)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        roa_io::Problem::parse(text, "problem").map(Self).map_err(bad)
    }

    #[staticmethod]
    fn example(name: &str) -> PyResult<Self> {
        catalogue::problem(name).map(Self).map_err(bad)
    }

    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        let value: serde_json::Value = serde_json::from_str(text).map_err(bad)?;
        roa_io::Problem::from_value(&value).map(Self).map_err(bad)
    }
}

/// The method, the budget and the risk. The problem supplies those that are `None`.
type Choices = (String, Option<usize>, Option<f64>);

#[pyclass(frozen, module = "roa._native")]
pub struct FolderJob {
    problem: roa_io::Problem,
    folder: Folder,
    seed: u64,
}

impl FolderJob {
    fn settings(&self, (method, budget, risk): Choices) -> PyResult<LearnSettings> {
        let method =
            choice("method", &method, [("cautious", Method::Cautious), ("paper", Method::PAPER)])?;
        let mut settings =
            LearnSettings { method, seed: self.seed, ..self.problem.learn_settings() };
        settings.risk = risk.unwrap_or(settings.risk);
        if let Some((protocol, budget)) = settings.protocol.as_mut().zip(budget) {
            protocol.budget = budget;
        }
        Ok(settings)
    }
}

#[pymethods]
impl FolderJob {
    #[new]
    fn new(
        problem: &Problem,
        out: PathBuf,
        seed: u64,
        fresh: bool,
        same_system: bool,
    ) -> PyResult<Self> {
        let reuse = match (fresh, same_system) {
            (true, true) => return Err(bad("give fresh=True or same_system=True, not both")),
            (true, false) => Reuse::Fresh,
            (false, true) => Reuse::SameSystem,
            (false, false) => Reuse::Check,
        };
        Ok(Self { problem: problem.0.clone(), folder: Folder::new(out).with_reuse(reuse), seed })
    }

    fn certify(
        &self,
        py: Python<'_>,
        sampled: bool,
        seconds: Option<f64>,
        watch: &Watch,
    ) -> PyResult<Model> {
        let Self { problem, folder, seed } = self;
        let limit = seconds.map(Duration::try_from_secs_f64).transpose();
        let limit = limit.map_err(|error| bad(format_args!("time_limit: {error}")))?;
        let settings = CertifySettings { seed: *seed, sampled, ..problem.certify_settings() };
        let finished = detached(py, || folder.certify(problem, &settings, limit, watch));
        Ok(Model::finished(finished.map_err(raise)?, folder))
    }

    fn learn(
        &self,
        py: Python<'_>,
        choices: Choices,
        simulator: Option<Bound<'_, PyAny>>,
        watch: &Watch,
    ) -> PyResult<Model> {
        let (Self { problem, folder, .. }, settings) = (self, self.settings(choices)?);
        let simulator = simulator
            .map(|object| Simulator::new(object, problem.layout(), problem.timeout()))
            .transpose()?;
        let executor = simulator.as_ref().map(|simulator| simulator as &dyn Executor);
        let finished = detached(py, || folder.learn(problem, &settings, executor, watch));
        Ok(Model::finished(finished.map_err(raise)?, folder))
    }

    fn learn_from_data(
        &self,
        py: Python<'_>,
        choices: Choices,
        data: Logs,
        watch: &Watch,
    ) -> PyResult<Model> {
        let (Self { problem, folder, .. }, settings) = (self, self.settings(choices)?);
        let finished = detached(py, || {
            folder.learn_from_data(problem, &settings, Given::all(data, problem.layout())?, watch)
        });
        Ok(Model::finished(finished.map_err(raise)?, folder))
    }

    fn campaign(&self, py: Python<'_>, choices: Choices, watch: &Watch) -> PyResult<Campaign> {
        let (Self { problem, folder, .. }, settings) = (self, self.settings(choices)?);
        let begin = || roa_io::Campaign::new(folder.clone(), problem.clone(), settings, watch);
        Ok(Campaign::new(detached(py, begin).map_err(raise)?, folder, problem.layout()))
    }
}
