//! Writing a result, and taking away one that no longer stands.

use super::job::Status;
use super::session::Session;
use super::{Finished, MODEL, MONITOR, REPORT, SUMMARY, summary};
use crate::{Error, files};
use roa_core::Outcome;
use roa_report::{DataFile, Provenance};
use std::collections::HashSet;
use std::path::Path;

impl Session {
    /// Whether the folder has a whole result for its problem and its runs.
    pub fn has_result(&self) -> bool {
        self.root.join(MODEL).exists()
    }

    /// Removes the result, which the runs are about to outdate.
    pub fn retire_results(&mut self) -> Result<(), Error> {
        [MODEL, SUMMARY, REPORT]
            .iter()
            .try_for_each(|name| files::remove(&self.root.join(name)))?;
        self.set_aside(&[MONITOR], false)?;
        for name in std::mem::take(&mut self.job.figures) {
            let name = Path::new(&name).file_name().unwrap_or_default();
            files::remove(&self.root.join("figures").join(name))?;
        }
        Ok(())
    }

    /// Writes the result. The model comes last, so that the rest is there whenever it is.
    pub fn save(&mut self, outcome: Outcome, mut notes: Vec<String>) -> Result<Finished, Error> {
        let failed: Vec<_> = self.job.with(Status::Failed).collect();
        if let Some(first) = failed.first() {
            let (count, file) = (failed.len(), first.file(Status::Failed));
            notes.push(format!(
                "{count} of the experiments failed, which says nothing about stability; see {file}."
            ));
        }
        let model = serde_json::to_string_pretty(&outcome.model)
            .map_err(|error| Error::folder(&self.root, error))?
            + "\n";
        let provenance = self.provenance(&model, [&self.job.notes[..], &notes].concat());
        let report = roa_report::render(&outcome, &provenance);
        let summary = summary::describe(&outcome, &provenance, &self.job);
        self.retire_results()?;
        self.job.figures = report.figures.iter().map(|(name, _)| name.clone()).collect();
        self.commit()?;
        for (name, svg) in &report.figures {
            files::write_text(&self.root, format!("figures/{name}"), svg)?;
        }
        files::write_text(&self.root, REPORT, &report.html)?;
        files::write_json(&self.root, SUMMARY, &summary)?;
        files::write_text(&self.root, MODEL, &model)?;
        let messages = [std::mem::take(&mut self.messages), notes].concat();
        Ok(Finished { outcome, summary, messages })
    }

    fn provenance(&self, model: &str, notes: Vec<String>) -> Provenance {
        let problem = (super::PROBLEM.to_owned(), self.job.problem_sha256.clone());
        let data = self.job.with(Status::Done).filter_map(|entry| {
            let file = entry.file(Status::Done);
            let stored = || Some((file.clone(), files::hash_file(&self.root.join(&file)).ok()?));
            entry.log.as_ref().and_then(|log| log.file.clone()).or_else(stored)
        });
        let mut seen = HashSet::new();
        let files = std::iter::once(problem).chain(data).filter(|file| seen.insert(file.clone()));
        let origin = &self.job.origin;
        Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            method: format!("{}, from {}", origin.task, origin.source.describe()),
            model: Some(DataFile { name: MODEL.to_owned(), sha256: files::hash(model) }),
            in_seconds: self.job.in_seconds,
            files: files.map(|(name, sha256)| DataFile { name, sha256 }).collect(),
            notes,
        }
    }
}
