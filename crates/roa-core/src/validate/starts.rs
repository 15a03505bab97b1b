//! The starts that test a region: uniform ones, and ones aimed at where it is weakest.

use crate::{Evidence, LearnSettings, Model, Protocol};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use roa_lyap::growth::Edge;
use roa_sim::Experiment;

/// Candidates drawn at a time, and the most draws, in search of starts that the rig can do.
/// Three million in all find a hundred starts in a set that is 1 in 30,000 of the ranges.
const DRAWS: (usize, usize) = (1 << 14, 200);
/// Keeps these starts and seeds apart from those that learning draws from the same seed.
const STREAM: u64 = 0x7661_6c69_6461_7465;
/// Aimed starts lie this share of the way to the edge, where a run does not linger too long to be judged.
const NEAR_EDGE: f64 = 0.98;
/// The weakest places that come before the axes. They are few, so that a small count reaches the axes too.
const WEAKEST: usize = 8;
/// Aimed starts lie apart by this share of their distance from the equilibrium, or all would test one weak place.
const APART: f64 = 0.1;
/// A run lasts this many of the slowest time constants. The mode itself needs 5 to shrink to 1%, and
/// the rest is for a start that lingers near the edge. Tuned.
const TIME_CONSTANTS: f64 = 30.0;
/// Its length when no linear mode gives a time scale. It is arbitrary: too short a run is undecided.
const UNSCALED_HORIZON: f64 = 1000.0;
/// The samples in the fastest time constant, which are 25 in a period of that frequency.
const FASTEST_SAMPLES: f64 = 4.0;
/// The bounds on a run's samples: enough that a verdict's last 5% are 15 of them, and a cap for stiff systems.
const SAMPLES: [f64; 2] = [300.0, 10_000.0];

impl Model {
    /// Experiments from `inside` uniform states of the region and `outside` uniform states around it.
    ///
    /// They keep to the settings' start ranges, and there are fewer only if such states are all but absent.
    /// Without a protocol, runs last long enough for the slowest mode to die out.
    pub fn trials(
        &self,
        settings: &LearnSettings,
        inside: usize,
        outside: usize,
    ) -> Vec<Experiment> {
        let mut rng = StdRng::seed_from_u64(settings.seed ^ STREAM);
        let mut starts = match settings.start_ranges.iter().any(Option::is_some) {
            true => self.draw(settings, true, inside, &mut rng),
            false => self.uniform(inside, rng.next_u64()),
        };
        starts.extend(self.draw(settings, false, outside, &mut rng));
        let protocol = settings.protocol.unwrap_or_else(|| self.protocol());
        let starts = starts.chunks_exact(self.domain().dimension());
        starts.map(|start| protocol.experiment(start.to_vec(), &mut rng)).collect()
    }

    /// Up to `count` experiments from just inside the edge: where V falls least under the model, and on
    /// each axis. With many states, uniform starts never come near such places.
    pub fn edge_trials(&self, settings: &LearnSettings, count: usize) -> Vec<Experiment> {
        let Some(system) = self.system().filter(|_| count > 0) else { return Vec::new() };
        let (centre, edge) =
            (self.equilibrium(), Edge::new(&system, self.lyapunov(), settings.seed));
        let mut starts: Vec<Vec<f64>> = Vec::new();
        let weakest = edge.weakest(self.level());
        for (places, most) in
            [(&weakest, WEAKEST), (&edge.on_axes(self.level()), count), (&weakest, count)]
        {
            for place in places.chunks_exact(centre.len()) {
                let mut start: Vec<f64> =
                    place.iter().zip(centre).map(|(x, at)| at + NEAR_EDGE * (x - at)).collect();
                settings.restrict(&mut start);
                let apart = APART * self.domain().distance(&start, centre);
                if starts.len() < most.min(count)
                    && apart > 0.0
                    && starts.iter().all(|other| self.domain().distance(other, &start) > apart)
                    && self.contains(&start)[0]
                {
                    starts.push(start);
                }
            }
        }
        let rng = &mut StdRng::seed_from_u64(!(settings.seed ^ STREAM));
        let protocol = settings.protocol.unwrap_or_else(|| self.protocol());
        starts.into_iter().map(|start| protocol.experiment(start, rng)).collect()
    }

    /// A state of a sampled region that does not return under the model's own field, if a search finds one.
    pub(super) fn counterexample(&self) -> Option<Vec<f64>> {
        let system = (self.evidence() == Evidence::Sampled).then(|| self.system())??;
        let places = Edge::new(&system, self.lyapunov(), 0).weakest(self.level());
        let fates =
            places.chunks_exact(self.domain().dimension()).zip(self.returns_unaided(&places));
        // In a batch, a long run may have taken the fate of another.
        let is_lost =
            |place: &[f64]| self.contains(place)[0] && self.returns_unaided(place) == [Some(false)];
        let mut lost = fates.filter(|(_, fate)| *fate == Some(false)).map(|(place, _)| place);
        lost.find(|place| is_lost(place)).map(<[f64]>::to_vec)
    }

    /// Up to `count` uniform starts that the rig can do, from `inside` the region or from outside it.
    fn draw(
        &self,
        settings: &LearnSettings,
        inside: bool,
        count: usize,
        rng: &mut StdRng,
    ) -> Vec<f64> {
        let axes = self.domain().axes();
        let mut starts = Vec::new();
        for _ in 0..DRAWS.1 {
            if starts.len() >= count * axes.len() {
                break;
            }
            let mut probes = self.domain().uniform(DRAWS.0, rng);
            let ranges = settings.start_ranges.iter().zip(axes).cycle();
            for (value, (range, axis)) in probes.iter_mut().zip(ranges) {
                if let Some([low, high]) = range {
                    *value = low + (high - low) * (*value - axis.low) / axis.width();
                }
            }
            let pairs = probes.chunks_exact(axes.len()).zip(self.contains(&probes));
            starts.extend(pairs.filter(|(_, is)| *is == inside).flat_map(|(state, _)| state));
        }
        starts.truncate(count * axes.len());
        starts
    }

    /// Runs long enough for the slowest mode, sampled finely enough for the fastest mode.
    fn protocol(&self) -> Protocol {
        let linear = self.linearisation().filter(|linear| linear.is_stable());
        let horizon =
            linear.as_ref().map_or(UNSCALED_HORIZON, |linear| TIME_CONSTANTS / linear.decay_rate());
        let samples =
            linear.map_or(0.0, |linear| FASTEST_SAMPLES * horizon * linear.fastest_rate());
        Protocol { budget: 0, dt: horizon / samples.clamp(SAMPLES[0], SAMPLES[1]).round(), horizon }
    }
}
