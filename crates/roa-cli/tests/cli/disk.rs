//! What roa asks of the file system, seen and refused by a library that is loaded before libc.
#![cfg(target_os = "linux")]

use crate::bench::Bench;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

impl Bench {
    /// Builds `disk.c`, and gives the word that loads it.
    fn disk(&self) -> &'static str {
        self.write("disk.c", include_str!("disk.c"));
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "disk.c", "-o", "disk.so"]).current_dir(self.path(""));
        assert!(compiler.status().unwrap().success());
        "LD_PRELOAD=./disk.so"
    }
}

#[test]
fn a_file_system_without_locks_gets_advice() {
    let bench = Bench::new();
    let ran = bench.run(&format!("{} NO_LOCKS=1 certify cubic.toml --out out", bench.disk()));
    ran.exits(2).says("out: its file system gives no lock").says("local disk");
    assert!(!bench.path("out/model.json").exists());
}

#[test]
fn every_name_in_a_folder_is_synced() {
    let bench = Bench::new();
    let disk = bench.disk();
    for seed in [1, 2] {
        bench
            .run(&format!("{disk} learn cubic.toml --out out --budget 2 --seed {seed}"))
            .finishes();
    }
    let synced = bench.read("synced");
    let mut paths = vec![bench.path("out")];
    while let Some(path) = paths.pop() {
        let folder = path.parent().unwrap().metadata().unwrap().ino();
        let name = format!("{folder} {}", path.file_name().unwrap().display());
        assert!(synced.lines().any(|line| line == name), "{}", path.display());
        paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
    assert!(bench.path("out/earlier/1/experiments").exists());
}

#[test]
fn a_file_system_that_syncs_no_folder_still_works() {
    let bench = Bench::new();
    bench.run(&format!("{} NO_SYNCS=1 certify cubic.toml --out out", bench.disk())).exits(0);
}
