//! One job, learned and compared with the truth.

use super::jobs::{Half, Job};
use super::kind::Kind;
use super::logs;
use super::rig::{Quantity, Rig};
use super::truth::Basin;
use crate::benchmark::timed;
use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_core::{Evidence, Learner, Observation, Outcome};

/// Uniform states of the ranges: coverage to a point or two.
const PROBES: usize = 3000;
/// Uniform states of the region. A false share of 0.1% shows in 98% of such samples.
const CLAIMS: usize = 4000;

pub struct Score {
    pub kind: Kind,
    pub half: Half,
    /// The share of the true region that is claimed.
    pub coverage: f64,
    /// The share of the claim that does not return.
    pub false_share: f64,
    /// The time of learning alone.
    pub seconds: f64,
    /// The code of the cause, if there is no region.
    pub refusal: Option<&'static str>,
    has_inner_set: bool,
}

impl Score {
    pub fn of(job: &Job, seed: u64) -> Result<(Self, Outcome)> {
        let (rig, problem) = (&job.rig, job.rig.problem()?);
        let basin = Basin::of(rig)?;
        let mut learner = Learner::new(problem.space(), problem.learn_settings())?;
        for (run, log) in logs::record(rig, &basin, &mut job.rng(seed))?.into_iter().enumerate() {
            let log = Observation::log(log_name(run), log);
            learner.tell(Observation { absent: rig.absent(), ..log })?;
        }
        let (outcome, seconds) = timed(|| learner.conclude(&()));
        let Outcome { model, findings } = &outcome;
        let mut score = Self {
            kind: job.kind,
            half: job.half,
            coverage: 0.0,
            false_share: 0.0,
            seconds,
            refusal: None,
            has_inner_set: model.target_level().is_some(),
        };
        if model.evidence() == Evidence::None {
            score.refusal = Some(findings.cause.as_ref().map_or("unknown", |cause| cause.code()));
        } else {
            let claimed = model.contains(&convert(rig, &true_states(&basin)?, Quantity::to_lab));
            score.coverage = share(&claimed, true);
            let claims = convert(rig, &model.uniform(CLAIMS, 0), Quantity::to_natural);
            score.false_share = share(&basin.contains(&claims)?, false);
        }
        Ok((score, outcome))
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (coverage, false_share) = (100.0 * self.coverage, 100.0 * self.false_share);
        write!(out, "covers {coverage:5.1}%  false {false_share:6.3}%  {:5.1} s", self.seconds)?;
        match self.refusal {
            Some(code) => write!(out, "  no region: {code}"),
            None if self.has_inner_set => write!(out, "  to an inner set"),
            None => Ok(()),
        }
    }
}

/// Names sort in the order of the campaign.
pub fn log_name(run: usize) -> String {
    format!("run-{:03}.csv", run + 1)
}

/// The share of the ranges that the basin fills.
pub fn basin_share(rig: &Rig, basin: &Basin) -> Result<f64> {
    Ok(true_states(basin)?.len() as f64 / (PROBES * rig.states.len()) as f64)
}

/// The probes that return. They are the same for every seed.
fn true_states(basin: &Basin) -> Result<Vec<f64>> {
    basin.returning(&basin.uniform(PROBES, &mut StdRng::seed_from_u64(0)))
}

fn convert(rig: &Rig, states: &[f64], unit: fn(&Quantity, f64) -> f64) -> Vec<f64> {
    states.iter().zip(rig.states.iter().cycle()).map(|(&value, state)| unit(state, value)).collect()
}

fn share(answers: &[bool], wanted: bool) -> f64 {
    answers.iter().filter(|&&answer| answer == wanted).count() as f64 / answers.len().max(1) as f64
}
