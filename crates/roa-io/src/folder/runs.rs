//! A folder's runs: requests, samples as CSV, and logs that the user brings.

use super::job::{Entry, Job, Log, Status};
use super::session::Session;
use crate::logs::{self, Data, Logs};
use crate::{Error, Problem, columns, files, query};
use rayon::prelude::*;
use roa_core::{LearnSettings, Observation, Proposal, Protocol};
use roa_sim::Trajectory;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// A run that the user brought, with its record.
pub(super) struct Brought {
    pub observation: Observation,
    pub log: Log,
}

impl Brought {
    pub fn new(observation: Observation, file: Option<(String, String)>) -> Self {
        let samples_sha256 = observation.trajectory.as_ref().map(samples_hash).unwrap_or_default();
        let log = Log { name: observation.name.clone(), file, samples_sha256, by_hand: false };
        Self { observation, log }
    }
}

/// Runs that the user brought, and what reading them showed.
pub(super) struct Readings {
    pub runs: Vec<Brought>,
    pub notes: Vec<String>,
    /// Each state's unit, if a log gives one.
    pub units: Vec<Option<String>>,
}

impl Readings {
    pub fn from_files(problem: &Problem, paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self::from_data(
            problem,
            paths.iter().map(|path| Data::Path(path.as_ref().into())).collect(),
        )
    }

    pub fn from_data(problem: &Problem, data: Vec<Data>) -> Result<Self, Error> {
        let Logs { runs, notes, units } = logs::read_data(data, problem.layout())?;
        let brought = |run: logs::Run| {
            let absent = (0..run.measured.len()).filter(|&state| !run.measured[state]).collect();
            let observation = Observation { absent, ..Observation::log(run.name, run.trajectory) };
            let file =
                (!run.sha256.is_empty()).then(|| (run.path.display().to_string(), run.sha256));
            Brought::new(observation, file)
        };
        let mut notes: Vec<String> = notes.iter().map(ToString::to_string).collect();
        for (state, logged) in problem.space().states().iter().zip(&units) {
            if let (Some(unit), Some(logged)) = (&state.unit, logged)
                && !unit.eq_ignore_ascii_case(logged)
            {
                let name = &state.name;
                notes.push(format!("The logs give `{name}` in {logged}, and the problem in {unit}. No unit is converted."));
            }
        }
        Ok(Self { runs: runs.into_par_iter().map(brought).collect(), notes, units })
    }

    pub fn from_memory(runs: Vec<Observation>) -> Self {
        let runs = runs.into_iter().map(|run| Brought::new(run, None)).collect();
        Self { runs, notes: Vec::new(), units: Vec::new() }
    }
}

pub(super) fn samples_hash(trajectory: &Trajectory) -> String {
    files::hash_numbers(&[trajectory.times(), trajectory.states()])
}

impl Session {
    /// A new entry, whose number no file in the folder has.
    pub fn append(&mut self, stage: usize) -> &mut Entry {
        let number = self.job.runs.last().map_or(1, |last| last.number + 1);
        let mut entry =
            Entry { number, stage, request: None, risk: None, log: None, status: Status::Open };
        let statuses = [Status::Done, Status::Failed, Status::Void];
        while statuses.iter().any(|&status| self.root.join(entry.file(status)).exists()) {
            entry.number += 1;
        }
        self.job.runs.push_mut(entry)
    }

    /// Stores a stage's requests before any of them is run.
    pub fn request(&mut self, proposals: Vec<Proposal>) -> Result<(), Error> {
        for Proposal { experiment, stage, risk } in proposals {
            let entry = self.append(stage);
            (entry.request, entry.risk) = (Some(experiment), risk);
        }
        self.commit()
    }

    /// Withdraws the open requests that these settings would not have made.
    pub fn replan(&mut self, settings: &LearnSettings) -> Result<(), Error> {
        let protocol = settings.protocol.map(|protocol| Protocol { budget: 0, ..protocol });
        let unlimited = LearnSettings { protocol, ..settings.clone() };
        let plan = files::hash(format!("{:?} {unlimited:?}", self.problem.space().states()));
        let budget = settings.protocol.filter(|_| plan == self.job.plan).map_or(0, |p| p.budget);
        self.withdraw(budget.saturating_sub(self.job.spent()));
        self.job.plan = plan;
        self.commit()
    }

    /// Keeps what reading some logs showed, unless their units are not those of the earlier ones.
    pub fn note(&mut self, notes: Vec<String>, units: Vec<Option<String>>) -> Result<(), Error> {
        logs::merge_units(&mut self.job.units, units, self.problem.layout())
            .map_err(|cause| Error::folder(&self.root, cause))?;
        let known: HashSet<String> = self.job.notes.iter().cloned().collect();
        self.job.notes.extend(notes.iter().filter(|note| !known.contains(*note)).cloned());
        self.messages.extend(notes);
        Ok(())
    }

