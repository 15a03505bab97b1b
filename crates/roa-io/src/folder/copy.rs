//! Copying a result, or its model alone, to another place.

use super::job::Status;
use super::session::read_job;
use super::{CHECKPOINT, Folder, JOB, MODEL, REPORT, Reuse, SUMMARY};
use crate::{Error, files};
use roa_core::{Model, Observer};
use serde_json::json;
use std::fs::File;
use std::path::Path;

impl Folder {
    /// Whether its result is this model.
    pub fn holds(&self, model: &Model) -> bool {
        self.model().is_ok_and(|own| json!(own) == json!(model))
    }

    /// Copies its result, which must still be `model`, and its runs to a folder that can be resumed.
    ///
    /// A result that is there already moves to `earlier/`, as the messages that are returned say.
    pub fn copy_to(
        &self,
        place: &Path,
        model: &Model,
        observer: &dyn Observer,
    ) -> Result<Vec<String>, Error> {
        let gone = || {
            Error::folder(
                &self.root,
                "it does not hold this model's report and runs; give a name that ends in .json to save the model alone",
            )
        };
        let job = self.root.is_dir().then(|| read_job(&self.root)).transpose()?.flatten();
        let job = job.filter(|_| self.holds(model)).ok_or_else(gone)?;
        let (copy, earlier) = (Self::new(place), read_job(place)?);
        if copy.holds(model) && copy.summary().ok() == Some(self.summary()?) {
            return Ok(Vec::new());
        }
        let reuse = if earlier.is_some() { Reuse::Fresh } else { Reuse::Check };
        let session =
            copy.with_reuse(reuse).begin(&self.problem()?, job.origin.clone(), observer)?;
        files::write_json(place, JOB, &job)?;
        let runs = job.runs.iter().filter(|entry| entry.status != Status::Open);
        let figures = job.figures.iter().filter_map(|name| Path::new(name).file_name());
        let names = runs.map(|entry| entry.file(entry.status).into());
        let names = names.chain(figures.map(|name| Path::new("figures").join(name)));
        let checkpoint = self.root.join(CHECKPOINT).exists().then(|| CHECKPOINT.into());
        for name in names.chain(checkpoint).chain([REPORT, SUMMARY].map(Into::into)) {
            let path = self.root.join(&name);
            let mut file = File::open(&path).map_err(crate::error::at(&path))?;
            files::write(place, &name, |out| std::io::copy(&mut file, out).map(drop))?;
        }
        // The folder is not locked, since it may be read-only, so another job may have taken it.
        self.holds(model).then_some(()).ok_or_else(gone)?;
        files::write_json(place, MODEL, model)?;
        Ok(session.messages)
    }
}

/// Writes a model as a file that [`Folder::model`] reads. It replaces only another such file.
pub fn save_model(path: &Path, model: &Model) -> Result<(), Error> {
    let folder = Folder::new(path);
    let text = format!("{:#}\n", json!(model));
    if folder.holds(model) {
        Ok(())
    } else if path.ends_with(MODEL) && path.with_file_name(JOB).exists() {
        Err(Error::folder(path, "it belongs to another result; choose another name"))
    } else if path.is_file() && folder.model().is_ok() {
        files::replace_file(path, &text)
    } else {
        files::create_file(path, &text)
    }
}
