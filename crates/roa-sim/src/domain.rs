//! The box of states that a region never leaves.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// The range of one state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Whether the two ends are the same state, a full turn apart.
    pub periodic: bool,
}

impl Axis {
    /// A range with two faces.
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high, periodic: false }
    }

    /// One full turn of a periodic state.
    pub fn turn(low: f64, high: f64) -> Self {
        Self { low, high, periodic: true }
    }

    /// The distance between the ends.
    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    /// The point halfway between the ends.
    pub fn middle(&self) -> f64 {
        self.low + 0.5 * self.width()
    }

    /// Whether `value` is in the range. Every finite value of a periodic state is.
    pub fn contains(&self, value: f64) -> bool {
        if self.periodic { value.is_finite() } else { self.low <= value && value <= self.high }
    }

    /// `value - origin`, the short way round if the state is periodic.
    pub fn offset(&self, value: f64, origin: f64) -> f64 {
        let offset = value - origin;
        if self.periodic { offset - self.width() * (offset / self.width()).round() } else { offset }
    }

    /// `value`, moved by whole turns into the range if the state is periodic.
    pub fn wrap(&self, value: f64) -> f64 {
        if self.periodic && !(self.low..=self.high).contains(&value) {
            self.low + (value - self.low).rem_euclid(self.width())
        } else {
            value
        }
    }
}

/// Why some ranges make no domain.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DomainError {
    /// There are no ranges.
    #[error("a domain needs at least one state")]
    NoStates,
    /// A range is empty, reversed or not finite.
    #[error("the range [{low}, {high}] of state {} must be finite and increasing", state + 1)]
    BadRange {
        /// The state's index.
        state: usize,
        /// The lower end given.
        low: f64,
        /// The upper end given.
        high: f64,
    },
}

/// A finite, non-empty range for each state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Axis>", into = "Vec<Axis>")]
pub struct Domain(Vec<Axis>);

impl Domain {
    /// Checks the ranges.
    pub fn new(axes: Vec<Axis>) -> Result<Self, DomainError> {
        if axes.is_empty() {
            return Err(DomainError::NoStates);
        }
        match axes.iter().position(|axis| !(axis.width() > 0.0 && axis.width().is_finite())) {
            Some(state) => {
                Err(DomainError::BadRange { state, low: axes[state].low, high: axes[state].high })
            }
            None => Ok(Self(axes)),
        }
    }

    /// A domain without periodic states, from `[low, high]` pairs.
    pub fn from_ranges(ranges: &[[f64; 2]]) -> Result<Self, DomainError> {
        Self::new(ranges.iter().map(|&[low, high]| Axis::new(low, high)).collect())
    }

    /// The number of states.
    pub fn dimension(&self) -> usize {
        self.0.len()
    }

    /// The range of each state.
    pub fn axes(&self) -> &[Axis] {
        &self.0
    }

    /// Half of each range's width: the natural unit of that state.
    pub fn scales(&self) -> Vec<f64> {
        self.0.iter().map(|axis| 0.5 * axis.width()).collect()
    }

    /// The middle of each range.
    pub fn middle(&self) -> Vec<f64> {
        self.0.iter().map(Axis::middle).collect()
    }

    /// The product of the widths.
    pub fn volume(&self) -> f64 {
        self.0.iter().map(Axis::width).product()
    }

    /// Whether `state` is in every range. NaN is in none.
    #[inline]
    pub fn contains(&self, state: &[f64]) -> bool {
        self.0.iter().zip(state).all(|(axis, &value)| axis.contains(value))
    }

    /// The same with each full turn centred on `centre`.
    pub fn around(&self, centre: &[f64]) -> Self {
        let centred = self.0.iter().zip(centre).map(|(axis, at)| match 0.5 * axis.width() {
            half if axis.periodic => Axis::turn(at - half, at + half),
            _ => *axis,
        });
        Self::new(centred.collect()).unwrap_or_else(|_| self.clone())
    }

    /// Moves the periodic components of a batch of states into their ranges.
    pub fn wrap(&self, states: &mut [f64]) {
        for (value, axis) in states.iter_mut().zip(self.0.iter().cycle()) {
            *value = axis.wrap(*value);
        }
    }

    /// The Euclidean length of a vector, each component in units of [`Self::scales`].
    pub fn length(&self, vector: &[f64]) -> f64 {
        let parts = self.0.iter().zip(vector);
        parts.map(|(axis, part)| (part / (0.5 * axis.width())).powi(2)).sum::<f64>().sqrt()
    }

    /// The Euclidean distance between two states, each component in units of [`Self::scales`].
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let parts = self.0.iter().zip(a.iter().zip(b));
        parts
            .map(|(axis, (&a, &b))| (2.0 * axis.offset(a, b) / axis.width()).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    /// A batch of `count` independent uniform states.
    pub fn uniform(&self, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        let axes = self.0.iter().cycle().take(count * self.dimension());
        axes.map(|axis| axis.low + axis.width() * rng.random::<f64>()).collect()
    }

    /// A batch of `count` scrambled Sobol states, which fill the domain more evenly than random ones.
    pub fn quasi_random(&self, count: usize, seed: u64) -> Vec<f64> {
        // The generator has 2^16 points and 64 sets of four dimensions; beyond either, a new scramble takes over.
        const POINTS: usize = 1 << 16;
        const SETS: usize = 64;
        let seed = (seed ^ (seed >> 32)) as u32;
        let mut states = Vec::with_capacity(count * self.dimension());
        for index in 0..count {
            for (set, axes) in self.0.chunks(4).enumerate() {
                let block = (index / POINTS + (set / SETS) * POINTS) as u32;
                let scramble = seed.wrapping_add(block.wrapping_mul(0x9e37_79b9));
                let units =
                    sobol_burley::sample_4d((index % POINTS) as u32, (set % SETS) as u32, scramble);
                let pairs = axes.iter().zip(units);
                states.extend(pairs.map(|(axis, unit)| axis.low + axis.width() * f64::from(unit)));
            }
        }
        states
    }
}

impl TryFrom<Vec<Axis>> for Domain {
    type Error = DomainError;

    fn try_from(axes: Vec<Axis>) -> Result<Self, DomainError> {
        Self::new(axes)
    }
}

impl From<Domain> for Vec<Axis> {
    fn from(domain: Domain) -> Self {
        domain.0
    }
}
