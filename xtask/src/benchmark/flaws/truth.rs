//! Which states of a rig really return.

use super::rig::Rig;
use crate::returns::Returns;
use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand::rngs::StdRng;
use roa_sim::{Linearisation, find_equilibrium};

/// A run has returned within this share of the half-ranges, which is deep inside every rig's basin.
const ARRIVAL: f64 = 0.05;
/// The error in a step, as a share of the ranges: the misjudged states are far fewer than one probe.
const TOLERANCE: f64 = 1e-6;

/// The states that reach the equilibrium without leaving the ranges, as the rig is in its last run.
pub struct Basin<'a> {
    rig: &'a Rig,
    returns: Returns,
}

impl<'a> Basin<'a> {
    pub fn of(rig: &'a Rig) -> Result<Self> {
        let (field, domain) = (rig.field(1.0)?, rig.space()?.domain().clone());
        let rest = find_equilibrium(&field, &domain, &vec![0.0; domain.dimension()]);
        let rest = rest.context("the rig has no equilibrium")?;
        let linear = Linearisation::new(&field, &domain, &rest);
        ensure!(linear.is_some_and(|linear| linear.is_stable()), "the flaw makes the rig unstable");
        Ok(Self { rig, returns: Returns::new(field, domain, &rest, ARRIVAL, TOLERANCE)? })
    }

    /// A batch of uniform states of the ranges, in natural units.
    pub fn uniform(&self, count: usize, rng: &mut StdRng) -> Vec<f64> {
        let states = self.rig.states.iter().cycle().take(count * self.rig.states.len());
        states.map(|state| rng.random_range(state.range[0]..state.range[1])).collect()
    }

    /// Whether each of a batch of states returns, with the hidden ones starting at rest.
    pub fn contains(&self, states: &[f64]) -> Result<Vec<bool>> {
        let fates = self.returns.of(&self.rig.with_hidden(states));
        fates.into_iter().collect::<Option<_>>().context("a true run could not be followed")
    }

    /// Those of a batch of states that return.
    pub fn returning(&self, states: &[f64]) -> Result<Vec<f64>> {
        let pairs = states.chunks_exact(self.rig.states.len()).zip(self.contains(states)?);
        Ok(pairs.filter(|(_, returns)| *returns).flat_map(|(state, _)| state).copied().collect())
    }
}
