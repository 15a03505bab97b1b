//! The report, section by section.

mod html;
mod slices;
mod tables;

use crate::answer::{Answer, Statement, eigenvalues, headline};
use crate::figures::{growth, line, predictions, residuals};
use crate::survey::Survey;
use crate::text::{escape, rate_of, significant};
use crate::{Provenance, Report, region_figure};
use html::{Column, Page};
use roa_core::{Equations, Findings, Model, Outcome};
use roa_sim::Linearisation;

/// Below this damping ratio, motion is seen to ring.
const RINGS: f64 = 0.2;
/// Two damping ratios within this factor tell the same story.
const ALIKE: f64 = 2.0;

/// The report of a result.
pub fn render(Outcome { model, findings }: &Outcome, provenance: &Provenance) -> Report {
    let survey = Survey::new(model);
    let mut page = Page::default();
    opening(&mut page, model, &Answer::new(&survey, findings));
    let notes: Vec<_> = findings.notes.iter().chain(&provenance.notes).collect();
    let title = if survey.region.is_some() { "The region" } else { "The motion" };
    page.section(title, |page| region(page, &survey, findings, provenance.in_seconds));
    if findings.stages.len() > 1 {
        page.section("Growth by stage", |page| stages(page, &survey, findings));
    }
    if model.rate_function().is_some() {
        page.section("The dynamics", |page| dynamics(page, model, findings, provenance.in_seconds));
    }
    if survey.region.is_some() && model.input_function().is_some() {
        page.section("The controller", |page| tables::controller(page, model));
    }
    comparison(&mut page, model, findings, provenance.in_seconds);
    if !findings.residuals.is_empty() {
        let caption = "A residual is a sample less the fitted motion, which starts afresh on each stretch of a run. \
                       Noise alone gives an even band. A pattern in time is motion that the model lacks, and a run that stands out differs from the others.";
        let figure = residuals::figure(model, findings, provenance.in_seconds);
        page.section("Residuals", |page| page.figure("residuals", figure, caption));
    }
    if !findings.runs.is_empty() {
        page.section("Runs", |page| {
            tables::runs(page, &survey, &findings.runs, provenance.in_seconds)
        });
    }
    if !notes.is_empty() {
        page.section("Notes", |page| {
            page.markup("<ul>");
            notes.iter().for_each(|note| page.element("li", note));
            page.markup("</ul>");
        });
    }
    page.markup("<div class=together>");
    page.section("Record", |page| record(page, model, findings, provenance));
    page.markup("</div>");
    page.finish(&format!("Region of attraction: {}", model.space().names().join(", ")))
}

fn opening(page: &mut Page, model: &Model, answer: &Answer) {
    let evidence = model.evidence();
    page.markup(&format!(
        "<div class={evidence}><header><h1>Region of attraction</h1><span>Evidence <b>{evidence}</b></span></header>\n\
         <p class=headline>{}</p></div>\n<dl>",
        escape(&answer.headline)
    ));
    let words = |Statement { gist, details, .. }: &Statement| {
        let details = details.iter().map(|detail| format!("<small>{}</small>", escape(detail)));
        escape(gist) + &details.collect::<String>()
    };
    for fact in &answer.facts {
        page.markup(&format!("<dt>{}<dd>{}\n", fact.label, words(fact)));
    }
    page.markup("</dl>\n<div class=grounds>");
    for ground in &answer.grounds {
        page.markup(&format!("<div><h3>{}</h3>{}</div>\n", ground.label, words(ground)));
    }
    page.markup("</div>\n");
}

fn region(page: &mut Page, survey: &Survey, findings: &Findings, in_seconds: bool) {
    let (model, runs) = (survey.model, &findings.runs);
    let dimension = model.equilibrium().len();
    let mut caption = match (dimension, survey.region.is_some()) {
        (1, true) => "The region is where V is at most the level. A negative dV/dt means that V falls as the state moves.",
        (1, false) => "The state rises where its rate is positive, and falls where it is negative.",
        (2, true) => "The region is where V is at most the level. The orange states beyond it return in simulation, and nothing is claimed of them. Arrows show the model's direction of motion, not its speed.",
        (2, false) => "There is no region. Any orange states return in simulation, and nothing is claimed of them. Arrows show the model's direction of motion, not its speed.",
        _ => "Each slice varies two states and holds the others at the equilibrium. Axes zoom in on a small region. Orange states, in the slices shown at first, return in simulation, and nothing is claimed of them.",
    }
    .to_owned();
    if dimension > 2 {
        if !runs.is_empty() {
            caption += " The runs are projected: their other states are not at the equilibrium, so a \
                        run drawn over the slice may lie outside the region, and the reverse.";
        }
        slices::write(page, model, runs, &caption);
    } else if dimension == 1 {
        page.figure("region", line::figure(model, runs, in_seconds), &caption);
    } else {
        page.figure("region", region_figure(model, runs, [0, 1]), &caption);
    }
    tables::states(page, survey, findings);
}

