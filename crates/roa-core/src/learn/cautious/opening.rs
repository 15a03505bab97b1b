//! Starts chosen without a model: close to the equilibrium, and closer still if those are lost.

use crate::learn::{Context, Start};
use crate::{Stop, Verdict};
use roa_sim::Ellipsoid;

/// The first starts are this share of the half-ranges from the guess: close, yet clear of usual noise.
const FIRST_RADIUS: f64 = 0.1;
/// After a loss, the radius shrinks by this factor.
const RETREAT: f64 = 3.0;
/// While all runs return but show too little, it grows by this one.
const ADVANCE: f64 = 1.5;
/// The largest radius ever tried blind.
const LAST_RADIUS: f64 = 0.5;
/// After this many stages without a run that returned, there is nothing to find.
const PATIENCE: usize = 5;

/// The next starts on a sphere around where runs rest.
pub(super) fn starts(context: &Context) -> Result<Vec<Start>, Stop> {
    let (data, domain) = (context.data, context.space.domain());
    let any_returned = data.runs().any(|(_, verdict)| verdict == Verdict::Returned);
    if !any_returned && data.next_stage() >= PATIENCE {
        return Err(Stop::NoneReturned);
    }
    let centre = if any_returned { data.rest().to_vec() } else { context.space.guess() };
    let first: Vec<f64> = context
        .settings
        .safe_radii
        .clone()
        .unwrap_or_else(|| domain.scales().iter().map(|scale| FIRST_RADIUS * scale).collect());
    let unit = Ellipsoid::ball(&centre, &first, 1.0);
    let radii = |wanted: fn(Verdict) -> bool| {
        let runs = data.runs().filter(move |(_, verdict)| wanted(*verdict));
        runs.map(|(run, _)| unit.value(domain, run.initial_state()).sqrt())
    };
    let nearest_lost = radii(Verdict::is_lost).fold(f64::INFINITY, f64::min);
    let farthest_returned = radii(|verdict| verdict == Verdict::Returned).fold(0.0, f64::max);
    let limit = (LAST_RADIUS.powi(2) * unit.level_within(domain)).sqrt().max(1.0);
    // A return from far off, as from a poor guess, vouches for that direction only.
    let ambition =
        ADVANCE.powi(data.next_stage() as i32).min(ADVANCE * farthest_returned).clamp(1.0, limit);
    let radius = ambition.min(nearest_lost / RETREAT).max(1e-3);

    // Few runs are staked until one has returned. Opposite pairs see both sides.
    let pairs = if any_returned { context.space.dimension().div_ceil(2) } else { 1 };
    let mut rng = context.rng("opening");
    let mut states = Vec::new();
    for _ in 0..pairs {
        let start = unit.at_fraction(radius, &mut rng);
        states.extend(
            start
                .iter()
                .zip(&centre)
                .map(|(value, centre)| 2.0 * centre - value)
                .chain(start.iter().copied()),
        );
    }
    for (value, axis) in states.iter_mut().zip(domain.axes().iter().cycle()) {
        *value = axis
            .wrap(*value)
            .clamp(axis.low + 1e-3 * axis.width(), axis.high - 1e-3 * axis.width());
    }
    context.settings.restrict(&mut states);
    Ok(states
        .chunks_exact(centre.len())
        .map(|state| Start { state: state.to_vec(), risk: None })
        .collect())
}
