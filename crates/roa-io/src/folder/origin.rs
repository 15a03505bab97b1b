//! Where a job's runs come from, and whether another job may go on with them.

use crate::{Identity, Problem, files};
use roa_core::{Equations, LearnSettings, Method, PaperVariant, State};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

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

/// What a job does with its runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Task {
    Certify,
    Validate,
    Learn(Method),
}

/// The `method` of `summary.json`.
impl std::fmt::Display for Task {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Certify => "certify",
            Self::Validate => "validate",
            Self::Learn(Method::Cautious) => "cautious",
            Self::Learn(Method::Paper(PaperVariant::Regularised)) => "paper",
            Self::Learn(Method::Paper(PaperVariant::RoaSampling)) => "paper, RoaSampling",
            Self::Learn(Method::Paper(PaperVariant::Ball(radius))) => {
                return write!(out, "paper, Ball({radius:?})");
            }
        })
    }
}

/// Everything that must stay the same for runs to belong together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub source: Source,
    pub seed: u64,
    pub task: Task,
    pub states: Vec<State>,
    pub equations: Option<Equations>,
}

impl Origin {
    pub fn new(problem: &Problem, source: Source, seed: u64, task: Task) -> Self {
        let (states, equations) = (problem.space().states().to_vec(), problem.equations().ok());
        Self { source, seed, task, states, equations: equations.cloned() }
    }

    pub fn learning(problem: &Problem, source: Source, settings: &LearnSettings) -> Self {
        Self::new(problem, source, settings.seed, Task::Learn(settings.method))
    }

    /// The problem's settings, with this seed and method.
    pub fn settings(&self, problem: &Problem) -> LearnSettings {
        let method = if let Task::Learn(method) = self.task { method } else { Method::default() };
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
        } else if self.task != new.task {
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
