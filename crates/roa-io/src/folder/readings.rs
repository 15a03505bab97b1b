//! Runs that the user brings, and which of them are new to a folder.

use super::job::Log;
use super::origin::Source;
use super::session::Session;
use crate::logs::{self, Data, Logs};
use crate::{Error, Problem, files};
use rayon::prelude::*;
use roa_core::{Observation, Observer, Progress};
use roa_sim::Trajectory;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// A run that the user brought, with its record.
pub(super) struct Brought {
    pub observation: Observation,
    pub log: Log,
}

impl From<logs::Run> for Brought {
    fn from(logs::Run { name, path, sha256, measured, trajectory }: logs::Run) -> Self {
        let log = Log {
            name: name.clone(),
            file: (!sha256.is_empty()).then(|| (path.display().to_string(), sha256)),
            samples_sha256: samples_hash(&trajectory),
            by_hand: false,
        };
        let absent = (0..measured.len()).filter(|&state| !measured[state]).collect();
        Self { observation: Observation { absent, ..Observation::log(name, trajectory) }, log }
    }
}

/// Runs that the user brought, which fit the problem's states, and what reading them showed.
pub(super) struct Readings {
    pub runs: Vec<Brought>,
    pub notes: Vec<String>,
    /// Each state's unit, if a log gives one.
    pub units: Vec<Option<String>>,
    pub in_seconds: bool,
}

impl Readings {
    pub fn from_files(
        problem: &Problem,
        paths: &[impl AsRef<Path>],
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let data = paths.iter().map(|path| Data::Path(path.as_ref().into()));
        Self::from_data(problem, data.collect(), observer)
    }

    pub fn from_data(
        problem: &Problem,
        data: Vec<Data>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        observer.progress(Progress { activity: "reading logs", done: 0, total: 0 });
        let Logs { runs, notes, units, in_seconds } = logs::read_data(data, problem.layout())?;
        let notes: Vec<String> = notes.iter().map(ToString::to_string).collect();
        let runs: Vec<Brought> = runs.into_par_iter().map(Brought::from).collect();
        runs.iter().try_for_each(|run| run.observation.check(problem.space()))?;
        Ok(Self { runs, notes, units, in_seconds })
    }

    /// What tells these logs from others, in whatever order they were given.
    pub fn source(&self) -> Source {
        let mut hashes: Vec<_> =
            self.runs.iter().map(|run| (&run.log.samples_sha256, &run.log.file)).collect();
        hashes.sort();
        Source::Logs { sha256: files::hash(format!("{hashes:?}")) }
    }
}

pub(super) fn samples_hash(trajectory: &Trajectory) -> String {
    files::hash_numbers(&[trajectory.times(), trajectory.states()])
}

/// Leaves out the runs that are given twice, or whose hash is `known`, and names them.
pub(super) fn drop_copies(
    runs: &mut Vec<Brought>,
    mut known: HashMap<String, String>,
) -> Vec<String> {
    let mut skipped = Vec::new();
    runs.retain(|Brought { log, .. }| match known.get(&log.samples_sha256) {
        Some(same) => {
            skipped.push(format!("{}: skipped: the same run as {same}", log.name));
            false
        }
        None => known.insert(log.samples_sha256.clone(), log.name.clone()).is_none(),
    });
    skipped
}

impl Session {
    /// Keeps what reading some logs showed, unless their units are not those of the earlier ones.
    pub fn note(
        &mut self,
        notes: Vec<String>,
        units: Vec<Option<String>>,
        in_seconds: bool,
    ) -> Result<(), Error> {
        logs::merge_units(&mut self.job.units, units, self.problem.layout())
            .map_err(|cause| Error::folder(&self.root, cause))?;
        self.job.in_seconds |= in_seconds;
        let known: HashSet<String> = self.job.notes.iter().cloned().collect();
        self.job.notes.extend(notes.iter().filter(|note| !known.contains(*note)).cloned());
        self.messages.extend(notes);
        Ok(())
    }

    /// Leaves out the runs that the folder has already, or that are given twice, and names them.
    pub fn keep_new(&self, runs: &mut Vec<Brought>) -> Vec<String> {
        let known = self.job.runs.iter().filter_map(|entry| {
            let place = self.root.join(entry.file(entry.status)).display().to_string();
            Some((entry.log.as_ref()?.samples_sha256.clone(), place))
        });
        drop_copies(runs, known.collect())
    }
}
