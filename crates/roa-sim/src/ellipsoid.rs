//! The level sets of a quadratic.

use crate::Domain;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use roa_math::Matrix;

/// The states with d'Pd <= level, where d is the offset from a centre.
#[derive(Debug, Clone)]
pub struct Ellipsoid {
    centre: Vec<f64>,
    matrix: Matrix,
    level: f64,
    /// Maps the unit ball onto d'Pd <= 1.
    root: Matrix,
}

impl Ellipsoid {
    /// The ellipsoid, if `matrix` is positive definite.
    pub fn new(centre: &[f64], matrix: Matrix, level: f64) -> Option<Self> {
        let root = matrix.cholesky()?.inverse_root();
        Some(Self { centre: centre.to_vec(), matrix, level, root })
    }

    /// The ellipsoid that reaches `radius * scale` along each axis.
    pub fn ball(centre: &[f64], scales: &[f64], radius: f64) -> Self {
        let weights: Vec<f64> = scales.iter().map(|scale| scale.powi(-2)).collect();
        let (matrix, root) = (Matrix::diagonal(&weights), Matrix::diagonal(scales));
        Self { centre: centre.to_vec(), matrix, level: radius * radius, root }
    }

    /// The ellipsoid around `centre` that a batch of states would fill evenly, by their second moments.
    pub fn filled_by(states: &[f64], centre: &[f64]) -> Option<Self> {
        let dimension = centre.len();
        let offsets: Vec<f64> = states
            .iter()
            .zip(centre.iter().cycle())
            .map(|(value, centre)| value - centre)
            .collect();
        let mut moments = Matrix::zeros(dimension, dimension);
        moments.add_gram(&offsets);
        let count = states.len() / dimension;
        let level = (dimension as f64 + 2.0) / count as f64;
        // Fewer states than this say little of the shape.
        (count > 5 * dimension)
            .then(|| Self::new(centre, moments.cholesky()?.inverse().symmetrised(), level))?
    }

    /// A matrix that maps the unit ball onto the offsets with d'Pd <= 1.
    pub fn root(&self) -> &Matrix {
        &self.root
    }

    /// The same shape at another level.
    pub fn with_level(&self, level: f64) -> Self {
        Self { level, ..self.clone() }
    }

    /// The centre.
    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// The matrix P.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// d'Pd as an expression.
    pub fn quadratic(&self) -> roa_expr::Quadratic {
        roa_expr::Quadratic { centre: self.centre.clone(), matrix: self.matrix.entries().to_vec() }
    }

    /// The level.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// d'Pd, with periodic offsets taken the short way round.
    pub fn value(&self, domain: &Domain, state: &[f64]) -> f64 {
        let offset = |i: usize| domain.axes()[i].offset(state[i], self.centre[i]);
        let row = |i: usize| {
            let weights = self.matrix.row(i);
            let below: f64 = (0..i).map(|j| weights[j] * offset(j)).sum();
            offset(i) * (weights[i] * offset(i) + 2.0 * below)
        };
        (0..state.len()).map(row).sum()
    }

    /// How far the ellipsoid reaches from its centre along each axis.
    pub fn reach(&self) -> Vec<f64> {
        let squared = |i| self.root.row(i).iter().map(|entry| entry * entry).sum::<f64>();
        (0..self.centre.len()).map(|i| (self.level * squared(i)).sqrt()).collect()
    }

    /// The largest level at which this shape stays in `domain`, not counting a face that the centre lies on.
    pub fn level_within(&self, domain: &Domain) -> f64 {
        let unit = self.with_level(1.0).reach();
        let room = |i: usize| {
            let axis = domain.axes()[i];
            let gaps = [axis.high - self.centre[i], self.centre[i] - axis.low];
            let to_face = gaps
                .into_iter()
                .filter(|&gap| gap > 1e-9 * axis.width())
                .fold(axis.width(), f64::min);
            if axis.periodic { 0.5 * axis.width() } else { to_face }
        };
        (0..unit.len()).map(|i| (room(i) / unit[i]).powi(2)).fold(f64::INFINITY, f64::min)
    }

    /// The volume.
    pub fn volume(&self) -> f64 {
        let dimension = self.centre.len();
        let mut ball = if dimension % 2 == 1 { 2.0 } else { 1.0 };
        for step in (2 + dimension % 2..=dimension).step_by(2) {
            ball *= std::f64::consts::TAU / step as f64;
        }
        (0..dimension).fold(ball, |volume, i| volume * self.level.sqrt() * self.root[(i, i)])
    }

    /// A state in a random direction, at `fraction` of the way from the centre to the surface.
    pub fn at_fraction(&self, fraction: f64, rng: &mut impl Rng) -> Vec<f64> {
        let direction: Vec<f64> = self.centre.iter().map(|_| rng.sample(StandardNormal)).collect();
        let length = direction.iter().map(|part| part * part).sum::<f64>().sqrt();
        let stretch = fraction * self.level.sqrt() / length;
        let offsets = self.root.apply(&direction);
        self.centre.iter().zip(offsets).map(|(centre, offset)| centre + stretch * offset).collect()
    }

    /// A batch of `count` independent uniform states.
    pub fn uniform(&self, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        let power = 1.0 / self.centre.len() as f64;
        (0..count).flat_map(|_| self.at_fraction(rng.random::<f64>().powf(power), rng)).collect()
    }
}
