//! The report's tables.

use super::html::Column::{Numbers, Words};
use super::html::Page;
use crate::answer::VERDICTS;
use crate::figures::predictions::error;
use crate::survey::{Survey, inwards, outwards};
use crate::text::{counted, label, percent, shared_folder, significant};
use roa_core::{Findings, HeldOut, Model, RunSummary, Stage};

/// The most runs listed, which keeps the page small.
const MOST_RUNS: usize = 500;
/// With more states than this, a run's start is too wide for a row.
const STARTS_IN_ROW: usize = 4;
const NOTHING: &str = "–";

pub(super) fn states(page: &mut Page, survey: &Survey, findings: &Findings) {
    let model = survey.model;
    let span = |ends: Option<&[f64; 2]>| ends.copied().map_or(NOTHING.to_owned(), outwards);
    let (mut columns, mut rows) = (Vec::new(), vec![Vec::new(); model.equilibrium().len()]);
    let mut add = |column, cell: &dyn Fn(usize) -> String| {
        columns.push(column);
        rows.iter_mut().enumerate().for_each(|(state, row)| row.push(cell(state)));
    };
    add(Words("State"), &|state| label(&model.space().states()[state]));
    add(Numbers("Range"), &|state| {
        let axis = model.domain().axes()[state];
        let turn = if axis.periodic { ", periodic" } else { "" };
        format!("{}{turn}", inwards([axis.low, axis.high]))
    });
    if model.has_equilibrium() {
        add(Numbers("Equilibrium"), &|state| survey.value(state, model.equilibrium()[state]));
    }
    let several = model.equilibrium().len() > 1;
    if let Some(region) = &survey.region {
        add(Numbers("Region spans about"), &|state| span(region.spans.get(state)));
        if several {
            add(Numbers("Moved alone"), &|state| {
                region.reaches[state].map_or(NOTHING.to_owned(), inwards)
            });
        }
    }
    if let Some(inner) = &survey.inner {
        add(Numbers("Inner set spans about"), &|state| span(inner.spans.get(state)));
    }
    if !findings.noise.is_empty() {
        add(Numbers("Noise (SD)"), &|state| match findings.noise.get(state) {
            Some(Some(noise)) => significant(*noise, 2),
            _ => "not measured".to_owned(),
        });
    }
    page.markup("<div class=together>");
    page.table(&columns, &rows);
    if several && survey.region.is_some() {
        page.element(
            "small",
            "A span holds the lowest and highest value that a search found in the region, for some values of the \
             other states. It is approximate, and no proved bound. Moved alone, with the others at the equilibrium, a state stays in the \
             region over the interval given.",
        );
    }
    page.markup("</div>");
}

/// Each input's value at the equilibrium, and its slope there along each state.
pub(super) fn controller(page: &mut Page, model: &Model) {
    let Some(law) = model.input_function() else { return };
    let (centre, states) = (model.equilibrium(), model.space().states());
    let (trims, slopes) = (law.values(centre), law.jacobian().values(centre));
    let row = |title: String, values: Vec<f64>| {
        std::iter::once(title)
            .chain(values.into_iter().map(|value| significant(value, 6)))
            .collect::<Vec<_>>()
    };
    let gains = states.iter().enumerate().map(|(index, state)| {
        let gains = slopes.iter().skip(index).step_by(states.len()).copied();
        row(format!("Gain on {}", label(state)), gains.collect())
    });
    let rows: Vec<_> = std::iter::once(row("Trim".to_owned(), trims)).chain(gains).collect();
    let inputs = model.input_names().into_iter().map(Numbers);
    page.element("p", "Near the equilibrium, each input is its trim plus the sum of each gain times that state's offset from the equilibrium.");
    page.table(&std::iter::once(Words("Term")).chain(inputs).collect::<Vec<_>>(), &rows);
    page.element("small", "The claim is for the whole law in model.json, with its clipping and any network, and not for these rounded numbers. roa export writes it as code.");
}

pub(super) fn stages(page: &mut Page, survey: &Survey, stages: &[Stage]) {
    let row = |(index, stage): (usize, &Stage)| {
        let share = percent(stage.volume / survey.model.domain().volume());
        vec![format!("{}. {}", index + 1, stage.label), significant(stage.volume, 4), share]
    };
    let rows: Vec<_> = stages.iter().enumerate().map(row).collect();
    let size = format!("Size ({})", survey.measure());
    page.table(&[Words("Stage"), Numbers(&size), Numbers("Share of the ranges")], &rows);
}

pub(super) fn errors(page: &mut Page, model: &Model, runs: &[HeldOut]) {
    let (mut rows, folder) = (Vec::new(), shared_folder(runs.iter().map(|run| &run.name)));
    for run in runs {
        for (index, state) in model.space().states().iter().enumerate() {
            let [learned, linear] = [&run.predicted, &run.linear].map(|prediction| {
                let error = error(model, &run.measured, prediction, index);
                error.map_or("blew up".to_owned(), |error| significant(error, 3))
            });
            let name = if index == 0 { run.name[folder..].to_owned() } else { String::new() };
            rows.push(vec![name, label(state), learned, linear]);
        }
    }
    let errors = [Numbers("RMS error, learned model"), Numbers("RMS error, linear model")];
    page.table(&[[Words("Run"), Words("State")], errors].concat(), &rows);
}

pub(super) fn runs(page: &mut Page, survey: &Survey, runs: &[RunSummary], in_seconds: bool) {
    let model = survey.model;
    let mut listed: Vec<&RunSummary> = runs.iter().collect();
    listed.sort_by_key(|run| !run.verdict.is_lost());
    listed.truncate(MOST_RUNS);
    let states = Some(model.space().states()).filter(|states| states.len() <= STARTS_IN_ROW);
    let starts: Vec<_> = states.into_iter().flatten().map(label).collect();
    let duration = if in_seconds { "Duration (s)" } else { "Duration" };
    let mut columns = vec![Words("Run"), Words("What became of it"), Numbers(duration)];
    columns.extend(starts.iter().map(|title| Numbers(title)));
    if survey.region.is_some() {
        columns.extend([Numbers("V/level"), Words("In the region")]);
    }
    let folder = shared_folder(runs.iter().map(|run| &run.name));
    let row = |run: &&RunSummary| {
        let verdict = VERDICTS.iter().find(|(verdict, _)| *verdict == run.verdict);
        let mut row =
            vec![run.name[folder..].to_owned(), verdict.map_or("", |verdict| verdict.1).to_owned()];
        if let Some(samples) = &run.trajectory {
            let start = samples.start();
            row.push(significant(samples.duration(), 3));
            row.extend((0..starts.len()).map(|state| survey.value(state, start[state])));
            row.push(significant(model.values(start)[0] / model.level(), 4));
            row.push(if model.contains(start)[0] { "yes" } else { "no" }.to_owned());
        }
        row.resize(columns.len(), NOTHING.to_owned());
        row
    };
    let order =
        if runs.iter().any(|run| run.verdict.is_lost()) { " Lost runs come first." } else { "" };
    page.element("p", &format!("The values are those of each run's first sample.{order}"));
    page.table(&columns, &listed.iter().map(row).collect::<Vec<_>>());
    if runs.len() > listed.len() {
        let rest = counted(runs.len() - listed.len(), "more run is", "more runs are");
        page.element("p", &format!("{rest} in the result's experiments folder."));
    }
}
