//! Taking a folder for a job: what in it is resumed, what is set aside, and what forbids the job.

use super::job::{JobRecord, Status};
use super::origin::{Origin, Source};
use super::{
    CHECKPOINT, Folder, JOB, MODEL, MONITOR, PROBLEM, REPORT, Reuse, SUMMARY, VALIDATION, migration,
};
use crate::error::at;
use crate::{Error, Problem, files};
use roa_core::Observer;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// What describes a result, the model first so that it is the first to go.
const RESULTS: [&str; 6] = [MODEL, MONITOR, SUMMARY, REPORT, "figures", VALIDATION];
const MEASUREMENTS: [&str; 4] = ["experiments", "failed", "voided", CHECKPOINT];
const EARLIER: &str = "earlier";

/// A locked folder whose contents belong to one job.
pub(super) struct Session {
    pub root: PathBuf,
    pub problem: Problem,
    pub job: JobRecord,
    /// What happened to the folder, for the user to read.
    pub messages: Vec<String>,
    _lock: File,
}

impl Folder {
    /// Takes the folder for a job whose runs come from `origin`.
    pub(super) fn begin(
        &self,
        problem: &Problem,
        origin: Origin,
        observer: &dyn Observer,
    ) -> Result<Session, Error> {
        let Self { root, reuse } = self;
        files::create_folder(root).map_err(at(root))?;
        let lock = files::lock(root, observer)?;
        Session::start(root, lock, problem.clone(), read_job(root)?, origin, *reuse)
    }
}

impl Session {
    /// Takes the folder to go on with its own runs, or to start on a rig if it has no job yet.
    ///
    /// Without `given`, the problem is the folder's own, which the user may have edited.
    pub fn reopen(
        root: &Path,
        given: Option<&Problem>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        if given.is_none() && !root.join(PROBLEM).exists() {
            return Err(Error::NoProblem(root.to_owned()));
        }
        files::create_folder(root).map_err(at(root))?;
        let lock = files::lock(root, observer)?;
        let problem = given.cloned().map_or_else(|| Problem::load(root.join(PROBLEM)), Ok)?;
        let stored = read_job(root)?;
        let mut origin = Origin::learning(&problem, Source::Hand, &problem.learn_settings());
        let own = holds_text(root, &problem);
        let mut reuse = Reuse::Check;
        match &stored {
            Some(job) if job.origin.source == Source::Equations && given.is_none() => {
                return Err(Error::Certified(root.to_owned()));
            }
            Some(job) if job.origin.source == Source::Equations => {}
            Some(job) if own || job.origin.states == origin.states => {
                let by_hand = job.origin.source == Source::Hand;
                let takes_new = by_hand || job.origin.names() != origin.names();
                let states = if takes_new { origin.states } else { job.origin.states.clone() };
                origin = Origin { states, ..job.origin.clone() };
                reuse = Reuse::SameSystem;
            }
            Some(job) if job.has(Status::Done) => {
                let cause = format!(
                    "its runs were made for other states or ranges than those of {}; if the system is the same, edit the folder's {PROBLEM} instead",
                    problem.name()
                );
                return Err(Error::folder(root, cause));
            }
            _ => {}
        }
        Self::start(root, lock, problem, stored, origin, reuse)
    }

    fn start(
        root: &Path,
        lock: File,
        problem: Problem,
        stored: Option<JobRecord>,
        origin: Origin,
        reuse: Reuse,
    ) -> Result<Self, Error> {
        let job = JobRecord::new(origin.clone());
        let mut session =
            Self { root: root.to_owned(), problem, job, messages: Vec::new(), _lock: lock };
        let (hash, own) = (files::hash(session.problem.text()), holds_text(root, &session.problem));
        let other_text = !own && root.join(PROBLEM).exists();
        let resumed = match stored {
            Some(job) => resumable(root, job, &origin, reuse)?,
            None if reuse == Reuse::Fresh => None,
            None => {
                let name = session.present(&RESULTS).chain(session.present(&MEASUREMENTS)).next();
                if let Some(name) = name.or(other_text.then_some(PROBLEM)) {
                    let cause = format!(
                        "it has a `{name}` of its own, and is not a result folder; choose another"
                    );
                    return Err(Error::folder(root, cause));
                }
                None
            }
        };
        match resumed {
            Some(job) => {
                let changed = job.problem_sha256 != hash;
                session.job = job;
                if changed || other_text {
                    session.set_aside(&RESULTS, other_text)?;
                }
                session.job.origin.continue_as(origin);
                let logs = session.job.runs.iter_mut().filter_map(|entry| entry.log.as_mut());
                logs.for_each(|log| log.list(&session.problem));
            }
            None => session.set_aside(&[&RESULTS[..], &MEASUREMENTS].concat(), other_text)?,
        }
        if !own {
            files::write_text(root, PROBLEM, session.problem.text())?;
        }
        session.job.problem_sha256 = hash;
        session.commit()?;
        Ok(session)
    }

