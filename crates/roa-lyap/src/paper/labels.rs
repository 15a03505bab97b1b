//! What the runs say about the region: labelled states, and pairs over which V should fall.

use roa_sim::{Domain, Ellipsoid, Trajectory};

/// A run's states are kept this far apart, in half-ranges, so that slow stretches do not outvote fast ones.
const SPACING: f64 = 0.02;
/// A pair spans the time in which the log of the squared distance typically falls by this much.
/// Over less, noise hides the fall.
const PAIR_DECAY: f64 = 0.2;

/// A pair's states are at least this many radii of the noise floor apart, or noise decides their order.
const CLEAR_MOVE: f64 = 0.5;

/// The most samples searched for such a move, which keeps the cost linear in a run that stalls.
const SEARCH: usize = 200;

/// Labelled states, as batches.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    pub(super) stable: Vec<f64>,
    /// The starts of the runs that did not return, and the states that those runs passed.
    pub(super) unstable: Vec<f64>,
    pub(super) passed: Vec<f64>,
    /// Each pair's first state, its last, and one between them.
    pub(super) earlier: Vec<f64>,
    pub(super) later: Vec<f64>,
    pub(super) between: Vec<f64>,
}

impl Labels {
    /// Labels from the smoothed runs that returned, the starts of those that did not, and
    /// the states that the latter `passed`, which are known only through the noise.
    ///
    /// Motion within `floor`, around the equilibrium, is taken to be noise.
    pub fn new(
        domain: &Domain,
        floor: &Ellipsoid,
        stable: &[&Trajectory],
        unstable: &[f64],
        passed: &[f64],
    ) -> Self {
        let decays = stable.iter().filter_map(|run| decay_rate(domain, floor, run));
        let usual = roa_math::median(decays.filter(|&decay| decay > 0.0));
        let span = usual.map_or(0.0, |decay| PAIR_DECAY / decay);

        let mut labels =
            Self { unstable: unstable.to_vec(), passed: passed.to_vec(), ..Self::default() };
        for run in stable {
            labels.add_stable(domain, floor, run, span);
        }
        labels
    }

    fn add_stable(&mut self, domain: &Domain, floor: &Ellipsoid, run: &Trajectory, span: f64) {
        let moving = |state: &[f64]| floor.value(domain, state) > floor.level();
        let radii =
            floor.reach().into_iter().zip(domain.scales()).map(|(reach, scale)| reach / scale);
        let clear = CLEAR_MOVE * radii.fold(0.0, f64::max);
        let mut last: Option<&[f64]> = None;
        for (now, (time, state)) in run.samples().enumerate() {
            if last.is_some_and(|last| !moving(state) || domain.distance(state, last) < SPACING) {
                continue;
            }
            last = Some(state);
            self.stable.extend_from_slice(state);
            let moved = |&later: &usize| domain.distance(state, run.state(later)) > clear;
            let earliest = run.times().partition_point(|&later| later <= time + span);
            let Some(later) = (earliest..run.count()).take(SEARCH).find(moved) else { continue };
            if moving(state) && moving(run.state(later)) {
                // Training takes every lag in turn, so that V follows each swing of a slow decay.
                let shortest = (now + 1..later).take(SEARCH).find(moved).unwrap_or(later);
                let between = shortest + self.earlier.len() / state.len() % (later + 1 - shortest);
                self.earlier.extend_from_slice(state);
                self.between.extend_from_slice(run.state(between));
                self.later.extend_from_slice(run.state(later));
            }
        }
    }
}

/// How fast the log of a run's squared distance from the centre of `floor` falls, by least squares
/// on its samples outside. There is none with fewer than three such samples.
pub fn decay_rate(domain: &Domain, floor: &Ellipsoid, run: &Trajectory) -> Option<f64> {
    let moving = run.samples().filter(|(_, state)| floor.value(domain, state) > floor.level());
    let points: Vec<(f64, f64)> = moving
        .map(|(time, state)| (time, 2.0 * domain.distance(state, floor.centre()).ln()))
        .collect();
    let middle = points.iter().map(|(time, _)| time).sum::<f64>() / points.len() as f64;
    let spread: f64 = points.iter().map(|(time, _)| (time - middle).powi(2)).sum();
    let fall: f64 = points.iter().map(|(time, log)| (middle - time) * (log - points[0].1)).sum();
    (points.len() >= 3).then_some(fall / spread)
}
