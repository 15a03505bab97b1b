#![doc = include_str!("../README.md")]

mod answer;
mod cause;
mod coverage;
mod figures;
mod flaw;
mod page;
pub mod plot;
mod survey;
mod text;

pub use answer::{claim, evidence, headline};
pub use flaw::flaw;
pub use page::render;
pub use text::{label, percent, significant};

use figures::plane::{Detail, Plane};
use roa_core::{Model, Outcome, RunSummary};

/// Where a result came from, beyond what its [`Outcome`] holds.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The version of the program.
    pub version: String,
    /// The method, in a few words.
    pub method: String,
    /// The file that holds the model, which is what a signature is for.
    pub model: Option<DataFile>,
    /// Whether times are known to be in seconds.
    pub in_seconds: bool,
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

/// The answer and its evidence in a few plain lines, without a final line break.
pub fn answer(outcome: &Outcome) -> String {
    answer::Answer::new(&survey::Survey::new(&outcome.model), &outcome.findings).text()
}

/// Why the evidence is not stronger, as a sentence. There is always one for `sampled` and `none`.
pub fn reason(Outcome { model, findings }: &Outcome) -> Option<String> {
    cause::reason(model, findings)
}

/// The lowest and highest value that the [`answer`] finds for each state in the region, if there is one.
pub fn spans(model: &Model) -> Option<Vec<[f64; 2]>> {
    survey::Survey::new(model).region.map(|region| region.spans)
}

/// The region with `runs` over it, as SVG, in the plane of the two states with these indices.
///
/// A model of one state ignores them, and indices that name no plane give the first.
pub fn region_figure(model: &Model, runs: &[RunSummary], states: [usize; 2]) -> String {
    let dimension = model.space().dimension();
    if dimension == 1 {
        return figures::line::figure(model, runs, false);
    }
    let is_plane = states[0] != states[1] && states.iter().all(|state| *state < dimension);
    Plane { model, states: if is_plane { states } else { [0, 1] } }.plot(runs, Detail::FULL).svg()
}
