//! Models with known regions, runs of them, and the paths in their figures.

pub use roa_tests::models::*;

use roa_core::{Findings, Model, Outcome, RunSummary, Verdict};

/// The model with `count` of its own runs from all over its ranges.
pub fn with_runs(model: Model, count: usize) -> Outcome {
    let starts = model.domain().quasi_random(count, 1);
    let run = |(index, start): (usize, &[f64])| {
        let times = roa_sim::regular_times(0.05, 10.0);
        let face = roa_sim::AtFace::Stop;
        let run = roa_sim::integrate(model.field(), model.domain(), start, &times, face).unwrap();
        let whole = run.ending == roa_sim::Ending::Completed;
        RunSummary {
            name: format!("run {index}"),
            stage: 0,
            verdict: if whole { Verdict::Returned } else { Verdict::Escaped },
            trajectory: Some(run.trajectory),
        }
    };
    let runs = starts.chunks(model.space().dimension()).enumerate().map(run).collect();
    Outcome { findings: Findings { runs, ..Findings::default() }, model }
}

/// The pixels of each subpath of SVG path data that is made of moves and relative lines.
pub fn subpaths(data: &str) -> Vec<Vec<[f64; 2]>> {
    let subpath = |text: &str| {
        let text = text.replace('-', " -").replace(['l', 'z'], " ");
        let numbers: Vec<f64> = text.split_whitespace().map(|n| n.parse().unwrap()).collect();
        let step = |pen: &mut [f64; 2], by: &[f64]| {
            *pen = [pen[0] + by[0], pen[1] + by[1]];
            Some(*pen)
        };
        numbers.chunks(2).scan([0.0; 2], step).collect()
    };
    data.split('M').skip(1).map(subpath).collect()
}

/// The data of the first path whose element holds `mark`.
pub fn path_with<'a>(svg: &'a str, mark: &str) -> &'a str {
    let mut elements = svg.split("<path d=\"").skip(1).map(|rest| rest.split('>').next().unwrap());
    elements.find(|element| element.contains(mark)).unwrap().split('"').next().unwrap()
}
