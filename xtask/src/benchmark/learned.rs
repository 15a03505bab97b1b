//! Noisy experiments: what the default `roa learn` gets from its budget, and how safely.

use super::rig::{Fault, Rig};
use super::{Selection, peer, timed};
use crate::measure::{Measures, Truth, median};
use anyhow::Result;
use roa_core::{LearnSettings, Learner, Outcome, Protocol};
use roa_io::Problem;
use roa_sim::{Field, Trajectory};
use serde_json::json;

/// Each protocol: the system, its budget and its target.
const PROTOCOLS: [(&str, usize, &str); 12] = [
    ("van-der-pol", 30, "93%, MSE 0.005, 2% lost, 10 s"),
    ("van-der-pol", 70, "97%, MSE 0.001, 1% lost, 15 s"),
    ("two-machine", 70, "90%, MSE 0.0002, 1% lost, 15 s"),
    ("van-der-pol-1", 70, PLANAR),
    ("hahn", 70, PLANAR),
    ("two-saddles", 70, PLANAR),
    ("no-polynomial", 70, PLANAR),
    ("parrilo", 70, PLANAR),
    ("saturated-pendulum", 70, PLANAR),
    ("wells", 70, PLANAR),
    ("hauser-lai", 150, "70%, 2% lost, 120 s"),
    ("three-machines", 300, "50%, 2% lost, 300 s"),
];
const PLANAR: &str = "85%, 2% lost, 20 s";

/// One seed's result.
pub struct Trial {
    pub outcome: Outcome,
    pub measures: Measures,
    lost: f64,
    seconds: f64,
}

impl Trial {
    pub fn run(
        problem: &Problem,
        truth: &Truth,
        budget: usize,
        fault: Fault,
        seed: u64,
    ) -> Result<Self> {
        let settings = problem.learn_settings();
        let protocol = settings.protocol.map(|protocol| Protocol { budget, ..protocol });
        let rig = Rig::new(problem, fault)?;
        let mut learner =
            Learner::new(problem.space(), LearnSettings { seed, protocol, ..settings })?;
        let (outcome, seconds) = timed(|| learner.run(&rig, &()));
        let outcome = outcome?;
        Ok(Self {
            measures: truth.measure(&outcome.model),
            lost: truth.lost(&rig.starts()),
            outcome,
            seconds,
        })
    }
}

pub fn run(selection: &Selection) -> Result<()> {
    println!(
        "| System | Budget | Rig | Target | Runs | Coverage (lowest) | MSE | Lost (most) | Seeds with a false state (largest share) | Time | PySINDy's MSE |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    let mut names = PROTOCOLS.map(|(name, ..)| name).to_vec();
    names.dedup();
    for (name, problem) in selection.problems(&names)? {
        let truth = Truth::new(&problem)?;
        let mut budgets: Vec<(usize, &str)> =
            PROTOCOLS.iter().filter(|row| row.0 == name).map(|row| (row.1, row.2)).collect();
        if budgets.is_empty() || selection.budget.is_some() {
            let own = problem.learn_settings().protocol.map_or(0, |protocol| protocol.budget);
            budgets = vec![(selection.budget.unwrap_or(own), "")];
        }
        for (budget, target) in budgets {
            for &fault in &selection.faults {
                let seeds = selection.first_seed..selection.first_seed + selection.seeds;
                let trials: Vec<Trial> = seeds
                    .map(|seed| Trial::run(&problem, &truth, budget, fault, seed))
                    .collect::<Result<_>>()?;
                let target = if fault == Fault::None { target } else { "" };
                let rival = if selection.no_peers || problem.space().dimension() > 2 {
                    String::new()
                } else {
                    sindy(&trials, &truth)?
                };
                println!("| {name} | {budget} | {fault} | {target} | {} | {rival} |", row(&trials));
                for Trial { outcome, measures, lost, .. } in
                    trials.iter().filter(|_| selection.verbose)
                {
                    let (findings, inner) = (&outcome.findings, outcome.model.target_level());
                    let error = Truth::error_of_estimate(outcome);
                    eprintln!(
                        "seed {}: {measures:.4?}, estimate off by {error:.4?}, lost {lost:.3}, inner level {inner:?}, {:?} {:?}",
                        findings.seed, findings.equations, findings.cause
                    );
                }
            }
        }
    }
    Ok(())
}

fn row(trials: &[Trial]) -> String {
    let values = |measure: fn(&Trial) -> f64| trials.iter().map(measure);
    let most = |measure| values(measure).fold(0.0, f64::max);
    format!(
        "{} | {:.1}% ({:.1}%) | {:.1e} | {:.1}% ({:.1}%) | {} of {} ({:.3}%) | {:.1} s",
        median(values(|trial| trial.outcome.findings.runs.len() as f64)),
        100.0 * median(values(|trial| trial.measures.coverage)),
        100.0 * values(|trial| trial.measures.coverage).fold(1.0, f64::min),
        median(values(|trial| trial.measures.mse)),
        100.0 * median(values(|trial| trial.lost)),
        100.0 * most(|trial| trial.lost),
        values(|trial| trial.measures.false_share).filter(|&share| share > 0.0).count(),
        trials.len(),
        100.0 * most(|trial| trial.measures.false_share),
        median(values(|trial| trial.seconds)),
    )
}

/// The median MSE of PySINDy's weak form on each trial's own runs. It takes only those of full length.
fn sindy(trials: &[Trial], truth: &Truth) -> Result<String> {
    let job = |trial: &Trial| {
        let runs: Vec<&Trajectory> =
            trial.outcome.findings.runs.iter().filter_map(|run| run.trajectory.as_ref()).collect();
        let times =
            runs.iter().map(|run| run.times()).max_by_key(|times| times.len()).unwrap_or_default();
        let whole: Vec<&[f64]> =
            runs.iter().filter(|run| run.times() == times).map(|run| run.states()).collect();
        json!({ "times": times, "runs": whole })
    };
    let mut probes = truth.region();
    probes.truncate(8192 * truth.field.dimension());
    let request = json!({ "jobs": trials.iter().map(job).collect::<Vec<_>>(), "rates": truth.field.rates(&probes), "probes": probes });
    let errors: Vec<f64> = serde_json::from_value(peer::ask("sindy.py", &request)?["mse"].take())?;
    Ok(format!("{:.1e}", median(errors)))
}
