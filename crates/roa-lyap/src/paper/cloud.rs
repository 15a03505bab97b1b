//! Weighted states that stand for the ranges, for the volumes of level sets and samples of them.
//!
//! They lie evenly along rays from the equilibrium, so even a tiny set in many dimensions holds some.

use std::ops::Range;

use rand::{Rng, RngExt};
use roa_sim::{Domain, Ellipsoid};

use crate::Neural;

/// Enough for volumes to about a percent, at a few milliseconds for each ranking.
const STATES: usize = 1 << 14;

#[derive(Debug, Clone)]
pub(super) struct Cloud {
    states: Vec<Vec<f64>>,
    volumes: Vec<f64>,
    /// V at each state, with the state's index and the volume up to it, in order of V.
    ranks: Vec<(f64, usize, f64)>,
}

impl Cloud {
    pub fn new(domain: &Domain, centre: &[f64], rng: &mut impl Rng) -> Self {
        let dimension = domain.dimension() as i32;
        let ball = Ellipsoid::ball(&vec![0.0; centre.len()], &domain.scales(), 1.0);
        let point = |_| {
            let ray = ball.at_fraction(1.0, rng);
            let rooms = domain.axes().iter().zip(centre).zip(&ray).map(|((axis, centre), step)| {
                let to_face = if *step > 0.0 { axis.high - centre } else { centre - axis.low };
                (if axis.periodic { 0.5 * axis.width() } else { to_face.max(0.0) }) / step.abs()
            });
            // Half of the states are denser still near the centre: the square of a uniform share.
            let (length, even) = (rooms.fold(f64::INFINITY, f64::min), 1.0 - rng.random::<f64>());
            let share = if rng.random() { even } else { even * even };
            let density = 0.5 + 0.25 / share.sqrt();
            let shell = f64::from(dimension) * share.powi(dimension - 1) * length.powi(dimension);
            let mut state: Vec<f64> = centre
                .iter()
                .zip(&ray)
                .map(|(centre, step)| centre + share * length * step)
                .collect();
            domain.wrap(&mut state);
            (state, ball.volume() * shell / density / STATES as f64)
        };
        let (states, volumes) = (0..STATES).map(point).unzip();
        Self { states, volumes, ranks: Vec::new() }
    }

    /// A batch of the first `count` states, which reach from the centre to the faces.
    pub fn spread(&self, count: usize) -> Vec<f64> {
        self.states[..count].concat()
    }

    /// Orders the states by V.
    pub fn rank(&mut self, lyapunov: &Neural) {
        let values = lyapunov.function().values(&self.states.concat());
        self.ranks =
            values.into_iter().enumerate().map(|(index, value)| (value, index, 0.0)).collect();
        self.ranks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0.0;
        for (_, index, volume) in &mut self.ranks {
            total += self.volumes[*index];
            *volume = total;
        }
    }

    pub fn volume_below(&self, level: f64) -> f64 {
        let count = self.ranks.partition_point(|rank| rank.0 <= level);
        self.ranks[..count].last().map_or(0.0, |rank| rank.2)
    }

    /// The lowest level with this volume below it, or the highest value if there is none.
    pub fn level_of(&self, volume: f64) -> f64 {
        self.at_volume(volume).0
    }

    /// A batch of `count` states, uniform between two levels. One comes from each equal share.
    pub fn draw(&self, levels: Range<f64>, count: usize, rng: &mut impl Rng) -> Vec<f64> {
        let [low, high] = [levels.start, levels.end].map(|level| self.volume_below(level));
        let mut states = Vec::new();
        for share in (0..count).take_while(|_| high > low) {
            let volume = high - (high - low) * (share as f64 + rng.random::<f64>()) / count as f64;
            states.extend_from_slice(&self.states[self.at_volume(volume).1]);
        }
        states
    }

    fn at_volume(&self, volume: f64) -> (f64, usize, f64) {
        self.ranks[self.ranks.partition_point(|rank| rank.2 < volume).min(STATES - 1)]
    }
}
