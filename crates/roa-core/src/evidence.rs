//! What is claimed of a region.

use roa_lyap::Lyapunov;
use roa_verify::{Certificate, Goal};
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

/// A level set of V, and what is claimed of it. Only a certificate makes a proved one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Region {
    lyapunov: Lyapunov,
    support: Support,
}

#[derive(Debug, Clone, PartialEq)]
enum Support {
    Proof(Certificate),
    Samples { level: f64 },
    Runs { level: f64, inner: Option<f64> },
}

impl Region {
    /// The level set that `certificate` was made for. A model checks that it is for its own claim.
    pub fn proved(lyapunov: Lyapunov, certificate: Certificate) -> Self {
        Self { lyapunov, support: Support::Proof(certificate) }
    }

    /// A level set that only sampling supports.
    pub fn sampled(lyapunov: Lyapunov, level: f64) -> Self {
        Self { lyapunov, support: Support::Samples { level } }
    }

    /// A level set that was fitted to runs, which end at the `inner` level if they stop short of rest.
    pub fn estimated(lyapunov: Lyapunov, level: f64, inner: Option<f64>) -> Self {
        Self { lyapunov, support: Support::Runs { level, inner } }
    }

    pub fn lyapunov(&self) -> &Lyapunov {
        &self.lyapunov
    }

    pub fn level(&self) -> f64 {
        match &self.support {
            Support::Proof(certificate) => certificate.level(),
            Support::Samples { level } | Support::Runs { level, .. } => *level,
        }
    }

    pub fn certificate(&self) -> Option<&Certificate> {
        if let Support::Proof(certificate) = &self.support { Some(certificate) } else { None }
    }

    /// The boxes that its proof took.
    pub fn boxes(&self) -> u64 {
        self.certificate().map_or(0, Certificate::boxes)
    }

    /// Its evidence, its inner level and the P of its core, under a field that is `learned` or given.
    pub fn claim(&self, learned: bool) -> (Evidence, Option<f64>, Option<Vec<f64>>) {
        let proved = if learned { Evidence::ProvedForModel } else { Evidence::Proved };
        match &self.support {
            Support::Proof(certificate) => match certificate.goal() {
                Goal::Equilibrium(core) => (proved, None, Some(core.matrix.clone())),
                Goal::InnerLevel(inner) => (proved, Some(*inner), None),
            },
            Support::Samples { .. } => (Evidence::Sampled, None, None),
            Support::Runs { inner, .. } => (Evidence::Estimated, *inner, None),
        }
    }
}
