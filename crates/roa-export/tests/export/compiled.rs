//! Compiles a monitor strictly, without a mathematics library, and asks it about states.

use roa_export::{Language, Monitor, Precision, Settings};
use std::fs;
use std::path::Path;
use std::process::Command;

const C_MAIN: &str = r#"
#include "roa_monitor.h"
#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif
int main(void) {
#ifdef _WIN32
    _setmode(0, _O_BINARY), _setmode(1, _O_BINARY);
#endif
    double read[ROA_MONITOR_STATES], row[2 + WIDTH];
    REAL state[ROA_MONITOR_STATES], result[WIDTH];
    while (fread(read, sizeof read, 1, stdin) == 1) {
        for (int i = 0; i < ROA_MONITOR_STATES; i++) state[i] = (REAL)read[i];
        row[0] = roa_monitor_inside(state);
        row[1] = (double)roa_monitor_value(state);
        roa_monitor_PART(state, result);
        for (int i = 0; i < WIDTH; i++) row[2 + i] = (double)result[i];
        fwrite(row, sizeof row, 1, stdout);
    }
    return !roa_monitor_self_test();
}
"#;

const RUST_MAIN: &str = r#"
use monitor::roa_monitor::*;
use std::io::{Read, Write};
fn main() {
    let (mut bytes, mut rows) = (Vec::new(), Vec::new());
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    for read in bytes.as_chunks::<8>().0.chunks(STATES) {
        let state = std::array::from_fn(|i| f64::from_ne_bytes(read[i]) as _);
        for value in [u8::from(inside(&state)).into(), value(&state)].into_iter().chain(PART(&state)) {
            rows.extend(f64::from(value).to_ne_bytes());
        }
    }
    std::io::stdout().write_all(&rows).unwrap();
    std::process::exit(i32::from(!self_test()));
}
"#;

/// What a compiled monitor said.
pub struct Replies {
    pub passed_self_test: bool,
    /// For each state: `inside`, V, and the gradient or the part that was asked for.
    pub rows: Vec<Vec<f64>>,
}

const STRICT: &str =
    "-std=c99 -Wall -Wextra -Werror -pedantic -Wconversion -Wdouble-promotion -Wshadow";

/// Runs a compiler, and gives what it said if it fails.
fn compile(folder: &Path, command: &str) -> Result<(), String> {
    let mut words = command.split_whitespace();
    let output =
        Command::new(words.next().unwrap()).args(words).current_dir(folder).output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

pub fn ask(monitor: &Monitor, settings: &Settings, dimension: usize, states: &[f64]) -> Replies {
    ask_part(monitor, settings, ("gradient", dimension), dimension, states)
}

/// The same for the generated function `part`, which gives `width` numbers.
pub fn ask_part(
    monitor: &Monitor,
    settings: &Settings,
    part: (&str, usize),
    dimension: usize,
    states: &[f64],
) -> Replies {
    ask_built(monitor, settings, "cc -O1", part, dimension, states).unwrap()
}

/// The same, with a C monitor built by `compiler`, which is a command with its options.
pub fn ask_built(
    monitor: &Monitor,
    settings: &Settings,
    compiler: &str,
    (part, width): (&str, usize),
    dimension: usize,
    states: &[f64],
) -> Result<Replies, String> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    monitor.files.iter().for_each(|(name, text)| write(name, text));
    if settings.language == Language::C {
        let real = if settings.precision == Precision::Single { "float" } else { "double" };
        write("main.c", &C_MAIN.replace("PART", part));
        let (program, options) = compiler.split_once(' ').unwrap();
        compile(folder.path(), &format!("{program} {STRICT} {options} -c roa_monitor.c"))?;
        let words = format!("-DREAL={real} -DWIDTH={width}");
        compile(folder.path(), &format!("cc {STRICT} {words} main.c roa_monitor.o -o main"))?;
    } else {
        write("monitor.rs", "#![no_std]\n#![forbid(unsafe_code)]\npub mod roa_monitor;");
        write("main.rs", &RUST_MAIN.replace("PART", part));
        compile(folder.path(), "rustc --edition 2021 -D warnings --crate-type lib monitor.rs")?;
        compile(folder.path(), "rustc --edition 2024 --extern monitor=libmonitor.rlib main.rs")?;
    }
    let input = folder.path().join("states");
    fs::write(&input, states.iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>()).unwrap();
    let mut program = Command::new(folder.path().join("main"));
    let output = program.stdin(fs::File::open(input).unwrap()).output().unwrap();
    let numbers: Vec<_> =
        output.stdout.as_chunks().0.iter().map(|x| f64::from_ne_bytes(*x)).collect();
    let rows: Vec<_> = numbers.chunks(2 + width).map(<[f64]>::to_vec).collect();
    assert_eq!(rows.len() * dimension, states.len());
    Ok(Replies { passed_self_test: output.status.success(), rows })
}
