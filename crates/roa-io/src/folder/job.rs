//! `job.json`: where a folder's experiments came from, and what was asked of each.

use crate::{Identity, Problem, files};
use roa_core::{Equations, LearnSettings, Method, Proposal, State};
use roa_sim::Experiment;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The version of the stored form.
pub(super) const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub format: u32,
    /// The hash of the problem that the folder's result is for.
    pub problem_sha256: String,
    pub origin: Origin,
    /// The hash of the settings under which the open requests were chosen.
    pub plan: String,
    /// The files under `figures/` that are roa's to replace.
    pub figures: Vec<String>,
    /// What reading the logs showed, which every later result repeats.
    pub notes: Vec<String>,
    /// Each state's unit, as the logs give it.
    pub units: Vec<Option<String>>,
    pub runs: Vec<Entry>,
}

impl Job {
    pub fn new(origin: Origin) -> Self {
        Self {
            format: FORMAT,
            problem_sha256: String::new(),
            notes: Vec::new(),
            units: vec![None; origin.states.len()],
            origin,
            plan: String::new(),
            figures: Vec::new(),
            runs: Vec::new(),
        }
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Entry> {
        self.runs.iter().filter(move |entry| entry.status == status)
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

/// What a job's runs come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Source {
    /// There are no runs: the equations are certified.
    Equations,
    BuiltIn {
        noise: Vec<f64>,
        jitter: f64,
    },
    Simulator {
        name: String,
        /// The hash of each file or value that defines it, or none while the user is to repair it.
        files: BTreeMap<String, Option<String>>,
    },
    Logs {
        sha256: String,
    },
    Hand,
}

impl Source {
    pub fn built_in(problem: &Problem) -> Self {
        Self::BuiltIn { noise: problem.noise().to_vec(), jitter: problem.jitter() }
    }

    pub fn simulator(identity: Identity, problem: &Problem) -> Self {
        // The problem file is compared by what it says, so that its budget can be raised.
        let problem = files::hash(problem.text());
        let hashed = identity.files.iter().filter_map(|path| {
            let hash = files::hash_file(path).ok().filter(|hash| *hash != problem)?;
            Some((path.display().to_string(), Some(hash)))
        });
        let values =
            identity.values.into_iter().map(|(name, text)| (name, Some(files::hash(text))));
        Self::Simulator { name: identity.name, files: hashed.chain(values).collect() }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Equations => "the equations".to_owned(),
            Self::BuiltIn { .. } => "the built-in simulator".to_owned(),
            Self::Simulator { name, .. } => format!("`{name}`"),
            Self::Logs { .. } => "logs".to_owned(),
            Self::Hand => "a rig run by hand".to_owned(),
        }
    }
}

/// Everything that must stay the same for runs to belong together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub source: Source,
    pub seed: u64,
    pub method: String,
    pub states: Vec<State>,
    pub equations: Option<Equations>,
}

impl Origin {
    pub fn new(problem: &Problem, source: Source, seed: u64, method: &str) -> Self {
        let (states, equations) = (problem.space().states().to_vec(), problem.equations().ok());
        Self { source, seed, method: method.to_owned(), states, equations: equations.cloned() }
    }

    pub fn learning(problem: &Problem, source: Source, settings: &LearnSettings) -> Self {
        let method = match settings.method {
            Method::Cautious => "cautious".to_owned(),
            Method::PAPER => "paper".to_owned(),
            Method::Paper(variant) => format!("paper, {variant:?}"),
        };
        Self::new(problem, source, settings.seed, &method)
    }

    /// The problem's settings, with this seed and method.
    pub fn settings(&self, problem: &Problem) -> LearnSettings {
        let method =
            if self.method.starts_with("paper") { Method::PAPER } else { Method::Cautious };
        LearnSettings { method, seed: self.seed, ..problem.learn_settings() }
    }

    pub fn names(&self) -> Vec<&str> {
        self.states.iter().map(|state| state.name.as_str()).collect()
    }

    /// Why runs from here do not belong to a job from `new`, as the end of "they were made".
    pub fn difference(&self, new: &Self) -> Option<String> {
        let differs = |what: &str| Some(what.to_owned());
        match (&self.source, &new.source) {
            _ if self.names() != new.names() => return differs("for other states"),
            (Source::Simulator { name, files }, Source::Simulator { name: now, files: found })
                if name == now =>
            {
                let changed = |(path, hash): &(&String, &Option<String>)| {
                    hash.is_some() && found.get(*path).is_some_and(|found| found != *hash)
                };
                if let Some((path, _)) = files.iter().find(changed) {
                    return Some(format!("before {path} changed"));
                }
            }
            // No setting bears on what logs hold.
            (Source::Logs { .. }, Source::Logs { .. }) => {
                return (self.source != new.source).then(|| "from other logs".to_owned());
            }
            (Source::BuiltIn { .. }, Source::BuiltIn { .. }) if self.source != new.source => {
                return differs("with other noise");
            }
            (old, new) if old != new => return Some(format!("from {}", old.describe())),
            _ => {}
        }
        if self.seed != new.seed {
            Some(format!("with seed {}", self.seed))
        } else if self.method != new.method {
            differs("by another method")
        } else if self.equations != new.equations {
            differs("for other equations")
        } else {
            (self.states != new.states).then(|| "for other ranges, units or equilibria".to_owned())
        }
    }

    /// Becomes `new`, without coming to watch files that the same simulator was seen to write.
    pub fn continue_as(&mut self, mut new: Self) {
        if let (Source::Simulator { name, files }, Source::Simulator { name: now, files: found }) =
            (&self.source, &mut new.source)
            && name == now
        {
            found.retain(|path, _| files.contains_key(path));
        }
        *self = new;
    }

    /// The simulator's files, with their hashes.
    pub fn watched(&mut self) -> Option<&mut BTreeMap<String, Option<String>>> {
        match &mut self.source {
            Source::Simulator { files, .. } => Some(files),
            _ => None,
        }
    }
}
