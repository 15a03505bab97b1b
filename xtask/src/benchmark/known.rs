//! Known equations: the coverage and time of `roa certify` with its defaults.

use super::Selection;
use crate::measure::Truth;
use anyhow::Result;
use roa_core::{CertifySettings, Verification, certify};
use std::time::Instant;

/// Each system with its target.
const SYSTEMS: [(&str, &str); 15] = [
    ("cubic", "99.5% in 1 s"),
    ("shifted-cubic", ""),
    ("van-der-pol-1", "99.65% in 5 s"),
    ("van-der-pol", "99.15% in 10 s"),
    ("two-machine", "95% in 10 s"),
    ("hahn", "90% in 10 s"),
    ("two-saddles", "90% in 10 s"),
    ("no-polynomial", "90% in 10 s"),
    ("parrilo", "90% in 10 s"),
    ("saturated-pendulum", "90% in 10 s"),
    ("wells", "90% in 10 s"),
    ("degenerate", ""),
    ("hauser-lai", "80% in 60 s"),
    ("three-machines", "50% in 300 s"),
    ("gruene", "radius 3.9 in 60 s"),
];

pub fn run(selection: &Selection) -> Result<()> {
    println!(
        "| System | Target | Evidence | Coverage | False | Time | `verify` | V |\n|---|---|---|---|---|---|---|---|"
    );
    for (name, problem) in selection.problems(&SYSTEMS.map(|(name, _)| name))? {
        let target =
            SYSTEMS.iter().find(|(system, _)| *system == name).map_or("", |(_, target)| target);
        let settings = CertifySettings { seed: selection.first_seed, ..problem.certify_settings() };
        let clock = Instant::now();
        let model = certify(problem.space(), problem.equations()?, &settings, &())?.model;
        let (seconds, clock) = (clock.elapsed().as_secs_f64(), Instant::now());
        let again = match model.verify(&()) {
            Verification::Proved { .. } => format!("{:.2} s", clock.elapsed().as_secs_f64()),
            Verification::Refuted { .. } => "refuted".to_owned(),
            Verification::Unknown { .. } => "no proof".to_owned(),
        };
        let measures = Truth::new(&problem)?.measure(&model);
        println!(
            "| {name} | {target} | {} | {:.2}% | {:.3}% | {seconds:.2} s | {again} | {} |",
            model.evidence(),
            100.0 * measures.coverage,
            100.0 * measures.false_share,
            model.lyapunov().describe(),
        );
    }
    Ok(())
}
