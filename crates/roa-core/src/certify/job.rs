//! One field from its equilibrium to its outcome: a proof if there is one, and sampling if not.

use super::tilt::{Lifting, Tilt};
use super::{CertifyError, CertifySettings, equilibrium};
use crate::attraction::{self, Attraction};
use crate::evidence::Region;
use crate::field::linearise;
use crate::observer::flow;
use crate::proof::{Ending, MAX_BOXED_STATES, Prover, suspects};
use crate::{
    Dynamics, Evidence, Findings, Limit, Model, Observer, Outcome, Progress, Space, Stage,
};
use roa_expr::Function;
use roa_lyap::growth::{
    Candidate, Checked, Checker, Family, Growth, Simulation, System, sampled_level,
};
use roa_lyap::{Frame, Lyapunov};
use roa_sim::{Axis, Domain, Ellipsoid, Field};

pub(super) struct Job<'a> {
    pub space: &'a Space,
    pub field: &'a dyn Field,
    pub function: Option<&'a Function>,
    pub dynamics: Dynamics,
    pub settings: &'a CertifySettings,
    pub observer: &'a dyn Observer,
}

/// What the design of a controller knows of its closed loop.
#[derive(Clone, Default)]
pub(super) struct Lead {
    /// A quadratic that decreases near the equilibrium, to replace that of the Lyapunov equation.
    pub local: Option<Ellipsoid>,
    /// Whether that quadratic is the only candidate.
    pub only_local: bool,
    /// Coordinates to work in, in which |y|² is that quadratic near the equilibrium.
    pub frame: Option<Frame>,
    /// A level above which sampling is not to be believed.
    pub ceiling: Option<f64>,
    /// The most boxes in one check, if that is fewer than usual.
    pub boxes: Option<u64>,
    /// A volume that is in hand already. What cannot exceed it is not checked.
    pub rival: f64,
}

/// Simulation, up to a level.
struct Capped<'a>(Simulation<'a>, Option<f64>);

impl Checker for Capped<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let ceiling = self.1.map_or(ceiling, |cap| cap.min(ceiling));
        if ceiling > 0.0 { self.0.check(lyapunov, ceiling) } else { Checked::default() }
    }
}

