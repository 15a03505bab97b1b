//! One stiff leg, by diffsol's variable-order backward differentiation formulas.

use super::walk::{Halt, Walk};
use super::{LEG_STEPS, TOLERANCE};
use diffsol::{NalgebraLU, NalgebraMat, OdeBuilder, OdeSolverMethod};

/// The step of the difference that stands for the Jacobian, which only steers Newton's iteration.
const DIFFERENCE_STEP: f64 = 1e-7;

pub(super) fn leg(walk: &mut Walk) -> Halt {
    walk.begin_leg();
    follow(walk).unwrap_or(Halt::Stuck)
}

fn follow(walk: &mut Walk) -> Option<Halt> {
    let (problem, origin) = (walk.problem.clone(), walk.offset.clone());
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
    let mut equations = OdeBuilder::<NalgebraMat<f64>>::new()
        .rtol(TOLERANCE)
        .atol([TOLERANCE])
        .rhs_implicit(|offset, _, _, rate| problem.write_rate(offset, rate), tangent)
        .init(|_, _, offset| offset.copy_from_slice(&origin), origin.len())
        .build()
        .ok()?;
    // The jump of a relaxation oscillator needs steps far below the default's share of the span.
    equations.ode_options.min_timestep = f64::MIN_POSITIVE;
    let mut solver = equations.bdf::<NalgebraLU<f64>>().ok()?;
    for _ in 0..LEG_STEPS {
        let before = solver.state().t;
        solver.step().ok()?;
        let (time, offset) = (solver.state().t, solver.state().y.batch_as_slice(0));
        if !(time > before && offset.iter().all(|part| part.is_finite())) {
            return None;
        }
        walk.step_to(time, offset);
        walk.sample(|time| Some(solver.interpolate(time).ok()?.batch_as_slice(0).to_vec()));
        if walk.is_done() {
            break;
        }
    }
    Some(Halt::Steps)
}
