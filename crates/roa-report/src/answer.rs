//! The answer and its evidence in words, for the terminal and the top of the report.

use crate::survey::{Size, Survey, outwards};
use crate::text::{counted, rounded_down, significant, with_unit};
use crate::{cause, coverage, flaw};
use roa_core::{Evidence, Findings, Model, Stop, Verdict};

/// With more states than this, their spans are left to the report's table.
const SPANS_IN_WORDS: usize = 4;

/// Each verdict as the end of a sentence about a run.
pub(crate) const VERDICTS: [(Verdict, &str); 5] = [
    (Verdict::Returned, "returned"),
    (Verdict::Escaped, "left the ranges or stopped early"),
    (Verdict::Settled, "came to rest elsewhere"),
    (Verdict::Undecided, "ended before the outcome was clear"),
    (Verdict::Failed, "gave no data"),
];

/// A labelled statement. The terminal shows its gist, and the report its details too.
pub(crate) struct Statement {
    pub label: &'static str,
    pub gist: String,
    pub details: Vec<String>,
}

impl Statement {
    pub fn new(label: &'static str, gist: impl Into<String>) -> Self {
        Self { label, gist: gist.into(), details: Vec::new() }
    }

    fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

pub(crate) struct Answer {
    pub headline: String,
    /// Where the region is, or why there is none.
    pub facts: Vec<Statement>,
    /// What was observed, what was shown of the model, and what is assumed.
    pub grounds: Vec<Statement>,
}

impl Answer {
    pub fn new(survey: &Survey, findings: &Findings) -> Self {
        let model = survey.model;
        let grounds = [observed(model, findings), shown(model, findings), assumed(model, findings)];
        Self {
            headline: headline(model) + &coverage::gist(model, findings).unwrap_or_default(),
            facts: facts(survey, findings),
            grounds: grounds.into_iter().flatten().collect(),
        }
    }

