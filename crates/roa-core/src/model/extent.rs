//! The size of a model's region, and uniform states in it.

use crate::Model;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use roa_lyap::Lyapunov;
use roa_sim::{Axis, Domain, Ellipsoid};
use roa_verify::Frame;

/// Probes in one batch: a volume to about a tenth of a percent in two dimensions.
const PROBES: usize = 1 << 16;
/// The most batches drawn in search of uniform states.
const MAX_BATCHES: u64 = 2000;
/// Below this share of the ranges, an envelope of V's own shape is hit far more often than they are.
const SMALL: f64 = 0.1;

/// The size of a set.
#[derive(Debug, Clone, PartialEq)]
pub struct Extent {
    /// Its volume, in the user's units.
    pub volume: f64,
    /// The lowest and highest value of each state, as far as a search finds them, or within the ranges
    /// those of a quadratic's whole ellipsoid. Empty if the set is.
    pub bounds: Vec<[f64; 2]>,
}

/// A simple set around a level set, which probes hit often enough.
enum Envelope {
    Box(Domain),
    Ellipsoid(Ellipsoid),
    /// A set of a frame's coordinates.
    Framed(Box<Self>, Frame),
}

impl Envelope {
    /// A batch of probes: evenly spread if there is no `rng`, and independent if there is.
    fn probes(&self, rng: Option<&mut StdRng>) -> Vec<f64> {
        match (self, rng) {
            (Self::Box(domain), None) => domain.quasi_random(PROBES, 0),
            (Self::Box(domain), Some(rng)) => domain.uniform(PROBES, rng),
            (Self::Ellipsoid(ellipsoid), rng) => {
                ellipsoid.uniform(PROBES, rng.unwrap_or(&mut StdRng::seed_from_u64(0)))
            }
            (Self::Framed(inner, frame), rng) => frame.backward().values(&inner.probes(rng)),
        }
    }

    fn volume(&self) -> f64 {
        match self {
            Self::Box(domain) => domain.volume(),
            Self::Ellipsoid(ellipsoid) => ellipsoid.volume(),
            Self::Framed(inner, frame) => inner.volume() / frame.magnification(),
        }
    }
}

impl Model {
    /// The size of the region, by sampling.
    pub fn extent(&self) -> Extent {
        self.extent.get_or_init(|| self.measure(self.level())).clone()
    }

    /// The size of the part of the region where V <= `level`, such as the inner target set.
    pub fn extent_below(&self, level: f64) -> Extent {
        if level == self.level() { self.extent() } else { self.measure(level) }
    }

    /// The volume of the part where V <= `level`, and the batch of even probes that fell in it.
    pub(crate) fn volume_and_hits(&self, level: f64) -> (f64, Vec<f64>) {
        let envelope = self.envelope(level);
        let hits = self.hits(&envelope.probes(None), level);
        let count = hits.len() / self.domain().dimension();
        (envelope.volume() * count as f64 / PROBES as f64, hits)
    }

    fn measure(&self, level: f64) -> Extent {
        let (volume, hits) = self.volume_and_hits(level);
        let axes = self.domain().axes();
        let bounds = match self.lyapunov().ellipsoid().filter(|_| !hits.is_empty()) {
            Some(shape) => {
                let sides = axes.iter().zip(shape.centre()).zip(shape.with_level(level).reach());
                let span = |((axis, centre), reach): ((&Axis, &f64), f64)| {
                    [(centre - reach).max(axis.low), (centre + reach).min(axis.high)]
                };
                sides.map(span).collect()
            }
            None => {
                let extreme = |state, sign| self.extreme(&hits, level, state, sign);
                let span = |state| Some([extreme(state, -1.0)?, extreme(state, 1.0)?]);
                (0..axes.len()).into_par_iter().filter_map(span).collect()
            }
        };
        Extent { volume, bounds }
    }

