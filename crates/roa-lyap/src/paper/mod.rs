//! The region of attraction from labelled runs: section II-B of Mehrjou, Iannelli and Schölkopf,
//! "Learning Dynamical Systems using Local Stability Priors".
//!
//! The result is a classifier of the runs that were seen, not a certificate.

mod cloud;
mod labels;

use rand::Rng;
use roa_nn::{Loss, Network, Observer, Optimiser};
use roa_sim::{Domain, Ellipsoid};

use crate::neural::{Neural, NeuralError, Quantity, Sampled, Structure, TINY, embed};
use cloud::Cloud;
pub use labels::{Labels, decay_rate};

/// The paper's α: the gap reaches this many times the level, until a run is lost.
const GROWTH_FACTOR: f64 = 3.0;
/// From then on the gap adds this share to the volume, since with α most runs are lost.
const GAP_SHARE: f64 = 0.3;
/// The states of the gap from which each start is chosen.
const CANDIDATES: usize = 20;
/// The hidden layers and the outputs of v, in V = |v(x) - v(x*)|² + δ |d|².
const LAYERS: [usize; 3] = [32, 32, 8];
/// The δ that keeps V positive without bearing on its shape.
const DELTA: f64 = 1e-3;
/// The level that training aims for, where v is of a size that suits a network. Following c
/// instead would let the scale of V drift.
const AIM: f64 = 0.3;
/// How far log V should be from the level's at a labelled state.
const LABEL_MARGIN: f64 = 0.1;
/// Stable states weigh this much more than unstable ones, because few of them are near the edge.
const STABLE_WEIGHT: f64 = 4.0;
/// How much log V should fall over a pair, and the weight λ of that against the labels.
const PAIR_MARGIN: f64 = 0.01;
const PAIR_WEIGHT: f64 = 5.0;
/// A weak pull towards the last shape keeps V from folding where there are no runs.
const PULL: f64 = 0.005;
/// The share of pairs in the set that may rise, since noise makes some do so under any V.
const RISES: f64 = 0.04;
/// So may this many more, or chance would decide while there are few pairs.
const CHANCE_RISES: f64 = 3.0;
/// The share of the lost runs' states that may lie in the set, since noise moves some across its edge.
const STRAYS: f64 = 0.02;
/// How far the level's log stays below that of V at every unstable start.
const CLEARANCE: f64 = 0.02;
/// The states on which V is pretrained, and held to its last shape.
const SHAPE_STATES: usize = 2048;
/// Enough steps to match a quadratic to a few percent.
const PRETRAINING_STEPS: usize = 800;
/// Adam's rate and batch.
const RATE: f64 = 0.01;
const BATCH: usize = 128;

/// The estimate {V <= c} within the ranges.
#[derive(Debug, Clone)]
pub struct LevelSet {
    domain: Domain,
    lyapunov: Neural,
    level: f64,
    seen: Labels,
    cloud: Cloud,
}

impl LevelSet {
    /// Step 1: pretrains V to the quadratic of a region that is taken to be safe (eq. 5).
    pub fn pretrained(
        domain: &Domain,
        safe: &Ellipsoid,
        rng: &mut impl Rng,
    ) -> Result<Self, NeuralError> {
        let mut set = Self::untrained(domain, safe, rng)?;
        let states = set.cloud.spread(SHAPE_STATES);
        let scale = set.level / safe.level();
        let quadratic = |state: &[f64]| scale * safe.value(domain, state);
        let targets: Vec<f64> = states.chunks(domain.dimension()).map(quadratic).collect();
        let loss = set.shape_loss(&states, &targets).in_batches_of(2 * BATCH);
        set.train(&[loss], PRETRAINING_STEPS, rng, roa_nn::UNOBSERVED);
        Ok(set)
    }

