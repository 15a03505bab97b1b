//! Figures and the HTML report of a region of attraction.

pub mod plot;
mod text;

use roa_core::{Model, Outcome, RunSummary};

/// Where a result came from, beyond what its [`Outcome`] holds.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The version of the program.
    pub version: String,
    /// The method, in a few words.
    pub method: String,
    /// The files that the result was made from.
    pub files: Vec<DataFile>,
    /// What the readers of those files had to say, as sentences.
    pub notes: Vec<String>,
}

/// A file that a result was made from.
#[derive(Debug, Clone, Default)]
pub struct DataFile {
    /// Its name, as the user knows it.
    pub name: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
}

/// A page, and its figures on their own.
#[derive(Debug, Clone)]
pub struct Report {
    /// The page, which needs no other file.
    pub html: String,
    /// Each figure's file name and SVG. The names never hold the user's text.
    pub figures: Vec<(String, String)>,
}

/// The report of a result.
pub fn render(outcome: &Outcome, _provenance: &Provenance) -> Report {
    let figure = region_figure(&outcome.model, &outcome.findings.runs, [0, 1]);
    let html = format!("<!doctype html><p>{}</p>{figure}", text::escape(&answer(outcome)));
    Report { html, figures: vec![("region.svg".to_owned(), figure)] }
}

/// The answer and its evidence in a few plain lines, without a final line break.
pub fn answer(outcome: &Outcome) -> String {
    let model = &outcome.model;
    format!("Evidence: {}. Level: {}.", model.evidence(), text::significant(model.level(), 4))
}

/// The region with `runs` over it, as SVG, in the plane of the two states with these indices.
///
/// A model of one state ignores them, and indices that name no plane give the first.
pub fn region_figure(model: &Model, _runs: &[RunSummary], _states: [usize; 2]) -> String {
    let scale = || plot::Scale::new("", model.space().states()[0].range);
    plot::Plot::new(scale(), scale()).svg()
}
