//! Seeded mutations of valid files, which may be refused but must never cause a panic.
//!
//! `ROA_FUZZ_ROUNDS` sets the mutants of each file, for a longer search.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use roa_logs::{read_logs, survey};

use super::arrays::{OCTAVE, double_runs, single_runs};
use super::scope::EXPORTS;
use super::text::DIALECTS;
use super::workbooks::{RUN, SAVED, ods, ods_rows, sheet, xlsx};
use super::{folder, layout};

const TOKENS: [&str; 24] = [
    "\"",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "#",
    "[",
    ")",
    "'",
    ":",
    ".",
    "-",
    "/",
    "é",
    "−",
    "nan",
    "1e308",
    "-1e308",
    "99999999999999999999",
    "time",
    "\0\0\0\0",
    "\x7f\x7f\x7f\x7f",
];

fn mutate(file: &[u8], random: &mut TestRng) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..random.random_range(1..5) {
        let at = random.random_range(0..file.len());
        let end = file.len().min(at + random.random_range(1..24));
        let token = TOKENS[random.random_range(0..TOKENS.len())].bytes();
        match random.random_range(0..7) {
            0 => file[at] = random.random(),
            1 => file[at] ^= 1 << random.random_range(0..8),
            // Tags, classes and lengths are small numbers at multiples of four.
            2 => file[at & !3] = random.random_range(0..20),
            3 => drop(file.splice(at..at, token)),
            4 => drop(file.splice(at..file.len().min(at + token.len()), token)),
            5 => drop(file.splice(at..at, file[at..end].to_vec())),
            _ => drop(file.drain(at + 1..end)),
        }
    }
    file
}

/// `pack` makes a file of each mutant.
fn fuzz(files: Vec<Vec<u8>>, pack: fn(&[u8]) -> Vec<u8>) {
    let rounds = std::env::var("ROA_FUZZ_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (scratch, layouts) =
        (folder(&[]), [layout(""), layout("skip_bad_rows = true\ndecimal = ','\ndt = 1")]);
    let (path, mut accepted) = ([scratch.path().join("log")], 0);
    for file in &files {
        for round in 0..rounds {
            let mutant = mutate(file, &mut random);
            std::fs::write(&path[0], pack(&mutant)).unwrap();
            let outcome = std::panic::catch_unwind(|| {
                if let Ok(survey) = survey(&path) {
                    assert!(!survey.to_string().contains(['\x1b', '\r']));
                    survey.problem_file().unwrap_or_default().parse::<toml::Table>().unwrap();
                }
                read_logs(&path, &layouts[round % 2]).is_ok()
            });
            accepted +=
                usize::from(outcome.unwrap_or_else(|_| panic!("{}", mutant.escape_ascii())));
        }
    }
    // Mutants that all died at the door would test nothing.
    assert!(accepted > files.len() * rounds / 50, "{accepted}");
}

#[test]
fn mutated_text() {
    fuzz(DIALECTS.into_iter().chain(EXPORTS).map(Vec::from).collect(), <[u8]>::to_vec);
}

#[test]
fn mutated_arrays() {
    fuzz([single_runs(), double_runs(), vec![OCTAVE[1].to_vec()]].concat(), <[u8]>::to_vec);
}

#[test]
fn mutated_workbooks() {
    fuzz(SAVED.map(Vec::from).to_vec(), <[u8]>::to_vec);
    // An archive's checksums would keep most mutants from its sheets.
    let dated = "t,x,y\n@45352.5,1,#N/A\n@45352.6,2,3\n@45352.7,3,1\n@0.5,1,1";
    fuzz([RUN, dated].map(|csv| sheet(csv).into_bytes()).to_vec(), |rows| xlsx(&[("a", rows)]));
    fuzz(vec![ods_rows().into_bytes()], ods);
}
