//! Writing a folder's region as a safety monitor.

use super::{Folder, MONITOR};
use crate::{Error, files};
use roa_core::{Evidence, Observer, Verification};
use roa_report::export;
use std::path::{Path, PathBuf};

impl Folder {
    /// Writes a safety monitor to the folder `out`, or else to `monitor/`, and returns where each file is.
    pub fn export(
        &self,
        settings: &export::Settings,
        out: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<(export::Monitor, Vec<PathBuf>), Error> {
        self.model()?;
        // A monitor in the folder must not outlive the model that it is for.
        let _lock = out.is_none().then(|| files::lock(&self.root, observer)).transpose()?;
        let model = self.model()?;
        let claims_proof = matches!(model.evidence(), Evidence::Proved | Evidence::ProvedForModel);
        if claims_proof && !matches!(model.verify(observer), Verification::Proved { .. }) {
            if observer.cancelled() {
                return Err(Error::Interrupted);
            }
            return Err(Error::folder(
                &self.root,
                "its claim could not be proved again, so no monitor was written; `roa verify` says why",
            ));
        }
        let mut monitor = export::monitor(&model, settings)?;
        monitor.notes.insert(0, roa_report::evidence(&model));
        let place = out.map_or_else(|| self.root.join(MONITOR), Path::to_owned);
        let write = |(name, text): &(String, String)| {
            files::write_text(&place, name, text).map(|()| place.join(name))
        };
        let paths = monitor.files.iter().map(write).collect::<Result<_, _>>()?;
        Ok((monitor, paths))
    }
}
