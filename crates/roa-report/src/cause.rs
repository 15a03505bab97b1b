//! Why there is no region or no proof, in words, with the remedy where one is known.

use crate::text::significant;
use roa_control::Refusal;
use roa_core::{Cause, Findings, Input, Jacobian, Model, Obstacle};
use roa_sim::Fate;

/// The most equilibria that a sentence lists.
const LISTED: usize = 6;
/// A value below this share of its range is shown as zero.
const ZERO: f64 = 1e-6;

pub(crate) fn reason(model: &Model, findings: &Findings) -> Option<String> {
    let words = describe(model, findings.cause.as_ref()?);
    let others = list(model, &findings.other_equilibria);
    Some(match findings.other_equilibria.len() {
        _ if findings.searched => words,
        0 => words,
        1 => format!(
            "{words} There is a stable one at {others}: give those values as each state's `equilibrium`."
        ),
        _ => format!(
            "{words} There are stable ones at {others}. Choose one, and give its values as each state's `equilibrium`."
        ),
    })
}

/// How the equilibrium was chosen, if not from the guess.
pub(crate) fn choice(model: &Model, findings: &Findings) -> Option<String> {
    findings.searched.then(|| match list(model, &findings.other_equilibria) {
        others if others.is_empty() => "No `equilibrium` was given, and this is the only stable one that was found.".to_owned(),
        others => format!("No `equilibrium` was given, and this is the stable one nearest the middle of the ranges. There are others, at {others}."),
    })
}

fn describe(model: &Model, cause: &Cause) -> String {
    let names = model.space().names();
    let words = match cause {
        Cause::NoEquilibrium => {
            "No equilibrium was found in the ranges, so there may be none with these equations and parameters. If you know of one, give it as each state's `equilibrium`."
        }
        Cause::EquilibriumOutside(state) => {
            let outside =
                (0..names.len()).filter(|&i| !model.domain().axes()[i].contains(state[i]));
            &format!(
                "No equilibrium was found in the ranges, but there is one outside them, at {}. If it is the one you mean, widen the range of {}.",
                place(model, state),
                outside.map(|i| names[i]).collect::<Vec<_>>().join(" and ")
            )
        }
        Cause::Symmetry(shift) => &symmetry(&names, shift),
        Cause::Conserved(weights) => &conservation(&names, weights),
        Cause::LineOfEquilibria(other) => &format!(
            "The equilibria form a line, so none of them attracts its neighbours: there is another at {}, and more between. Remove the state that says where on the line the system is, or add what pulls it back.",
            place(model, other)
        ),
        Cause::OnFace => {
            "The equilibrium lies on an end of a range, and runs from close by cross that end. Widen the range."
        }
        Cause::Unstable => {
            "The equilibrium is unstable: an eigenvalue of its Jacobian has a positive real part."
        }
        Cause::NotShownToAttract(jacobian, fate) => &not_shown(*jacobian, *fate),
        Cause::Rounding => {
            "Rounding decides what the rates are: they take a small difference of large terms, or need more than 16 digits of a number. Write that difference out, so that nothing cancels."
        }
        Cause::NoProof(why) => &format!("There is no proof: {}.", obstacle(model, why)),
        Cause::NoLevel(why) => &format!(
            "No level set passed the sampled checks, and there is no proof: {}.",
            obstacle(model, why)
        ),
        Cause::TooSmall(Some(reach)) => &format!(
            "The region that was found is too small to use: it reaches only about {reach:.0e} of the way to the basin's edge."
        ),
        Cause::TooSmall(None) => {
            "The region that was found is too small to use: it is under a ten-millionth of the ranges across."
        }
        Cause::NoController(refusal) => &no_controller(model, refusal),
        Cause::NoRuns => "There are no runs to learn from.",
        Cause::NoField(error) => &format!("There is no field, and so no region: {error}."),
        Cause::RestsElsewhere(state) => &format!(
            "Runs leave the equilibrium at the guess, and come to rest at {} instead. Give that as `equilibrium` to learn its region.",
            place(model, state)
        ),
        Cause::NoDecay => "No run shows the motion decaying, so the data support no region.",
        Cause::TooUncertain => {
            "The data leave the field too uncertain to show that the motion decays. More runs, longer runs or less noise would help."
        }
        Cause::LearnedUnstable => {
            "The learned field has no stable equilibrium where the runs are, so the data support no region."
        }
        Cause::LostInNoise(worst) => &format!(
            "The region that the data support is smaller than their noise. More runs, wider ones or less noise would help. The worst fit is to {worst}."
        ),
        Cause::Flawed => {
            "The allowance for the flaws of the runs leaves no region. More runs like these would not help."
        }
        Cause::NoState => &format!(
            "The system's state is more than {}, which cannot tell how it moves on. More runs would not help.",
            names.join(" and ")
        ),
        Cause::Inseparable => {
            "No level set holds the runs that returned and leaves out those that did not."
        }
    };
    words.to_owned()
}

fn not_shown(jacobian: Jacobian, fate: Option<Fate>) -> String {
    let doubt = match jacobian {
        Jacobian::OneSided => {
            "the rates have a kink there, and on one side of it an eigenvalue of their Jacobian has a positive real part"
        }
        Jacobian::Narrow => {
            "its linearisation is stable, but no longer holds at a ten-millionth of the ranges"
        }
        Jacobian::Marginal => {
            "an eigenvalue of its Jacobian has a real part too small to tell from zero"
        }
        Jacobian::NotFinite => "its Jacobian is not finite",
    };
    let seen = match fate {
        None => "",
        Some(Fate::Escaped) => {
            ", and some runs from 3% of the ranges away, or nearer, left the ranges"
        }
        Some(Fate::Failed) => ", and the rates are undefined on some runs from close by",
        Some(_) => {
            ", and runs from close by had not come in when their simulation ended. They may circle, rest elsewhere, or only be slow"
        }
    };
    format!("The equilibrium was not shown to attract: {doubt}{seen}.")
}

