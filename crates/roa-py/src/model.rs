//! A model, and what its folder says about it.

use crate::data::Given;
use crate::error::{bad, raise};
use crate::simulator::Simulator;
use crate::threads::{Watch, detached};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use roa_core::{Outcome, RunSummary, Verification};
use roa_io::logs::Layout;
use roa_io::{Executor, Finished, Folder, Problem, Trials, Validated};
use roa_sim::Ending;
use std::path::PathBuf;

/// Fewer numbers than this are done sooner than a busy interpreter would hand the GIL back.
const BRIEF: usize = 256;

type Array<'py, T = f64> = Bound<'py, PyArray1<T>>;

/// Whether it passed, its JSON, its file, its words, and the messages.
type Report = (bool, String, PathBuf, String, Vec<String>);

#[pyclass(frozen, module = "roa._native")]
pub struct Model {
    outcome: Outcome,
    /// Whether the outcome's findings are a job's, and not the empty ones of a stored model.
    found: bool,
    folder: Option<Folder>,
    /// It has the `column` keys and the experiments' times, which the model does not store.
    problem: Option<Problem>,
    layout: Layout,
    /// The text of `summary.json`.
    #[pyo3(get)]
    summary: String,
    #[pyo3(get)]
    messages: Vec<String>,
}

impl Model {
    pub fn finished(Finished { outcome, summary, messages }: Finished, folder: &Folder) -> Self {
        let Outcome { model, findings } = outcome;
        let problem = folder.problem_of(&model);
        let mut stored = Self::stored(model, problem, Some(folder.clone()), summary.to_string());
        stored.outcome.findings = findings;
        Self { found: true, messages, ..stored }
    }

    fn stored(
        model: roa_core::Model,
        problem: Option<Problem>,
        folder: Option<Folder>,
        summary: String,
    ) -> Self {
        let layout = roa_io::layout(&model, problem.as_ref());
        let outcome = Outcome { model, findings: Default::default() };
        Self { outcome, found: false, folder, problem, layout, summary, messages: Vec::new() }
    }

