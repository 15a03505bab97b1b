//! The measures of a result, against a simulation of the true equations.

use crate::returns::Returns;
use anyhow::{Context, Result};
use roa_core::{Model, Outcome};
use roa_expr::Function;
use roa_io::Problem;
use roa_sim::{Domain, Field, find_equilibrium};

/// Probes of the ranges: a share of a planar region to about a hundredth of a percent.
const PROBES: usize = 1 << 18;
/// Stiff runs are followed one by one, so there are fewer: a share to about a tenth of a percent.
const STIFF_PROBES: usize = 1 << 13;
/// The error in a step, as a share of the ranges: far below the spacing of the probes.
const TOLERANCE: f64 = 1e-7;
/// A run has converged within this share of the half-ranges.
const ARRIVAL: f64 = 0.005;

/// The true region of a problem: the states that reach the equilibrium without leaving the ranges.
pub struct Truth {
    /// The true field.
    pub field: Function,
    domain: Domain,
    returns: Returns,
    /// Those whose fate is known.
    probes: Vec<f64>,
    inside: Vec<bool>,
}

/// How a model compares with the truth.
#[derive(Debug, Clone, Copy)]
pub struct Measures {
    /// The share of the true region that is inside the model's.
    pub coverage: f64,
    /// The share of the model's region that is outside the true one.
    pub false_share: f64,
    /// The mean of |learned f - f|^2 over the true region.
    pub mse: f64,
}

impl Truth {
    /// Simulates the problem's equations from every probe.
    pub fn new(problem: &Problem) -> Result<Self> {
        let space = problem.space();
        let field = problem.equations()?.function(space)?;
        let equilibrium =
            find_equilibrium(&field, space.domain(), &space.guess()).context("no equilibrium")?;
        Self::of(field, space.domain().around(&equilibrium), equilibrium)
    }

    /// How far the job's own estimate of its coverage is from that of its model's region, simulated in full.
    pub fn error_of_estimate(Outcome { model, findings }: &Outcome) -> Option<f64> {
        let (field, domain) = (model.rate_function()?.clone(), model.domain().clone());
        let (estimate, rest) = (findings.coverage?.share, model.equilibrium().to_vec());
        Some((estimate - Self::of(field, domain, rest).ok()?.measure(model).coverage).abs())
    }

    fn of(field: Function, domain: Domain, equilibrium: Vec<f64>) -> Result<Self> {
        let returns =
            Returns::new(field.clone(), domain.clone(), &equilibrium, ARRIVAL, TOLERANCE)?;
        let all = domain.quasi_random(if returns.is_stiff() { STIFF_PROBES } else { PROBES }, 7);
        let mut truth = Self { field, domain, returns, probes: Vec::new(), inside: Vec::new() };
        for (probe, fate) in all.chunks_exact(truth.domain.dimension()).zip(truth.fates(&all)) {
            if let Some(inside) = fate {
                truth.probes.extend_from_slice(probe);
                truth.inside.push(inside);
            }
        }
        Ok(truth)
    }

    /// Whether each of a batch of states returns, with a warning if any cannot be followed.
    fn fates(&self, states: &[f64]) -> Vec<Option<bool>> {
        let fates = self.returns.of(states);
        let unknown = fates.iter().filter(|fate| fate.is_none()).count();
        if unknown > 0 {
            eprintln!(
                "warning: no solver could follow {unknown} of {} true runs, so no share counts them",
                fates.len()
            );
        }
        fates
    }

    /// Whether each of a batch of states is seen to be in the true region.
    pub fn contains(&self, states: &[f64]) -> Vec<bool> {
        self.fates(states).into_iter().map(|fate| fate == Some(true)).collect()
    }

    /// The share of a batch of starts that is outside the true region.
    pub fn lost(&self, starts: &[f64]) -> f64 {
        let inside: Vec<bool> = self.fates(starts).into_iter().flatten().collect();
        inside.iter().filter(|&&inside| !inside).count() as f64 / inside.len().max(1) as f64
    }

    /// The batch of probes that are in the true region.
    pub fn region(&self) -> Vec<f64> {
        let pairs = self.probes.chunks_exact(self.domain.dimension()).zip(&self.inside);
        pairs.filter(|(_, inside)| **inside).flat_map(|(state, _)| state).copied().collect()
    }

    /// The measures of `model`.
    pub fn measure(&self, model: &Model) -> Measures {
        let claimed = model.contains(&self.probes);
        let count = |truly| {
            claimed
                .iter()
                .zip(&self.inside)
                .filter(|&(&claimed, &inside)| claimed && inside == truly)
                .count() as f64
        };
        let (right, wrong, region) = (count(true), count(false), self.region());
        let size = (region.len() / self.domain.dimension()) as f64;
        let errors = model
            .rates(&region)
            .into_iter()
            .zip(self.field.rates(&region))
            .map(|(learned, truth)| (learned - truth).powi(2));
        Measures {
            coverage: right / size,
            false_share: wrong / (right + wrong).max(1.0),
            mse: errors.sum::<f64>() / size,
        }
    }
}

/// The middle of some values, or the mean of the two in the middle.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    let upper = |sign: f64| roa_math::median(values.iter().map(|x| sign * x)).unwrap_or(f64::NAN);
    0.5 * (upper(1.0) - upper(-1.0))
}
