//! How far in the data go: to the equilibrium, or only to an inner set.

use super::learned::LearnedPlant;
use crate::learn::verdict::{END, peak_distance};
use crate::proof::InnerSet;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_ode::Run;
use roa_sim::{AtFace, Ellipsoid, integrate};

/// Runs have reached the equilibrium within this share of the frame, or within the noise if that is more.
/// Tuned: less asks for longer runs, and more would claim convergence across a gap that could hide a limit cycle.
const ARRIVED: f64 = 0.01;
/// A run within this many noise floors has not stalled: correlated noise survives smoothing. Tuned.
const STALL_FLOORS: f64 = 2.2;
/// Nor has one within this share of the frame, where a clean run shows the equilibrium's own error. Tuned.
const LEAST_STALL: f64 = 0.3 * ARRIVED;
/// A run that ends further out than this share of its own peak is slow, and has not stuck near rest. Tuned.
const NEAR_REST: f64 = 0.25;
/// A stall is judged on this last share of a run, against as many samples from the start of `LATE`. Tuned.
const LAST: f64 = 0.1;
/// The share of a run over which it must keep closing in: three times `LAST`, so that a gap lies between the two.
const LATE: f64 = 0.3;
/// With fewer samples than this, `LAST` is under three of them.
const FEWEST_SAMPLES: usize = 30;
/// A run that keeps this share of its distance has stopped closing in. Tuned: less takes light damping for a stall.
const NO_PROGRESS: f64 = 0.98;
/// So has one whose distance the field predicts to be smaller by this share of it. Tuned.
const SHORTFALL: f64 = 0.5;
/// This many equal readings are a rig that has stuck. A coarse sensor repeats fewer at a turning point. Tuned.
const FROZEN: usize = 20;
/// The next run may stick further out than any so far, so the inner set has this many times their level. Tuned.
const STALL_MARGIN: f64 = 2.0;
/// V is asked to fall down to this share of the nearest state's level, so that the claim reaches the data. Tuned.
const UNSEEN: f64 = 0.7;
/// The innermost motion is that of one in this many moving states, and this many more, so that a short log has enough to fit.
const INNERMOST: (usize, usize) = (5, 60);
/// The states nearest the equilibrium, among which V is least. More would only cost time.
const NEAREST: usize = 2000;
/// The probes, for each state, of the ellipsoid that the inner set must hold.
const PROBES: usize = 500;
/// They lie at this many times its radius, since V may be higher between them.
const PROBE_RADIUS: f64 = 1.01;

/// What the ends of the runs show.
pub(super) struct Approach {
    /// Whether a run came to the equilibrium, and none stuck or chattered short of it.
    pub arrives: bool,
    /// A batch of the states at which runs stuck or chattered.
    stalled: Vec<f64>,
    /// A batch of the fifth of the states that are nearest to the equilibrium, those at rest apart.
    pub innermost: Vec<f64>,
    /// A batch of the states that are nearest of all.
    nearest: Vec<f64>,
}

impl Approach {
    /// `runs` are those that were not lost.
    pub fn new(learned: &LearnedPlant, runs: &[&Run]) -> Self {
        let (domain, equilibrium) = (&learned.domain, &learned.fit.equilibrium[..]);
        let frame = domain.length(learned.fit.scales());
        let floor =
            (STALL_FLOORS * domain.length(&learned.fit.identified.noise)).max(LEAST_STALL * frame);
        let reached = floor.max(ARRIVED * frame);
        let remaining = |run: &Run| learned.distance(run.tail(END));
        let stalled =
            runs.iter().filter(|run| remaining(run) > floor && has_stalled(learned, run, floor));
        let frozen = runs
            .iter()
            .filter_map(|run| last_motion(run))
            .filter(|states| learned.distance(states) > floor);
        let stalled: Vec<f64> =
            stalled.map(|run| run.tail(LAST)).chain(frozen).flatten().copied().collect();

        let states = runs
            .iter()
            .flat_map(|run| run.smooth.samples())
            .map(|(_, state)| (domain.distance(state, equilibrium), state));
        let mut ranked: Vec<(f64, &[f64])> = states.collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let batch = |part: &[(f64, &[f64])]| {
            part.iter().flat_map(|(_, state)| *state).copied().collect::<Vec<f64>>()
        };
        let moving = &ranked[ranked.partition_point(|(distance, _)| *distance <= reached)..];
        Self {
            arrives: stalled.is_empty() && runs.iter().any(|run| remaining(run) <= reached),
            stalled,
            innermost: batch(&moving[..moving.len().min(moving.len() / INNERMOST.0 + INNERMOST.1)]),
            nearest: batch(&ranked[..ranked.len().min(NEAREST)]),
        }
    }

