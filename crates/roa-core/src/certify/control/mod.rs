//! Finds a controller together with its region: the LQR first, and then policies trained to do better.
//!
//! Training only proposes. Each closed loop is certified like any other field, and the largest region wins.

mod critics;
mod design;
mod layers;
mod lqr;
mod plant;
mod training;
mod tuning;

use super::job::{Job, Lead, MAX_BOXED_STATES};
use super::tilt::is_thin;
use super::{CertifyError, CertifySettings};
use crate::{
    Dynamics, Equations, Evidence, FunctionField, Observer, Outcome, Policy, Progress, Space,
};
use critics::Critics;
use design::{Demands, Design};
use lqr::Regulator;
use plant::Plant;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_sim::linalg::Matrix;

/// With more states than this, no polynomial V could follow a bent region.
const MAX_BENT_STATES: usize = 4;

fn knob(name: &str, usual: f64) -> f64 {
    std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(usual)
}

/// Which controllers to consider.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Controllers {
    Lqr,
    All,
}

pub(super) fn certify(
    space: &Space,
    equations: &Equations,
    controllers: Controllers,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let function = equations.function(space)?;
    let search = |plant| Search { space, equations, plant, settings, observer };
    let search = match Plant::trimmed(space, &function, &equations.inputs) {
        Ok(plant) => search(plant),
        Err(reason) => {
            return Ok(search(Plant::idle(space, &function, &equations.inputs)).refusal(reason));
        }
    };
    let plant = &search.plant;
    let (natural, plain) = (Regulator::natural(plant), Regulator::plain(plant));
    let Some(lqr) = plain.as_ref().or(natural.as_ref()) else {
        return Ok(search.refusal(search.obstacle()));
    };
    let lqr_with = |lead: Lead| {
        let lead = Lead {
            local: Some(lqr.shape.clone()),
            tilted: is_thin(&lqr.shape),
            only_local: search.is_core_only(),
            ..lead
        };
        search.attempt("LQR", plant.linear_policy(&lqr.gain), &lead)
    };
    if controllers == Controllers::Lqr {
        return lqr_with(Lead::default());
    }

    let mut outcomes = Vec::new();
    search.train(natural.as_ref().unwrap_or(lqr), &mut outcomes)?;
    let rival = outcomes.iter().map(merit).filter(|merit| merit.0 || settings.sampled);
    let rival = rival.map(|merit| merit.1).fold(0.0, f64::max);
    if knob("NOLQR", 0.0) == 0.0 {
        outcomes.push(lqr_with(Lead { rival, ..Lead::default() })?);
    }
    Ok(best(outcomes))
}

/// Whether an outcome is proved, and its volume.
fn merit(outcome: &Outcome) -> (bool, f64) {
    let volume = outcome.findings.stages.last().map_or(0.0, |stage| stage.volume);
    (outcome.model.evidence() == Evidence::Proved, volume)
}

/// The best of some outcomes, with the others' regions as its first stages.
fn best(mut outcomes: Vec<Outcome>) -> Outcome {
    outcomes.sort_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap_or(std::cmp::Ordering::Equal));
    let mut best = outcomes.pop().expect("the LQR has an outcome");
    let alike =
        outcomes.into_iter().filter(|other| other.model.evidence() == best.model.evidence());
    let stages = &mut best.findings.stages;
    *stages =
        alike.filter_map(|mut other| other.findings.stages.pop()).chain(stages.pop()).collect();
    best
}

struct Search<'a> {
    space: &'a Space,
    equations: &'a Equations,
    plant: Plant<'a>,
    settings: &'a CertifySettings,
    observer: &'a dyn Observer,
}

