//! A controller together with its region.
//!
//! Design only proposes. Each closed loop is certified like any other system, and the largest region wins.

use super::job::Job;
use super::{CertifyError, CertifySettings};
use crate::{Cause, Dynamics, Equations, Evidence, Findings, Model, Observer, Outcome, Space};
use roa_control::{Proposal, Search, Trim};
use roa_sim::Plant;

/// Which controllers to consider.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Controllers {
    Lqr,
    All,
}

pub(super) fn certify(
    space: &Space,
    equations: &Equations,
    plant: &Plant,
    controllers: Controllers,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let closed = |trim: &Trim, policy| {
        let dynamics = Dynamics::ClosedLoop { equations: equations.clone(), policy };
        Model::new(space, trim.equilibrium(), dynamics, None)
    };
    let refuse = |trim: &Trim, refusal| Outcome {
        model: closed(trim, trim.open_loop()),
        findings: Findings { cause: Some(Cause::NoController(refusal)), ..Findings::default() },
    };
    let guesses: Vec<_> = space.states().iter().map(|state| state.equilibrium).collect();
    let trim = &match Trim::find(plant, &equations.inputs, &guesses) {
        Ok(trim) => trim,
        Err(why) => return Ok(refuse(&Trim::idle(plant, &equations.inputs, &space.guess()), why)),
    };
    let mut outcomes: Vec<Result<Outcome, CertifyError>> = Vec::new();
    let mut attempt = |proposal: Proposal| {
        let merits = outcomes.iter().flatten().map(merit).filter(|it| it.0 || settings.sampled);
        let incumbent = merits.map(|(_, volume)| volume).fold(0.0, f64::max);
        let subject = closed(trim, proposal.policy.clone());
        outcomes
            .push(Job { subject, proposal: Some(&proposal), incumbent, settings, observer }.run());
    };
    let search = Search { trim, sampled: settings.sampled, seed: settings.seed, observer };
    let searched = match controllers {
        Controllers::Lqr => search.lqr().map(attempt),
        Controllers::All => search.run(&mut attempt),
    };
    match searched {
        Ok(()) => Ok(best(outcomes.into_iter().collect::<Result<_, _>>()?)),
        Err(why) => Ok(refuse(trim, why)),
    }
}

/// Whether an outcome is proved, and its volume.
fn merit(outcome: &Outcome) -> (bool, f64) {
    let volume = outcome.findings.stages.last().map_or(0.0, |stage| stage.volume);
    (outcome.model.evidence() == Evidence::Proved, volume)
}

/// The best of some outcomes, with the others' regions as its first stages.
fn best(mut outcomes: Vec<Outcome>) -> Outcome {
    outcomes.sort_by(|a, b| merit(a).0.cmp(&merit(b).0).then(merit(a).1.total_cmp(&merit(b).1)));
    let mut best = outcomes.pop().expect("the LQR has an outcome");
    outcomes.retain(|other| other.model.evidence() == best.model.evidence());
    let others = outcomes.into_iter().filter_map(|mut other| other.findings.stages.pop());
    best.findings.stages = others.chain(best.findings.stages.pop()).collect();
    best
}
