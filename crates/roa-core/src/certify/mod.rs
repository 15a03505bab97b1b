//! The pipeline for known equations: equilibrium, linearisation, growth, proof.

mod attraction;

use crate::model::{Region, linearise};
use crate::proof::{Ending, Prover};
use crate::{
    Dynamics, EquationError, Equations, Evidence, Findings, FunctionField, Model, Observer,
    Outcome, Progress, Space, Stage,
};
use attraction::Attraction;
use roa_expr::Function;
use roa_lyap::growth::{Candidate, Checker, Family, Growth, Simulation, System, sampled_level};
use roa_lyap::specification::SpecificationError;
use roa_lyap::{Lyapunov, Specification};
use roa_sim::Field;
use std::ops::ControlFlow;
use std::sync::Arc;

/// With more states than this, boxes prove nothing that a quadratic's core does not.
const MAX_BOXED_STATES: usize = 6;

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
pub fn certify(
    space: &Space,
    equations: &Equations,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let function = equations.function(space)?;
    let field = FunctionField(function.clone());
    Job {
        space,
        field: &field,
        function: Some(&function),
        dynamics: Dynamics::Equations(equations.clone()),
        settings,
        observer,
    }
    .run()
}

/// The same for a field that is code, such as a closure. It cannot be proved or stored, so the
/// evidence is at best `sampled`.
pub fn certify_field(
    space: &Space,
    field: impl Field + Send + 'static,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let Outcome { model, findings } = Job {
        space,
        field: &field,
        function: None,
        dynamics: Dynamics::Unknown,
        settings,
        observer,
    }
    .run()?;
    Ok(Outcome { model: model.with_field(Arc::new(field)), findings })
}

struct Job<'a> {
    space: &'a Space,
    field: &'a dyn Field,
    function: Option<&'a Function>,
    dynamics: Dynamics,
    settings: &'a CertifySettings,
    observer: &'a dyn Observer,
}

impl Job<'_> {
    fn run(&self) -> Result<Outcome, CertifyError> {
        let (expected, found) = (self.space.dimension(), self.field.dimension());
        if found != expected {
            return Err(CertifyError::Dimension { expected, found });
        }
        let guess = self.space.guess();
        let Some(equilibrium) = attraction::settle(self.field, self.space) else {
            return Ok(self.refusal(&guess, format!("No equilibrium was found in the ranges, starting from {guess:?}. Give each state's `equilibrium` a closer guess.")));
        };
        let domain = self.space.domain_around(&equilibrium);
        let linear = linearise(self.field, self.function, &domain, &equilibrium);
        let (system, mut obstacle) =
            match attraction::judge(self.field, &domain, &equilibrium, linear.as_ref()) {
                Attraction::Exponential(system) => (system, None),
                Attraction::Slow(system) => (
                    system,
                    Some("the linearisation does not show the equilibrium to be stable".to_owned()),
                ),
                Attraction::None(reason) => return Ok(self.refusal(&equilibrium, reason)),
            };

        if let Some(function) =
            self.function.filter(|_| obstacle.is_none() && !self.settings.sampled)
        {
            let prover =
                Prover::new(function, &domain, Ending::Equilibrium(&system.local), self.observer);
            let candidates = self.candidates(&system, &prover, expected <= MAX_BOXED_STATES)?;
            if let Some(best) = candidates.last() {
                let boxes = prover.boxes_for(best.level);
                let regions = candidates
                    .into_iter()
                    .map(|found| prover.region(found.lyapunov, found.level, Evidence::Proved));
                return Ok(self.outcome(
                    &equilibrium,
                    regions,
                    Findings { boxes, ..Findings::default() },
                ));
            }
            obstacle = Some(prover.obstacle());
        }

        let candidates =
            self.candidates(&system, &Simulation::new(&system, self.settings.seed), true)?;
        let obstacle = obstacle.unwrap_or_else(|| {
            if self.function.is_some() {
                "a sampled region was asked for"
            } else {
                "the field is code, which cannot be bounded"
            }
            .to_owned()
        });
        let reason = if candidates.is_empty() {
            format!("No level set passed the sampled checks, and there is no proof: {obstacle}.")
        } else {
            format!("There is no proof: {obstacle}.")
        };
        let region = |Candidate { lyapunov, level }| Region {
            evidence: Evidence::Sampled,
            lyapunov,
            level,
            target_level: None,
            core: None,
        };
        Ok(self.outcome(
            &equilibrium,
            candidates.into_iter().map(region),
            Findings { reason: Some(reason), ..Findings::default() },
        ))
    }

    /// The candidates that `checker` accepts, each larger than the one before.
    fn candidates(
        &self,
        system: &System,
        checker: &dyn Checker,
        beyond_quadratics: bool,
    ) -> Result<Vec<Candidate>, CertifyError> {
        let CertifySettings { seed, candidates, specification, .. } = self.settings;
        let observer = |activity: &str| {
            self.observer.progress(Progress { activity, done: 0, total: 0 });
            if self.observer.cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        if let Some(specification) = specification {
            let trained = specification.train_observed(
                self.field,
                system.domain,
                system.local.centre(),
                *seed,
                &|_, _| observer("training the specification"),
            )?;
            let lyapunov = Lyapunov::Neural(trained.candidate);
            let ceiling = sampled_level(system, &lyapunov, *seed);
            if let Some(level) =
                (ceiling > 0.0).then(|| checker.check(&lyapunov, ceiling).level).flatten()
            {
                return Ok(vec![Candidate { lyapunov, level }]);
            }
        }
        let allowed = |family: &Family| {
            specification.is_none() && (beyond_quadratics || *family == Family::Quadratic)
        };
        let families: Vec<Family> = candidates.iter().copied().filter(allowed).collect();
        Ok(Growth { families: &families, seed: *seed, observer: &observer, ..Growth::default() }
            .run(system, checker))
    }

    fn refusal(&self, equilibrium: &[f64], reason: String) -> Outcome {
        self.outcome(
            equilibrium,
            std::iter::empty(),
            Findings { reason: Some(reason), ..Findings::default() },
        )
    }

    /// The outcome whose stages are `regions`, and whose model has the last of them.
    fn outcome(
        &self,
        equilibrium: &[f64],
        regions: impl Iterator<Item = Region>,
        mut findings: Findings,
    ) -> Outcome {
        let model_of = |region| Model::new(self.space, equilibrium, self.dynamics.clone(), region);
        let mut model = model_of(None);
        for region in regions {
            model = model_of(Some(region));
            findings.stages.push(Stage::of(&model, model.lyapunov().describe(), 0));
        }
        if self.settings.specification.is_some()
            && model.evidence() != Evidence::None
            && !matches!(model.lyapunov(), Lyapunov::Neural(_))
        {
            findings.notes.push("No level of the specification's V passed the check, so V is the quadratic of the Lyapunov equation.".to_owned());
        }
        Outcome { model, findings: Findings { seed: self.settings.seed, ..findings } }
    }
}