    /// Stores the job.
    pub fn commit(&self) -> Result<(), Error> {
        files::write_json(&self.root, JOB, &self.job)
    }

    /// Those of `names` that exist, and are not empty folders.
    fn present<'a>(&self, names: &[&'a str]) -> impl Iterator<Item = &'a str> {
        names.iter().copied().filter(|name| {
            let path = self.root.join(name);
            fs::read_dir(&path).map_or(path.exists(), |mut entries| entries.next().is_some())
        })
    }

    /// Moves `names` to a new folder under `earlier/`, with copies of the files that explain them.
    pub fn set_aside(&mut self, names: &[&str], other_text: bool) -> Result<(), Error> {
        let names: Vec<&str> = self.present(names).collect();
        if names.is_empty() && !other_text {
            return Ok(());
        }
        let mut places = (1..).map(|number| self.root.join(format!("{EARLIER}/{number}")));
        let place = places.find(|place| !place.exists()).expect("the numbers do not end");
        files::create_folder(&place).map_err(at(&place))?;
        for name in self.present(&[PROBLEM, JOB]) {
            fs::copy(self.root.join(name), place.join(name)).map_err(at(&place))?;
        }
        for name in &names {
            files::rename(&self.root.join(name), &place.join(name))?;
        }
        let what = match names[..] {
            [] => "problem file is",
            [MONITOR] => "monitor is",
            _ if names.contains(&MEASUREMENTS[0]) => "experiments and result are",
            _ => "result is",
        };
        self.messages.push(format!("The earlier {what} set aside, in {}.", place.display()));
        Ok(())
    }
}

/// The stored job if this one continues it, and none if it is to be set aside.
fn resumable(
    root: &Path,
    job: JobRecord,
    origin: &Origin,
    reuse: Reuse,
) -> Result<Option<JobRecord>, Error> {
    let (done, failed) = (job.with(Status::Done).count(), job.with(Status::Failed).count());
    // Failures alone are the marks of a simulator that did not work yet.
    if reuse == Reuse::Fresh || (done == 0 && failed > 0) {
        return Ok(None);
    }
    let Some(difference) = job.origin.difference(origin) else { return Ok(Some(job)) };
    let fits = job.origin.names() == origin.names() && origin.source != Source::Equations;
    if reuse == Reuse::SameSystem && fits {
        Ok(Some(job))
    } else if job.is_costly() || (reuse == Reuse::SameSystem && done > 0) {
        Err(Error::OtherExperiments {
            path: root.to_owned(),
            count: done,
            difference,
            can_go_on: fits,
        })
    } else {
        Ok(None)
    }
}

/// The folder's job, with each run's status as its files show it.
pub(super) fn read_job(root: &Path) -> Result<Option<JobRecord>, Error> {
    let path = root.join(JOB);
    let Some(mut stored) = files::read_json(&path)? else { return Ok(None) };
    migration::upgrade(&mut stored).map_err(|cause| Error::folder(&path, cause))?;
    let mut job: JobRecord = serde_json::from_value(stored).map_err(|e| Error::folder(&path, e))?;
    for entry in &mut job.runs {
        let mut statuses = [Status::Done, Status::Void, Status::Failed].into_iter();
        entry.status = statuses.find(|&is| root.join(entry.file(is)).exists()).unwrap_or_default();
        // A log whose samples were never written was not added.
        entry.log.take_if(|_| entry.status == Status::Open);
    }
    job.runs.retain(|entry| entry.status != Status::Open || entry.request.is_some());
    Ok(Some(job))
}

/// The hash of the folder's problem file, read as any other is.
pub(super) fn problem_hash(root: &Path) -> Option<String> {
    Some(files::hash(crate::problem::read_text(&root.join(PROBLEM)).ok()?))
}

fn holds_text(root: &Path, problem: &Problem) -> bool {
    problem_hash(root) == Some(files::hash(problem.text()))
}
