//! The pipeline for known equations: equilibrium, linearisation, growth, proof.

mod advice;
mod continuum;
mod control;
mod equilibrium;
mod job;

use crate::proof::is_lost_in_rounding;
use crate::{
    Cause, Dynamics, EquationError, Equations, Evidence, Findings, Model, Observer, Outcome, Space,
    coverage, periods,
};
use control::Controllers;
use job::Job;
use roa_lyap::Specification;
use roa_lyap::growth::Family;
use roa_lyap::specification::SpecificationError;
use roa_sim::{Field, Plant};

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
    let plant = Plant::of_equations(space.domain().clone(), equations.function(space)?);
    let (space, notes) = periods::shown(space, &plant);
    let plant = plant.within(space.domain().clone());
    let outcome = match plant.inputs() {
        0 => {
            let dynamics = Dynamics::Equations(equations.clone());
            autonomous(&Model::new(&space, &space.guess(), dynamics, None), settings, observer)?
        }
        _ => control::certify(&space, equations, &plant, controllers, settings, observer)?,
    };
    Ok(finish(outcome, notes, settings, observer))
}

/// The outcome for a system without inputs, whose equilibrium is still to be chosen.
fn autonomous(
    system: &Model,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let equilibrium::Choice { state, cause, others, searched } =
        equilibrium::choose(system.plant(), system.space());
    let subject = system.with(&state, None);
    let Outcome { model, findings } = match cause {
        Some(_) => Outcome { model: subject, findings: Findings { cause, ..Findings::default() } },
        None => Job { subject, proposal: None, incumbent: 0.0, settings, observer }.run()?,
    };
    Ok(Outcome { model, findings: Findings { other_equilibria: others, searched, ..findings } })
}

fn finish(
    Outcome { mut model, mut findings }: Outcome,
    notes: Vec<String>,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Outcome {
    findings.seed = settings.seed;
    findings.notes.extend(notes.into_iter().chain(advice::degrees_as_radians(&model)));
    if model.evidence() != Evidence::Proved && is_lost_in_rounding(model.plant()) {
        (findings.cause, findings.stages, findings.limit) =
            (Some(Cause::Rounding), Vec::new(), None);
        model = model.with(model.equilibrium(), None);
    }
    let limit = findings.limit.map(|limit| advice::sharpened(limit, &model));
    coverage::assess(Outcome { model, findings }, observer, |_| limit)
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
    let plant = Plant::of_code(space.domain().clone(), field);
    let (space, notes) = periods::shown(space, &plant);
    let system = Model::new(&space, &space.guess(), Dynamics::Unknown, None).with_plant(&plant);
    Ok(finish(autonomous(&system, settings, observer)?, notes, settings, observer))
}
