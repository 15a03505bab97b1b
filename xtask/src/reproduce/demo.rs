//! The row for NeuralLyapunov.jl's demo, which is the example itself.

#[expect(dead_code, reason = "the example's `main`")]
#[path = "../../../crates/roa-report/examples/cubic.rs"]
mod example;

use super::Row;
use crate::measure::Truth;
use anyhow::{Result, ensure};
use roa_core::{Evidence, Lyapunov};

/// The measures of each seed, and the figure of the first.
pub fn trials(seeds: u64) -> Result<(Vec<Row>, String)> {
    let truth = Truth::new(&roa_io::catalogue::problem("cubic")?)?;
    let models = (0..seeds).map(example::demo).collect::<Result<Vec<_>, _>>()?;
    let mut rows = Vec::new();
    for (seed, model) in models.iter().enumerate() {
        let own = matches!(model.lyapunov(), Lyapunov::Neural(_));
        ensure!(
            own && model.evidence() == Evidence::Proved,
            "seed {seed}: the demo's V was not proved"
        );
        let measures = truth.measure(model);
        let (coverage, false_share) = (measures.coverage, measures.false_share);
        rows.push(Row { trajectories: None, mse: None, coverage, false_share, lost: None });
    }
    Ok((rows, roa_report::region_figure(&models[0], &[], [0, 1])))
}