impl Search<'_> {
    /// Whether the region is to be proved by the core alone.
    fn is_core_only(&self) -> bool {
        self.plant.states() > MAX_BOXED_STATES && !self.settings.sampled
    }

    /// Trains a linear policy and then a neural one, and adds their outcomes.
    fn train(&self, start: &Regulator, outcomes: &mut Vec<Outcome>) -> Result<(), CertifyError> {
        let (plant, states, sampled) = (&self.plant, self.plant.states(), self.settings.sampled);
        let rng = &mut StdRng::seed_from_u64(self.settings.seed);
        let cancelled = || self.observer.cancelled();
        let announce =
            |activity: &str| self.observer.progress(Progress { activity, done: 0, total: 0 });
        if self.is_core_only() && knob("GEN", 1.0) > 0.0 {
            announce("tuning a linear policy");
            if let Some(Regulator { gain, shape, .. }) = tuning::tune(plant, rng, &cancelled) {
                let lead = Lead { local: Some(shape), only_local: true, ..Lead::default() };
                outcomes.push(self.attempt(
                    "tuned linear policy",
                    plant.linear_policy(&gain),
                    &lead,
                )?);
            }
            return Ok(());
        }

        announce("training a linear policy");
        let mut demands = self.demands(start);
        let steps = knob("STEPS", 1000.0) as usize;
        let mut design = Design::new(plant, start)
            .and_then(|design| training::modest(plant, design, &demands, rng))
            .and_then(|design| training::enlarge(plant, design, &demands, steps, rng, &cancelled));
        // A frame has no faces to lean on.
        let thin = design
            .as_ref()
            .and_then(|design| design.shape(plant))
            .is_some_and(|shape| is_thin(&shape));
        let tilted = thin
            && (3..=if sampled { MAX_BENT_STATES } else { MAX_BOXED_STATES }).contains(&states);
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!("tilted {tilted}");
        }
        demands.leans = !tilted && !self.is_core_only();
        if demands.leans {
            design = design.and_then(|design| {
                training::enlarge(plant, design, &demands, steps, rng, &cancelled)
            });
        }
        let mut attempt = |label, design: &Option<Design>, only_local| {
            let parts =
                design.as_ref().and_then(|design| design.policy(plant).zip(design.shape(plant)));
            if let Some((policy, shape)) = parts {
                if knob("TRACE", 0.0) > 0.0 {
                    eprintln!("design {label} volume {:.5e}", shape.with_level(1.0).volume());
                }
                let rng = &mut StdRng::seed_from_u64(!self.settings.seed);
                // A hunt without gradients is no match for this many states.
                let audited = design.as_ref().filter(|_| sampled && states > MAX_BENT_STATES);
                let ceiling = audited.map(|design| {
                    Critics::new(plant, &demands, rng).audit(design, &demands, rng).unwrap_or(0.0)
                });
                if knob("TRACE", 0.0) > 0.0 {
                    eprintln!("audit {ceiling:?}");
                }
                let lead = Lead { local: Some(shape), only_local, tilted, ceiling, rival: 0.0 };
                outcomes.push(self.attempt(label, policy, &lead)?);
            }
            Ok(())
        };
        attempt("trained linear policy", &design, true)?;
        if states > MAX_BENT_STATES && !sampled || knob("HIDDEN", 1.0) == 0.0 {
            return Ok(());
        }

        announce("training a neural policy");
        let bends = if states <= MAX_BENT_STATES { knob("BENDS", 4.0) as usize } else { 0 };
        let design = design.and_then(|design| {
            let design = design.enriched(knob("HIDDEN", 12.0) as usize, bends, rng);
            training::enlarge(
                plant,
                design,
                &demands,
                knob("STEPS2", 3000.0) as usize,
                rng,
                &cancelled,
            )
        });
        attempt("neural policy", &design, states > MAX_BENT_STATES || knob("LOCAL", 0.0) > 0.0)
    }

    fn demands(&self, start: &Regulator) -> Demands {
        let (states, pace) = (self.plant.states(), -start.modes[0].0);
        let damping = start.modes.iter().map(|&(re, im)| -re / re.hypot(im)).fold(1.0, f64::min);
        let (slack, steepness) = match states {
            _ if self.settings.sampled => (0.02, 4.0),
            ..=MAX_BENT_STATES => (0.03, 4.0),
            ..=MAX_BOXED_STATES => (0.1, 2.0),
            _ => (0.1, 1.0),
        };
        Demands {
            slack: knob("SLACK", slack) * damping,
            decay: knob("DECAY", 0.1) * pace,
            pace,
            steepness: knob("STEEP", steepness),
            leans: false,
        }
    }

    /// Certifies the closed loop under `policy`.
    fn attempt(&self, label: &str, policy: Policy, lead: &Lead) -> Result<Outcome, CertifyError> {
        let clock = std::time::Instant::now();
        let mut outcome = self.job(policy, |job| job.around(&self.plant.equilibrium, lead))?;
        for stage in &mut outcome.findings.stages {
            stage.label = format!("{label}, {}", stage.label);
            if knob("TRACE", 0.0) > 0.0 {
                eprintln!(
                    "STAGE {} {:.5e} {:?} {}",
                    stage.label,
                    stage.volume,
                    clock.elapsed(),
                    outcome.model.evidence()
                );
            }
        }
        Ok(outcome)
    }

    /// The outcome without a region, in which the inputs stay at their trim.
    fn refusal(&self, reason: String) -> Outcome {
        let idle = Matrix::zeros(self.plant.inputs.len(), self.plant.states());
        self.job(self.plant.linear_policy(&idle), |job| {
            job.refusal(&self.plant.equilibrium, reason)
        })
    }

    fn job<T>(&self, policy: Policy, work: impl FnOnce(&Job) -> T) -> T {
        let function = self.plant.closed(&policy);
        work(&Job {
            space: self.space,
            field: &FunctionField(function.clone()),
            function: Some(&function),
            dynamics: Dynamics::ClosedLoop { equations: self.equations.clone(), policy },
            settings: self.settings,
            observer: self.observer,
        })
    }

    /// Why there is no regulator, as a sentence.
    fn obstacle(&self) -> String {
        let plant = &self.plant;
        let widths: Vec<f64> = plant.inputs.iter().map(|input| input.half_width()).collect();
        let (a, b) = plant.linear(&widths);
        let stuck = plant.inputs.iter().zip(&plant.rooms).filter(|(_, room)| **room == 0.0);
        let stuck: Vec<&str> = stuck.map(|(input, _)| input.name.as_str()).collect();
        if !(a.is_finite() && b.is_finite()) {
            "No controller can be designed: the rates have no finite derivatives at the equilibrium.".to_owned()
        } else if Regulator::new(plant, &plant.domain.scales(), &widths).is_some()
            && !stuck.is_empty()
        {
            format!(
                "The input limits cannot hold the equilibrium: it needs {} at the very limit, which leaves no room to correct.",
                stuck.join(" and ")
            )
        } else {
            "The equilibrium cannot be stabilised: its linearisation has a mode that does not decay and that no input reaches.".to_owned()
        }
    }
}
