//! Runs of a problem's states from files and folders.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use roa_sim::Trajectory;

use crate::column::{TableColumn, is_like_time, is_surely_time};
use crate::error::{LogError, LogFault};
use crate::files::{self, LogFile};
use crate::hash::fingerprint;
use crate::layout::{DataOptions, Layout, StateColumn, Windows};
use crate::matching::is_numbered;
use crate::memory::Data;
use crate::notes::Note;
use crate::request::Request;
use crate::runs::Splitter;
use crate::source;
use crate::table::{Table, find};
use crate::units::merge_units;

/// The runs in some logs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Logs {
    /// At least one run, in the order of the files.
    pub runs: Vec<LogRun>,
    /// Every file and row that was left out, and every choice that was made. Show them all.
    pub notes: Vec<Note>,
    /// For each state, its unit if a log gives one.
    pub units: Vec<Option<String>>,
    /// Whether the unit of time was stated, so that the times are known to be seconds.
    pub in_seconds: bool,
}

/// One unbroken stretch of a log.
#[derive(Debug, Clone, PartialEq)]
pub struct LogRun {
    /// The file's path, with the part and the run's number if the file has several.
    pub name: String,
    /// The file. It and its hash are empty for a table in memory.
    pub path: PathBuf,
    /// The SHA-256 of the whole file, in hexadecimal.
    pub sha256: String,
    /// The [`fingerprint`] of its samples.
    pub fingerprint: String,
    /// At least two samples of the measured states, in the layout's order, with times in seconds.
    pub trajectory: Trajectory,
    /// The states that the log lacks, in order. Only optional ones can be absent.
    pub absent: Vec<usize>,
    /// Whether it was given as [`Data::Failed`]. The layout's `failed` names files besides.
    pub marked_failed: bool,
}

impl Logs {
    /// Leaves out the runs that are given twice or are `known`, and says which they are.
    ///
    /// A run is marked as failed if any copy of it is. `known` has the name of each earlier run under its [`fingerprint`].
    pub fn drop_copies(&mut self, mut known: HashMap<String, String>) -> Vec<Note> {
        let mut skipped = Vec::new();
        let marked = self.runs.iter().filter(|run| run.marked_failed);
        let marked: HashSet<String> = marked.map(|run| run.fingerprint.clone()).collect();
        self.runs.iter_mut().for_each(|run| run.marked_failed |= marked.contains(&run.fingerprint));
        self.runs.retain(|run| match known.get(&run.fingerprint) {
            Some(same) => {
                skipped.push(Note::new(&run.name, format!("skipped: the same run as {same}")));
                false
            }
            None => known.insert(run.fingerprint.clone(), run.name.clone()).is_none(),
        });
        skipped
    }
}

/// Reads files, and the logs in folders, into runs.
pub fn read_logs(paths: &[impl AsRef<Path>], layout: &Layout) -> Result<Logs, LogError> {
    read_files(paths, &[], layout)
}

/// The same, with the runs of `failed` marked, whether or not they are among `paths`.
fn read_files(
    paths: &[impl AsRef<Path>],
    failed: &[PathBuf],
    layout: &Layout,
) -> Result<Logs, LogError> {
    let mut logs = Logs { units: vec![None; layout.states.len()], ..Logs::default() };
    let (paths, marks) = files::expand_marked(paths, failed, &mut logs.notes)?;
    for key in layout
        .options
        .windows
        .keys()
        .filter(|key| !paths.iter().any(|file| names_file(key, &file.path)))
    {
        logs.notes
            .push(Note::new(key, "has a time window under [data], but is not among the logs"));
    }
    let files: Vec<_> = paths.par_iter().map(|path| read_file(path, layout)).collect();
    let mut seen = HashMap::new();
    for ((LogFile { path, .. }, file), is_marked) in paths.iter().zip(files).zip(marks) {
        let (mut file, name) = (file?, path.display().to_string());
        file.runs.iter_mut().for_each(|run| run.marked_failed = is_marked);
        let Some(first) = file.runs.first() else {
            logs.notes.extend(file.notes);
            continue;
        };
        // A copy would count as independent evidence.
        let identity = (first.sha256.clone(), format!("{:?}", windows_of(&layout.options, path)));
        if let Some(original) = seen.get(&identity) {
            logs.notes.push(Note::new(&name, format!("skipped: the same as {original}")));
            let is_listed = layout.options.failed.iter().any(|key| names_file(key, path));
            for run in logs.runs.iter_mut().filter(|run| run.sha256 == identity.0) {
                run.marked_failed |= is_marked || is_listed;
            }
            continue;
        }
        merge_units(&mut logs.units, file.units, layout).map_err(|cause| cause.of(&name))?;
        logs.runs.extend(file.runs);
        logs.notes.extend(file.notes);
        logs.in_seconds |= file.in_seconds;
        seen.insert(identity, name);
    }
    Ok(logs)
}

