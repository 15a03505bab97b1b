//! How far in the data go: to the equilibrium, or only to an inner set.

use super::belief::Belief;
use crate::learn::record::Record;
use crate::learn::verdict::{distance_from, length};
use crate::proof::InnerLevel;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::Lyapunov;
use roa_sim::{AtFace, Ellipsoid, integrate};

/// Runs have reached the equilibrium within this share of the frame, or within the noise if that is more.
const ARRIVED: f64 = 0.01;
/// A run that stalls further out than this share of its own peak has not stuck near rest.
const NEAR_REST: f64 = 0.25;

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
    /// `records` are the runs that were not lost.
    pub fn new(belief: &Belief, records: &[&Record]) -> Self {
        let (domain, equilibrium) = (&belief.domain, &belief.equilibrium[..]);
        let in_ranges = |sizes: &[f64]| length(domain, sizes);
        // Correlated noise survives smoothing, and must not pass for a stall.
        let floor = (2.2 * in_ranges(&belief.identified.noise))
            .max(0.3 * ARRIVED * in_ranges(&belief.scales));
        let reached = floor.max(ARRIVED * in_ranges(&belief.scales));
        let remaining = |record: &Record| distance_from(domain, record.tail(0.05), equilibrium);
        let stalled = records
            .iter()
            .filter(|record| remaining(record) > floor && has_stalled(belief, record, floor));
        let frozen = records
            .iter()
            .filter_map(|record| last_motion(record))
            .filter(|states| distance_from(domain, states, equilibrium) > floor);
        let stalled: Vec<f64> =
            stalled.map(|record| record.tail(0.1)).chain(frozen).flatten().copied().collect();

        let states = records
            .iter()
            .flat_map(|record| record.smooth.samples())
            .map(|(_, state)| (domain.distance(state, equilibrium), state));
        let mut ranked: Vec<(f64, &[f64])> = states.collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let batch = |part: &[(f64, &[f64])]| {
            part.iter().flat_map(|(_, state)| *state).copied().collect::<Vec<f64>>()
        };
        let moving = &ranked[ranked.partition_point(|(distance, _)| *distance <= reached)..];
        Self {
            arrives: stalled.is_empty()
                && records.iter().any(|record| remaining(record) <= reached),
            stalled,
            innermost: batch(&moving[..moving.len().min(moving.len() / 5 + 60)]),
            nearest: batch(&ranked[..ranked.len().min(2000)]),
        }
    }

    /// The smallest level of `shape` at which a claim could end.
    pub fn least_level(&self, belief: &Belief, shape: &Ellipsoid) -> f64 {
        let values = |states: &[f64]| {
            states
                .chunks_exact(belief.equilibrium.len())
                .map(|state| shape.value(&belief.domain, state))
                .collect::<Vec<f64>>()
        };
        let unseen = 0.7 * values(&self.nearest).into_iter().fold(f64::INFINITY, f64::min);
        // The next run may stick a little further out than any so far.
        values(&self.stalled).into_iter().map(|value| 2.0 * value).fold(unseen, f64::max)
    }

    /// The inner set that holds `exempt`, in which V was not asked to fall, and reaches the data.
    pub fn inner_set(&self, belief: &Belief, exempt: &Ellipsoid) -> InnerSet {
        let rng = &mut StdRng::seed_from_u64(0);
        let mut held: Vec<f64> =
            (0..500 * exempt.centre().len()).flat_map(|_| exempt.at_fraction(1.01, rng)).collect();
        held.extend(exempt.uniform(500, rng));
        let mut nearest = self.nearest.clone();
        belief.domain.wrap(&mut held);
        belief.domain.wrap(&mut nearest);
        InnerSet { held, nearest }
    }
}

/// The last tenth of the motion of a run whose readings then freeze. Smooth decay never stops dead, so
/// the rig has stuck, and could have done so anywhere in that last swing.
fn last_motion(record: &Record) -> Option<&[f64]> {
    /// Fewer equal readings than this are a turning point.
    const FROZEN: usize = 20;
    let (samples, dimension) = (&record.samples, record.samples.dimension());
    let differs = |&at: &usize| {
        (0..dimension).any(|i| record.measured[i] && samples.state(at)[i] != samples.end()[i])
    };
    let stop =
        (0..samples.count()).rfind(differs).filter(|stop| stop + FROZEN < samples.count())?;
    Some(&record.smooth.states()[(stop - stop / 10) * dimension..(stop + 1) * dimension])
}

/// Whether a run that came most of the way in then stopped closing in, though the field says it should go on.
fn has_stalled(belief: &Belief, record: &Record, floor: f64) -> bool {
    let (domain, count) = (&belief.domain, record.smooth.count());
    let distance = |states: &[f64]| distance_from(domain, states, &belief.equilibrium);
    let (last, late) = (record.tail(0.1), record.tail(0.3));
    let peak = record
        .smooth
        .samples()
        .map(|(_, state)| domain.distance(state, &belief.equilibrium))
        .fold(0.0, f64::max);
    if count < 30 || distance(last) > NEAR_REST * peak {
        return false;
    }
    let from = count - late.len() / domain.dimension();
    let predicted = integrate(
        &belief.plant,
        domain,
        record.smooth.state(from),
        &record.smooth.times()[from..],
        AtFace::Continue,
    );
    let expected = predicted.map_or(f64::INFINITY, |run| {
        distance(
            &run.trajectory.states()[run.trajectory.states().len().saturating_sub(last.len())..],
        )
    });
    distance(last) > 0.98 * distance(&late[..last.len()])
        || distance(last) - expected > floor.max(0.5 * distance(last))
}

/// The states that decide where a claim ends.
#[derive(Debug)]
pub(super) struct InnerSet {
    held: Vec<f64>,
    nearest: Vec<f64>,
}

impl InnerLevel for InnerSet {
    fn of(&self, lyapunov: &Lyapunov) -> f64 {
        let value = lyapunov.function();
        let reached = value.values(&self.nearest).into_iter().fold(f64::INFINITY, f64::min);
        value.values(&self.held).into_iter().fold(reached, f64::max)
    }
}
