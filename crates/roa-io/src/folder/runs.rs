//! A folder's runs: requests, and samples as CSV.

use super::job::{Entry, JobRecord, Status};
use super::plan::{Plan, StoredPlan};
use super::session::Session;
use crate::{Error, Samples, columns, files, query};
use rayon::prelude::*;
use roa_core::{LearnSettings, Observation, Proposal};
use roa_logs::LogRun;
use roa_sim::Trajectory;
use std::path::Path;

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
        let plan = Plan::new(self.problem.space(), settings);
        let stands = self.job.plan.as_ref().is_some_and(|stored| stored.is(&plan));
        let budget = settings.protocol.filter(|_| stands).map_or(0, |protocol| protocol.budget);
        self.withdraw(budget.saturating_sub(self.job.spent()));
        self.job.plan = Some(StoredPlan::Settings(plan));
        self.commit()
    }

    /// Drops all but the first `keep` open requests.
    pub fn withdraw(&mut self, keep: usize) {
        let mut places = 0..keep;
        self.job.runs.retain(|entry| entry.status != Status::Open || places.next().is_some());
    }

    /// Stores the run of the entry with this index, which is committed already.
    pub fn store(&mut self, index: usize, run: &Observation) -> Result<(), Error> {
        match &run.trajectory {
            Some(samples) => self.store_samples(index, samples, &run.absent),
            None => self.store_failure(index, "the experiment gave no samples"),
        }
    }

    fn store_samples(
        &mut self,
        index: usize,
        run: &Trajectory,
        absent: &[usize],
    ) -> Result<(), Error> {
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

    /// Commits the entries with these indices, and then stores their runs.
    pub fn store_all(
        &mut self,
        indices: impl IntoIterator<Item = usize>,
        runs: &[LogRun],
    ) -> Result<(), Error> {
        if !runs.is_empty() {
            self.retire_results()?;
        }
        self.commit()?;
        runs.iter()
            .zip(indices)
            .try_for_each(|(run, index)| self.store_samples(index, &run.trajectory, &run.absent))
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

impl JobRecord {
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
            let path = root.join(entry.file(Status::Done));
            let samples = (entry.status == Status::Done).then(|| read_samples(&path, &names));
            let mut run =
                entry.observation(samples.transpose().map_err(|e| Error::folder(&path, e))?);
            // A run by hand answers its suggestion loosely, and may be as short as the user likes.
            run.request.take_if(|_| entry.by_hand());
            Ok(run)
        };
        self.told(first).collect::<Vec<_>>().into_par_iter().map(observation).collect()
    }
}

/// Reads what [`Session::store`] wrote. Unlike a log, it leaves nothing to guess.
fn read_samples(path: &Path, names: &[&str]) -> Result<Samples, Box<dyn std::error::Error>> {
    let mut reader = csv::Reader::from_path(path)?;
    let found: Vec<String> = reader.headers()?.iter().skip(1).map(str::to_owned).collect();
    let mut wanted = columns::headers(&[], names, &[]);
    let absent = (0..names.len()).filter(|&state| !found.contains(&wanted[state])).collect();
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
    Ok(Samples { trajectory: Trajectory::new(times, states)?, absent })
}
