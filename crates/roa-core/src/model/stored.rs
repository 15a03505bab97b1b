//! The form in which a model is stored, and the checks that make a model of it.

use super::Model;
use crate::evidence::{Evidence, Region};
use crate::{Dynamics, EquationError, Space};
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_sim::{Ellipsoid, Plant};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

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
        let stored = Stored::new(space, equilibrium, dynamics, region.as_ref());
        Self::try_from(stored).expect("the parts were made for these states").checked(region)
    }

    /// The same system with another equilibrium and region.
    pub(crate) fn with(&self, equilibrium: &[f64], region: Option<Region>) -> Self {
        let stored =
            Stored::new(self.space(), equilibrium, self.dynamics().clone(), region.as_ref());
        Self::assemble(stored, &self.plant, self.law.clone()).checked(region)
    }

    /// Stops the program rather than let a model pass for proved on another claim's certificate.
    fn checked(self, region: Option<Region>) -> Self {
        if let Some(certificate) = region.as_ref().and_then(Region::certificate) {
            assert!(
                self.claim().is_ok_and(|claim| certificate.covers(&claim)),
                "a proof of another claim"
            );
        }
        self
    }

    /// The same with a plant that cannot be stored, for as long as this value lives.
    pub(crate) fn with_plant(self, plant: &Plant) -> Self {
        Self::assemble(self.stored, plant, self.law)
    }

    fn assemble(stored: Stored, plant: &Plant, law: Option<Function>) -> Self {
        Self {
            plant: plant.within(stored.states.domain().around(&stored.equilibrium)),
            value: stored.lyapunov.function(),
            extent: OnceLock::new(),
            basin: OnceLock::new(),
            law,
            stored,
        }
    }
}

impl Stored {
    fn new(
        space: &Space,
        equilibrium: &[f64],
        dynamics: Dynamics,
        region: Option<&Region>,
    ) -> Self {
        let claim = region.map(|region| region.claim(dynamics.is_learned()));
        let (evidence, target_level, core) = claim.unwrap_or((Evidence::None, None, None));
        // Without a region, V is the squared distance in half-ranges, so that it is still a number.
        let distance =
            || Lyapunov::quadratic(&Ellipsoid::ball(equilibrium, &space.domain().scales(), 1.0));
        Self {
            format: FORMAT,
            evidence,
            level: region.map_or(0.0, Region::level),
            target_level,
            states: space.clone(),
            equilibrium: equilibrium.to_vec(),
            dynamics,
            lyapunov: region.map_or_else(distance, |region| region.lyapunov().clone()),
            core,
        }
    }
}

impl TryFrom<Stored> for Model {
    type Error = StoredError;

    fn try_from(stored: Stored) -> Result<Self, StoredError> {
        if stored.format != FORMAT {
            return Err(StoredError::Format(stored.format));
        }
        let (states, law) = (stored.states.dimension(), stored.dynamics.law(&stored.states)?);
        let plant = stored.dynamics.plant(&stored.states, law.as_ref())?;
        let model = Self::assemble(stored, &plant, law);
        let fits = [
            ("equilibrium", model.equilibrium().len() == states),
            ("lyapunov", model.value.inputs() == states),
            ("core", model.core().is_none_or(|core| core.len() == states * states)),
        ];
        match fits.into_iter().find(|(_, fits)| !fits) {
            Some((part, _)) => Err(StoredError::Shape { part, states }),
            None => Ok(model),
        }
    }
}

impl From<Model> for Stored {
    fn from(model: Model) -> Self {
        model.stored
    }
}
