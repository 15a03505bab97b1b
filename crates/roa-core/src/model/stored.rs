//! The form in which a model is stored, and the checks that make a model of it.

use super::Model;
use crate::evidence::{Evidence, Region};
use crate::{Dynamics, EquationError, FunctionField, Space};
use roa_lyap::Lyapunov;
use roa_sim::{Ellipsoid, Field};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The version of the stored form.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    format: u32,
    pub evidence: Evidence,
    pub level: f64,
    pub target_level: Option<f64>,
    pub states: Space,
    pub equilibrium: Vec<f64>,
    pub dynamics: Dynamics,
    pub lyapunov: Lyapunov,
    pub core: Option<Vec<f64>>,
}

/// Why stored parts make no model.
#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("its format is {0}, and this version of roa reads format {FORMAT}")]
    Format(u32),
    #[error("`{part}` does not fit the model's {states} states")]
    Shape { part: &'static str, states: usize },
    #[error(transparent)]
    Equations(#[from] EquationError),
}

impl Model {
    /// A model from parts that this crate made to fit each other.
    pub(crate) fn new(
        space: &Space,
        equilibrium: &[f64],
        dynamics: Dynamics,
        region: Option<Region>,
    ) -> Self {
        // Without a region, V is the squared distance in half-ranges, so that it is still a number.
        let Region { evidence, lyapunov, level, target_level, core } =
            region.unwrap_or_else(|| Region {
                evidence: Evidence::None,
                lyapunov: Lyapunov::quadratic(&Ellipsoid::ball(
                    equilibrium,
                    &space.domain().scales(),
                    1.0,
                )),
                level: 0.0,
                target_level: None,
                core: None,
            });
        let (states, equilibrium) = (space.clone(), equilibrium.to_vec());
        let stored = Stored {
            format: FORMAT,
            evidence,
            level,
            target_level,
            states,
            equilibrium,
            dynamics,
            lyapunov,
            core,
        };
        Self::try_from(stored).expect("the parts were made for these states")
    }
}

impl TryFrom<Stored> for Model {
    type Error = StoredError;

    fn try_from(stored: Stored) -> Result<Self, StoredError> {
        if stored.format != FORMAT {
            return Err(StoredError::Format(stored.format));
        }
        let states = stored.states.dimension();
        let (value, rate) = (stored.lyapunov.function(), stored.dynamics.function(&stored.states)?);
        let fits = [
            ("equilibrium", stored.equilibrium.len() == states),
            ("lyapunov", value.inputs() == states),
            (
                "dynamics",
                rate.as_ref()
                    .is_none_or(|rate| rate.inputs() == states && rate.outputs() == states),
            ),
            ("core", stored.core.as_ref().is_none_or(|core| core.len() == states * states)),
        ];
        if let Some((part, _)) = fits.into_iter().find(|(_, fits)| !fits) {
            return Err(StoredError::Shape { part, states });
        }
        let field: Arc<dyn Field + Send> = match &rate {
            Some(rate) => Arc::new(FunctionField(rate.clone())),
            None => Arc::new(roa_sim::batch_field(states, |_, rates| rates.fill(f64::NAN))),
        };
        Ok(Self {
            domain: stored.states.domain_around(&stored.equilibrium),
            extent: OnceLock::new(),
            basin: OnceLock::new(),
            value,
            rate,
            law: stored.dynamics.law(&stored.states)?,
            field,
            stored,
        })
    }
}

impl From<Model> for Stored {
    fn from(model: Model) -> Self {
        model.stored
    }
}