    /// The random network from which [`Self::pretrained`] starts.
    pub fn untrained(
        domain: &Domain,
        safe: &Ellipsoid,
        rng: &mut impl Rng,
    ) -> Result<Self, NeuralError> {
        let embedding = embed(domain, safe.centre(), &domain.scales())?;
        let network = Network::new(&[&[embedding.width()], &LAYERS[..]].concat(), rng)?;
        let lyapunov = Neural::new(embedding, Structure::Additive, DELTA, network)?;
        let mut cloud = Cloud::new(domain, safe.centre(), rng);
        cloud.rank(&lyapunov);
        Ok(Self { domain: domain.clone(), lyapunov, level: AIM, seen: Labels::default(), cloud })
    }

    /// V.
    pub fn lyapunov(&self) -> &Neural {
        &self.lyapunov
    }

    /// The level c.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The volume, in the user's units.
    pub fn volume(&self) -> f64 {
        self.cloud.volume_below(self.level)
    }

    /// Step 2: the level up to which the gap reaches.
    fn gap_level(&self) -> f64 {
        let widest = GROWTH_FACTOR * self.level;
        let modest = self.cloud.level_of((1.0 + GAP_SHARE) * self.volume());
        if !self.seen.unstable.is_empty() && modest > self.level {
            modest.min(widest)
        } else {
            widest
        }
    }

    /// The volume of the gap.
    pub fn gap_volume(&self) -> f64 {
        self.cloud.volume_below(self.gap_level()) - self.volume()
    }

    /// Step 3: a batch of `count` states of the gap, or none if it is empty.
    ///
    /// They are spread out, and nearer to a run that returned than to one that did not where
    /// possible. Uniform ones crowd where V is flat, which is just outside the known edge.
    pub fn sample_gap(&self, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        let (domain, seen) = (&self.domain, &self.seen);
        let nearest = |state: &[f64], batch: &[f64]| {
            let distances = batch.chunks(state.len()).map(|other| domain.distance(state, other));
            distances.fold(f64::INFINITY, f64::min)
        };
        let hopeful = |state: &[f64]| {
            nearest(state, &seen.stable)
                <= nearest(state, &seen.passed).min(nearest(state, &seen.unstable))
        };
        let drawn = self.cloud.draw(self.level..self.gap_level(), CANDIDATES * count, rng);
        let mut candidates: Vec<_> =
            drawn.chunks(domain.dimension()).map(|state| (hopeful(state), state)).collect();
        let mut starts = Vec::new();
        for _ in 0..count {
            let merit = |index: &usize| {
                (candidates[*index].0, nearest(candidates[*index].1, &starts).to_bits())
            };
            let Some(best) = (0..candidates.len()).max_by_key(merit) else { break };
            starts.extend_from_slice(candidates.swap_remove(best).1);
        }
        starts
    }

    /// A batch of `count` uniform states of the set, or none if it is empty.
    pub fn sample(&self, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        self.cloud.draw(0.0..self.level, count, rng)
    }

    /// Steps 4 and 5: reshapes V around `centre` to fit the labels, in `steps` of Adam, and then sets the level.
    pub fn grow(
        &mut self,
        centre: &[f64],
        labels: &Labels,
        steps: usize,
        rng: &mut impl Rng,
        observer: &dyn Observer,
    ) -> Result<(), NeuralError> {
        self.lyapunov = self.lyapunov.around(centre)?;
        self.cloud = Cloud::new(&self.domain, centre, rng);
        self.seen = labels.clone();
        self.train(&self.losses(labels), steps, rng, observer);
        self.level = self.line_search(labels);
        Ok(())
    }

