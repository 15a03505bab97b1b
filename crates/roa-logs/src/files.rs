//! The log files that some files and folders stand for.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{LogError, LogFault};
use crate::notes::Note;
use crate::{limits, text};

/// In a folder, files with these extensions are logs.
const LOGS: [&str; 9] = ["csv", "tsv", "tab", "dat", "prn", "lvm", "mat", "npy", "npz"];
/// These are logs if they hold rows of numbers, and someone's notes if not.
const MAYBE_LOGS: [&str; 4] = ["txt", "log", "asc", "out"];
/// These are logs too, but beside other logs they are as often someone's notes.
const WORKBOOKS: [&str; 4] = ["xlsx", "xlsm", "xls", "ods"];
const DOCUMENTS: [&str; 3] = ["readme", "license", "licence"];
/// What roa writes beside a result's `job.json`. Its runs are copies, and no new evidence.
const RESULTS: [&str; 10] = [
    "experiments",
    "failed",
    "voided",
    "earlier",
    "validation",
    "figures",
    "monitor",
    "model.json",
    "summary.json",
    "report.html",
];

pub(crate) struct LogFile {
    pub path: PathBuf,
    /// Whether it is skipped, and no error, if it turns out to hold nothing like a log.
    pub may_be_notes: bool,
}

/// Files stay in the order given; a folder's logs are sorted, with numbers in order of size.
pub(crate) fn expand(
    paths: &[impl AsRef<Path>],
    notes: &mut Vec<Note>,
) -> Result<Vec<LogFile>, LogError> {
    let mut search = Search { files: Vec::new(), folders: HashSet::new(), notes };
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            search.files.push(LogFile { path: path.to_owned(), may_be_notes: false });
        } else if search.folder(path, 1)?
            && search.files.last().is_none_or(|last| !last.path.starts_with(path))
        {
            let kinds = [&LOGS[..], &WORKBOOKS, &MAYBE_LOGS].concat().join(", .");
            return Err(at(path, LogFault::NoData(format!("the folder holds no logs (.{kinds})"))));
        }
    }
    if search.files.is_empty() {
        return Err(LogFault::NoData("no file was given".to_owned()).of("logs"));
    }
    if search.files.iter().all(|file| file.may_be_notes) {
        search.files.iter_mut().for_each(|file| file.may_be_notes = false);
    }
    Ok(search.files)
}

/// The files of `paths` and then the others of `marked`, with whether each is among `marked`.
pub(crate) fn expand_marked(
    paths: &[impl AsRef<Path>],
    marked: &[PathBuf],
    notes: &mut Vec<Note>,
) -> Result<(Vec<LogFile>, Vec<bool>), LogError> {
    let has_only_marked = paths.is_empty() && !marked.is_empty();
    let mut files = if has_only_marked { Vec::new() } else { expand(paths, notes)? };
    if marked.is_empty() {
        let marks = vec![false; files.len()];
        return Ok((files, marks));
    }
    let place = |file: &LogFile| file.path.canonicalize().unwrap_or_else(|_| file.path.clone());
    let marked = expand(marked, notes)?;
    let places: HashSet<PathBuf> = marked.iter().map(place).collect();
    let mut known: HashSet<PathBuf> = files.iter().map(place).collect();
    files.extend(marked.into_iter().filter(|file| known.insert(place(file))));
    let marks = files.iter().map(|file| places.contains(&place(file))).collect();
    Ok((files, marks))
}

pub(crate) fn at(path: &Path, cause: impl Into<LogFault>) -> LogError {
    cause.into().of(&path.display().to_string())
}

struct Search<'a> {
    files: Vec<LogFile>,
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
            } else if is_part_of_result(&path) {
                "skipped: part of a result folder"
            } else if path.is_dir() {
                self.folder(&path, depth + 1)?;
                continue;
            } else if is_log(&path).map_err(|cause| at(&path, cause))? {
                let may_be_notes = WORKBOOKS.contains(&split_name(&name_of(&path)).1);
                self.files.push(LogFile { path, may_be_notes });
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

fn is_part_of_result(path: &Path) -> bool {
    RESULTS.iter().any(|name| path.ends_with(name)) && path.with_file_name("job.json").exists()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The stem and the extension.
fn split_name(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

fn is_log(path: &Path) -> Result<bool, LogFault> {
    let name = name_of(path);
    let (stem, extension) = split_name(&name);
    let is_sure = LOGS.contains(&extension) || WORKBOOKS.contains(&extension);
    if DOCUMENTS.contains(&stem) || !(is_sure || MAYBE_LOGS.contains(&extension)) {
        return Ok(false);
    }
    Ok(path.metadata()?.is_file() && (is_sure || text::holds_numbers(&mut File::open(path)?)?))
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
