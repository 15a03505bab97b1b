//! Finds a controller together with its region: the LQR, and policies trained from it to do better.
//!
//! Training only proposes. Each closed loop is certified like any other field, and the largest region wins.

mod critics;
mod demands;
mod design;
mod layers;
mod lqr;
mod plant;
mod search;
mod training;
mod tuning;

use super::{CertifyError, CertifySettings};
use crate::{Equations, Evidence, Input, Observer, Outcome, Space};
use lqr::Regulator;
use plant::Plant;
use roa_expr::Function;
use search::Search;

/// Which controllers to consider.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Controllers {
    Lqr,
    All,
}

pub(super) fn certify(
    space: &Space,
    equations: &Equations,
    function: &Function,
    controllers: Controllers,
    settings: &CertifySettings,
    observer: &dyn Observer,
) -> Result<Outcome, CertifyError> {
    let inputs = &equations.inputs;
    let search = |plant| Search { space, equations, plant, settings, observer };
    let search = match Plant::trimmed(space, function, inputs) {
        Ok(plant) => search(plant),
        Err(reason) => return Ok(search(Plant::idle(space, function, inputs)).refusal(reason)),
    };
    let (natural, plain) = (Regulator::natural(&search.plant), Regulator::plain(&search.plant));
    let Some(lqr) = plain.as_ref().or(natural.as_ref()) else {
        return Ok(search.refusal(obstacle(&search.plant)));
    };
    if controllers == Controllers::Lqr {
        return search.regulated(lqr, true, 0.0);
    }

    // The LQR's own quadratic is quick, so even a job that is cancelled early has a region.
    let mut outcomes = vec![search.regulated(lqr, false, 0.0)?];
    outcomes.extend(search.trained(natural.as_ref().unwrap_or(lqr))?);
    if search.may_grow() && !observer.cancelled() {
        outcomes.push(search.regulated(lqr, true, search.rival(&outcomes))?);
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
    outcomes.sort_by(|a, b| merit(a).0.cmp(&merit(b).0).then(merit(a).1.total_cmp(&merit(b).1)));
    let mut best = outcomes.pop().expect("the LQR has an outcome");
    outcomes.retain(|other| other.model.evidence() == best.model.evidence());
    let others = outcomes.into_iter().filter_map(|mut other| other.findings.stages.pop());
    best.findings.stages = others.chain(best.findings.stages.pop()).collect();
    best
}

/// Why a plant has no regulator, as a sentence.
fn obstacle(plant: &Plant) -> String {
    let widths: Vec<f64> = plant.inputs.iter().map(Input::half_width).collect();
    let (a, b) = plant.linear(&widths);
    let stuck = plant.inputs.iter().zip(&plant.rooms).filter(|(_, room)| **room == 0.0);
    let stuck: Vec<&str> = stuck.map(|(input, _)| input.name.as_str()).collect();
    if !(a.is_finite() && b.is_finite()) {
        "No controller can be designed: the rates have no finite derivatives at the equilibrium."
            .to_owned()
    } else if !stuck.is_empty() && Regulator::new(plant, &plant.domain.scales(), &widths).is_some()
    {
        format!(
            "The input limits cannot hold the equilibrium: it needs {} at the very limit, which leaves no room to correct.",
            stuck.join(" and ")
        )
    } else {
        "The equilibrium cannot be stabilised by linear feedback, as far as floating point can tell: its linearisation has a mode that does not decay, and that the inputs reach too weakly or not at all.".to_owned()
    }
}