    /// Eq. 6 and 7, as hinges on log V with both classes weighted alike.
    fn losses(&self, labels: &Labels) -> Vec<Loss<'static>> {
        let sampled = |states| Sampled::at(&self.lyapunov, Quantity::Logarithm, states);
        let edge = AIM.ln();
        let class = |states, label: f64| {
            let log = sampled(states);
            Loss::mean(log.rows(), move |tape| {
                (label * (log.on(tape).value - edge) + LABEL_MARGIN).relu()
            })
        };
        let (earlier, later) = (sampled(&labels.earlier), sampled(&labels.between));
        let decrease = Loss::mean(earlier.rows(), move |tape| {
            (later.on(tape).value - earlier.on(tape).value + PAIR_MARGIN).relu()
        });
        let states = self.cloud.spread(SHAPE_STATES);
        // Until a run is lost, the whole shape sinks with the stable states. Held in place, it would
        // become a wall just beyond them, and leave the next gap no room.
        let highest = self.values(&labels.stable).into_iter().fold(AIM, f64::max);
        let sinking = if labels.unstable.is_empty() { AIM / highest } else { 1.0 };
        let last: Vec<f64> = self.values(&states).iter().map(|value| sinking * value).collect();
        let pull = self.shape_loss(&states, &last);
        let losses = [
            class(&labels.stable, 1.0).times(STABLE_WEIGHT),
            class(&labels.unstable, -1.0).times(0.5),
            class(&labels.passed, -1.0).times(0.5),
            decrease.times(PAIR_WEIGHT),
            pull.times(PULL),
        ];
        losses.into_iter().map(|loss| loss.in_batches_of(BATCH)).collect()
    }

    /// V at each of a batch of states.
    pub fn values(&self, states: &[f64]) -> Vec<f64> {
        self.lyapunov.function().values(states)
    }

    fn shape_loss(&self, states: &[f64], targets: &[f64]) -> Loss<'static> {
        let log = Sampled::at(&self.lyapunov, Quantity::Logarithm, states);
        let targets: Vec<f64> = targets.iter().map(|target| (target + TINY).ln()).collect();
        Loss::mean(log.rows(), move |tape| (log.on(tape).value - tape.read_one(&targets)).square())
    }

    fn train(
        &mut self,
        losses: &[Loss],
        steps: usize,
        rng: &mut impl Rng,
        observer: &dyn Observer,
    ) {
        self.lyapunov.train(losses, &[Optimiser::annealed(steps, RATE)], rng.next_u64(), observer);
        self.cloud.rank(&self.lyapunov);
    }

    /// The largest level that is below every unstable start, is reached by a stable one, and under
    /// which nearly all pairs fall.
    fn line_search(&self, labels: &Labels) -> f64 {
        let lowest_unstable =
            self.values(&labels.unstable).into_iter().fold(f64::INFINITY, f64::min);
        let highest_stable = self.values(&labels.stable).into_iter().reduce(f64::max);
        let mut passed = self.values(&labels.passed);
        passed.sort_by(f64::total_cmp);
        let few_passed = passed.get((STRAYS * passed.len() as f64) as usize).copied();
        let ceiling = (lowest_unstable * (-CLEARANCE).exp())
            .min(highest_stable.unwrap_or(self.level))
            .min(few_passed.unwrap_or(f64::INFINITY));

        let mut pairs: Vec<_> =
            self.values(&labels.earlier).into_iter().zip(self.values(&labels.later)).collect();
        pairs.retain(|&(earlier, _)| earlier <= ceiling);
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rises = |pair: &(f64, f64)| usize::from(!(pair.1 < pair.0));
        let (mut level, mut rising) = (ceiling, pairs.iter().map(rises).sum::<usize>());
        while rising as f64 > RISES * pairs.len() as f64 + CHANCE_RISES
            && let Some(highest) = pairs.pop()
        {
            rising -= rises(&highest);
            level = highest.0.next_down();
        }
        level.max(TINY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn the_growth_loss_has_the_right_gradient() {
        let domain = Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap();
        let safe = Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.01);
        let [stable, unstable, passed, earlier, between] =
            [0, 1, 2, 3, 4].map(|seed| domain.quasi_random(20, seed));
        let labels = Labels { stable, unstable, passed, earlier, between, later: Vec::new() };
        let set = LevelSet::untrained(&domain, &safe, &mut StdRng::seed_from_u64(0)).unwrap();
        let error = roa_nn::gradient_error(&[set.lyapunov.network().clone()], &set.losses(&labels));
        assert!(error < 1e-2, "{error}");
    }
}
