//! What is claimed of a region.

use roa_lyap::Lyapunov;
use serde::{Deserialize, Serialize};

/// What is claimed of a region.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// Every state in it converges under the given equations, rounding included.
    Proved,
    /// The same under the learned field, and it was shrunk to allow for that field's uncertainty.
    ProvedForModel,
    /// The conditions hold at every point checked, and simulation from its points converged.
    Sampled,
    /// The paper's method: a fit to the observed runs, whose edge may be wrong.
    Estimated,
    /// There is no region.
    None,
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A level set of V, and what is claimed of it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Region {
    pub evidence: Evidence,
    pub lyapunov: Lyapunov,
    pub level: f64,
    /// The level of the inner set at which the claim ends, if it does not reach the equilibrium.
    pub target_level: Option<f64>,
    /// The P of the ellipsoid in which the proof shows contraction, row by row.
    pub core: Option<Vec<f64>>,
}

impl Region {
    /// A level set that only sampling supports.
    pub fn sampled(lyapunov: Lyapunov, level: f64) -> Self {
        Self { evidence: Evidence::Sampled, lyapunov, level, target_level: None, core: None }
    }
}
