//! Stiff runs, by diffsol's variable-order backward differentiation formulas.

use crate::integrate::{Ending, MAX_STEPS, Scaled, TOLERANCE};
use diffsol::{NalgebraLU, NalgebraMat, OdeBuilder, OdeSolverMethod};

/// The step of the difference that stands for the Jacobian, which only steers Newton's iteration.
const DIFFERENCE_STEP: f64 = 1e-7;

/// The offsets at as many of `fractions` as were reached, and why there are no more.
pub(crate) fn solve(problem: &Scaled, fractions: &[f64]) -> (Vec<f64>, Ending) {
    let mut offsets = Vec::new();
    let ending = follow(problem, fractions, &mut offsets).unwrap_or(Ending::Diverged);
    (offsets, ending)
}

fn follow(problem: &Scaled, fractions: &[f64], offsets: &mut Vec<f64>) -> Option<Ending> {
    let tangent = |offset: &[f64], _: &[f64], _: f64, direction: &[f64], change: &mut [f64]| {
        let moved: Vec<f64> =
            offset.iter().zip(direction).map(|(x, v)| x + DIFFERENCE_STEP * v).collect();
        let mut rate = vec![0.0; offset.len()];
        problem.write_rate(offset, &mut rate);
        problem.write_rate(&moved, change);
        for (change, rate) in change.iter_mut().zip(rate) {
            *change = (*change - rate) / DIFFERENCE_STEP;
        }
    };
    let equations = OdeBuilder::<NalgebraMat<f64>>::new()
        .rtol(TOLERANCE)
        .atol([TOLERANCE])
        .rhs_implicit(|offset, _, _, rate| problem.write_rate(offset, rate), tangent)
        .init(|_, _, offset| offset.fill(0.0), problem.dimension())
        .build()
        .ok()?;
    let mut solver = equations.bdf::<NalgebraLU<f64>>().ok()?;
    let mut steps = 0..MAX_STEPS;
    let mut escaped = false;
    for &fraction in fractions {
        while solver.state().t < fraction {
            if steps.next().is_none() || solver.step().is_err() {
                return escaped.then_some(Ending::Escaped);
            }
            escaped |= solver.state().t <= fraction
                && problem.has_escaped(solver.state().y.batch_as_slice(0));
        }
        let offset = solver.interpolate(fraction).ok()?;
        offsets.extend_from_slice(offset.batch_as_slice(0));
        if escaped || problem.has_escaped(offset.batch_as_slice(0)) {
            return Some(Ending::Escaped);
        }
    }
    Some(Ending::Completed)
}