impl Job<'_> {
    pub fn run(&self) -> Result<Outcome, CertifyError> {
        match equilibrium::choose(self.field, self.function, self.space) {
            Ok((equilibrium, note)) => {
                let mut outcome = self.around(&equilibrium, &Lead::default())?;
                outcome.findings.notes.extend(note);
                Ok(outcome)
            }
            Err((nearest, reason)) => Ok(self.refusal(&nearest, reason)),
        }
    }

    /// The outcome for an equilibrium that is known.
    pub fn around(&self, equilibrium: &[f64], lead: &Lead) -> Result<Outcome, CertifyError> {
        let domain = self.domain(equilibrium);
        let linear = linearise(self.field, self.function, &domain, equilibrium);
        let (system, mut obstacle) =
            match attraction::judge(self.field, &domain, equilibrium, linear.as_ref()) {
                Attraction::Exponential(system) => {
                    (System { local: lead.local.clone().unwrap_or(system.local), ..system }, None)
                }
                Attraction::Slow(system) => (
                    system,
                    Some("the linearisation does not show the equilibrium to be stable".to_owned()),
                ),
                Attraction::None(reason) => return Ok(self.refusal(equilibrium, reason)),
            };
        let limit = if self.settings.specification.is_some()
            || !self.settings.candidates.contains(&Family::Polynomial)
        {
            Some(Limit::Candidates)
        } else {
            let kinked = |linear| attraction::has_kink(self.field, &domain, linear);
            (obstacle.is_none() && linear.as_ref().is_some_and(kinked)).then_some(Limit::Kink)
        };
        let tilt = self.tilt(&system, lead).filter(|_| obstacle.is_none());
        let grown = tilt.as_ref().map_or(system.clone(), |tilt| tilt.system(&system));
        let lift = |lyapunov: Lyapunov| tilt.iter().fold(lyapunov, |inner, tilt| tilt.lift(inner));
        let rival = lead.rival * tilt.as_ref().map_or(1.0, |tilt| tilt.frame.magnification());

        if let Some(function) =
            self.function.filter(|_| obstacle.is_none() && !self.settings.sampled)
        {
            let prover =
                Prover::new(function, &domain, Ending::Equilibrium(&system.local), self.observer)
                    .within(lead.boxes);
            let lifting = tilt.as_ref().map(|tilt| Lifting(tilt, &prover));
            let checker = lifting.as_ref().map_or(&prover as &dyn Checker, |lifting| lifting);
            let families = self.families(lead, domain.dimension() <= MAX_BOXED_STATES);
            let candidates = self.candidates(&grown, checker, &families, rival)?;
            if let Some(best) = candidates.last() {
                let boxes = prover.boxes_for(best.level);
                let limit = limit.or(Some(match domain.dimension() > MAX_BOXED_STATES {
                    true => Limit::States,
                    false if prover.fell_short() => Limit::Proof,
                    false => Limit::Shape,
                }));
                let regions = candidates.into_iter().map(|found| {
                    prover.region(lift(found.lyapunov), found.level, Evidence::Proved)
                });
                return Ok(self.outcome(
                    equilibrium,
                    regions,
                    Findings { boxes, limit, ..Findings::default() },
                ));
            } else if rival > 0.0 {
                return Ok(self.refusal(equilibrium, "No larger region was proved.".to_owned()));
            }
            obstacle = Some(prover.obstacle());
        }

        let suspects = |lyapunov: &Lyapunov, level| {
            let found = |function| suspects(function, &domain, &lift(lyapunov.clone()), level);
            self.function.map_or(Vec::new(), found)
        };
        let simulation = Simulation::new(&grown, self.settings.seed).suspecting(&suspects);
        let simulation = Capped(simulation, lead.ceiling);
        let candidates = self.candidates(&grown, &simulation, &self.families(lead, true), rival)?;
        let obstacle = obstacle.as_deref().unwrap_or(match self.function {
            Some(_) => "a sampled region was asked for",
            None => "the field is code, which cannot be bounded",
        });
        let reason = Some(if candidates.is_empty() {
            format!("No level set passed the sampled checks, and there is no proof: {obstacle}.")
        } else {
            format!("There is no proof: {obstacle}.")
        });
        let regions =
            candidates.into_iter().map(|found| Region::sampled(lift(found.lyapunov), found.level));
        let limit = limit.or(Some(Limit::Shape));
        Ok(self.outcome(equilibrium, regions, Findings { reason, limit, ..Findings::default() }))
    }

    /// Those of the families asked for that are worth growing.
    fn families(&self, lead: &Lead, beyond_quadratics: bool) -> Vec<Family> {
        let allowed = |family: &Family| match family {
            _ if lead.only_local || self.settings.specification.is_some() => false,
            Family::Quadratic => true,
            Family::Polynomial => beyond_quadratics,
            // A network on top of a policy would take most of the time, and seldom wins.
            Family::Neural => beyond_quadratics && (lead.local.is_none() || self.is_neural()),
        };
        self.settings.candidates.iter().copied().filter(allowed).collect()
    }

    /// The ranges around `equilibrium`. A full turn in which the rates do not repeat has faces.
    fn domain(&self, equilibrium: &[f64]) -> Domain {
        let around = self.space.domain_around(equilibrium);
        let axes = around.axes().iter().enumerate().map(|(state, axis)| {
            let repeats = |function| roa_verify::is_periodic(function, state, axis.width());
            Axis { periodic: axis.periodic && self.function.is_none_or(repeats), ..*axis }
        });
        Domain::new(axes.collect()).unwrap_or(around)
    }

    /// Whether a network is the only V that was asked for.
    fn is_neural(&self) -> bool {
        self.settings.candidates == [Family::Neural]
    }

    /// Other coordinates, if a controller's region is too thin for boxes along the states' own axes.
    fn tilt(&self, system: &System, lead: &Lead) -> Option<Tilt> {
        let wanted = self.settings.specification.is_none() && !self.is_neural();
        Tilt::new(
            lead.frame.clone()?,
            self.function.filter(|_| wanted)?,
            system,
            self.settings.seed,
        )
    }

    /// The candidates that `checker` accepts, each larger than the one before.
    fn candidates(
        &self,
        system: &System,
        checker: &dyn Checker,
        families: &[Family],
        rival: f64,
    ) -> Result<Vec<Candidate>, CertifyError> {
        let CertifySettings { seed, specification, .. } = self.settings;
        let observer = |activity: &str| {
            self.observer.progress(Progress { activity, done: 0, total: 0 });
            flow(self.observer)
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
        Ok(Growth { families, rival, seed: *seed, observer: &observer, ..Growth::default() }
            .run(system, checker))
    }

    pub fn refusal(&self, equilibrium: &[f64], reason: String) -> Outcome {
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
