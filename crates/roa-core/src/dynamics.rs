//! The field that a model stores.

use crate::model::StoredError;
use crate::policy::close;
use crate::{Equations, Policy, Space};
use roa_expr::Function;
use roa_ode::NetworkField;
use serde::{Deserialize, Serialize};

/// Where a model's rates come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dynamics {
    /// The user's equations.
    Equations(Equations),
    /// The user's equations, with their inputs given by a policy.
    ClosedLoop {
        /// The plant.
        equations: Equations,
        /// Its controller.
        policy: Policy,
    },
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
        !matches!(self, Self::Equations(_) | Self::ClosedLoop { .. } | Self::Unknown)
    }

    /// The user's equations, if the rates come from them.
    pub fn equations(&self) -> Option<&Equations> {
        match self {
            Self::Equations(equations) | Self::ClosedLoop { equations, .. } => Some(equations),
            _ => None,
        }
    }

    /// The controller, if there are inputs.
    pub fn policy(&self) -> Option<&Policy> {
        if let Self::ClosedLoop { policy, .. } = self { Some(policy) } else { None }
    }

    /// The function from a state to the inputs, if there are any.
    pub(crate) fn law(&self, space: &Space) -> Result<Option<Function>, StoredError> {
        let Self::ClosedLoop { equations, policy } = self else { return Ok(None) };
        let states = space.dimension();
        let law = policy.function(states, &equations.inputs);
        law.map(Some).ok_or(StoredError::Shape { part: "policy", states })
    }

    /// The function from a state to its rate.
    pub(crate) fn function(&self, space: &Space) -> Result<Option<Function>, StoredError> {
        Ok(match self {
            Self::Equations(equations) => Some(equations.function(space)?),
            Self::ClosedLoop { equations, .. } => {
                let plant = equations.function(space)?;
                self.law(space)?.map(|law| close(&plant, &law))
            }
            Self::Network(network) => Some(network.function()),
            Self::Expansion(expansion) => Some(expansion.function()),
            Self::Unknown => None,
        })
    }
}
