//! The logs that the user marks as failed, when giving them or in the problem file.

use super::job::{Entry, JobRecord, Log};
use super::session::Session;
use crate::{Error, Problem};
use roa_logs::{LogRun, names_file};
use std::collections::HashMap;
use std::path::Path;

impl Log {
    /// Whether its run is marked as failed, in either way.
    pub fn is_marked(&self) -> bool {
        self.marked_failed || !self.listed_as.is_empty()
    }

    /// Finds the names under the problem's `failed` that are its file's.
    pub fn list(&mut self, problem: &Problem) {
        // A relative path may have matched from another working directory.
        let names = |name: &&String| {
            self.listed_as.contains(name)
                || self.file.as_ref().is_some_and(|(path, _)| names_file(name, Path::new(path)))
        };
        self.listed_as = problem.layout().options.failed.iter().filter(names).cloned().collect();
    }
}

impl Entry {
    pub fn is_marked(&self) -> bool {
        self.log.as_ref().is_some_and(Log::is_marked)
    }
}

/// Whether the problem's `failed` names a run's file.
fn is_listed(problem: &Problem, run: &LogRun) -> bool {
    problem
        .layout()
        .options
        .failed
        .iter()
        .any(|name| names_file(name, &run.path) && !run.sha256.is_empty())
}

/// Marks the runs that the problem's `failed` names, where no folder keeps the two kinds of mark apart.
pub(super) fn apply(problem: &Problem, runs: &mut [LogRun]) {
    runs.iter_mut().for_each(|run| run.marked_failed |= is_listed(problem, run));
}

/// Refuses a name under the problem's `failed` that is of none of `runs`, and of none of a job's logs.
pub(super) fn check(
    problem: &Problem,
    runs: &[LogRun],
    job: Option<&JobRecord>,
) -> Result<(), Error> {
    let names = &problem.layout().options.failed;
    if names.is_empty() {
        return Ok(());
    }
    let stored = job.iter().flat_map(|job| &job.runs).filter_map(|entry| entry.log.clone());
    let mut logs: Vec<Log> =
        runs.iter().map(|run| Log::of(run, false, problem)).chain(stored).collect();
    logs.iter_mut().for_each(|log| log.list(problem));
    let is_unmatched = |name: &&String| !logs.iter().any(|log| log.listed_as.contains(name));
    match names.iter().find(is_unmatched).filter(|_| !logs.is_empty()) {
        None => Ok(()),
        Some(name) => Err(problem
            .fault(format!(
                "`failed` under [data] has {name:?}, which is none of the logs; give the end of a log's path"
            ))
            .into()),
    }
}

impl Session {
    /// Gives the folder's runs the marks of their copies among `runs`, and tells whether any changed.
    ///
    /// A mark is only taken away if `may_clear`, when `runs` are all the logs that a job was given.
    pub fn take_marks(&mut self, runs: &[LogRun], may_clear: bool) -> Result<bool, Error> {
        let mut marks: HashMap<&str, bool> = HashMap::new();
        for run in runs {
            *marks.entry(&run.fingerprint).or_default() |= run.marked_failed;
        }
        let changes = |log: &Log| {
            let mark = marks.get(log.samples_sha256.as_str());
            mark.is_some_and(|&mark| {
                mark != log.marked_failed && (mark || (may_clear && !log.by_hand))
            })
        };
        if !self.job.runs.iter().filter_map(|entry| entry.log.as_ref()).any(changes) {
            return Ok(false);
        }
        self.retire_results()?;
        let logs = self.job.runs.iter_mut().filter_map(|entry| entry.log.as_mut());
        for log in logs.filter(|log| changes(log)) {
            log.marked_failed = !log.marked_failed;
            let now = if log.is_marked() { "now" } else { "no longer" };
            self.messages.push(format!("{} is {now} marked as failed.", log.name));
        }
        // The open suggestions rest on a model that no longer stands.
        self.withdraw(0);
        self.commit().map(|()| true)
    }
}
