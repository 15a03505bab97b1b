//! The log files that some files and folders stand for.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::error::{Cause, LogError};
use super::notes::Note;
use super::{limits, text};

/// In a folder, files with these extensions are logs.
const LOGS: [&str; 9] = ["csv", "tsv", "tab", "dat", "prn", "lvm", "mat", "npy", "npz"];
/// These are logs if they hold rows of numbers, and someone's notes if not.
const MAYBE_LOGS: [&str; 4] = ["txt", "log", "asc", "out"];
const DOCUMENTS: [&str; 3] = ["readme", "license", "licence"];

/// Files stay in the order given; a folder's logs are sorted, with numbers in order of size.
pub(super) fn expand(
    paths: &[impl AsRef<Path>],
    notes: &mut Vec<Note>,
) -> Result<Vec<PathBuf>, LogError> {
    let mut search = Search { files: Vec::new(), folders: HashSet::new(), notes };
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            search.files.push(path.to_owned());
        } else if search.folder(path, 1)?
            && search.files.last().is_none_or(|last| !last.starts_with(path))
        {
            let kinds = [&LOGS[..], &MAYBE_LOGS].concat().join(", .");
            return Err(at(path, Cause::NoData(format!("the folder holds no logs (.{kinds})"))));
        }
    }
    if search.files.is_empty() {
        return Err(Cause::NoData("no file was given".to_owned()).of("logs"));
    }
    Ok(search.files)
}

pub(super) fn at(path: &Path, cause: impl Into<Cause>) -> LogError {
    cause.into().of(&path.display().to_string())
}

struct Search<'a> {
    files: Vec<PathBuf>,
    /// Links can lead to one folder twice, or in a circle.
    folders: HashSet<PathBuf>,
    notes: &'a mut Vec<Note>,
}

impl Search<'_> {
    /// Adds a folder's logs, and tells whether the folder was new.
    fn folder(&mut self, folder: &Path, depth: usize) -> Result<bool, LogError> {
        limits::FOLDER_DEPTH.check(depth).map_err(|cause| at(folder, cause))?;
        if !self.folders.insert(folder.canonicalize().map_err(|error| at(folder, error))?) {
            return Ok(false);
        }
        let entries = fs::read_dir(folder).and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()
        });
        let mut entries = entries.map_err(|error| at(folder, error))?;
        entries.sort_by_cached_key(|path| (natural_order(&name_of(path)), path.clone()));
        for path in entries {
            let skipped = if name_of(&path).starts_with(['.', '~']) {
                "skipped: hidden"
            } else if crate::folder::is_part_of_result(&path) {
                "skipped: part of a result folder"
            } else if path.is_dir() {
                self.folder(&path, depth + 1)?;
                continue;
            } else if is_log(&path).map_err(|cause| at(&path, cause))? {
                self.files.push(path);
                limits::FILES.check(self.files.len()).map_err(|cause| at(folder, cause))?;
                continue;
            } else {
                "skipped: not a log"
            };
            self.notes.push(Note::new(&path.display().to_string(), skipped));
        }
        Ok(true)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_log(path: &Path) -> Result<bool, Cause> {
    let name = name_of(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    if DOCUMENTS.contains(&stem) || !(LOGS.contains(&extension) || MAYBE_LOGS.contains(&extension))
    {
        return Ok(false);
    }
    Ok(path.metadata()?.is_file()
        && (LOGS.contains(&extension) || text::holds_numbers(&mut File::open(path)?)?))
}

/// Pads each run of digits, so that run-2 sorts before run-10.
fn natural_order(name: &str) -> Vec<u8> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padding = |part: &[u8]| {
        if part[0].is_ascii_digit() { 20_usize.saturating_sub(part.len()) } else { 0 }
    };
    parts
        .flat_map(|part| std::iter::repeat_n(b'0', padding(part)).chain(part.iter().copied()))
        .collect()
}
