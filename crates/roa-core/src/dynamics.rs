//! The field that a model stores.

use crate::{Equations, ModelError, Space};
use roa_expr::Function;
use roa_ode::NetworkField;
use serde::{Deserialize, Serialize};

/// Where a model's rates come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dynamics {
    /// The user's equations.
    Equations(Equations),
    /// A network, fitted by gradient matching.
    Network(NetworkField),
    /// A sum of terms that evidence chose, fitted by shooting.
    Expansion(roa_ode::Expansion),
    /// Nothing that can be stored: a closure, or too few runs to fit a field to. Its rates are NaN.
    Unknown,
}

impl Dynamics {
    /// Whether the field was fitted to runs, rather than given.
    pub fn is_learned(&self) -> bool {
        !matches!(self, Self::Equations(_) | Self::Unknown)
    }

    /// The function from a state to its rate.
    pub(crate) fn function(&self, space: &Space) -> Result<Option<Function>, ModelError> {
        Ok(match self {
            Self::Equations(equations) => Some(equations.function(space)?),
            Self::Network(network) => Some(network.function()),
            Self::Expansion(expansion) => Some(expansion.function()),
            Self::Unknown => None,
        })
    }
}
