//! The result folder, and every job that reads or writes one.
//!
//! All state is plain files. Each is written whole or not at all, and one writer at a time holds
//! the folder's lock, so a job that is killed at any moment can be resumed.

mod by_hand;
mod campaign;
mod certify;
mod copy;
mod deadline;
mod experiments;
mod export;
mod job;
mod learn;
mod logs;
mod marks;
mod migration;
mod origin;
mod plan;
mod results;
mod runs;
mod session;
mod summary;
mod validate;
mod validated;

pub use by_hand::Suggestions;
pub use campaign::Campaign;
pub use copy::save_model;
pub use validate::Trials;
pub use validated::Validated;

use crate::{Error, Problem, files};
use roa_core::{Model, Observation, Outcome};
use std::path::PathBuf;

const PROBLEM: &str = "problem.toml";
const JOB: &str = "job.json";
const CHECKPOINT: &str = "checkpoint.json";
const MODEL: &str = "model.json";
const SUMMARY: &str = "summary.json";
const MONITOR: &str = "monitor";
const VALIDATION: &str = "validation";
const REPORT: &str = "report.html";

/// What to do with a folder that holds another job's experiments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reuse {
    /// Move them to `earlier/` if they can be had again for nothing, and otherwise refuse the job.
    #[default]
    Check,
    /// Go on with them: the caller knows that the system is the same.
    SameSystem,
    /// Move them to `earlier/`, even if they are this job's, and start again.
    Fresh,
}

/// A job's result, which is in its folder too.
#[derive(Debug, Clone)]
pub struct Finished {
    /// The model, and how it came about.
    pub outcome: Outcome,
    /// The contents of `summary.json`.
    pub summary: serde_json::Value,
    /// How the files were read and what happened to the folder, for the user to read.
    pub messages: Vec<String>,
}

/// A result folder. Nothing is created until a job needs it.
#[derive(Debug, Clone)]
pub struct Folder {
    root: PathBuf,
    reuse: Reuse,
}

impl Folder {
    /// The folder at a path.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { root: path.into(), reuse: Reuse::default() }
    }

    /// Sets what learning and certifying do with another job's experiments.
    pub fn with_reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    /// Where its report is.
    pub fn report_path(&self) -> PathBuf {
        self.root.join(REPORT)
    }

    /// Its model, from `model.json` alone. The path may also be that of the file itself.
    pub fn model(&self) -> Result<Model, Error> {
        let path = if self.root.is_file() { self.root.clone() } else { self.root.join(MODEL) };
        files::read_json(&path)?.ok_or_else(|| self.lacks(MODEL))
    }

    /// The contents of its `summary.json`.
    pub fn summary(&self) -> Result<serde_json::Value, Error> {
        files::read_json(&self.root.join(SUMMARY))?.ok_or_else(|| self.lacks(SUMMARY))
    }

    /// Its problem.
    pub fn problem(&self) -> Result<Problem, Error> {
        Ok(Problem::load(self.root.join(PROBLEM))?)
    }

    /// Its runs, voided ones aside, exactly as they were measured.
    pub fn observations(&self) -> Result<Vec<Observation>, Error> {
        session::read_job(&self.root)?.map_or(Ok(Vec::new()), |job| job.observations(&self.root, 0))
    }

    /// Its problem, if that can be read and has the states of `model`.
    pub fn problem_of(&self, model: &Model) -> Option<Problem> {
        self.problem().ok().filter(|problem| problem.space().names() == model.space().names())
    }

    /// Whether its problem file was edited after its result was made.
    pub fn is_outdated(&self) -> bool {
        #[derive(serde::Deserialize)]
        struct Head {
            problem_sha256: String,
        }
        let head = files::read_json::<Head>(&self.root.join(JOB)).ok().flatten();
        head.zip(session::problem_hash(&self.root))
            .is_some_and(|(head, now)| head.problem_sha256 != now)
    }

    fn lacks(&self, name: &str) -> Error {
        let cause = match (self.root.exists(), self.root.join(JOB).exists()) {
            (false, _) => "there is no such folder".to_owned(),
            (true, false) => format!("it has no {name}; learning or certifying makes one"),
            (true, true) => {
                format!("it has no {name} yet: its job has no runs, is under way or was stopped")
            }
        };
        Error::folder(&self.root, cause)
    }
}
