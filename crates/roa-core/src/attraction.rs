//! Whether an equilibrium attracts at all.

use crate::{Cause, Jacobian};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::growth::System;
use roa_sim::{Ellipsoid, Fate, Field, Linearisation, Plant, Rollouts};

/// Eigenvalues below this share of the field's typical rate are zero, as far as rounding can tell.
const NEGLIGIBLE: f64 = 1e-7;
/// Without a stable linearisation, runs from this share of the ranges must reach a tenth of it, twice over.
const TRIAL_RADIUS: f64 = 0.1;

/// This share of that radius is close enough for a linearisation to hold, and still above rounding.
const CLOSE: f64 = 1e-6;
/// The share of the largest eigenvalue to which the others are known.
const ROUNDING: f64 = 1e-7;

/// The system around an equilibrium that attracts, or why it does not or was not shown to.
///
/// Its local quadratic has a level above zero if only simulation shows that, and no linearisation.
pub(crate) fn judge<'a>(plant: &'a Plant, equilibrium: &[f64]) -> Result<System<'a>, Cause> {
    let (field, domain, linear) =
        (plant as &dyn Field, plant.domain(), plant.linearise(equilibrium));
    let linear = linear.as_ref();
    let (scales, rng) = (domain.scales(), &mut StdRng::seed_from_u64(0));
    let ball = Ellipsoid::ball(equilibrium, &scales, TRIAL_RADIUS);
    let mut sphere = |fraction: f64| -> Vec<f64> {
        let states = (0..32 * scales.len()).map(|_| ball.at_fraction(fraction, rng));
        states.filter(|state| domain.contains(state)).flatten().collect()
    };
    // The inverse of the time in which a state at that radius moves its own distance.
    let pace = |states: &[f64], fraction: f64| {
        let speeds = field
            .rates(states)
            .into_iter()
            .zip(scales.iter().cycle())
            .map(|(rate, scale)| (rate / scale).abs());
        roa_math::quantile(speeds.filter(|speed| speed.is_finite()), 0.9).unwrap_or(0.0)
            / (fraction * TRIAL_RADIUS)
    };
    let typical = pace(&sphere(1.0), 1.0);

    let on_face = domain.axes().iter().zip(equilibrium).any(|(axis, at)| {
        !axis.periodic && (at - axis.low).min(axis.high - at) <= 1e-9 * axis.width()
    });
    if on_face && linear.is_some_and(Linearisation::is_stable) {
        let centre = ball.with_level(1e-8 * ball.level());
        let rollouts =
            Rollouts { tolerance: 1e-10, ..Rollouts::new(domain, &centre, 100.0 / typical) };
        if rollouts.run(field, &sphere(0.01)).iter().any(|rollout| rollout.fate == Fate::Escaped) {
            return Err(Cause::OnFace);
        }
    }

    if let Some(linear) = linear {
        let smooth = governs(linear, field, &sphere(CLOSE), &scales);
        let negligible = if smooth { 0.0 } else { NEGLIGIBLE * typical };
        if linear.decay_rate() > negligible
            && let Some(system) = System::new(field, domain, linear)
        {
            return Ok(system);
        } else if linear.decay_rate() < -negligible.max(ROUNDING * linear.fastest_rate()) {
            return Err(match has_kink(plant, equilibrium) {
                true => Cause::NotShownToAttract(Jacobian::OneSided, None),
                false => Cause::Unstable,
            });
        }
    }

    let inner = ball.with_level(ball.level() * 1e-2);
    let horizon = 1e4 / pace(&sphere(0.1), 0.1);
    // The fate that speaks most against the equilibrium.
    let trial = |starts: Vec<f64>, level: f64, horizon: f64| {
        let target = ball.with_level(level);
        let rollouts = Rollouts {
            tolerance: 1e-10,
            max_steps: 200_000,
            ..Rollouts::new(domain, &target, horizon)
        };
        if !horizon.is_normal() || starts.is_empty() {
            return Fate::Undecided;
        }
        let runs = rollouts.run(field, &starts);
        let mut worst_first =
            [Fate::Escaped, Fate::Failed, Fate::Settled, Fate::Undecided].into_iter();
        worst_first.find(|fate| runs.iter().any(|run| run.fate == *fate)).unwrap_or(Fate::Returned)
    };
    // The second trial catches a small cycle or a weak repeller that the first would step over.
    let nearer = sphere(0.02);
    let (close_horizon, close_level) = (1e4 / pace(&nearer, 0.02), ball.level() * 1e-4);
    let fate = match trial(sphere(0.3), inner.level(), horizon) {
        Fate::Returned if !spirals_in(linear, typical) => trial(nearer, close_level, close_horizon),
        fate => fate,
    };
    let jacobian = match linear {
        _ if fate == Fate::Returned => {
            let (local, damping) = (inner, 0.3);
            return Ok(System {
                field,
                domain,
                local,
                horizon,
                damping,
                uncertainty: None,
                excluded: &[],
            });
        }
        Some(linear) if linear.is_stable() => Jacobian::Narrow,
        Some(_) => Jacobian::Marginal,
        None => Jacobian::NotFinite,
    };
    Err(Cause::NotShownToAttract(jacobian, Some(fate)))
}

/// Whether the rates have a kink at the equilibrium, where no one linearisation holds on all sides.
pub(crate) fn has_kink(field: &Plant, equilibrium: &[f64]) -> bool {
    let (scales, rng) = (field.domain().scales(), &mut StdRng::seed_from_u64(0));
    let ball = Ellipsoid::ball(equilibrium, &scales, CLOSE * TRIAL_RADIUS);
    let states: Vec<f64> =
        (0..32 * scales.len()).flat_map(|_| ball.at_fraction(1.0, rng)).collect();
    let mirrored = states.iter().zip(equilibrium.iter().cycle()).map(|(x, at)| 2.0 * at - x);
    let (here, there) = (field.rates(&states), field.rates(&mirrored.collect::<Vec<_>>()));
    // A smooth rate is odd so close by, to about the square of the distance.
    let size = |state: usize, sign: f64| -> f64 {
        let pairs = here.iter().zip(&there).skip(state).step_by(scales.len());
        pairs.map(|(here, there)| (here + sign * there).abs()).sum()
    };
    (0..scales.len()).any(|state| size(state, 1.0) > 1e-3 * size(state, -1.0))
}

/// Whether the field is its linearisation, to a tenth, at some states close to the equilibrium.
///
/// Its eigenvalues then count however small they are beside the rates further out: a small basin may have a neighbour.
fn governs(linear: &Linearisation, field: &dyn Field, states: &[f64], scales: &[f64]) -> bool {
    let (rates, mut error, mut size) = (field.rates(states), 0.0, 0.0);
    for (state, rate) in states.chunks_exact(scales.len()).zip(rates.chunks_exact(scales.len())) {
        for ((expected, rate), scale) in linear.rate(state).iter().zip(rate).zip(scales) {
            error += (rate - expected).abs() / scale;
            size += expected.abs() / scale;
        }
    }
    error < 0.1 * size
}

/// Whether the slowest mode oscillates. Closing in then takes too many turns to simulate very near the equilibrium.
fn spirals_in(linear: Option<&Linearisation>, typical: f64) -> bool {
    linear.is_some_and(|linear| linear.eigenvalues[0].1.abs() > NEGLIGIBLE * typical)
}
