//! Whether samples are close enough together to show a known system's oscillations.

use crate::Space;
use roa_sim::{Field, Linearisation};

/// A mode with a greater damping ratio overshoots by under 5%, so it has no swing to mistake.
const RINGS_BELOW: f64 = 0.7;
/// Ten times Nyquist's two samples to a period, which shows a swing's shape and not only its frequency.
const ADVISED_SAMPLES: f64 = 20.0;

/// Samples are so far apart that an oscillation would pass for a slower one.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error(
    "the equations oscillate with a period of {period:.2e}, which samples {dt} apart cannot show; set `dt` to about {:.0e}",
    period / ADVISED_SAMPLES
)]
pub struct Aliasing {
    /// The shortest period at the equilibrium.
    pub period: f64,
    /// The time between samples.
    pub dt: f64,
}

/// Refuses a `dt` that is more than half the period of a mode of `field` at its equilibrium.
pub fn check_sampling(field: &dyn Field, space: &Space, dt: f64) -> Result<(), Aliasing> {
    let linear = roa_sim::find_equilibrium(field, space.domain(), &space.guess())
        .and_then(|rest| Linearisation::new(field, space.domain(), &rest));
    let modes = linear.iter().flat_map(|linear| &linear.eigenvalues);
    let ringing = modes.filter(|(real, imaginary)| -real < RINGS_BELOW * real.hypot(*imaginary));
    let period = std::f64::consts::TAU / ringing.fold(0.0, |most, mode| mode.1.max(most));
    if 2.0 * dt > period { Err(Aliasing { period, dt }) } else { Ok(()) }
}
