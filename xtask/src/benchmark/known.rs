//! Known equations: the coverage and time of `roa certify` with its defaults.

use super::{Selection, peer, time_to_verify, timed};
use crate::measure::Truth;
use anyhow::Result;
use roa_core::{CertifySettings, Outcome, certify};
use serde_json::json;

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
        "| System | Target | Evidence | Coverage | Its estimate | False | Time | `verify` | V | SOS rival |\n|---|---|---|---|---|---|---|---|---|---|"
    );
    for (name, problem) in selection.problems(&SYSTEMS.map(|(name, _)| name))? {
        let target =
            SYSTEMS.iter().find(|(system, _)| *system == name).map_or("", |(_, target)| target);
        let settings = CertifySettings { seed: selection.first_seed, ..problem.certify_settings() };
        let equations = problem.equations()?;
        let (outcome, seconds) = timed(|| certify(problem.space(), equations, &settings, &()));
        let Outcome { model, findings } = outcome?;
        let estimate =
            findings.coverage.map_or("none".to_owned(), |it| format!("{:.2}%", 100.0 * it.share));
        let again = time_to_verify(&model);
        let truth = Truth::new(&problem)?;
        let measures = truth.measure(&model);
        let rival = if name.starts_with("van-der-pol") && !selection.no_peers {
            sos(&problem, &truth)?
        } else {
            String::new()
        };
        println!(
            "| {name} | {target} | {} | {:.2}% | {estimate} | {:.3}% | {seconds:.2} s | {again} | {} | {rival} |",
            model.evidence(),
            100.0 * measures.coverage,
            100.0 * measures.false_share,
            model.lyapunov().describe(),
        );
    }
    Ok(())
}

/// The coverage and time of the sum-of-squares iteration on a Van der Pol problem.
fn sos(problem: &roa_io::Problem, truth: &Truth) -> Result<String> {
    let answer =
        peer::ask("sos.py", &json!({ "gamma": problem.equations()?.parameters["gamma"] }))?;
    let value = roa_core::Equations::new(&[answer["V"].as_str().unwrap_or_default(), "0"])
        .function(problem.space())?;
    let values = value.values(&truth.region());
    let covered = values.iter().step_by(2).filter(|&&value| value <= 1.0).count();
    Ok(format!(
        "{:.2}% in {:.1} s",
        200.0 * covered as f64 / values.len() as f64,
        peer::number(&answer, "seconds")?
    ))
}
