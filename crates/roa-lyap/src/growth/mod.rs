//! Grows the largest level set that a checker accepts, for any field.
//!
//! Rollouts say which states return. Candidates of rising degree are shaped to hold as many of those
//! as they can, while a search for failing states keeps them honest. The best go to the checker, whose
//! counterexamples are trained on in turn.

mod basis;
mod candidates;
mod climber;
mod counterexamples;
mod edge;
mod fit;
mod loss;
mod points;
mod rows;
mod simulation;
mod survey;
mod system;
mod tilt;
mod trainer;

pub use climber::Climber;
pub use counterexamples::sampled_level;
pub use edge::Edge;
pub use simulation::{Simulation, Suspects};
pub use system::System;
pub use tilt::{Tilt, is_thin};

use crate::Lyapunov;
use candidates::{CandidateSearch, Draft};
use roa_math::Observer;
use serde::{Deserialize, Serialize};
use trainer::RAMP;

/// The most times that one candidate is mended after a check.
const MAX_REPAIRS: usize = 2;
/// The most candidates that are checked, besides the quadratic.
const MAX_CHECKED: usize = 3;
/// The share of the true region at which to stop looking for more. The samples resolve no finer.
const ENOUGH: f64 = 0.9985;
/// A check may lose this share of what is missed anyway, before another is worth its time.
const TOLERATED_LOSS: f64 = 0.2;

/// A form of V.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// A quadratic whose shape is trained.
    Quadratic,
    /// Polynomials of degree 4 and up.
    Polynomial,
    /// A network that multiplies the quadratic.
    Neural,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 3] = [Self::Quadratic, Self::Polynomial, Self::Neural];
}

/// Has the last word on a level.
pub trait Checker {
    /// The largest level up to `ceiling` that it accepts.
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked;
}

/// A checker's answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checked {
    /// The level accepted, if any was.
    pub level: Option<f64>,
    /// A batch of states that kept it from being higher.
    pub counterexamples: Vec<f64>,
}

/// Accepts every level that sampling found: for sketches that claim nothing.
impl Checker for () {
    fn check(&self, _lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        Checked { level: Some(ceiling), counterexamples: Vec::new() }
    }
}

/// A level set that the checker accepted.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// V.
    pub lyapunov: Lyapunov,
    /// The level.
    pub level: f64,
}

/// The settings of growth.
#[derive(Clone, Copy)]
pub struct Growth<'a> {
    /// The families to try. The quadratic of the Lyapunov equation is always a candidate too.
    pub families: &'a [Family],
    /// The most terms in a polynomial above degree 2. Training time grows with their square.
    pub max_terms: usize,
    /// The highest degree of a polynomial.
    pub max_degree: usize,
    /// The number of states sampled, as a multiple of the usual.
    pub thoroughness: f64,
    /// A volume that is in hand already. Candidates that cannot exceed it are not checked.
    pub incumbent: f64,
    /// The seed.
    pub seed: u64,
    /// Is told what is being done, and may end the search early. What was checked by then is returned.
    pub observer: &'a dyn Observer,
}

impl Default for Growth<'_> {
    fn default() -> Self {
        Self {
            families: &Family::ALL,
            max_terms: 300,
            max_degree: 20,
            thoroughness: 1.0,
            incumbent: 0.0,
            seed: 0,
            observer: &(),
        }
    }
}

impl Growth<'_> {
    /// The candidates that `checker` accepted, each larger than the one before.
    pub fn run(&self, system: &System, checker: &dyn Checker) -> Vec<Candidate> {
        let quadratic = Lyapunov::quadratic(&system.local);
        let sampled = sampled_level(system, &quadratic, self.seed);
        let worthwhile = system.local.with_level(sampled).volume() >= self.incumbent;
        let level = (sampled > system.local.level() && worthwhile)
            .then(|| checker.check(&quadratic, sampled).level)
            .flatten();
        let mut accepted: Vec<Candidate> =
            level.map(|level| Candidate { lyapunov: quadratic, level }).into_iter().collect();
        if self.families.is_empty() || !self.observer.announce("simulating") {
            return accepted;
        }

        let mut search = CandidateSearch::new(self, system, sampled);
        if search.volume() < self.incumbent {
            return accepted;
        }
        let mut best = accepted.first().map_or(0.0, |first| search.coverage(first));
        let drafts = search.drafts(best);
        if self.incumbent > 0.0 {
            best = best.max(self.incumbent / search.volume());
        }
        accepted.extend(self.check_drafts(&mut search, drafts, best, checker));
        accepted
    }

    /// Checks and mends the best drafts. Returns those that cover more than `best` and each other.
    fn check_drafts(
        &self,
        search: &mut CandidateSearch,
        mut drafts: Vec<Draft>,
        mut best: f64,
        checker: &dyn Checker,
    ) -> Vec<Candidate> {
        let mut accepted = Vec::new();
        drafts.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        for mut draft in drafts.into_iter().take(MAX_CHECKED) {
            for repair in 0..=MAX_REPAIRS {
                let activity = format!("checking a {}", draft.best.lyapunov.describe());
                if draft.coverage <= best || !self.observer.announce(&activity) {
                    break;
                }
                let Checked { level, counterexamples } = search.check(&draft.best, checker);
                let candidate = level.map(|level| Candidate { level, ..draft.best.clone() });
                let coverage = candidate.as_ref().map_or(0.0, |found| search.coverage(found));
                if coverage > best {
                    best = coverage;
                    accepted.extend(candidate);
                }
                if draft.coverage - coverage < TOLERATED_LOSS * (1.0 - coverage) || best >= ENOUGH {
                    return accepted;
                } else if repair == MAX_REPAIRS || counterexamples.is_empty() {
                    break;
                }
                search.add(&counterexamples);
                draft = search.shape(draft.trainer, RAMP + 1);
            }
        }
        accepted
    }
}
