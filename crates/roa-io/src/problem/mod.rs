//! The problem file: states, equations, and how to experiment or read logs.

mod document;
mod equations;
mod experiments;

pub(crate) use document::nearest;

use document::{Item, Source};
use equations::Constants;
use experiments::Experiments;
use roa_core::{
    CertifySettings, Equations, LearnSettings, Protocol, Space, SpaceError, Specification, State,
};
use roa_expr::Function;
use roa_logs::{ColumnChoice, Layout, StateColumn};
use roa_lyap::specification::SpecificationError;
use roa_sim::Simulator;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

/// The most bytes in a problem file: room for equations from a computer algebra system.
const MAX_BYTES: usize = 4 << 20;
const TABLES: [&str; 7] =
    ["state", "input", "parameters", "definitions", "experiments", "data", "lyapunov"];
const STATE_KEYS: [&str; 10] = [
    "name",
    "range",
    "equilibrium",
    "rate",
    "period",
    "derivative_of",
    "column",
    "unit",
    "start",
    "safe_radius",
];

/// What is wrong with a problem file, and where.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{file}{}: {cause}", place.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default())]
pub struct ProblemError {
    /// The file's name.
    pub file: String,
    /// The line and column, counted from 1, unless the fault is the whole file's.
    pub place: Option<(usize, usize)>,
    /// The fault, and where known its remedy.
    pub cause: String,
}

impl ProblemError {
    fn whole(file: &str, cause: impl ToString) -> Self {
        Self { file: file.to_owned(), place: None, cause: cause.to_string() }
    }
}

/// A checked problem file.
#[derive(Debug, Clone)]
pub struct Problem {
    source: Source,
    space: Space,
    equations: Result<Equations, ProblemError>,
    experiments: Experiments,
    certify: CertifySettings,
    layout: Layout,
}

impl Problem {
    /// Reads a problem file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ProblemError> {
        Self::parse(&read_text(path.as_ref())?, &path.as_ref().display().to_string())
    }

    /// Reads the text of a problem file, which messages call `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self, ProblemError> {
        check_size(name, text.len())?;
        let source =
            Source { name: name.to_owned(), text: text.trim_start_matches('\u{feff}').to_owned() };
        let value = source.parse()?;
        let root = Item { source: &source, key: "problem", value: &value }.allow(&TABLES)?;
        let constants = Constants::read(root)?;
        let states = root.tables("state", &STATE_KEYS)?;
        let space = read_space(root, &states, &constants)?;
        Ok(Self {
            equations: constants.equations(&space, &states)?,
            experiments: Experiments::read(root, &states, &space, &constants)?,
            certify: read_lyapunov(root)?,
            layout: read_layout(root, &states, &space)?,
            source: source.clone(),
            space,
        })
    }

    /// Reads a value with the tables and keys of a problem file. Keys that are null are left out.
    pub fn from_value(value: &impl serde::Serialize) -> Result<Self, ProblemError> {
        let text = || -> Result<String, Box<dyn std::error::Error>> {
            let mut value = serde_json::to_value(value)?;
            drop_nulls(&mut value);
            Ok(toml::to_string(&value)?)
        };
        let text = text().map_err(|error| ProblemError::whole("problem", error))?;
        // Its lines are ours, not the caller's.
        Self::parse(&text, "problem").map_err(|error| ProblemError { place: None, ..error })
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &str {
        &self.source.name
    }

    /// Its text, comments included.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The states.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The equations, or which state has no `rate`.
    pub fn equations(&self) -> Result<&Equations, ProblemError> {
        self.equations.as_ref().map_err(Clone::clone)
    }

    /// The file's settings for learning, with the default method and seed.
    ///
    /// They have a protocol if `[experiments]` gives `dt` and `horizon`.
    pub fn learn_settings(&self) -> LearnSettings {
        self.experiments.settings.clone()
    }

    /// The file's settings for certifying, with the default seed.
    pub fn certify_settings(&self) -> CertifySettings {
        self.certify.clone()
    }

    /// The standard deviation of the noise that the built-in simulator adds to each state.
    pub fn noise(&self) -> &[f64] {
        &self.experiments.noise
    }

    /// The share of half a step by which the built-in simulator moves its sample times.
    pub fn jitter(&self) -> f64 {
        self.experiments.jitter
    }

    /// The time limit of one run of the user's simulator, if the file sets one.
    pub fn timeout(&self) -> Option<Duration> {
        self.experiments.timeout
    }

    /// The built-in simulator of the equations, with the file's noise and jitter.
    pub fn simulator(&self) -> Result<Simulator<Function>, ProblemError> {
        let simulator = Simulator::new(self.field()?, self.space.domain().clone(), self.noise());
        Ok(simulator.with_jitter(self.jitter()))
    }

    /// The rates in an experiment.
    pub(crate) fn field(&self) -> Result<Function, ProblemError> {
        let equations = self.equations()?;
        if let Some(input) = equations.inputs.first() {
            return Err(self.fault(format!(
                "nothing sets the input `{}` in an experiment; write its control law under [definitions] instead, or certify the problem, which designs one",
                input.name
            )));
        }
        equations.function(&self.space).map_err(|error| self.fault(error))
    }

    /// Where the states are in logs, and the `[data]` options.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn require_protocol(
        &self,
        settings: &LearnSettings,
    ) -> Result<Protocol, ProblemError> {
        let cause = "experiments need `dt`, the time between samples, and `horizon`, the length of a run. Add, for example:\n    [experiments]\n    dt = 0.05\n    horizon = 10";
        settings.protocol.ok_or_else(|| self.fault(cause))
    }

    /// A fault of the file as a whole.
    pub(crate) fn fault(&self, cause: impl ToString) -> ProblemError {
        ProblemError::whole(self.name(), cause)
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, ProblemError> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ProblemError::whole(&name, error))?;
    check_size(&name, bytes.len())?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn read_layout(root: Item, tables: &[Item], space: &Space) -> Result<Layout, ProblemError> {
    let state = |(table, state): (&Item, &State)| {
        let column = table.get("column").map(Item::decode).transpose()?;
        if column == Some(ColumnChoice::Number(0)) {
            return Err(table.near("column").must_be("a header in quotes, or a number from 1"));
        }
        Ok(StateColumn {
            name: state.name.clone(),
            unit: state.unit.clone(),
            column,
            optional: state.derivative_of.is_some(),
        })
    };
    Ok(Layout {
        states: tables.iter().zip(space.states()).map(state).collect::<Result<_, _>>()?,
        options: root.get("data").map(Item::decode).transpose()?.unwrap_or_default(),
        keys_unknown: false,
    })
}

