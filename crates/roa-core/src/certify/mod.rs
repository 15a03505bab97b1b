//! The pipeline for known equations: equilibrium, linearisation, growth, proof.

mod continuum;
mod control;
mod equilibrium;
mod job;
mod tilt;

use crate::proof::is_lost_in_rounding;
use crate::{
    Dynamics, EquationError, Equations, Evidence, FunctionField, Limit, Model, Observer, Outcome,
    Space, coverage, periods,
};
use control::Controllers;
use job::Job;
use roa_lyap::Specification;
use roa_lyap::growth::Family;
use roa_lyap::specification::SpecificationError;
use roa_sim::Field;
use std::sync::Arc;

/// The settings of [`certify`].
#[derive(Debug, Clone)]
pub struct CertifySettings {
    /// The seed of every random choice.
    pub seed: u64,
    /// Return the largest region that sampling supports, even where a smaller one can be proved.
    pub sampled: bool,
    /// The families of V to try, besides the quadratic of the Lyapunov equation.
    pub candidates: Vec<Family>,
    /// Train V as this says, instead of growing it. Its level is checked all the same.
    pub specification: Option<Specification>,
}

impl Default for CertifySettings {
    fn default() -> Self {
        Self { seed: 0, sampled: false, candidates: Family::ALL.to_vec(), specification: None }
    }
}

/// Why there is nothing to certify.
#[derive(Debug, thiserror::Error)]
pub enum CertifyError {
    /// The equations cannot be read.
    #[error(transparent)]
    Equations(#[from] EquationError),
    /// The specification cannot be trained.
    #[error(transparent)]
    Specification(#[from] SpecificationError),
    /// The field is for another number of states.
    #[error("the field has {found} states, where the problem has {expected}")]
    Dimension {
        /// The problem's number of states.
        expected: usize,
        /// The field's.
        found: usize,
    },
}

/// Finds and proves a region of attraction of the equilibrium near the states' guess.
///
/// If the equations have inputs, it finds a controller for them too.
pub fn certify(
    space: &Space,
    equations: &Equations,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    certify_with(Controllers::All, space, equations, settings, observer)
}

/// The same with no controller but the LQR for Q = I and R = I, clipped to the limits.
pub fn certify_lqr(
    space: &Space,
    equations: &Equations,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    certify_with(Controllers::Lqr, space, equations, settings, observer)
}

fn certify_with(
    controllers: Controllers,
    space: &Space,
    equations: &Equations,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let function = equations.function(space)?;
    let (space, notes) = &periods::proved(space, &function);
    let mut outcome = if equations.inputs.is_empty() {
        let (field, dynamics) =
            (&FunctionField(function.clone()), Dynamics::Equations(equations.clone()));
        Job { space, field, function: Some(&function), dynamics, settings, observer }.run()?
    } else {
        control::certify(space, equations, &function, controllers, settings, observer)?
    };
    let Outcome { model, findings } = &mut outcome;
    findings.notes.extend_from_slice(notes);
    if model.evidence() != Evidence::Proved
        && model.rate_function().is_some_and(|rates| is_lost_in_rounding(rates, model.domain()))
    {
        findings.reason = Some("Rounding decides what the rates are: they take a small difference of large terms, or need more than 16 digits of a number. Write that difference out, so that nothing cancels.".to_owned());
        (*model, findings.stages, findings.limit) = (model.without_region(), Vec::new(), None);
    }
    Ok(assessed(outcome, observer))
}

fn assessed(outcome: Outcome, observer: &dyn Observer) -> Outcome {
    let limit = match outcome.findings.limit {
        Some(Limit::Shape | Limit::Proof) if is_cornered(&outcome.model) => Some(Limit::Face),
        limit => limit,
    };
    coverage::assess(outcome, observer, |_| limit)
}

/// Whether the region reaches a face, and is no wider on that axis than a few times the way to it.
fn is_cornered(model: &Model) -> bool {
    let sides = model.domain().axes().iter().zip(model.extent().bounds).zip(model.equilibrium());
    sides.into_iter().any(|((axis, [low, high]), at)| {
        let (width, room) = (high - low, (at - axis.low).min(axis.high - at));
        let touches = (low - axis.low).min(axis.high - high) < 0.05 * width;
        !axis.periodic && touches && width < 4.0 * room && room < 0.05 * axis.width()
    })
}

/// [`certify`] for a field that is code, such as a closure. It cannot be proved or stored, so the
/// evidence is at best `sampled`.
pub fn certify_field(
    space: &Space,
    field: impl Field + Send + 'static,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let (expected, found) = (space.dimension(), field.dimension());
    if found != expected {
        return Err(CertifyError::Dimension { expected, found });
    }
    let (space, notes) = &periods::sampled(space, &field);
    let job = Job {
        space,
        field: &field,
        function: None,
        dynamics: Dynamics::Unknown,
        settings,
        observer,
    };
    let Outcome { model, mut findings } = job.run()?;
    findings.notes.extend_from_slice(notes);
    Ok(assessed(Outcome { model: model.with_field(Arc::new(field)), findings }, observer))
}
