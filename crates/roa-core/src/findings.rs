//! What a job found on the way to its model: the material of the summary and the report.

use crate::{Cause, Coverage, Flaw, Limit, Model};
use roa_lyap::Lyapunov;
use roa_sim::{AtFace, Domain, Field, Linearisation, Trajectory};
use serde::{Deserialize, Serialize};

/// The result of learning or certifying.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// The field, the region and the evidence for it.
    pub model: Model,
    /// How they came about.
    pub findings: Findings,
}

/// How a model came about. What does not apply to a job is empty.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// The seed of the job.
    pub seed: u64,
    /// Why the evidence is not stronger. It is always given for `sampled` and `none`.
    pub cause: Option<Cause>,
    /// Stable equilibria besides the model's, if a search for them was needed.
    pub other_equilibria: Vec<Vec<f64>>,
    /// Whether the equilibrium was found by that search, since there was no guess and none attracts near the middle.
    pub searched: bool,
    /// The region beside the model's basin, unless there was no region or simulation could not tell.
    pub coverage: Option<Coverage>,
    /// What most kept the region from being larger.
    pub limit: Option<Limit>,
    /// Whether the job was stopped before its end, so that this is only the best result until then.
    pub interrupted: bool,
    /// The region after each stage of learning, or each candidate that was checked.
    pub stages: Vec<Stage>,
    /// The boxes that the proof of the final level took.
    pub boxes: u64,
    /// Every run that the learner was told, in order.
    pub runs: Vec<RunSummary>,
    /// Why no more experiments were asked for.
    pub stop: Option<Stop>,
    /// The estimated standard deviation of each state's measurement noise, or `None` if it was not measured.
    pub noise: Vec<Option<f64>>,
    /// Each state's learned rate with the standard errors of its coefficients, when a few terms explain the data.
    pub equations: Vec<String>,
    /// Runs predicted by a field that was fitted without them.
    pub held_out: Vec<HeldOut>,
    /// What is wrong with the runs, which the region allows for.
    pub flaws: Vec<Flaw>,
    /// The samples less the fitted states, for each fitted stretch, with its run's place in `runs`.
    pub residuals: Vec<(usize, Trajectory)>,
    /// The linear system that is closest to a learned field along the runs.
    pub linear_fit: Option<Linearisation>,
    /// Whether the field's errors were judged over whole swings, and not at each state.
    pub by_swings: bool,
    /// Anything else the user should know, as sentences.
    pub notes: Vec<String>,
}

impl Findings {
    /// The number of runs with this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.runs.iter().filter(|run| run.verdict == verdict).count()
    }

    /// Whether any run was seen not to return. If none was, the region's edge is not the system's.
    pub fn boundary_observed(&self) -> bool {
        self.runs.iter().any(|run| run.verdict.is_lost())
    }
}

/// The region at one step of a job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stage {
    /// A few words for a legend.
    pub label: String,
    /// The runs told so far.
    pub experiments: usize,
    /// The volume of the region, in the user's units.
    pub volume: f64,
    /// V and its level, if the stage had a level set.
    pub region: Option<(Lyapunov, f64)>,
}

impl Stage {
    /// The stage whose region is that of `model`.
    pub(crate) fn of(model: &Model, label: String, experiments: usize) -> Self {
        let region = Some((model.lyapunov().clone(), model.level()));
        Self { label, experiments, volume: model.volume_and_hits(model.level()).0, region }
    }
}

/// What was seen to become of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It came back to the equilibrium, or most of the way.
    Returned,
    /// It left the ranges, or stopped early and far from rest, which is how a simulator says so.
    Escaped,
    /// It came to rest somewhere else.
    Settled,
    /// It ended before any of those was clear.
    Undecided,
    /// The experiment gave no samples, which says nothing about stability.
    Failed,
}

impl Verdict {
    /// Whether the run was seen not to return.
    pub fn is_lost(self) -> bool {
        matches!(self, Self::Escaped | Self::Settled)
    }
}

/// One run, as the learner understood it.
#[derive(Debug, Clone)]
pub struct RunSummary {
    /// The name it was told under.
    pub name: String,
    /// The stage that asked for it.
    pub stage: usize,
    /// What became of it.
    pub verdict: Verdict,
    /// Its samples, thinned if it was long, with every state filled in and periodic states unwrapped.
    pub trajectory: Option<Trajectory>,
}

/// Why the learner asked for no more experiments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// The budget was spent.
    Budget,
    /// More runs no longer improved the field or the region.
    Converged,
    /// The gap around the region had no volume left.
    GapClosed,
    /// No run of the last stage returned.
    NoneReturned,
    /// The user stopped it, or the simulator broke down.
    Cancelled,
}

/// A run beside what was predicted from its start alone.
#[derive(Debug, Clone)]
pub struct HeldOut {
    /// The run's name.
    pub name: String,
    /// What was measured.
    pub measured: Trajectory,
    /// The prediction of a field that had not seen the run.
    pub predicted: Trajectory,
    /// The prediction of that field's linearisation at the equilibrium.
    pub linear: Trajectory,
}

impl HeldOut {
    /// `measured` beside what `field` and its linearisation predict from `start`, unless that is no state.
    pub fn predict(
        name: &str,
        measured: Trajectory,
        start: &[f64],
        field: &dyn Field,
        linear: &Linearisation,
        domain: &Domain,
    ) -> Option<Self> {
        let linear_field =
            roa_sim::field(start.len(), |state, rate| rate.copy_from_slice(&linear.rate(state)));
        let follow = |field: &dyn Field| {
            let run = roa_sim::integrate(field, domain, start, measured.times(), AtFace::Continue);
            run.ok().map(|run| run.trajectory)
        };
        let (predicted, linear) = (follow(field)?, follow(&linear_field)?);
        Some(Self { name: name.to_owned(), measured, predicted, linear })
    }
}