    /// The farthest value of `state` on the side of `sign`, by differential evolution of the farthest `hits`.
    ///
    /// Its steps are differences of states in the set, so they suit a set of any shape.
    fn extreme(&self, hits: &[f64], level: f64, state: usize, sign: f64) -> Option<f64> {
        let (axes, mut rng) = (self.domain().axes(), StdRng::seed_from_u64(0));
        let (size, generations) = (16 + 4 * axes.len(), 20 + 30 * axes.len());
        let farther = |a: &[f64], b: &[f64]| (sign * b[state]).total_cmp(&(sign * a[state]));
        let mut crowd: Vec<&[f64]> = hits.chunks_exact(axes.len()).collect();
        if crowd.len() > size {
            crowd.select_nth_unstable_by(size, |a, b| farther(a, b));
        }
        let mut crowd: Vec<Vec<f64>> = crowd.iter().take(size).map(|hit| hit.to_vec()).collect();
        for _ in 0..generations {
            let best = crowd.iter().min_by(|a, b| farther(a, b))?;
            let mut trials = Vec::with_capacity(size * axes.len());
            for member in &crowd {
                let [from, to] = [(); 2].map(|()| &crowd[rng.random_range(0..crowd.len())]);
                let step = rng.random_range(0.3..1.0);
                trials.extend(axes.iter().enumerate().map(|(i, axis)| {
                    (member[i] + step * (best[i] - member[i] + to[i] - from[i]))
                        .clamp(axis.low, axis.high)
                }));
            }
            let inside = self.where_inside(&trials, |value| value <= level);
            for ((member, trial), inside) in
                crowd.iter_mut().zip(trials.chunks_exact(axes.len())).zip(inside)
            {
                if inside && farther(trial, member).is_lt() {
                    member.copy_from_slice(trial);
                }
            }
        }
        crowd.iter().min_by(|a, b| farther(a, b)).map(|best| best[state])
    }

    /// A batch of `count` independent uniform states of the region. There are fewer only if it is empty or all but.
    pub fn uniform(&self, count: usize, seed: u64) -> Vec<f64> {
        let (envelope, wanted) = (self.envelope(self.level()), count * self.domain().dimension());
        let mut rng = StdRng::seed_from_u64(seed);
        let mut states = Vec::new();
        for batch in 0..MAX_BATCHES {
            states.extend(self.hits(&envelope.probes(Some(&mut rng)), self.level()));
            if states.len() >= wanted || (states.is_empty() && batch > 8) {
                break;
            }
        }
        states.truncate(wanted);
        states
    }

    fn hits(&self, probes: &[f64], level: f64) -> Vec<f64> {
        let below = self.where_inside(probes, |value| value <= level);
        let pairs = probes.chunks_exact(self.domain().dimension()).zip(below);
        pairs.filter(|(_, below)| *below).flat_map(|(state, _)| state).copied().collect()
    }

    /// A set around the part of the region where V <= `level`.
    fn envelope(&self, level: f64) -> Envelope {
        let domain = self.domain();
        let fitted = match self.lyapunov() {
            Lyapunov::Tilted(tilted) => {
                let inner = match tilted.inner() {
                    Lyapunov::Polynomial(polynomial) => {
                        let all = tilted.frame().around(domain);
                        all.and_then(|all| polynomial.window(&all)).map(Envelope::Box)
                    }
                    inner => {
                        inner.ellipsoid().map(|shape| Envelope::Ellipsoid(shape.with_level(level)))
                    }
                };
                inner.map(|inner| Envelope::Framed(Box::new(inner), tilted.frame().clone()))
            }
            plain => plain.ellipsoid().map(|shape| Envelope::Ellipsoid(shape.with_level(level))),
        };
        fitted
            .filter(|fitted| fitted.volume() < SMALL * domain.volume())
            .unwrap_or_else(|| Envelope::Box(self.box_around(level)))
    }

    /// The ranges, or a box that closes in on a small set. Its margin is wide, since few hits miss much of the rim.
    fn box_around(&self, level: f64) -> Domain {
        let (mut around, dimension) = (self.domain().clone(), self.domain().dimension());
        for _ in 0..8 {
            let mut hits = self.hits(&around.quasi_random(PROBES, 0), level);
            if hits.len() > PROBES * dimension / 50 {
                break;
            }
            hits.extend_from_slice(self.equilibrium());
            let closer = around.axes().iter().enumerate().map(|(state, axis)| {
                let values = || hits[state..].iter().step_by(dimension).copied();
                let (low, high) =
                    (values().fold(f64::NAN, f64::min), values().fold(f64::NAN, f64::max));
                let margin = 0.5 * (high - low) + 0.1 * axis.width();
                Axis::new((low - margin).max(axis.low), (high + margin).min(axis.high))
            });
            match Domain::new(closer.collect()) {
                Ok(closer) if closer.volume() < 0.8 * around.volume() => around = closer,
                _ => break,
            }
        }
        around
    }
}