    fn each<'py, T: Element + Send>(
        &self,
        points: PyReadonlyArrayDyn<'py, f64>,
        work: fn(&roa_core::Model, &[f64]) -> Vec<T>,
    ) -> PyResult<Array<'py, T>> {
        let (py, states) = (points.py(), points.as_slice()?);
        let work = || work(&self.outcome.model, states);
        Ok(if states.len() < BRIEF { work() } else { detached(py, work) }.into_pyarray(py))
    }

    fn validated(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Folder) -> Result<Validated, roa_io::Error> + Send,
    ) -> PyResult<Report> {
        let folder = self.own_folder().ok_or_else(|| {
            bad("a validation is kept in the model's result folder, and none holds this model")
        })?;
        let validated = detached(py, || job(folder)).map_err(raise)?;
        let words = validated.describe(&self.outcome.model);
        let Validated { validation, path, messages } = validated;
        Ok((
            validation.passed(),
            serde_json::to_string(&validation).map_err(bad)?,
            path,
            words,
            messages,
        ))
    }

    /// The folder, while it holds this model.
    fn own_folder(&self) -> Option<&Folder> {
        self.folder.as_ref().filter(|folder| folder.holds(&self.outcome.model))
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let (alone, folder) = (path.is_file(), Folder::new(path));
        let load = || {
            let model = folder.model()?;
            let summary = folder.summary().map_or("{}".to_owned(), |summary| summary.to_string());
            let problem = folder.problem_of(&model);
            Ok(Self::stored(model, problem, (!alone).then(|| folder.clone()), summary))
        };
        detached(py, load).map_err(raise)
    }

    #[staticmethod]
    fn from_json(model: &str, summary: String, problem: Option<&str>) -> PyResult<Self> {
        let problem =
            problem.map(|text| Problem::parse(text, "problem")).transpose().map_err(bad)?;
        Ok(Self::stored(serde_json::from_str(model).map_err(bad)?, problem, None, summary))
    }

    #[getter]
    fn problem(&self) -> Option<&str> {
        self.problem.as_ref().map(Problem::text)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.outcome.model).map_err(bad)
    }

    #[getter]
    fn is_outdated(&self) -> bool {
        self.folder.as_ref().is_some_and(Folder::is_outdated)
    }

    #[getter]
    fn names(&self) -> Vec<&str> {
        self.outcome.model.space().names()
    }

    #[getter]
    fn input_names(&self) -> Vec<&str> {
        self.outcome.model.input_names()
    }

    #[getter]
    fn evidence(&self) -> String {
        self.outcome.model.evidence().to_string()
    }

    #[getter]
    fn level(&self) -> f64 {
        self.outcome.model.level()
    }

    #[getter]
    fn target_level(&self) -> Option<f64> {
        self.outcome.model.target_level()
    }

    #[getter]
    fn equilibrium(&self) -> &[f64] {
        self.outcome.model.equilibrium()
    }

    fn answer(&self, py: Python<'_>) -> Option<String> {
        self.found.then(|| detached(py, || roa_report::answer(&self.outcome)))
    }

    fn points<'py>(&self, py: Python<'py>, table: Given) -> PyResult<(Array<'py>, Vec<String>)> {
        let (states, notes) = detached(py, || table.points(&self.layout)).map_err(bad)?;
        Ok((states.into_pyarray(py), notes.iter().map(ToString::to_string).collect()))
    }

    fn values<'py>(&self, points: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Array<'py>> {
        self.each(points, roa_core::Model::values)
    }

    fn contains<'py>(&self, points: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Array<'py, bool>> {
        self.each(points, roa_core::Model::contains)
    }

    fn rates<'py>(&self, points: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Array<'py>> {
        self.each(points, roa_core::Model::rates)
    }

    fn inputs<'py>(&self, points: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Array<'py>> {
        self.each(points, roa_core::Model::inputs)
    }

    /// The times, the states, the time that would come next, and why the run ended early, if it did.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        start: Vec<f64>,
        dt: Option<f64>,
        horizon: Option<f64>,
    ) -> PyResult<(Array<'py>, Array<'py>, f64, Option<&'static str>)> {
        let protocol = self.problem.as_ref().and_then(|problem| problem.learn_settings().protocol);
        let predict = || self.outcome.model.predict_with_defaults(&start, dt, horizon, protocol);
        let (run, next) = detached(py, predict).map_err(bad)?;
        let [times, states] = [run.trajectory.times(), run.trajectory.states()];
        let array = |values| PyArray1::from_slice(py, values);
        let cut = match run.ending {
            Ending::Diverged => Some("diverged"),
            Ending::Stalled => Some("stalled"),
            _ => None,
        };
        Ok((array(times), array(states), next, cut))
    }

    #[getter]
    fn claim(&self) -> String {
        roa_report::claim(&self.outcome.model)
    }

    /// Why it is not proved, and a state at which it fails.
    fn verify(&self, py: Python<'_>, watch: &Watch) -> (Option<String>, Option<Vec<f64>>) {
        match detached(py, || self.outcome.model.verify(watch)) {
            Verification::Proved { .. } => (None, None),
            Verification::Refuted { state } => (Some("The conditions fail.".into()), Some(state)),
            Verification::Unknown { reason } => (Some(reason.to_string()), None),
        }
    }

    fn validate(
        &self,
        py: Python<'_>,
        trials: (usize, usize, Option<usize>, u64),
        simulator: Option<Bound<'_, PyAny>>,
        watch: &Watch,
    ) -> PyResult<Report> {
        let (inside, outside, edge, seed) = trials;
        let timeout = self.folder.as_ref().and_then(|folder| folder.problem().ok()?.timeout());
        let simulator =
            simulator.map(|object| Simulator::new(object, &self.layout, timeout)).transpose()?;
        let executor = simulator.as_ref().map(|simulator| simulator as &dyn Executor);
        self.validated(py, |folder| {
            folder.validate_aimed(Trials { inside, outside, seed }, edge, executor, watch)
        })
    }

    fn validate_logs(
        &self,
        py: Python<'_>,
        logs: Vec<PathBuf>,
        failed: Vec<PathBuf>,
        watch: &Watch,
    ) -> PyResult<Report> {
        self.validated(py, |folder| {
            folder.validate_data(roa_io::logs::Data::paths(&logs, &failed), watch)
        })
    }

    fn figure(&self, py: Python<'_>, states: [usize; 2], runs: bool) -> PyResult<String> {
        let Outcome { model, findings } = &self.outcome;
        let draw = || {
            let mut recalled = Vec::new();
            if runs
                && !self.found
                && let Some(folder) = self.own_folder()
            {
                recalled = RunSummary::of(model.space(), &folder.observations()?)?;
            }
            let runs = if runs && self.found { &findings.runs } else { &recalled };
            Ok(roa_report::region_figure(model, runs, states))
        };
        detached(py, draw).map_err(raise)
    }

    fn save_model(&self, path: PathBuf) -> PyResult<()> {
        roa_io::save_model(&path, &self.outcome.model).map_err(raise)
    }

    fn save_folder(&self, py: Python<'_>, path: PathBuf, watch: &Watch) -> PyResult<Vec<String>> {
        let folder = self.folder.as_ref().ok_or_else(|| {
            bad("this model came without its report and runs; give a name that ends in .json to save it alone")
        })?;
        detached(py, || folder.copy_to(&path, &self.outcome.model, watch)).map_err(raise)
    }
}
