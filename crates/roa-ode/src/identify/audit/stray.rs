//! How far runs stray from the paths that were fitted to them.

use crate::{Expansion, Run, Stretch};
use roa_math::{add_scaled, dot, quantile};

/// The samples at each end of a run, where its interpolant is poor.
const ENDS: usize = 2;
/// The share of the samples that may be glitches.
const GLITCHES: f64 = 0.005;

/// For each state, nearly the most that `runs` lie to the side of their `stretches`.
///
/// A run that is only early or late, as under an uneven clock, keeps to the same path.
pub(super) fn across_flow(field: &Expansion, runs: &[Run], stretches: &[Stretch]) -> Vec<f64> {
    let (scales, function) = (&field.frame.scales, field.function());
    let scaled = |values: &[f64]| -> Vec<f64> {
        values.iter().zip(scales).map(|(value, scale)| value / scale).collect()
    };
    let mut errors = Vec::new();
    for Stretch { run, first, states } in stretches {
        let (smooth, rates) = (&runs[*run].smooth, function.values(states));
        let fitted = states.chunks_exact(scales.len()).zip(rates.chunks_exact(scales.len()));
        let inner = ENDS..smooth.count().saturating_sub(ENDS);
        for ((fitted, rate), at) in fitted.zip(*first..).filter(|(_, at)| inner.contains(at)) {
            let (mut error, flow) = (scaled(smooth.state(at)), scaled(rate));
            add_scaled(&mut error, -1.0, &scaled(fitted));
            let along = dot(&error, &flow) / dot(&flow, &flow).max(f64::MIN_POSITIVE);
            add_scaled(&mut error, -along, &flow);
            errors.extend(error);
        }
    }
    let of_state = |state: usize| {
        let sizes = errors.iter().skip(state).step_by(scales.len()).map(|error| error.abs());
        scales[state] * quantile(sizes, 1.0 - GLITCHES).unwrap_or(0.0)
    };
    (0..scales.len()).map(of_state).collect()
}
