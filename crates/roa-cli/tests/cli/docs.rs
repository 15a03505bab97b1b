//! The README and the docs: their commands run, their TOML is valid, and their links lead somewhere.

use crate::bench::repository;
use std::path::{Path, PathBuf};

fn markdown_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let expand = |path: PathBuf| if path.is_dir() { markdown_in(&path) } else { vec![path] };
    paths
        .flat_map(expand)
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// Each page's path and text.
fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = markdown_in(&repository().join("docs")).into_iter();
    paths.chain([repository().join("README.md")]).map(|page| {
        let text = std::fs::read_to_string(&page).unwrap();
        (page, text)
    })
}

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The docs' commands are for a Unix shell.
#[cfg(unix)]
mod commands {
    use super::*;
    use crate::bench::Bench;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    /// Commands that build, test or benchmark the project. `.ci/run` and `cargo xtask install` run those.
    const TOOLS: [&str; 2] = ["cargo ", "pip "];
    /// A launcher that runs its command here, as a cluster's would on a node.
    const SRUN: &str = "#!/bin/sh\nwhile [ \"${1#--}\" != \"$1\" ]; do shift; done\nexec \"$@\"\n";
    /// Chromium refuses to run as root with its sandbox, and tests in a container are root.
    const CHROMIUM: &str =
        "[ \"$(id -u)\" != 0 ] || chromium() { command chromium --no-sandbox \"$@\"; }\n";

    fn script(text: &str) -> String {
        let lines = blocks(text, "sh").into_iter().flat_map(str::lines);
        lines
            .map(|line| line.replace("cargo run --release -- ", "roa ") + "\n")
            .filter(|line| !TOOLS.iter().any(|tool| line.starts_with(tool)))
            .collect()
    }

    #[test]
    #[ignore = "takes minutes, and needs chromium, fmpy and pythonfmu"]
    fn every_command_in_the_docs_runs() {
        let program = Path::new(env!("CARGO_BIN_EXE_roa")).parent().unwrap();
        for (page, text) in pages() {
            let bench = Bench::new();
            symlink(repository().join("examples"), bench.path("examples")).unwrap();
            bench.write("bin/srun", SRUN);
            std::fs::set_permissions(bench.path("bin/srun"), PermissionsExt::from_mode(0o755))
                .unwrap();
            let (bin, rest) = (bench.path("bin"), std::env::var("PATH").unwrap());
            let output = Command::new("bash")
                .args(["-eo", "pipefail", "-c", &format!("{CHROMIUM}{}", script(&text))])
                .env("PATH", format!("{}:{}:{rest}", program.display(), bin.display()))
                .current_dir(bench.path(""))
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}: {said}", page.display());
        }
    }
}

#[test]
fn every_toml_block_in_the_docs_is_a_problem_or_part_of_one() {
    // A part follows these states, and bare keys belong to the last.
    let states = ["th", "w"].map(|name| format!("[[state]]\nname = '{name}'\nrange = [-1, 1]\n"));
    let states = states.concat();
    let mut count = 0;
    for (page, text) in pages() {
        for block in blocks(&text, "toml") {
            let before = if block.contains("[[state]]") { "" } else { &states };
            let name = page.display().to_string();
            roa_io::Problem::parse(&format!("{before}{block}"), &name).unwrap();
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn every_link_in_the_docs_leads_to_a_file() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}
