//! Writing a folder's region as a safety monitor.

use super::{Folder, MONITOR};
use crate::{Error, files};
use roa_core::Observer;
use roa_export::{Monitor, Settings};
use std::path::{Path, PathBuf};

impl Folder {
    /// Writes a safety monitor to the folder `out`, or else to `monitor/`, and returns where each file is.
    pub fn export(
        &self,
        settings: &Settings,
        out: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<(Monitor, Vec<PathBuf>), Error> {
        self.model()?;
        // A monitor in the folder must not outlive the model that it is for.
        let _lock = out.is_none().then(|| files::lock(&self.root, observer)).transpose()?;
        let model = self.model()?;
        let monitor = roa_export::monitor_observed(&model, settings, observer);
        if observer.cancelled() {
            return Err(Error::Interrupted);
        }
        let mut monitor = monitor?;
        monitor.notes.insert(0, roa_report::evidence(&model));
        let place = out.map_or_else(|| self.root.join(MONITOR), Path::to_owned);
        let write = |(name, text): &(String, String)| {
            files::write_text(&place, name, text).map(|()| place.join(name))
        };
        let paths = monitor.files.iter().map(write).collect::<Result<_, _>>()?;
        Ok((monitor, paths))
    }
}
