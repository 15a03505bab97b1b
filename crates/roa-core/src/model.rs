//! The result: a field, a region {V <= level} within the ranges, and the evidence for it.

use crate::evidence::{Evidence, Region};
use crate::{Dynamics, EquationError, FunctionField, Space};
use rayon::prelude::*;
use roa_expr::Function;
use roa_lyap::Lyapunov;
use roa_sim::linalg::Matrix;
use roa_sim::{AtFace, Domain, Ellipsoid, Field, Linearisation, Run, TrajectoryError};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The version of the stored form.
pub const FORMAT: u32 = 1;
/// The most rows that [`Model::predict`] returns.
const MAX_PREDICTION: f64 = 1e7;
/// Wrapping errs by a rounding of the whole angle, which beyond this many turns is no longer negligible.
const MAX_TURNS: f64 = 1_048_576.0;
/// States in one parallel task.
const TASK: usize = 4096;

/// The stored form of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    format: u32,
    evidence: Evidence,
    level: f64,
    target_level: Option<f64>,
    states: Space,
    equilibrium: Vec<f64>,
    dynamics: Dynamics,
    lyapunov: Lyapunov,
    core: Option<Vec<f64>>,
}

/// Why stored parts make no model, or a question about one has no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// It was written by another version.
    #[error("its format is {0}, and this version of roa reads format {FORMAT}")]
    Format(u32),
    /// A part is for another number of states.
    #[error("`{part}` does not fit the model's {states} states")]
    Shape {
        /// The part at fault.
        part: &'static str,
        /// The number of states.
        states: usize,
    },
    /// The equations cannot be read.
    #[error(transparent)]
    Equations(#[from] EquationError),
    /// A prediction's times are not usable.
    #[error(
        "dt must be positive and the horizon between 0 and {MAX_PREDICTION} times dt, not dt = {dt} and horizon = {horizon}"
    )]
    Times {
        /// The interval asked for.
        dt: f64,
        /// The length asked for.
        horizon: f64,
    },
    /// A prediction's start is not usable.
    #[error("the start cannot be used: {0}")]
    Start(#[from] TrajectoryError),
}

