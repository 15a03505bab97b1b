//! One leg by Dormand and Prince's 5(4) pair, in ode_solvers.

use super::walk::{Halt, Walk};
use super::{LEG_STEPS, TOLERANCE};
use ode_solvers::continuous_output_model::ContinuousOutputModel;
use ode_solvers::dop_shared::IntegrationError;
use ode_solvers::{DVector, Dopri5, OutputType, System};
use std::cell::Cell;

/// A rate that was undefined within this many steps of a halt is its cause.
const RECENT: u32 = 10;

struct Watched<'a, 'b> {
    walk: &'a mut Walk<'b>,
    /// The steps since a rate was not a number.
    defined_for: &'a Cell<u32>,
}

impl System<f64, DVector<f64>> for Watched<'_, '_> {
    fn system(&self, _time: f64, offset: &DVector<f64>, rate: &mut DVector<f64>) {
        self.walk.problem.write_rate(offset.as_slice(), rate.as_mut_slice());
        if !rate.iter().all(|rate| rate.is_finite()) {
            self.defined_for.set(0);
        }
    }

    fn solout(&mut self, time: f64, offset: &DVector<f64>, _rate: &DVector<f64>) -> bool {
        self.defined_for.update(|steps| steps + 1);
        self.walk.step_to(time, offset.as_slice())
    }
}

pub(super) fn leg(walk: &mut Walk) -> Halt {
    walk.begin_leg();
    let (origin, defined_for) = (DVector::from_column_slice(&walk.offset), &Cell::new(RECENT));
    // A little past the end, so that rounding in the steps cannot lose the last sample.
    let end = walk.remaining() + 1e-12;
    let mut model = ContinuousOutputModel::new();
    // The step controller's settings are those that Hairer, Nørsett and Wanner give for this pair.
    let result = Dopri5::from_param(
        Watched { walk, defined_for },
        0.0,
        end,
        0.0,
        origin,
        TOLERANCE,
        TOLERANCE,
        0.9,
        0.04,
        0.2,
        10.0,
        end,
        0.0,
        LEG_STEPS,
        1000,
        OutputType::Continuous,
    )
    .integrate_with_continuous_output_model(&mut model);
    walk.sample(|time| model.evaluate(time).map(|offset| Vec::from(offset.data)));
    match result {
        Err(IntegrationError::StiffnessDetected { .. }) => Halt::Stiff,
        _ if defined_for.get() < RECENT => Halt::Undefined,
        Err(IntegrationError::MaxNumStepReached { .. }) => Halt::Steps,
        _ => Halt::Stuck,
    }
}