/// Reads files, folders and tables in memory into runs. Those of files come first.
pub fn read_data(data: Vec<Data>, layout: &Layout) -> Result<Logs, LogError> {
    let (mut paths, mut failed, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    let plain = layout.of_samples();
    let mut waiting: Vec<(Data, bool)> = data.into_iter().rev().map(|item| (item, false)).collect();
    while let Some((item, is_marked)) = waiting.pop() {
        match item {
            Data::Failed(inner) => waiting.push((*inner, true)),
            Data::Path(path) if is_marked => failed.push(path),
            Data::Path(path) => paths.push(path),
            Data::Table(table) => tables.push((table.with_gaps(), layout, is_marked)),
            Data::Samples(table) => tables.push((table.with_gaps(), &plain, is_marked)),
        }
    }
    let mut logs = Logs { units: vec![None; layout.states.len()], ..Logs::default() };
    if !paths.is_empty() || !failed.is_empty() || tables.is_empty() {
        logs = read_files(&paths, &failed, layout)?;
    }
    for (table, layout, is_marked) in tables {
        let first = logs.runs.len();
        add_runs(&mut logs, &table, layout, Path::new(""), "")
            .map_err(|cause| cause.of(&table.name))?;
        logs.runs[first..].iter_mut().for_each(|run| run.marked_failed = is_marked);
    }
    Note::gather(&mut logs.notes);
    Ok(logs)
}

fn read_file(file: &LogFile, layout: &Layout) -> Result<Logs, LogError> {
    let request = Request { options: &layout.options, needed: &|columns| needed(columns, layout) };
    let contents = source::open(file, &request, |table| likeness(table, layout))?;
    let units = vec![None; layout.states.len()];
    let mut logs = Logs { runs: Vec::new(), notes: contents.notes, units, in_seconds: false };
    for table in contents.tables {
        add_runs(&mut logs, &table, layout, &file.path, &contents.sha256)
            .map_err(|cause| cause.of(&table.name))?;
    }
    Ok(logs)
}

fn add_runs(
    logs: &mut Logs,
    table: &Table,
    layout: &Layout,
    path: &Path,
    sha256: &str,
) -> Result<(), LogFault> {
    table.require_rows()?;
    logs.notes.extend_from_slice(&table.notes);
    let (clock, columns) = table.match_log(layout, &mut logs.notes)?;
    let states: Vec<usize> = columns.iter().flatten().copied().collect();
    table.check_states(&states, clock.column)?;
    let units = columns.iter().zip(&layout.states);
    let units = units.map(|(column, state)| column.map_or(Ok(None), |at| table.unit_of(at, state)));
    merge_units(&mut logs.units, units.collect::<Result<_, _>>()?, layout)?;
    logs.in_seconds |= clock.in_seconds;

    let (windows, skip_bad_rows) =
        (windows_of(&layout.options, path), layout.options.skip_bad_rows);
    let splitter = Splitter { table, clock: &clock, states: &states, windows, skip_bad_rows };
    let runs = splitter.split(&mut logs.notes)?;
    for (index, part) in runs.parts.iter().enumerate() {
        let rows = runs.rows[part.clone()].iter().map(|&row| row as usize);
        let times = rows.clone().map(|row| clock.seconds(table, row)).collect();
        let number =
            if runs.parts.len() > 1 { format!(", run {}", index + 1) } else { String::new() };
        let trajectory = table.run(times, &states, rows)?;
        logs.runs.push(LogRun {
            name: format!("{}{number}", table.name),
            path: path.to_owned(),
            sha256: sha256.to_owned(),
            fingerprint: fingerprint(&trajectory),
            trajectory,
            absent: (0..columns.len()).filter(|&state| columns[state].is_none()).collect(),
            marked_failed: false,
        });
    }
    Ok(())
}

/// How surely a sheet is a log: 2 if a header names a state, and 1 if only positions can tell.
fn likeness(table: &Table, layout: &Layout) -> usize {
    let is_headed = |state: &StateColumn| {
        !is_numbered(state) && !matches!(find(&table.columns, &state.choice()), Ok(None))
    };
    if layout.states.iter().any(is_headed) {
        return 2;
    }
    let has_number =
        |state: &StateColumn| matches!(find(&table.columns, &state.choice()), Ok(Some(_)));
    let has_nameless = table.columns.iter().all(|column| column.anonymous);
    usize::from(has_nameless || layout.states.iter().all(has_number))
}

/// The columns worth storing, where the headers alone settle that.
fn needed(columns: &[TableColumn], layout: &Layout) -> Option<Vec<usize>> {
    let states = layout.states.iter().filter_map(|state| find(columns, &state.choice()).ok()?);
    let mut needed: Vec<usize> = states.collect();
    let free: Vec<usize> = (0..columns.len()).filter(|at| !needed.contains(at)).collect();
    if needed.is_empty() {
        return None;
    } else if let Some(time) = &layout.options.time {
        needed.extend(find(columns, time).ok()?);
    } else {
        free.iter().find(|&&at| is_surely_time(&columns[at]))?;
        needed.extend(free.iter().filter(|&&at| is_like_time(&columns[at].name)));
    }
    Some(needed)
}

/// Whether a key of `windows` or `failed` is the end of a path, with or without the extension.
pub fn names_file(key: &str, path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let path = PathBuf::from(path.to_string_lossy().to_lowercase());
    let key = key.trim_start_matches("./").to_lowercase();
    path.ends_with(&key) || path.with_extension("").ends_with(&key)
}

fn windows_of<'a>(options: &'a DataOptions, path: &Path) -> Option<&'a Windows> {
    let own = options.windows.iter().filter(|(key, _)| names_file(key, path));
    own.max_by_key(|(key, _)| key.len()).map(|(_, windows)| windows).or(options.window.as_ref())
}
