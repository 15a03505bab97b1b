//! What users stored with a release opens, answers the same, verifies and resumes.

mod answers;
mod resuming;

use roa_io::Folder;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("released/0.1.0").join(name)
}

/// A copy that jobs may change, which lasts as long as its directory.
fn thawed(name: &str) -> (Folder, TempDir) {
    let place = TempDir::new().unwrap();
    copy(&frozen(name), place.path());
    (Folder::new(place.path()), place)
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path() {
            path if path.is_dir() => copy(&path, &to.join(entry.file_name())),
            path => drop(fs::copy(path, to.join(entry.file_name())).unwrap()),
        }
    }
}

/// What the release printed.
fn answer(file: &str) -> String {
    fs::read_to_string(frozen("answers").join(file)).unwrap()
}

fn printed(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
