//! Every `sh` block of the README and the docs, run in order, page by page.

use crate::bench::{Bench, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Commands that build, test or benchmark the project. `.ci/run` and `cargo xtask install` run those.
const TOOLS: [&str; 2] = ["cargo ", "pip "];

fn pages(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let expand = |path: PathBuf| if path.is_dir() { pages(&path) } else { vec![path] };
    paths
        .flat_map(expand)
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

fn script(page: &Path) -> String {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines =
        blocks.flat_map(str::lines).map(|line| line.replace("cargo run --release -- ", "roa "));
    lines
        .filter(|line| !TOOLS.iter().any(|tool| line.starts_with(tool)))
        .map(|line| line + "\n")
        .collect()
}

#[test]
#[ignore = "takes minutes, and needs fmpy and pythonfmu"]
fn every_command_in_the_docs_runs() {
    let program = Path::new(env!("CARGO_BIN_EXE_roa")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    for page in
        pages(&repository().join("docs")).into_iter().chain([repository().join("README.md")])
    {
        let bench = Bench::new();
        std::os::unix::fs::symlink(repository().join("examples"), bench.path("examples")).unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-ec", &script(&page)]).env("PATH", &path).current_dir(bench.path(""));
        let output = shell.output().unwrap();
        assert!(
            output.status.success(),
            "{}: {}",
            page.display(),
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn every_link_in_the_docs_leads_to_a_file() {
    for page in
        pages(&repository().join("docs")).into_iter().chain([repository().join("README.md")])
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}
