//! Runs that the user brings, and which of them are new to a folder.

use super::job::Log;
use super::origin::Source;
use super::session::Session;
use crate::{Error, Problem, files};
use roa_core::{Observation, Observer};
use roa_logs::{Data, LogRun, Logs, Note};
use std::collections::HashSet;
use std::path::Path;

pub(super) fn read(
    problem: &Problem,
    data: Vec<Data>,
    observer: &dyn Observer,
) -> Result<Logs, Error> {
    observer.announce("reading logs");
    Ok(roa_logs::read_data(data, problem.layout())?)
}

pub(super) fn on_disk(paths: &[impl AsRef<Path>]) -> Vec<Data> {
    paths.iter().map(|path| Data::Path(path.as_ref().into())).collect()
}

pub(super) fn observation(LogRun { name, trajectory, absent, .. }: LogRun) -> Observation {
    Observation { absent, ..Observation::log(name, trajectory) }
}

pub(super) fn lines(notes: &[Note]) -> Vec<String> {
    notes.iter().map(Note::to_string).collect()
}

impl Log {
    pub fn of(LogRun { name, path, sha256, fingerprint, .. }: &LogRun, by_hand: bool) -> Self {
        let file = (!sha256.is_empty()).then(|| (path.display().to_string(), sha256.clone()));
        Self { name: name.clone(), file, samples_sha256: fingerprint.clone(), by_hand }
    }
}

impl Source {
    /// What tells these logs from others, in whatever order they were given.
    pub fn logs(logs: &Logs) -> Self {
        let records = logs.runs.iter().map(|run| Log::of(run, false));
        let mut hashes: Vec<_> = records.map(|log| (log.samples_sha256, log.file)).collect();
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
