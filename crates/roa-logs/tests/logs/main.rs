//! The readers of logs.

mod arrays;
mod binary;
mod columns;
mod fuzz;
mod runs;
mod scope;
mod survey;
mod text;
mod workbooks;

use roa_logs::{Layout, LogError, Logs, read_logs};
use tempfile::TempDir;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

/// The states x and y, with the keys of a `[data]` table.
fn layout(data: &str) -> Layout {
    Layout { options: toml::from_str(data).unwrap(), ..Layout::named(["x", "y"]) }
}

fn read_with(contents: impl AsRef<[u8]>, layout: &Layout) -> Result<Logs, LogError> {
    read_logs(&[folder(&[("log.csv", contents.as_ref())]).path().join("log.csv")], layout)
}

#[track_caller]
fn read(contents: impl AsRef<[u8]>, data: &str) -> Logs {
    read_with(contents, &layout(data)).unwrap_or_else(|error| panic!("{error}"))
}

/// Each run as rows of the time and the states.
fn rows(logs: &Logs) -> Vec<Vec<Vec<f64>>> {
    let row = |(time, state): (f64, &[f64])| [&[time], state].concat();
    logs.runs.iter().map(|run| run.trajectory.samples().map(row).collect()).collect()
}

#[track_caller]
fn assert_refused(contents: impl AsRef<[u8]>, data: &str, expected: &str) {
    let message = read_with(contents, &layout(data)).unwrap_err().to_string();
    assert!(message.contains("log.csv") && message.contains(expected), "{message}");
}

#[track_caller]
fn assert_noted(logs: &Logs, expected: &str) {
    assert!(logs.notes.iter().any(|note| note.to_string().contains(expected)), "{:?}", logs.notes);
}
