//! One job timed from the crate, the shell and Python, as a row of a table.

use crate::benchmark::{fastest, peer, timed};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub struct Table {
    folder: TempDir,
    program: PathBuf,
    with_python: bool,
}

/// The ways to do one job. Those that an interface lacks are left empty.
#[derive(Default)]
pub struct Row<'a> {
    pub job: &'a str,
    pub size: &'a str,
    /// The seconds of the crate's call.
    pub library: Option<f64>,
    /// The arguments of `roa`.
    pub shell: &'a str,
    /// What Python does beforehand, and what is timed.
    pub python: [&'a str; 2],
    /// Whether the job leaves nothing behind, so that the best of several times can be taken.
    pub repeats: bool,
}

impl Table {
    pub fn new(with_python: bool) -> Result<Self> {
        let name = format!("roa{}", std::env::consts::EXE_SUFFIX);
        let program = std::env::current_exe()?.with_file_name(name);
        ensure!(program.exists(), "there is no {}: run `cargo build --release`", program.display());
        println!("| Job | Size | Crate | Shell | Python |\n|---|---|---|---|---|");
        Ok(Self { folder: tempfile::tempdir()?, program, with_python })
    }

    /// A place in the folder where the shell and Python work.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn print(&self, row: Row) -> Result<()> {
        let shell = (!row.shell.is_empty()).then(|| self.time_shell(&row)).transpose()?;
        let wanted = self.with_python && !row.python[1].is_empty();
        let python = wanted.then(|| self.time_python(&row)).transpose()?;
        let cells = [row.library, shell, python].map(|seconds| seconds.map_or(String::new(), cell));
        println!("| {} | {} | {} |", row.job, row.size, cells.join(" | "));
        Ok(())
    }

    fn time_shell(&self, row: &Row) -> Result<f64> {
        let run = || {
            let mut command = Command::new(&self.program);
            command.args(row.shell.split(' ')).current_dir(&self.folder).stdout(Stdio::null());
            command.output()
        };
        let (output, seconds) = timed(run);
        let output = output.context("cannot start roa")?;
        ensure!(
            output.status.success(),
            "roa {}: {}",
            row.shell,
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(if row.repeats && seconds < 1.0 { fastest(run) } else { seconds })
    }

    fn time_python(&self, row: &Row) -> Result<f64> {
        let [setup, statement] = row.python;
        let request = json!({
            "folder": self.folder.path(), "setup": setup, "statement": statement, "repeats": row.repeats,
        });
        peer::number(&peer::ask("package.py", &request)?, "seconds")
    }
}

/// A time to two figures or more.
fn cell(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (1e6 * seconds, "µs"),
        ..1.0 => (1e3 * seconds, "ms"),
        _ => (seconds, "s"),
    };
    format!("{value:.*} {unit}", usize::from(value < 10.0))
}