    /// The smallest level of `shape` at which a claim could end.
    pub fn least_level(&self, learned: &LearnedPlant, shape: &Ellipsoid) -> f64 {
        let values = |states: &[f64]| {
            states
                .chunks_exact(learned.fit.equilibrium.len())
                .map(|state| shape.value(&learned.domain, state))
                .collect::<Vec<f64>>()
        };
        let unseen = UNSEEN * values(&self.nearest).into_iter().fold(f64::INFINITY, f64::min);
        values(&self.stalled).into_iter().map(|value| STALL_MARGIN * value).fold(unseen, f64::max)
    }

    /// The inner set that holds `exempt`, in which V was not asked to fall, and reaches the data.
    pub fn inner_set(&self, learned: &LearnedPlant, exempt: &Ellipsoid) -> InnerSet {
        let rng = &mut StdRng::seed_from_u64(0);
        let mut held: Vec<f64> = (0..PROBES * exempt.centre().len())
            .flat_map(|_| exempt.at_fraction(PROBE_RADIUS, rng))
            .collect();
        held.extend(exempt.uniform(PROBES, rng));
        let mut nearest = self.nearest.clone();
        learned.domain.wrap(&mut held);
        learned.domain.wrap(&mut nearest);
        InnerSet { held, nearest }
    }
}

/// The last tenth of the motion of a run whose readings then freeze. Smooth decay never stops dead, so
/// the rig has stuck, and could have done so anywhere in that last cycle.
fn last_motion(run: &Run) -> Option<&[f64]> {
    let (samples, dimension) = (&run.samples, run.samples.dimension());
    let differs = |&at: &usize| {
        (0..dimension).any(|i| run.measured[i] && samples.state(at)[i] != samples.end()[i])
    };
    let stop =
        (0..samples.count()).rfind(differs).filter(|stop| stop + FROZEN < samples.count())?;
    Some(&run.smooth.states()[(stop - stop / 10) * dimension..(stop + 1) * dimension])
}

/// Whether a run that came most of the way in then stopped closing in, though the field says it should go on.
fn has_stalled(learned: &LearnedPlant, run: &Run, floor: f64) -> bool {
    let (domain, count) = (&learned.domain, run.smooth.count());
    let distance = |states: &[f64]| learned.distance(states);
    let (last, late) = (run.tail(LAST), run.tail(LATE));
    let peak = peak_distance(run, domain, &learned.fit.equilibrium);
    if count < FEWEST_SAMPLES || distance(last) > NEAR_REST * peak {
        return false;
    }
    let from = count - late.len() / domain.dimension();
    let predicted = integrate(
        &learned.plant,
        domain,
        run.smooth.state(from),
        &run.smooth.times()[from..],
        AtFace::Continue,
    );
    let expected = predicted.map_or(f64::INFINITY, |run| {
        distance(
            &run.trajectory.states()[run.trajectory.states().len().saturating_sub(last.len())..],
        )
    });
    distance(last) > NO_PROGRESS * distance(&late[..last.len()])
        || distance(last) - expected > floor.max(SHORTFALL * distance(last))
}