/// A field with a region of attraction, in the user's units. It serialises without loss.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Model {
    stored: Stored,
    domain: Domain,
    value: Function,
    rate: Option<Function>,
    law: Option<Function>,
    field: Arc<dyn Field + Send>,
    /// Sampled when it is first asked for.
    pub(crate) extent: OnceLock<crate::Extent>,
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

    /// Keeps a field that cannot be stored, for as long as this value lives.
    pub(crate) fn with_field(self, field: Arc<dyn Field + Send>) -> Self {
        Self { field, ..self }
    }

    /// The states.
    pub fn space(&self) -> &Space {
        &self.stored.states
    }

    /// The ranges, with each full turn centred on the equilibrium.
    pub fn domain(&self) -> &Domain {
        &self.domain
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

    /// The field: learned, given or closed-loop.
    pub fn field(&self) -> &dyn Field {
        &*self.field
    }

    /// The field as a function, unless it is [`Dynamics::Unknown`].
    pub fn rate_function(&self) -> Option<&Function> {
        self.rate.as_ref()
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

    /// The inputs that the controller gives at each of a batch of states.
    pub fn inputs(&self, states: &[f64]) -> Vec<f64> {
        let Some(law) = &self.law else { return Vec::new() };
        self.each(states, law.outputs(), |wrapped, inputs| law.evaluate(wrapped, inputs))
    }

    pub(crate) fn core(&self) -> Option<&[f64]> {
        self.stored.core.as_deref()
    }

    /// V at each of a batch of states.
    pub fn values(&self, states: &[f64]) -> Vec<f64> {
        self.each(states, 1, |wrapped, values| self.value.evaluate(wrapped, values))
    }

    /// The rate at each of a batch of states.
    pub fn rates(&self, states: &[f64]) -> Vec<f64> {
        self.each(states, self.domain.dimension(), |wrapped, rates| {
            self.field.write_rates(wrapped, rates)
        })
    }

    /// Whether each of a batch of states is in the region. NaN, states outside the ranges and angles
    /// of more than a million turns are not.
    pub fn contains(&self, states: &[f64]) -> Vec<bool> {
        let mut inside = self.each(states, 1, |wrapped, inside| {
            if self.evidence() != Evidence::None {
                let pairs =
                    wrapped.chunks_exact(self.domain.dimension()).zip(self.value.values(wrapped));
                for (inside, (state, value)) in inside.iter_mut().zip(pairs) {
                    *inside =
                        value <= self.level() && value.is_finite() && self.domain.contains(state);
                }
            }
        });
        for (index, (state, axis)) in
            self.space().states().iter().zip(self.domain.axes()).enumerate()
        {
            let Some(period) = state.period else { continue };
            let values = states.iter().skip(index).step_by(self.domain.dimension());
            for (inside, value) in inside.iter_mut().zip(values) {
                *inside &= (value - axis.middle()).abs() <= MAX_TURNS * period;
            }
        }
        inside
    }

    /// The run from `start`, sampled every `dt`. It goes on outside the ranges, and ends early only if it blows up.
    pub fn predict(&self, start: &[f64], dt: f64, horizon: f64) -> Result<Run, ModelError> {
        if !(dt > 0.0 && dt.is_finite() && (0.0..=MAX_PREDICTION).contains(&(horizon / dt))) {
            return Err(ModelError::Times { dt, horizon });
        }
        let wrapping = roa_sim::batch_field(self.domain.dimension(), |states, rates| {
            rates.copy_from_slice(&self.rates(states))
        });
        Ok(roa_sim::integrate(
            &wrapping,
            &self.domain,
            start,
            &roa_sim::regular_times(dt, horizon),
            AtFace::Continue,
        )?)
    }

    /// The linear system at the equilibrium, unless the Jacobian there is not finite.
    pub fn linearisation(&self) -> Option<Linearisation> {
        linearise(self.field(), self.rate_function(), &self.domain, self.equilibrium())
    }

    /// Applies `work` in parallel to the states, with periodic ones wrapped, for `width` results each.
    fn each<T: Clone + Default + Send>(
        &self,
        states: &[f64],
        width: usize,
        work: impl Fn(&[f64], &mut [T]) + Sync,
    ) -> Vec<T> {
        let dimension = self.domain.dimension();
        let count = states.len() / dimension;
        let has_period = self.space().states().iter().any(|state| state.period.is_some());
        let task = |(states, results): (&[f64], &mut [T])| {
            if has_period {
                let mut wrapped = states.to_vec();
                self.space().wrap_near(&self.domain.middle(), &mut wrapped);
                work(&wrapped, results);
            } else {
                work(states, results);
            }
        };
        let (states, mut results) =
            (&states[..count * dimension], vec![T::default(); count * width]);
        if count <= TASK {
            task((states, &mut results));
        } else {
            states
                .par_chunks(TASK * dimension)
                .zip(results.par_chunks_mut(TASK * width))
                .for_each(task);
        }
        results
    }
}

/// The linear system at `equilibrium`: exact if the field has a function, and by differences if not.
pub(crate) fn linearise(
    field: &dyn Field,
    function: Option<&Function>,
    domain: &Domain,
    equilibrium: &[f64],
) -> Option<Linearisation> {
    let size = equilibrium.len();
    let exact =
        function.map(|function| Matrix::new(size, size, function.jacobian().values(equilibrium)));
    match exact.filter(Matrix::is_finite) {
        Some(jacobian) => Linearisation::from_jacobian(domain, equilibrium, jacobian),
        None => Linearisation::new(field, domain, equilibrium),
    }
}

impl TryFrom<Stored> for Model {
    type Error = ModelError;

    fn try_from(stored: Stored) -> Result<Self, ModelError> {
        if stored.format != FORMAT {
            return Err(ModelError::Format(stored.format));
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
            return Err(ModelError::Shape { part, states });
        }
        let field: Arc<dyn Field + Send> = match &rate {
            Some(rate) => Arc::new(FunctionField(rate.clone())),
            None => Arc::new(roa_sim::batch_field(states, |_, rates| rates.fill(f64::NAN))),
        };
        Ok(Self {
            domain: stored.states.domain_around(&stored.equilibrium),
            extent: OnceLock::new(),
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

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stored.fmt(formatter)
    }
}