fn stages(page: &mut Page, survey: &Survey, findings: &Findings) {
    let caption = "Only the final region is claimed. Earlier stages show how it came about.";
    page.figure("growth", growth::figure(survey, findings), caption);
    // Stages of learning are told apart by their runs, and candidates only by name.
    if findings.runs.is_empty() {
        tables::stages(page, survey, &findings.stages);
    }
}

fn dynamics(page: &mut Page, model: &Model, findings: &Findings, in_seconds: bool) {
    let [second, per_second] = if in_seconds { [" s", ", per second"] } else { [""; 2] };
    if !findings.equations.is_empty() {
        page.element(
            "p",
            &format!("The learned rates{per_second}. Each coefficient has its standard error."),
        );
        page.element("pre", &findings.equations.join("\n"));
    } else if let Some(equations) = model.dynamics().equations() {
        page.element("pre", &listing(model, equations));
    } else if model.dynamics().is_learned() {
        let words = "The learned model has no short form. It is stored in model.json, and roa eval and roa predict evaluate it.";
        page.element("p", words);
    }
    if let (Some(values), Some(linear)) = (eigenvalues(model), model.linearisation()) {
        let mut words = format!("Eigenvalues at the equilibrium{per_second}: {values}.");
        let decay = |linear: &Linearisation| {
            let [time, damping] =
                [1.0 / linear.decay_rate(), linear.damping_ratio()].map(|x| significant(x, 3));
            format!(
                "longest time constant is {time}{second}, and the least damping ratio is {damping}."
            )
        };
        let differs = |seen: &&Linearisation| {
            let rings = ALIKE * seen.damping_ratio() < linear.damping_ratio().min(ALIKE * RINGS);
            seen.is_stable() && (rings || !linear.is_stable())
        };
        if let Some(seen) = findings.linear_fit.as_ref().filter(differs) {
            words += " They do not describe the motion that was seen: the runs may stop short of the equilibrium, or dry friction may take over near it.";
            words += &format!(
                " In the linear model that is closest along the runs, the {}",
                decay(seen)
            );
        } else if linear.is_stable() {
            words += &format!(" The {}", decay(&linear));
        }
        page.element("p", &words);
    }
}

fn listing(model: &Model, equations: &Equations) -> String {
    let rates = model.space().names().into_iter().zip(&equations.rates);
    let rates = rates.map(|(name, rate)| format!("{} = {rate}", rate_of(name)));
    let definitions = equations.definitions.iter().map(|(name, text)| format!("{name} = {text}"));
    let parameters = equations.parameters.iter().map(|(name, value)| format!("{name} = {value}"));
    let inputs = equations.inputs.iter().map(|input| {
        format!("{} is an input, from {} to {}", input.name, input.range[0], input.range[1])
    });
    rates.chain(definitions).chain(parameters).chain(inputs).collect::<Vec<_>>().join("\n")
}

fn comparison(page: &mut Page, model: &Model, findings: &Findings, in_seconds: bool) {
    let fitted;
    let (title, runs, source) = if findings.held_out.is_empty() {
        fitted = predictions::of_fitted_runs(model, &findings.runs);
        let source = "No run was held out. These runs were used in the fit, so they flatter the model: test it on fresh runs with roa validate.";
        ("Predictions of runs used in the fit", &fitted, source)
    } else {
        let source = "These runs were predicted by a model that was fitted without them.";
        ("Predictions of held-out runs", &findings.held_out, source)
    };
    if runs.is_empty() {
        return;
    }
    page.section(title, |page| {
        page.element("p", source);
        let caption = "Each prediction runs from the start alone, with no correction on the way. The \
                       linear model is the learned one, linearised at the equilibrium. The errors include the measurement noise.";
        page.figure("predictions", predictions::figure(model, runs, in_seconds), caption);
        tables::errors(page, model, runs);
    });
}

fn record(page: &mut Page, model: &Model, findings: &Findings, provenance: &Provenance) {
    // The signature may end up on a page of its own, which must still say what is signed.
    let entries = [
        ("Claim", headline(model)),
        ("Version", format!("roa {}", provenance.version)),
        ("Method", provenance.method.clone()),
        ("Seed", findings.seed.to_string()),
        ("Level", model.level().to_string()),
    ];
    page.markup("<dl>");
    for (name, value) in entries {
        page.element("dt", name);
        page.element("dd", &value);
    }
    page.markup("</dl>\n");
    let files = provenance.model.iter().chain(&provenance.files);
    let rows: Vec<_> = files.map(|file| vec![file.name.clone(), file.sha256.clone()]).collect();
    if !rows.is_empty() {
        page.table(&[Column::Words("File"), Column::Code("SHA-256")], &rows);
    }
    page.markup("<div class=signature><span>Reviewed by</span><span>Date</span><span>Signature</span></div>");
}
