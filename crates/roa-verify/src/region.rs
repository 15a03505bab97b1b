//! Levels of V as floating point computes it, which is what decides whether a state is called inside.
//!
//! The theorem is proved for a level of the true V that is higher by a margin for rounding.

use crate::{Claim, Goal, Largest, Limits, Lyapunov, Precision, Reason, Verdict};
use crate::{largest_level, prove, rounding_margin};

/// The share of a level that is always given up for rounding in V. More is, if the bound on it asks.
const LEAST_MARGIN: f64 = 1e-9;

/// [`largest_level`], with a certificate that covers every state whose computed V is at most its level.
///
/// It keeps four margins clear, so that [`prove_region`] repeats it with two.
pub fn largest_region(claim: &Claim, ceiling: f64, limits: &Limits<'_>) -> Largest {
    let mut largest = largest_level(claim, ceiling, limits);
    largest.certificate = largest.certificate.and_then(|proved| {
        let level = proved.level() - 4.0 * margin(claim, proved.level()).ok()?;
        (level > 0.0 && exceeds_goal(claim, level)).then_some(proved.computed(level))
    });
    largest
}

/// [`prove`], for every state whose computed V is at most `level`.
pub fn prove_region(claim: &Claim, level: f64, limits: &Limits<'_>) -> Verdict {
    let raised = margin(claim, level).and_then(|first| {
        let raised = level + 2.0 * first;
        if !exceeds_goal(claim, level) {
            Err(Reason::NoClaim)
        } else if raised - margin(claim, raised)? >= level {
            Ok(raised)
        } else {
            Err(Reason::Rounding)
        }
    });
    match raised.map(|raised| prove(claim, raised, limits)) {
        Ok(Verdict::Proved(proved)) => Verdict::Proved(proved.computed(level)),
        Ok(verdict) => verdict,
        Err(reason) => Verdict::Unknown(reason),
    }
}

fn exceeds_goal(claim: &Claim, level: f64) -> bool {
    if let Goal::InnerLevel(inner) = claim.goal { inner < level } else { true }
}

/// How far the true V may be above `level` where the computed one is not.
fn margin(claim: &Claim, level: f64) -> Result<f64, Reason> {
    let function = Lyapunov::Function(claim.lyapunov.checked(&claim.bounds)?);
    let margin = rounding_margin(&function, &claim.bounds, level, Precision::Double)?;
    Ok(margin.max(LEAST_MARGIN * level))
}
