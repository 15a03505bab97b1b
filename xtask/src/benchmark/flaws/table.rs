//! The scores by flaw and half.

use super::jobs::Half;
use super::kind::Kind;
use super::score::Score;
use crate::measure::median;
use std::collections::BTreeMap;

/// The least share of jobs with no false state, and the largest false share of any.
const SAFE_JOBS: f64 = 0.98;
const MOST_FALSE: f64 = 0.001;

pub fn print(scores: &[Score]) {
    let mut by_flaw: BTreeMap<(Kind, Half), Vec<&Score>> = BTreeMap::new();
    let mut by_half: BTreeMap<Half, Vec<&Score>> = BTreeMap::new();
    for score in scores {
        by_flaw.entry((score.kind, score.half)).or_default().push(score);
        by_half.entry(score.half).or_default().push(score);
    }
    println!(
        "\n| Flaw | Half | Target coverage | Jobs | Coverage (lowest) | No region | Jobs with a false state (largest share) | Time |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for ((kind, half), scores) in &by_flaw {
        let target = kind.target().map(|(group, share)| format!("{}% ({group})", 100.0 * share));
        let target = target.unwrap_or_default();
        println!("| {} | {half} | {target} | {} |", kind.label(), row(scores));
    }
    for (half, scores) in &by_half {
        println!("| **All** | {half} | | {} |", row(scores));
    }
    if by_half.len() > 1 {
        println!("| **All** | both | | {} |", row(&scores.iter().collect::<Vec<_>>()));
    }

    let count = |test: &dyn Fn(&Score) -> bool| scores.iter().filter(|score| test(score)).count();
    println!(
        "\n{:.1}% of the jobs have no false state (target {}%), and {} a false share above {}% (target 0).",
        100.0 * count(&|score| score.false_share == 0.0) as f64 / scores.len() as f64,
        100.0 * SAFE_JOBS,
        count(&|score| score.false_share > MOST_FALSE),
        100.0 * MOST_FALSE,
    );
    println!(
        "{} of the {} with a target coverage reach it. Learning took {:.0} s in all.",
        count(&|score| score.kind.target().is_some_and(|(_, share)| score.coverage >= share)),
        count(&|score| score.kind.target().is_some()),
        scores.iter().map(|score| score.seconds).sum::<f64>(),
    );
}

fn row(scores: &[&Score]) -> String {
    let values = |measure: fn(&Score) -> f64| scores.iter().map(move |score| measure(score));
    format!(
        "{} | {:.1}% ({:.1}%) | {} | {} ({:.3}%) | {:.1} s",
        scores.len(),
        100.0 * median(values(|score| score.coverage)),
        100.0 * values(|score| score.coverage).fold(1.0, f64::min),
        scores.iter().filter(|score| score.refusal.is_some()).count(),
        values(|score| score.false_share).filter(|&share| share > 0.0).count(),
        100.0 * values(|score| score.false_share).fold(0.0, f64::max),
        median(values(|score| score.seconds)),
    )
}
