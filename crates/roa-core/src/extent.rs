//! The size of a model's region, and uniform states in it.

use crate::Model;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::{Frame, Lyapunov};
use roa_sim::{Axis, Domain, Ellipsoid};

/// Probes in one batch: a volume to about a tenth of a percent in two dimensions.
const PROBES: usize = 1 << 16;
/// The most batches drawn in search of uniform states.
const MAX_BATCHES: u64 = 2000;

/// The size of a set.
#[derive(Debug, Clone, PartialEq)]
pub struct Extent {
    /// Its volume, in the user's units.
    pub volume: f64,
    /// The lowest and highest value found of each state. Empty if the set is.
    pub bounds: Vec<[f64; 2]>,
}

/// A simple set around a level set, which probes hit often enough.
enum Envelope {
    Box(Domain),
    Ellipsoid(Ellipsoid),
    /// A box of a frame's coordinates.
    Tilted(Domain, Frame),
}

impl Envelope {
    fn probes(&self, seed: u64) -> Vec<f64> {
        match self {
            Self::Box(domain) => domain.quasi_random(PROBES, seed),
            Self::Ellipsoid(ellipsoid) => {
                ellipsoid.uniform(PROBES, &mut StdRng::seed_from_u64(seed))
            }
            Self::Tilted(window, frame) => {
                frame.backward().values(&window.quasi_random(PROBES, seed))
            }
        }
    }

    fn volume(&self) -> f64 {
        match self {
            Self::Box(domain) => domain.volume(),
            Self::Ellipsoid(ellipsoid) => ellipsoid.volume(),
            Self::Tilted(window, frame) => window.volume() / frame.magnification(),
        }
    }
}

impl Model {
    /// The size of the region, by sampling.
    pub fn extent(&self) -> Extent {
        self.extent.get_or_init(|| self.extent_below(self.level())).clone()
    }

    /// The size of the part of the region where V <= `level`, such as the inner target set.
    pub fn extent_below(&self, level: f64) -> Extent {
        let envelope = self.envelope(level);
        let hits = self.hits(&envelope.probes(0), level);
        let dimension = self.domain().dimension();
        Extent {
            volume: envelope.volume() * (hits.len() / dimension) as f64 / PROBES as f64,
            bounds: bounds(&hits, dimension),
        }
    }

    /// A batch of `count` independent uniform states of the region. There are fewer only if it is empty or all but.
    pub fn uniform(&self, count: usize, seed: u64) -> Vec<f64> {
        let (envelope, wanted) = (self.envelope(self.level()), count * self.domain().dimension());
        let mut rng = StdRng::seed_from_u64(seed);
        let mut states = Vec::new();
        for batch in 0..MAX_BATCHES {
            let probes = match &envelope {
                Envelope::Box(domain) => domain.uniform(PROBES, &mut rng),
                Envelope::Ellipsoid(ellipsoid) => ellipsoid.uniform(PROBES, &mut rng),
                Envelope::Tilted(window, frame) => {
                    frame.backward().values(&window.uniform(PROBES, &mut rng))
                }
            };
            states.extend(self.hits(&probes, self.level()));
            if states.len() >= wanted || (states.is_empty() && batch > 8) {
                break;
            }
        }
        states.truncate(wanted);
        states
    }

    fn hits(&self, probes: &[f64], level: f64) -> Vec<f64> {
        let verdicts = self.contains(probes).into_iter().zip(self.values(probes));
        let pairs = probes.chunks_exact(self.domain().dimension()).zip(verdicts);
        pairs
            .filter(|(_, (inside, value))| *inside && *value <= level)
            .flat_map(|(state, _)| state)
            .copied()
            .collect()
    }

    fn envelope(&self, level: f64) -> Envelope {
        let (domain, dimension) = (self.domain(), self.domain().dimension());
        if let Some(ellipsoid) = self.lyapunov().ellipsoid().map(|shape| shape.with_level(level))
            && ellipsoid.volume() < 0.1 * domain.volume()
        {
            return Envelope::Ellipsoid(ellipsoid);
        } else if let Lyapunov::Tilted(tilted) = self.lyapunov()
            && let Lyapunov::Polynomial(polynomial) = tilted.inner()
            && let Some(window) =
                tilted.frame().around(domain).and_then(|all| polynomial.window(&all))
            && window.volume() < tilted.frame().magnification() * domain.volume()
        {
            return Envelope::Tilted(window, tilted.frame().clone());
        }
        // Close in on a small set. The margin is wide, since few hits miss much of its rim.
        let mut around = domain.clone();
        for _ in 0..8 {
            let mut hits = self.hits(&around.quasi_random(PROBES, 0), level);
            if hits.len() > PROBES * dimension / 50 {
                break;
            }
            hits.extend_from_slice(self.equilibrium());
            let closer = bounds(&hits, dimension).into_iter().zip(around.axes()).map(
                |([low, high], axis)| {
                    let margin = 0.5 * (high - low) + 0.1 * axis.width();
                    Axis::new((low - margin).max(axis.low), (high + margin).min(axis.high))
                },
            );
            match Domain::new(closer.collect()) {
                Ok(closer) if closer.volume() < 0.8 * around.volume() => around = closer,
                _ => break,
            }
        }
        Envelope::Box(around)
    }
}

fn bounds(states: &[f64], dimension: usize) -> Vec<[f64; 2]> {
    let bound = |state: usize| {
        let values = states.iter().skip(state).step_by(dimension).map(|&value| [value, value]);
        values.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
    };
    (0..dimension).filter_map(bound).collect()
}