    pub fn text(&self) -> String {
        let statements = self.facts.iter().chain(&self.grounds);
        let line = |Statement { label, gist, .. }: &Statement| {
            format!("\n  {:<13}{gist}", format!("{label}:"))
        };
        self.headline.clone() + &statements.map(line).collect::<String>()
    }
}

/// The first sentence of the [`answer`](crate::answer()): what is claimed of the region.
pub fn headline(model: &Model) -> String {
    let (goes, went) = match model.target_level() {
        Some(_) => ("reaches the inner set", "reached the inner set"),
        None => ("returns to the equilibrium", "returned to the equilibrium"),
    };
    let field = match (model.dynamics().is_learned(), model.dynamics().policy()) {
        (true, _) => "the learned model",
        (false, Some(_)) => "the given equations and the controller found",
        (false, None) => "the given equations",
    };
    match model.evidence() {
        Evidence::Proved => format!("Proved: under {field}, every state in the region {goes}."),
        Evidence::ProvedForModel => {
            format!(
                "Proved for the model: under the learned model, every state in the region {goes}."
            )
        }
        Evidence::Sampled => format!(
            "Sampled, not proved: under {field}, every state of the region that was tried {went}."
        ),
        Evidence::Estimated => {
            "Estimated, not proved: the region is a fit to the runs, and its edge may be wrong."
                .to_owned()
        }
        Evidence::None => "No region: no state is claimed to return to the equilibrium.".to_owned(),
    }
}

/// The model's evidence and what it means, as a sentence to go with any answer about its region.
pub fn evidence(model: &Model) -> String {
    let evidence = model.evidence();
    let meaning = match evidence {
        Evidence::Proved => "the region is proved for the equations given",
        Evidence::ProvedForModel => {
            "the region is proved for a learned model, not for the real system"
        }
        Evidence::Sampled => {
            "the region is NOT proved, and a state between those that were tried may fail"
        }
        Evidence::Estimated => "the region is NOT proved, and its edge may be wrong",
        Evidence::None => "there is no region, so no state is inside",
    };
    let end = model.target_level().map_or("", |_| " The claim ends at an inner set.");
    format!("The evidence is `{evidence}`: {meaning}.{end}")
}

/// What [`Model::verify`] proves of this model, as the rest of a sentence.
pub fn claim(model: &Model) -> String {
    let (field, rest) = match model.dynamics().is_learned() {
        true => (
            "the learned dynamics",
            " The allowance for the dynamics' uncertainty is not checked again.",
        ),
        false => ("the stored equations", ""),
    };
    let goal = match model.target_level() {
        Some(inner) => format!(
            "reaches the inner set V <= {inner} and stays there. Convergence is not claimed, and nothing is shown within that set"
        ),
        None => format!(
            "converges to the equilibrium at {}",
            model.space().describe(model.equilibrium())
        ),
    };
    format!(
        "under {field}, every state of the ranges with V <= {} stays in the ranges and {goal}.{rest}",
        model.level()
    )
}

fn facts(survey: &Survey, findings: &Findings) -> Vec<Statement> {
    let model = survey.model;
    let values = model.space().states().iter().zip(model.equilibrium()).enumerate();
    let values = values.map(|(index, (state, &value))| {
        format!("{} = {}", state.name, with_unit(&survey.value(index, value), state))
    });
    let mut facts = Vec::new();
    if model.has_equilibrium() {
        facts.push(Statement::new("Equilibrium", values.collect::<Vec<_>>().join(", ")));
    }
    facts.extend(cause::choice(model, findings).map(|words| Statement::new("Chosen", words)));
    if let Some(policy) = model.dynamics().policy().filter(|_| survey.region.is_some()) {
        let inputs = model.input_names().join(", ");
        let gist = format!("For {inputs}: {}, clipped to the limits.", policy.describe());
        facts.push(Statement::new("Controller", gist));
    }
    if let Some(region) = &survey.region {
        let caution = (model.equilibrium().len() > 1).then(|| {
            "A state within every span can still be outside: test it with roa eval, or with the monitor from roa export."
                .to_owned()
        });
        facts.push(Statement::new("Region", describe(survey, region)).with(caution));
    }
    if let Some(inner) = &survey.inner {
        let end = "The claim ends at this inner set, since the data show no motion nearer the equilibrium.";
        facts.push(Statement::new("Inner set", format!("{} {end}", describe(survey, inner))));
    }
    facts.extend(cause::reason(model, findings).map(|reason| Statement::new("Reason", reason)));
    facts.extend(coverage::statements(model, findings));
    facts.extend(findings.flaws.iter().map(|it| Statement::new("Flaw", flaw(model, it))));
    if matches!(model.evidence(), Evidence::Sampled | Evidence::None) {
        facts.extend(eigenvalues(model).map(|values| Statement::new("Eigenvalues", values)));
    }
    facts
}

fn describe(survey: &Survey, size: &Size) -> String {
    let mut words = format!("V ≤ {}, {}", rounded_down(size.level, 4), survey.volume(size.volume));
    if (1..=SPANS_IN_WORDS).contains(&size.spans.len()) {
        let spans = survey.model.space().states().iter().zip(&size.spans);
        let spans = spans.map(|(state, span)| {
            format!("{} from about {}", state.name, with_unit(&outwards(*span), state))
        });
        words += &format!(", spanning {}", spans.collect::<Vec<_>>().join(", "));
    }
    words + "."
}

/// The eigenvalues at the equilibrium, with each conjugate pair once.
pub(crate) fn eigenvalues(model: &Model) -> Option<String> {
    let linear = model.linearisation().filter(|_| model.has_equilibrium())?;
    let rounding = 1e-12 * linear.fastest_rate();
    let part = |part: f64| significant(if part.abs() > rounding { part } else { 0.0 }, 4);
    let upper = linear.eigenvalues.iter().filter(|(_, imaginary)| *imaginary >= -rounding);
    let values = upper.map(|&(real, imaginary)| match imaginary > rounding {
        true => format!("{} ± {}i", part(real), part(imaginary)),
        false => part(real),
    });
    Some(values.collect::<Vec<_>>().join(", "))
}

fn observed(model: &Model, findings: &Findings) -> Option<Statement> {
    if findings.runs.is_empty() {
        return None;
    }
    let tallies = VERDICTS.iter().map(|(verdict, words)| (findings.count(*verdict), words));
    let tallies = tallies.filter(|tally| tally.0 > 0).map(|(count, is)| counted(count, is, is));
    let runs = counted(findings.runs.len(), "run", "runs");
    let mut gist = format!("{runs}: {}.", tallies.collect::<Vec<_>>().join(", "));
    if model.evidence() != Evidence::None {
        let lost = findings.runs.iter().filter(|run| run.verdict.is_lost());
        let starts = lost.flat_map(|run| &run.trajectory).flat_map(|run| run.start());
        let inside = model.contains(&starts.copied().collect::<Vec<_>>());
        gist += &match inside.iter().filter(|inside| **inside).count() {
            0 if findings.boundary_observed() => {
                " No run that was lost started inside the region.".to_owned()
            }
            0 => " No boundary was observed: no run was seen to fail, so the true region may be larger."
                .to_owned(),
            count => format!(" WARNING: {} inside the region.", counted(count, "lost run started", "lost runs started")),
        };
    }
    let stop = findings.stop.map(|stop| match stop {
        Stop::Budget => "The experiments ended because the budget was spent.",
        Stop::Converged => "The experiments ended because more runs no longer helped.",
        Stop::GapClosed => "The experiments ended because no gap was left around the region.",
        Stop::NoneReturned => "The experiments ended because no run of the last stage returned.",
        Stop::Cancelled => "The experiments were cut short.",
    });
    Some(Statement::new("Observed", gist).with(stop.map(str::to_owned)))
}

fn shown(model: &Model, findings: &Findings) -> Option<Statement> {
    let form = format!("Form of V: {}.", model.lyapunov().describe());
    let proof = |field: &str| {
        let place = match model.target_level() {
            Some(_) => "between the region's edge and the inner set",
            None => "in the region",
        };
        let boxes = (findings.boxes > 0).then(|| {
            let boxes = counted(findings.boxes as usize, "box", "boxes");
            format!("The proof took {boxes}, and roa verify repeats it from model.json.")
        });
        let gist = format!(
            "The Lyapunov function V meets its conditions under {field} at every state {place}, not just at samples, rounding included."
        );
        Statement::new("Proved", gist).with(boxes)
    };
    let statement = match model.evidence() {
        Evidence::Proved => proof("the equations"),
        Evidence::ProvedForModel => proof("the learned model"),
        Evidence::Sampled => Statement::new(
            "Checked",
            "The Lyapunov function V meets its conditions at every sampled state, and simulations from the region converged.",
        ),
        Evidence::Estimated => Statement::new(
            "Fitted",
            "V was trained to tell the runs that returned from those that did not. Nothing was proved.",
        ),
        Evidence::None => return None,
    };
    Some(statement.with([form]))
}

fn assumed(model: &Model, findings: &Findings) -> Option<Statement> {
    let unchanged = "The system is taken to stay as it was, with no input or disturbance other than those modelled.";
    let statement = match model.evidence() {
        Evidence::Proved => Statement::new(
            "Assumed",
            "The equations and their parameters describe the real system.",
        ),
        Evidence::ProvedForModel => Statement::new(
            "Uncertain",
            "The real system may differ from the model. The region was kept small enough to allow for that, which is a statistical allowance and no proof.",
        ),
        Evidence::Sampled => Statement::new(
            "Uncertain",
            "A state between the samples may fail, and the real system may differ from the model.",
        ),
        Evidence::Estimated => Statement::new(
            "Uncertain",
            "States inside the region may fail to return. Do not rely on it for safety.",
        ),
        Evidence::None => return None,
    };
    let swings = "The damping is light, so the allowance asks V to fall from one swing to the next, and not at each instant. A state at the edge may leave the region briefly.";
    Some(statement.with(findings.by_swings.then(|| swings.to_owned())).with([unchanged.to_owned()]))
}
