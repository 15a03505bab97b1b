//! One system from its equilibrium to its outcome: a proof if there is one, and sampling if not.

use super::{CertifyError, CertifySettings};
use crate::evidence::Region;
use crate::proof::{Ending, Prover, suspects};
use crate::{Cause, Findings, Limit, Model, Observer, Obstacle, Outcome, Stage, attraction};
use roa_control::Proposal;
use roa_lyap::Lyapunov;
use roa_lyap::growth::{
    Candidate, Checker, Family, Growth, Simulation, System, Tilt, sampled_level,
};
use roa_sim::{Axis, Domain, Plant};
use roa_verify::BOXED_STATES;

/// The boxes for one check of a linear policy and of a neural one: about half a minute's work.
const POLICY_BOXES: [u64; 2] = [16_000_000, 6_000_000];

pub(super) struct Job<'a> {
    /// The system at its equilibrium, with no region yet.
    pub subject: Model,
    /// What the design of its controller knows of it.
    pub proposal: Option<&'a Proposal>,
    /// A volume that is in hand already. What cannot exceed it is not checked.
    pub incumbent: f64,
    pub settings: &'a CertifySettings,
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Outcome, CertifyError> {
        let plant = self.plant();
        let mut system = match attraction::judge(&plant, self.subject.equilibrium()) {
            Ok(system) => system,
            Err(cause) => return Ok(self.refusal(cause)),
        };
        let is_slow = system.local.level() > 0.0;
        if let Some(proposal) = self.proposal.filter(|_| !is_slow) {
            system.local = proposal.shape.clone();
        }
        let tilt = self.tilt(&plant, &system).filter(|_| !is_slow);
        let grown = tilt.as_ref().map_or(system.clone(), |tilt| tilt.system(&system));
        let candidates = |checker: &dyn Checker, families| -> Result<_, CertifyError> {
            let incumbent = self.incumbent * tilt.as_ref().map_or(1.0, Tilt::magnification);
            let lift = |found: Candidate| Candidate {
                lyapunov: tilt.iter().fold(found.lyapunov, |inner, tilt| tilt.lift(inner)),
                ..found
            };
            Ok(self
                .grow(&grown, checker, &self.families(families), incumbent)?
                .into_iter()
                .map(lift))
        };
        let limit = self.known_limit(&plant, is_slow);

        let obstacle = match plant.equations() {
            _ if is_slow => Obstacle::Linearisation,
            None => Obstacle::Code,
            Some(_) if self.settings.sampled => Obstacle::NotAsked,
            Some(_) => {
                let boxes =
                    self.proposal.map(|it| POLICY_BOXES[usize::from(it.policy.is_neural())]);
                let prover = Prover::new(&plant, Ending::Equilibrium(&system.local), self.observer)
                    .within(boxes);
                let lifting = tilt.as_ref().map(|tilt| tilt.checker(&prover));
                let checker = lifting.as_ref().map_or(&prover as &dyn Checker, |lifting| lifting);
                let is_boxed = plant.domain().dimension() <= BOXED_STATES;
                let found = candidates(
                    checker,
                    if is_boxed { &Family::ALL } else { &[Family::Quadratic] },
                )?;
                let regions: Vec<Region> = found.filter_map(|found| prover.region(found)).collect();
                if !regions.is_empty() {
                    let proof = if prover.fell_short() { Limit::Proof } else { Limit::Shape };
                    let limit = limit.unwrap_or(if is_boxed { proof } else { Limit::States });
                    return Ok(self.outcome(regions, None, Some(limit)));
                } else if self.incumbent > 0.0 {
                    return Ok(self.refusal(Cause::NoLevel(prover.obstacle())));
                }
                prover.obstacle()
            }
        };

        let sampled = tilt.as_ref().map_or(&plant, Tilt::plant);
        let suspects = |lyapunov: &Lyapunov, level| suspects(sampled, lyapunov, level);
        let simulation = Simulation::new(&grown, self.settings.seed).suspecting(&suspects);
        let found = candidates(&simulation, &Family::ALL)?;
        let regions: Vec<_> =
            found.map(|found| Region::sampled(found.lyapunov, found.level)).collect();
        if regions.is_empty() {
            return Ok(self.refusal(Cause::NoLevel(obstacle)));
        }
        Ok(self.outcome(regions, Some(Cause::NoProof(obstacle)), limit.or(Some(Limit::Shape))))
    }

    /// The subject's plant, in which a full turn that the rates do not repeat in has faces.
    fn plant(&self) -> Plant {
        let plant = self.subject.plant();
        let axes = plant.domain().axes().iter().enumerate().map(|(state, axis)| {
            let repeats = |rates| roa_verify::is_periodic(rates, state, axis.width());
            Axis { periodic: axis.periodic && plant.equations().is_none_or(repeats), ..*axis }
        });
        plant.within(Domain::new(axes.collect()).expect("the ranges are the same"))
    }

    /// Those of the `checkable` families that were asked for and are worth growing.
    fn families(&self, checkable: &[Family]) -> Vec<Family> {
        let is_proposed = |family: &Family, Proposal { families, .. }: &Proposal| {
            families.contains(family) || !families.is_empty() && self.is_neural()
        };
        let allowed = |family: &&Family| {
            checkable.contains(family)
                && self.settings.specification.is_none()
                && self.proposal.is_none_or(|proposal| is_proposed(family, proposal))
        };
        self.settings.candidates.iter().filter(allowed).copied().collect()
    }

    /// Whether a network is the only V that was asked for.
    fn is_neural(&self) -> bool {
        self.settings.candidates == [Family::Neural]
    }

    /// The limit that shows before anything is grown.
    fn known_limit(&self, plant: &Plant, is_slow: bool) -> Option<Limit> {
        let CertifySettings { specification, candidates, .. } = self.settings;
        if specification.is_some() || !candidates.contains(&Family::Polynomial) {
            return Some(Limit::Candidates);
        }
        (!is_slow && attraction::has_kink(plant, self.subject.equilibrium())).then_some(Limit::Kink)
    }

    /// Other coordinates, if a controller's region is too thin for boxes along the states' own axes.
    fn tilt(&self, plant: &Plant, system: &System) -> Option<Tilt> {
        let wanted = self.settings.specification.is_none() && !self.is_neural();
        Tilt::new(
            self.proposal?.frame.clone().filter(|_| wanted)?,
            plant,
            system,
            self.settings.seed,
        )
    }

    /// The candidates that `checker` accepts, each larger than the one before.
    fn grow(
        &self,
        system: &System,
        checker: &dyn Checker,
        families: &[Family],
        incumbent: f64,
    ) -> Result<Vec<Candidate>, CertifyError> {
        let (seed, observer) = (self.settings.seed, self.observer);
        if let Some(specification) = &self.settings.specification {
            observer.announce("training the specification");
            let System { field, domain, local, .. } = system;
            let trained =
                specification.train_observed(*field, domain, local.centre(), seed, observer)?;
            let lyapunov = Lyapunov::Neural(trained.candidate);
            let ceiling = sampled_level(system, &lyapunov, seed);
            if let Some(level) =
                (ceiling > 0.0).then(|| checker.check(&lyapunov, ceiling).level).flatten()
            {
                return Ok(vec![Candidate { lyapunov, level }]);
            }
        }
        Ok(Growth { families, incumbent, seed, observer, ..Growth::default() }.run(system, checker))
    }

    fn refusal(&self, cause: Cause) -> Outcome {
        self.outcome(Vec::new(), Some(cause), None)
    }

    /// The outcome whose stages are `regions`, and whose model has the last of them.
    fn outcome(&self, regions: Vec<Region>, cause: Option<Cause>, limit: Option<Limit>) -> Outcome {
        let (mut model, mut findings) =
            (self.subject.clone(), Findings { cause, limit, ..Findings::default() });
        let prefix = self.proposal.map_or(String::new(), |proposal| format!("{}, ", proposal.name));
        for region in regions {
            findings.boxes = region.boxes();
            model = model.with(model.equilibrium(), Some(region));
            findings.stages.push(Stage::of(
                &model,
                prefix.clone() + &model.lyapunov().describe(),
                0,
            ));
        }
        if self.settings.specification.is_some()
            && !findings.stages.is_empty()
            && !matches!(model.lyapunov(), Lyapunov::Neural(_))
        {
            findings.notes.push("No level of the specification's V passed the check, so V is the quadratic of the Lyapunov equation.".to_owned());
        }
        Outcome { model, findings }
    }
}
