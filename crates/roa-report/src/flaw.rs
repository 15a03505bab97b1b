//! The flaws of the runs in words: what was seen, where, what was done about it, and the remedy.

use crate::cause::place;
use crate::text::{counted, significant, with_unit};
use roa_core::{Evidence, Flaw, Model, Omission, OmissionKind, Share, Unexcited};

/// The most runs or stretches that a sentence lists.
const LISTED: usize = 4;

/// A flaw of the runs that `model` was learned from, as sentences.
pub fn flaw(model: &Model, flaw: &Flaw) -> String {
    let states = model.space().states();
    let error = |Share { state, size }: &Share| {
        format!("about {}% in the rate of {}", significant(100.0 * size, 2), states[*state].name)
    };
    let runs = list(flaw.runs().into_iter().map(str::to_owned).collect());
    let allowed =
        if model.evidence() == Evidence::None { "" } else { " The region allows for that." };
    match flaw {
        Flaw::LeftOut(stretches) => left_out(model, stretches),
        Flaw::Outliers(names) => format!(
            "{runs} {} left out of the fit, since no field fits both that and the other runs. Check the units, and that the system is the same.",
            if names.len() == 1 { "was" } else { "were" }
        ),
        Flaw::Drift([first, last], share) => format!(
            "The system drifts over the campaign, by {} from {first} to {last}.{allowed} If the drift goes on, no region of these runs will hold.",
            error(share)
        ),
        Flaw::Step(first, share) => format!(
            "The runs from {first} on differ from those before, by {}.{allowed} Learn from one group alone to get its own region.",
            error(share)
        ),
        Flaw::RigsDiffer(_, share) => format!(
            "The runs differ from each other, by {}, and most of all {runs}.{allowed} If they are of several rigs, learn from one alone. If not, look for a missing state, or a sensor that clips in the other runs.",
            error(share)
        ),
        Flaw::HiddenState { state, size, settling } => format!(
            "Something settles at the start of each run, up to t = {}, and moves {} by up to {}: a hidden state, such as an actuator's lag, or a sensor's filter.{allowed} It would help to log that state, or the sensor without its filter.",
            significant(*settling, 2),
            states[*state].name,
            with_unit(&significant(*size, 2), &states[*state])
        ),
        Flaw::ModelError(worst, share) => format!(
            "On runs that it was not fitted to, the field errs by up to {}, which the noise does not explain. The worst fit is to {worst}.{allowed} Look for a disturbance, a second mode or a missing state.",
            error(share)
        ),
        Flaw::TooWide(_) => format!(
            "No field fitted the widest motion well enough for a region, so the model and the region are of the calmer motion alone. Left out, in whole or in part: {runs}."
        ),
        Flaw::NoState(explained) => no_state(model, *explained),
        Flaw::Unexcited(found) => unexcited(model, found),
        Flaw::Contradiction(_) => format!(
            "The field supports a larger region, but {runs} did not stay in it, so it was shrunk."
        ),
    }
}

fn left_out(model: &Model, stretches: &[(String, Omission)]) -> String {
    let stretch = |(name, Omission { first, last, .. }): &(String, Omission)| {
        format!("{name} from t = {} to {}", significant(*first, 4), significant(*last, 4))
    };
    let what = match stretches.first().map(|(_, omission)| omission.kind) {
        Some(OmissionKind::Trigger) => "A rest ends in a jump, as at a trigger",
        Some(OmissionKind::Padding) => "A log ends in constant padding, which is no return",
        Some(OmissionKind::Drive) => "The system was driven before it decayed freely",
        Some(OmissionKind::Push) | None => "The system was pushed",
        Some(OmissionKind::Clipped { state, limit }) => {
            let state = &model.space().states()[state];
            &format!(
                "The sensor of {} clips at {}",
                state.name,
                with_unit(&significant(limit, 4), state)
            )
        }
    };
    format!("{what}. Left out: {}.", list(stretches.iter().map(stretch).collect()))
}

fn no_state(model: &Model, explained: f64) -> String {
    let names = model.space().names();
    format!(
        "The runs pass the same values of {} at different rates, and the field explains only {}% of one state's slopes. If these are positions, add a speed: a state with `derivative_of = \"{}\"` needs no column. If a position follows from the others, leave it out. If the system was driven, log it running free.",
        list(names.iter().map(|&name| name.to_owned()).collect()),
        (100.0 * explained).round(),
        names[0]
    )
}

fn unexcited(model: &Model, Unexcited { degree, states, starts, support }: &Unexcited) -> String {
    let names = list(states.iter().map(|&state| model.space().names()[state].to_owned()).collect());
    let seen = match (degree, states.len()) {
        (1, 1) => format!("{names} was never disturbed"),
        (1, _) => format!("{names} always moved in proportion"),
        _ => format!(
            "The runs keep to a few lines or curves in {names}, as when one state is disturbed at a time"
        ),
    };
    let starts: Vec<String> = starts.iter().map(|start| place(model, start)).collect();
    let next = if starts.is_empty() {
        String::new()
    } else {
        format!(" Run next from {}.", starts.join("; "))
    };
    let far = if support.is_some() { "far from them" } else { "in between" };
    format!("{seen}. Nothing is claimed of the states {far}.{next}")
}

/// "a, b and c", or the first few and the number of the others.
fn list(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        let others = items.split_off(LISTED - 1).len();
        items.push(counted(others, "other", "others"));
    }
    match items.split_last() {
        Some((last, first @ [_, ..])) => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
