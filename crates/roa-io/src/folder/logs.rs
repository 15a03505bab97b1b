//! Runs that the user brings, and which of them are new to a folder.

use super::job::Log;
use super::origin::Source;
use super::session::Session;
use crate::{Error, Problem, files};
use roa_core::{Observation, Observer};
use roa_logs::{Data, LogRun, Logs, Note};
use std::collections::HashSet;

pub(super) fn read(
    problem: &Problem,
    data: Vec<Data>,
    observer: &dyn Observer,
) -> Result<Logs, Error> {
    observer.announce("reading logs");
    Ok(roa_logs::read_data(data, problem.layout())?)
}

pub(super) fn observation(
    LogRun { name, trajectory, absent, marked_failed, .. }: LogRun,
) -> Observation {
    Observation { absent, marked_failed, ..Observation::log(name, trajectory) }
}

pub(super) fn lines(notes: &[Note]) -> Vec<String> {
    notes.iter().map(Note::to_string).collect()
}

/// The file of a run and its hash, unless it came from memory.
fn file_of(LogRun { path, sha256, .. }: &LogRun) -> Option<(String, String)> {
    (!sha256.is_empty()).then(|| (path.display().to_string(), sha256.clone()))
}

impl Log {
    pub fn of(run: &LogRun, by_hand: bool, problem: &Problem) -> Self {
        let mut log = Self {
            name: run.name.clone(),
            file: file_of(run),
            samples_sha256: run.fingerprint.clone(),
            by_hand,
            marked_failed: run.marked_failed,
            listed_as: Vec::new(),
        };
        log.list(problem);
        log
    }
}

impl Source {
    /// What tells these logs from others, in whatever order they were given.
    pub fn logs(logs: &Logs) -> Self {
        let mut hashes: Vec<_> =
            logs.runs.iter().map(|run| (&run.fingerprint, file_of(run))).collect();
        hashes.sort();
        Self::Logs { sha256: files::hash(format!("{hashes:?}")) }
    }
}

impl Session {
    /// Keeps what reading some logs showed, unless their units are not those of the earlier ones.
    pub fn note(&mut self, logs: &Logs) -> Result<(), Error> {
        roa_logs::merge_units(&mut self.job.units, logs.units.clone(), self.problem.layout())
            .map_err(|cause| Error::folder(&self.root, cause))?;
        self.job.in_seconds |= logs.in_seconds;
        let notes = lines(&logs.notes);
        let known: HashSet<String> = self.job.notes.iter().cloned().collect();
        self.job.notes.extend(notes.iter().filter(|note| !known.contains(*note)).cloned());
        self.messages.extend(notes);
        Ok(())
    }

    /// Leaves out the runs that the folder has already, or that are given twice, and names them.
    pub fn keep_new(&self, logs: &mut Logs) -> Vec<Note> {
        let known = self.job.runs.iter().filter_map(|entry| {
            let place = self.root.join(entry.file(entry.status)).display().to_string();
            Some((entry.log.as_ref()?.samples_sha256.clone(), place))
        });
        logs.drop_copies(known.collect())
    }
}
