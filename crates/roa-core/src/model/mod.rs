//! The result: a field, a region {V <= level} within the ranges, and the evidence for it.

mod basin;
mod extent;
mod query;
mod stored;

pub use extent::Extent;
pub use query::PredictError;
pub use stored::FORMAT;
pub(crate) use stored::StoredError;

use crate::{Dynamics, Evidence, Space};
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_sim::{Domain, Field, Plant};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use stored::Stored;

/// A field with a region of attraction, in the user's units. It serialises without loss.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Model {
    stored: Stored,
    plant: Plant,
    value: Function,
    law: Option<Function>,
    /// These are sampled when they are first asked for.
    extent: OnceLock<Extent>,
    basin: OnceLock<Option<basin::Basin>>,
}

impl Model {
    /// The states.
    pub fn space(&self) -> &Space {
        &self.stored.states
    }

    /// The ranges, with each full turn centred on the equilibrium.
    pub fn domain(&self) -> &Domain {
        self.plant.domain()
    }

    /// The equilibrium.
    pub fn equilibrium(&self) -> &[f64] {
        &self.stored.equilibrium
    }

    /// What is claimed of the region.
    pub fn evidence(&self) -> Evidence {
        self.stored.evidence
    }

    /// The c of the region {V <= c}.
    pub fn level(&self) -> f64 {
        self.stored.level
    }

    /// The level of the inner set that the region's states reach, when the claim ends there.
    pub fn target_level(&self) -> Option<f64> {
        self.stored.target_level
    }

    /// V.
    pub fn lyapunov(&self) -> &Lyapunov {
        &self.stored.lyapunov
    }

    /// Where the rates come from.
    pub fn dynamics(&self) -> &Dynamics {
        &self.stored.dynamics
    }

    /// The field: learned, given or closed-loop. Unlike the model itself as a field, it wraps no angles.
    pub fn field(&self) -> &dyn Field {
        &self.plant
    }

    /// The system, around its equilibrium.
    pub fn plant(&self) -> &Plant {
        &self.plant
    }

    /// The field as a function, unless it is [`Dynamics::Unknown`].
    pub fn rate_function(&self) -> Option<&Function> {
        self.plant.equations()
    }

    /// V as a function of states within [`Self::domain`].
    pub fn value_function(&self) -> &Function {
        &self.value
    }

    /// The names of the control inputs, in order. Most systems have none.
    pub fn input_names(&self) -> Vec<&str> {
        let inputs = self.dynamics().equations().into_iter().flat_map(|plant| &plant.inputs);
        inputs.map(|input| input.name.as_str()).collect()
    }

    /// The inputs as a function of states within [`Self::domain`], if there are any.
    pub fn input_function(&self) -> Option<&Function> {
        self.law.as_ref()
    }

    pub(crate) fn core(&self) -> Option<&[f64]> {
        self.stored.core.as_deref()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stored.fmt(formatter)
    }
}
