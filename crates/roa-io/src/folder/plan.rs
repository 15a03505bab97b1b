//! The settings that bear on which experiments are asked for.

use super::migration;
use roa_core::{LearnSettings, Method, Space, State};
use serde::{Deserialize, Serialize};

/// Open requests stand for as long as this stays the same. The budget only says how many.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    pub states: Vec<State>,
    pub method: Method,
    pub seed: u64,
    pub dt_and_horizon: Option<[f64; 2]>,
    pub risk: f64,
    pub safe_radii: Option<Vec<f64>>,
    pub start_ranges: Vec<Option<[f64; 2]>>,
}

impl Plan {
    pub fn new(space: &Space, settings: &LearnSettings) -> Self {
        let LearnSettings { method, seed, protocol, risk, safe_radii, start_ranges } =
            settings.clone();
        let dt_and_horizon = protocol.map(|protocol| [protocol.dt, protocol.horizon]);
        let states = space.states().to_vec();
        Self { states, method, seed, dt_and_horizon, risk, safe_radii, start_ranges }
    }
}

/// A plan as a folder has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StoredPlan {
    Settings(Plan),
    /// All that format 1 kept. The next job that asks for experiments replaces it.
    Sha256(String),
}

impl StoredPlan {
    pub fn is(&self, plan: &Plan) -> bool {
        match self {
            Self::Settings(own) => own == plan,
            Self::Sha256(hash) => *hash == migration::plan_hash(plan),
        }
    }
}