/// `candidates` chooses what is grown, and any other key of `[lyapunov]` asks for a specification.
fn read_lyapunov(root: Item) -> Result<CertifySettings, ProblemError> {
    let mut settings = CertifySettings::default();
    let Some(table) = root.get("lyapunov") else { return Ok(settings) };
    if let Some(candidates) = table.get("candidates") {
        settings.candidates = candidates.decode()?;
    }
    if table.entries()?.iter().any(|entry| entry.key != "candidates") {
        let specification: Specification = table.decode_without(&["candidates"])?;
        specification.check().map_err(|error| match error {
            SpecificationError::Setting { key, .. } => table.near(key).fault(error),
            _ => table.fault(error),
        })?;
        settings.specification = Some(specification);
    }
    Ok(settings)
}

fn check_size(name: &str, bytes: usize) -> Result<(), ProblemError> {
    let cause = format!("a problem file may have at most {} MB", MAX_BYTES >> 20);
    if bytes > MAX_BYTES { Err(ProblemError::whole(name, cause)) } else { Ok(()) }
}

fn read_space(root: Item, tables: &[Item], constants: &Constants) -> Result<Space, ProblemError> {
    if !(1..=roa_core::MAX_STATES).contains(&tables.len()) {
        let cause = format!("{}; each is a [[state]] table", SpaceError::Count(tables.len()));
        return Err(tables.last().unwrap_or(&root).fault(cause));
    }
    let state = |&table: &Item| {
        let text = |key| table.get(key).map(Item::text).transpose();
        Ok(State {
            name: table.require("name", "\"x\"")?.text()?,
            range: constants.range(table.require("range", "[-3, 3]")?)?,
            equilibrium: constants.optional(table, "equilibrium")?,
            period: constants.optional(table, "period")?,
            derivative_of: text("derivative_of")?,
            unit: text("unit")?,
        })
    };
    let states = tables.iter().map(state).collect::<Result<_, ProblemError>>()?;
    Space::new(states).map_err(|error| match &error {
        SpaceError::State { index, key, .. } => tables[*index].near(key).fault(&error),
        SpaceError::Count(_) => root.fault(&error),
    })
}

fn drop_nulls(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Object(table) => {
            table.retain(|_, value| !value.is_null());
            table.values_mut().for_each(drop_nulls);
        }
        serde_json::Value::Array(list) => list.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
