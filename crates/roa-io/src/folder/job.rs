//! `job.json`: where a folder's experiments came from, and what was asked of each.

use super::origin::{Origin, Source};
use super::plan::StoredPlan;
use crate::Samples;
use roa_core::{Observation, Proposal};
use roa_sim::Experiment;
use serde::{Deserialize, Serialize};

/// The version of the stored form.
pub(super) const FORMAT: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct JobRecord {
    pub format: u32,
    /// The hash of the problem that the folder's result is for.
    pub problem_sha256: String,
    pub origin: Origin,
    /// The settings under which the open requests were chosen.
    pub plan: Option<StoredPlan>,
    /// The files under `figures/` that are roa's to replace.
    pub figures: Vec<String>,
    /// What reading the logs showed, which every later result repeats.
    pub notes: Vec<String>,
    /// Each state's unit, as the logs give it.
    pub units: Vec<Option<String>>,
    /// Whether the logs' times are known to be seconds.
    pub in_seconds: bool,
    pub runs: Vec<Entry>,
}

impl JobRecord {
    pub fn new(origin: Origin) -> Self {
        Self {
            format: FORMAT,
            problem_sha256: String::new(),
            notes: Vec::new(),
            units: vec![None; origin.states.len()],
            in_seconds: false,
            origin,
            plan: None,
            figures: Vec::new(),
            runs: Vec::new(),
        }
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Entry> {
        self.runs.iter().filter(move |entry| entry.status == status)
    }

    pub fn has(&self, status: Status) -> bool {
        self.with(status).next().is_some()
    }

    /// Whether it has measurements that roa could not get again by itself.
    pub fn is_costly(&self) -> bool {
        let users = matches!(self.origin.source, Source::Simulator { .. } | Source::Hand);
        self.with(Status::Done).any(|entry| users || entry.by_hand())
    }
}

/// One experiment, from the moment it is asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub number: usize,
    pub stage: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Experiment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
    /// It follows from which of its files exists, so one rename commits each change.
    #[serde(skip)]
    pub status: Status,
}

/// Where a run that the user brought came from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Log {
    pub name: String,
    /// The file and its hash, unless the run came from memory.
    pub file: Option<(String, String)>,
    pub samples_sha256: String,
    /// Whether it was added to the folder later, rather than given with the job.
    pub by_hand: bool,
    /// Whether it was given as failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marked_failed: bool,
    /// The names under the problem's `failed` that mark it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listed_as: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Open,
    Done,
    Failed,
    Void,
}

impl Entry {
    pub fn name(&self) -> String {
        self.log.as_ref().map_or(format!("experiment {}", self.number), |log| log.name.clone())
    }

    pub fn proposal(&self) -> Option<Proposal> {
        Some(Proposal { experiment: self.request.clone()?, stage: self.stage, risk: self.risk })
    }

    /// Its run, which failed if it has no samples.
    pub fn observation(&self, samples: Option<Samples>) -> Observation {
        let (trajectory, absent) = samples.map(|run| (run.trajectory, run.absent)).unzip();
        let (name, stage, request) = (self.name(), self.stage, self.request.clone());
        let (absent, marked_failed) = (absent.unwrap_or_default(), self.is_marked());
        Observation { name, stage, request, trajectory, absent, marked_failed }
    }

    pub fn by_hand(&self) -> bool {
        self.log.as_ref().is_some_and(|log| log.by_hand)
    }

    /// Its file within the folder, when it has this status.
    pub fn file(&self, status: Status) -> String {
        let (folder, extension) = match status {
            Status::Open | Status::Done => ("experiments", "csv"),
            Status::Failed => ("failed", "txt"),
            Status::Void => ("voided", "csv"),
        };
        format!("{folder}/{:04}.{extension}", self.number)
    }
}
