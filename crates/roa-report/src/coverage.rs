//! How good the answer is, in words: its coverage, what limited that, and what would help.

use crate::answer::Statement;
use crate::text::significant;
use roa_core::{Coverage, Evidence, Findings, Limit, Model};

/// Above this coverage, what is missing is the basin's rim, and nothing is worth trying.
const NEARLY_ALL: f64 = 0.98;

/// The sentence that follows the claim in the headline.
pub(crate) fn gist(model: &Model, findings: &Findings) -> Option<String> {
    let coverage = findings.coverage.filter(|_| model.evidence() != Evidence::None)?;
    Some(format!(" It holds {} of the basin.", roughly(coverage.share)))
}

pub(crate) fn statements(model: &Model, findings: &Findings) -> Vec<Statement> {
    let mut statements = Vec::new();
    if findings.interrupted {
        let words = "The job was interrupted. This is the best result until then.";
        statements.push(Statement::new("Interrupted", words));
    }
    // A stored model comes without the findings of its job.
    let Some(limit) = findings.limit else { return statements };
    if model.evidence() != Evidence::None {
        statements.push(Statement::new("Coverage", size(model, findings.coverage)));
    }
    if findings.coverage.is_none_or(|coverage| coverage.share < NEARLY_ALL) {
        statements.push(Statement::new("Limited by", advice(limit)));
    }
    statements
}

fn size(model: &Model, coverage: Option<Coverage>) -> String {
    let field = if model.dynamics().is_learned() { "learned model" } else { "equations" };
    let Some(Coverage { share, basin, reach }) = coverage else {
        return format!("Unknown: simulation of the {field} could not tell which states return.");
    };
    let (share, basin) = (roughly(share), roughly(basin));
    match reach.map(roughly) {
        None => format!(
            "The region holds {share} of the basin: the states that return in simulation of the {field}, which are {basin} of the ranges."
        ),
        Some(reach) => format!(
            "The basin, the states that return in simulation of the {field}, is thin: {basin} of the ranges. Along a typical ray the region reaches {reach} of the way to its edge, and it holds {share} of its volume."
        ),
    }
}

fn advice(limit: Limit) -> &'static str {
    match limit {
        Limit::Time => "Time. A job that runs to its end may find more.",
        Limit::Candidates => {
            "The forms of V that the problem allows. Without [lyapunov], roa tries every form."
        }
        Limit::Kink => {
            "A kink in the rates at the equilibrium, where V must fall on every side. If the real system is smooth there, round the kink off, as with tanh."
        }
        Limit::Face => {
            "An end of the ranges close to the equilibrium, at which the region stops. Move it away, or if the rates are undefined past it, just inside: 1e-6 in place of 0 under a root or a power."
        }
        Limit::FastLag => {
            "A lag far faster than the rest of the system. Replacing its state by the value that it settles to usually gives a far larger region, though for a system without that lag."
        }
        Limit::States => {
            "The number of states: above 6, only an ellipsoid is proved. Leaving out fast states would help. With equations, the option `sampled` gives a larger region without a proof."
        }
        Limit::Proof => {
            "The proof, which ended below the level that sampling supports. The option `sampled` gives that larger region without a proof, and narrower ranges make a proof cheaper."
        }
        Limit::Shape => {
            "The shape of V: none that was tried follows more of the basin. Another seed may help, and so may ranges that are drawn closer around the states that matter."
        }
        Limit::Unvisited => {
            "Where the runs went: most of the rest lies beyond them, where the model is a guess. Runs from farther out, or a larger budget, would help."
        }
        Limit::Uncertainty => {
            "The fit: most of the rest lies among the runs, where the model is too uncertain, or the basin too ragged, to claim it. More runs near the edge, or less noise, may help."
        }
        Limit::Flaws => {
            "The flaws of the runs, which the region allows for. More runs like these would not help."
        }
        Limit::Method => {
            "The paper's method, whose region grows a step with each stage. A larger budget or the default method would help."
        }
    }
}

/// A share as a percentage, with no more digits than sampling supports.
fn roughly(share: f64) -> String {
    match share > 0.99 {
        true => "over 99%".to_owned(),
        false => format!("about {}%", significant(100.0 * share, 2)),
    }
}
