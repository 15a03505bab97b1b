//! One accurate run, by Dormand and Prince's 5(4) pair in ode_solvers, or by BDF if it is stiff.
//!
//! A run is solved in legs of bounded length, each with a clock that starts at zero. That bounds the
//! memory, lets the solvers take turns, and follows a blow-up until there is no doubt of it.

mod explicit;
#[cfg(feature = "stiff")]
mod stiff;
mod walk;

use crate::{Domain, Field, Trajectory, TrajectoryError};
use walk::{Halt, Walk};

/// The error allowed in a step, as a share of each range: far below any measurement noise.
const TOLERANCE: f64 = 1e-9;
/// The steps in one leg, whose dense output takes a few megabytes.
const LEG_STEPS: u32 = 20_000;
/// The most legs in a run: about half a million swings, and a minute or two.
const MAX_LEGS: u32 = 2500;
/// The most legs in a row at a pace that would not finish. Following `exp(x)` to overflow takes about 20.
const MAX_SLOW_LEGS: u32 = 40;

/// Why a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It reached the last time asked for.
    Completed,
    /// A state left its range. The last sample is the first one outside, if that could be reached.
    Escaped,
    /// The state blew up, or the field was not a number.
    Diverged,
    /// The solvers gave up, as they do where a field chatters or swings millions of times. That says
    /// nothing about the system.
    Stalled,
}

/// What to do when a state leaves its range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtFace {
    /// End the run.
    Stop,
    /// Carry on.
    Continue,
}

/// The samples that were reached, and why there are no more.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// The samples. Periodic states are not wrapped.
    pub trajectory: Trajectory,
    /// Why it ended.
    pub ending: Ending,
}

/// The times 0, `dt`, 2 `dt` and so on, up to `horizon`.
pub fn regular_times(dt: f64, horizon: f64) -> Vec<f64> {
    // The slack keeps the last sample when the quotient rounds to just under a whole number.
    let steps = (horizon / dt * (1.0 + 1e-12)).floor() as usize;
    (0..=steps).map(|step| step as f64 * dt).collect()
}

/// Follows `field` from `start`, which is the state at the first of `times`.
///
/// The times may be irregular. The domain sets each state's unit of error.
pub fn integrate(
    field: &dyn Field,
    domain: &Domain,
    start: &[f64],
    times: &[f64],
    at_face: AtFace,
) -> Result<Solution, TrajectoryError> {
    if start.len() != field.dimension() || start.len() != domain.dimension() {
        return Err(TrajectoryError::Dimension { expected: field.dimension(), found: start.len() });
    }
    Trajectory::new(times.to_vec(), start.repeat(times.len()))?;
    let mut walk = Walk::new(field, domain, start, times, at_face);
    let ending = if at_face == AtFace::Stop && !domain.contains(start) {
        Ending::Escaped
    } else if times.len() > 1 && !field.rates(start).iter().all(|rate| rate.is_finite()) {
        Ending::Diverged
    } else {
        follow(&mut walk)
    };
    let ending = if walk.escaped { Ending::Escaped } else { ending };
    let states = walk.samples;
    let trajectory = Trajectory::new(times[..states.len() / start.len()].to_vec(), states)?;
    Ok(Solution { trajectory, ending })
}

/// Takes legs until the walk has its samples, or cannot go on.
fn follow(walk: &mut Walk) -> Ending {
    let (mut is_stiff, mut slow_legs) = (false, 0);
    for legs_left in (1..=MAX_LEGS).rev() {
        let before = walk.remaining();
        let halt = match is_stiff {
            _ if walk.is_done() => return Ending::Completed,
            #[cfg(feature = "stiff")]
            true => stiff::leg(walk),
            _ => explicit::leg(walk),
        };
        let is_slow = (before - walk.remaining()) * f64::from(legs_left) < walk.remaining();
        slow_legs = if is_slow { slow_legs + 1 } else { 0 };
        is_stiff = match halt {
            _ if walk.is_done() => return Ending::Completed,
            _ if walk.has_blown_up() => return Ending::Diverged,
            Halt::Undefined if is_slow => return Ending::Diverged,
            _ if slow_legs > MAX_SLOW_LEGS => break,
            Halt::Stiff => true,
            Halt::Steps => is_stiff != is_slow,
            Halt::Stuck | Halt::Undefined => false,
        };
    }
    Ending::Stalled
}