fn obstacle(model: &Model, obstacle: &Obstacle) -> String {
    let words = match obstacle {
        Obstacle::Linearisation => "the linearisation does not show the equilibrium to be stable",
        Obstacle::NotAsked => "a sampled region was asked for",
        Obstacle::Code => "the field is code, which cannot be bounded",
        Obstacle::Undecided(reason) => &reason.to_string(),
        Obstacle::Counterexample(state) => {
            &format!("the conditions fail at {}", model.space().describe(state))
        }
        Obstacle::NoDecrease => "V fails to decrease arbitrarily close to the equilibrium",
    };
    words.to_owned()
}

fn no_controller(model: &Model, refusal: &Refusal) -> String {
    let inputs = model.dynamics().equations().map_or(&[][..], |plant| &plant.inputs);
    let limits = "The input limits cannot hold the equilibrium: it needs";
    let words = match refusal {
        Refusal::NoTrim => &format!(
            "No inputs hold an equilibrium in the ranges, starting from {}. There may be none; if you know of one, give it as each state's `equilibrium`.",
            place(model, model.equilibrium())
        ),
        Refusal::BeyondLimits(values) => {
            let need = |(Input { name, range }, &value): (&Input, &f64)| {
                let [shown, low, high] = [value, range[0], range[1]].map(|x| significant(x, 4));
                (value < range[0] || value > range[1])
                    .then(|| format!("{name} = {shown}, outside [{low}, {high}]"))
            };
            let needs: Vec<String> = inputs.iter().zip(values).filter_map(need).collect();
            &format!("{limits} {}.", needs.join(", and "))
        }
        Refusal::AtLimits(stuck) => {
            let stuck: Vec<&str> = stuck.iter().map(|&input| inputs[input].name.as_str()).collect();
            &format!(
                "{limits} {} at the very limit, which leaves no room to correct.",
                stuck.join(" and ")
            )
        }
        Refusal::NotDifferentiable => {
            "No controller can be designed: the rates have no finite derivatives at the equilibrium."
        }
        Refusal::Unstabilisable => {
            "The equilibrium cannot be stabilised by linear feedback, as far as floating point can tell: its linearisation has a mode that does not decay, and that the inputs reach too weakly or not at all."
        }
    };
    words.to_owned()
}

fn symmetry(names: &[&str], shift: &[f64]) -> String {
    let line = "so any equilibria form a line, and none of them attracts its neighbours";
    let moving: Vec<usize> = (0..names.len()).filter(|&state| shift[state] != 0.0).collect();
    let (reference, others) = (moving[0], &moving[1..]);
    let name = names[reference];
    if others.is_empty() {
        return format!("No rate depends on {name}, {line}. Leave {name} out of the states.");
    }
    let relative = |&state: &usize| {
        let terms = [(1.0, names[state]), (-shift[state] / shift[reference], name)];
        format!("{} in place of {}", sum(terms), names[state])
    };
    format!(
        "The rates stay the same when {name} and {} move together, {line}. Take {name} as the reference: leave it out of the states, and use {}.",
        others.iter().map(|&state| names[state]).collect::<Vec<_>>().join(" and "),
        others.iter().map(relative).collect::<Vec<_>>().join(", and "),
    )
}

fn conservation(names: &[&str], weights: &[f64]) -> String {
    let terms = weights.iter().copied().zip(names.iter().copied());
    let terms: Vec<(f64, &str)> = terms.filter(|(weight, _)| *weight != 0.0).collect();
    let ((_, last), others) = terms.split_last().expect("a relation has a term");
    let rest = others.iter().map(|&(weight, name)| (-weight, name));
    format!(
        "{} is conserved, so any equilibria form a line, one for each value of it, and none of them attracts its neighbours. Make that value a parameter `total`, leave {last} out of the states, and write {last} = \"{}\" under [definitions].",
        sum(terms.iter().copied()),
        sum([(1.0, "total")].into_iter().chain(rest)),
    )
}

fn sum<'a>(terms: impl IntoIterator<Item = (f64, &'a str)>) -> String {
    let term = |(weight, name): (f64, &str)| {
        let sign = if weight < 0.0 { '-' } else { '+' };
        match &*significant(weight.abs(), 5) {
            "1" => format!(" {sign} {name}"),
            size => format!(" {sign} {size}*{name}"),
        }
    };
    let text: String = terms.into_iter().map(term).collect();
    text.trim_start_matches(" + ").trim_start().to_owned()
}

fn list(model: &Model, states: &[Vec<f64>]) -> String {
    let shown: Vec<String> = states.iter().take(LISTED).map(|state| place(model, state)).collect();
    shown.join("; ") + if states.len() > LISTED { "; and others" } else { "" }
}

/// A state with its names, to five digits.
pub(crate) fn place(model: &Model, state: &[f64]) -> String {
    let parts = model.space().names().into_iter().zip(model.domain().axes()).zip(state);
    let part = |((name, axis), &value): ((&str, &roa_sim::Axis), &f64)| {
        let is_zero = value.abs() < ZERO * axis.width();
        format!("{name} = {}", significant(if is_zero { 0.0 } else { value }, 5))
    };
    parts.map(part).collect::<Vec<_>>().join(", ")
}
