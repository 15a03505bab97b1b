//! The field that a model stores.

use crate::model::StoredError;
use crate::{Equations, Policy, Space};
use roa_expr::Function;
use roa_ode::NetworkField;
use roa_sim::Plant;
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

    /// The system, with any inputs closed by `law`.
    pub(crate) fn plant(
        &self,
        space: &Space,
        law: Option<&Function>,
    ) -> Result<Plant, StoredError> {
        let (domain, states) = (space.domain().clone(), space.dimension());
        let rates = match self {
            Self::Equations(equations) | Self::ClosedLoop { equations, .. } => {
                equations.function(space)?
            }
            Self::Network(network) => network.function(),
            Self::Expansion(expansion) => expansion.function(),
            Self::Unknown => {
                let nowhere = roa_sim::batch_field(states, |_, rates| rates.fill(f64::NAN));
                return Ok(Plant::of_code(domain, nowhere));
            }
        };
        if (rates.inputs(), rates.outputs()) != (states + law.map_or(0, Function::outputs), states)
        {
            return Err(StoredError::Shape { part: "dynamics", states });
        }
        let open = Plant::of_equations(domain, rates);
        Ok(law.map(|law| open.closed(law)).unwrap_or(open))
    }
}