    /// Drops all but the first `keep` open requests.
    pub fn withdraw(&mut self, keep: usize) {
        let mut places = 0..keep;
        self.job.runs.retain(|entry| entry.status != Status::Open || places.next().is_some());
    }

    /// Leaves out the runs that the folder has already, or that are given twice, and names them.
    pub fn keep_new(&self, runs: &mut Vec<Brought>) -> Vec<String> {
        let known = self.job.runs.iter().filter_map(|entry| {
            let place = self.root.join(entry.file(entry.status)).display().to_string();
            Some((entry.log.as_ref()?.samples_sha256.clone(), place))
        });
        let (mut known, mut skipped): (HashMap<_, _>, _) = (known.collect(), Vec::new());
        runs.retain(|Brought { log, observation }| {
            let same = known.get(&log.samples_sha256).filter(|_| observation.trajectory.is_some());
            skipped
                .extend(same.map(|same| format!("{}: skipped: the same run as {same}", log.name)));
            let new = same.is_none();
            known.entry(log.samples_sha256.clone()).or_insert_with(|| log.name.clone());
            new
        });
        skipped
    }

    /// Stores the run of the entry with this index, which is committed already.
    pub fn store(&mut self, index: usize, run: &Observation) -> Result<(), Error> {
        let Observation { trajectory: Some(run), absent, .. } = run else {
            return self.store_failure(index, "the experiment gave no samples");
        };
        let names = self.problem.space().names().into_iter().enumerate();
        let names: Vec<&str> =
            names.filter(|(state, _)| !absent.contains(state)).map(|(_, name)| name).collect();
        let entry = &mut self.job.runs[index];
        files::write(&self.root, entry.file(Status::Done), |out| {
            query::write_trajectory(out, &names, run)
        })?;
        entry.status = Status::Done;
        Ok(())
    }

    pub fn store_failure(&mut self, index: usize, cause: &str) -> Result<(), Error> {
        let entry = &mut self.job.runs[index];
        files::write_text(&self.root, entry.file(Status::Failed), &format!("{cause}\n"))?;
        entry.status = Status::Failed;
        Ok(())
    }

    /// Moves a run's samples between `experiments/` and `voided/`.
    pub fn mark(&mut self, index: usize, status: Status) -> Result<(), Error> {
        self.retire_results()?;
        let entry = &mut self.job.runs[index];
        files::rename(
            &self.root.join(entry.file(entry.status)),
            &self.root.join(entry.file(status)),
        )?;
        entry.status = status;
        Ok(())
    }
}

impl Job {
    /// The entries that the learner is told, from the one with index `first`.
    pub fn told(&self, first: usize) -> impl Iterator<Item = &Entry> {
        self.runs[first..]
            .iter()
            .filter(|entry| matches!(entry.status, Status::Done | Status::Failed))
    }

    /// The experiments that count against the budget.
    pub fn spent(&self) -> usize {
        self.told(0).count()
    }

    /// The runs of [`Self::told`], as they were when they were stored.
    pub fn observations(&self, root: &Path, first: usize) -> Result<Vec<Observation>, Error> {
        let names = self.origin.names();
        let observation = |entry: &Entry| {
            // A run by hand answers its suggestion loosely, and may be as short as the user likes.
            let request = entry.request.clone().filter(|_| !entry.by_hand());
            let (name, stage) = (entry.name(), entry.stage);
            let mut run =
                Observation { name, stage, request, trajectory: None, absent: Vec::new() };
            if entry.status == Status::Done {
                let path = root.join(entry.file(Status::Done));
                read_samples(&path, &names, &mut run)
                    .map_err(|cause| Error::folder(&path, cause))?;
            }
            Ok(run)
        };
        self.told(first).collect::<Vec<_>>().into_par_iter().map(observation).collect()
    }
}

/// Reads what [`Session::store`] wrote. Unlike a log, it leaves nothing to guess.
fn read_samples(
    path: &Path,
    names: &[&str],
    run: &mut Observation,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut reader = csv::Reader::from_path(path)?;
    let found: Vec<String> = reader.headers()?.iter().skip(1).map(str::to_owned).collect();
    let mut wanted = columns::headers(&[], names, &[]);
    run.absent = (0..names.len()).filter(|&state| !found.contains(&wanted[state])).collect();
    wanted.retain(|header| found.contains(header));
    if found != wanted {
        return Err(format!("the header must be the time and then {}", names.join(", ")).into());
    }
    let (mut times, mut states, mut row) = (Vec::new(), Vec::new(), csv::StringRecord::new());
    while reader.read_record(&mut row)? {
        for (column, cell) in row.iter().enumerate() {
            let line = row.position().map_or(0, csv::Position::line);
            let value =
                cell.parse().map_err(|_| format!("line {line}: {cell:.40?} is not a number"))?;
            if column == 0 { times.push(value) } else { states.push(value) }
        }
    }
    run.trajectory = Some(Trajectory::new(times, states)?);
    Ok(())
}
