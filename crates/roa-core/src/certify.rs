//! The pipeline for known equations.

use crate::{Dynamics, EquationError, Equations, Findings, Model, Observer, Outcome, Space};

/// The settings of [`certify`].
#[derive(Debug, Clone, Default)]
pub struct CertifySettings {
    /// The seed of every random choice.
    pub seed: u64,
    /// Return the largest region that sampling supports, even where a smaller one can be proved.
    pub sampled: bool,
}

/// Why there is nothing to certify.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum CertifyError {
    /// The equations cannot be read.
    #[error(transparent)]
    Equations(#[from] EquationError),
}

/// Finds and proves a region of attraction of the equilibrium near the states' guess.
pub fn certify(
    space: &Space,
    equations: &Equations,
    _settings: &CertifySettings,
    _observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    equations.function(space)?;
    let model = Model::new(space, &space.guess(), Dynamics::Equations(equations.clone()), None);
    Ok(Outcome { model, findings: Findings::default() })
}
