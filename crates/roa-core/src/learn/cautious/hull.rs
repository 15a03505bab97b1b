//! The convex hull of the data, beyond which nothing is claimed however sure the model is.

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::{Matrix, dot, vectorised};
use roa_sim::{Domain, Ellipsoid};

/// How far the data reach in each of many directions.
#[derive(Debug, Clone)]
pub(super) struct Hull {
    domain: Domain,
    centre: Vec<f64>,
    /// A column for each direction, in the inverse of the states' units.
    directions: Matrix,
    reaches: Vec<f64>,
}

impl Hull {
    /// The hull of `centre` alone. Distances from it will be in units of `scales`.
    pub fn new(domain: &Domain, centre: &[f64], scales: &[f64]) -> Self {
        let dimension = centre.len();
        let (sphere, rng) = (
            Ellipsoid::ball(&vec![0.0; dimension], &vec![1.0; dimension], 1.0),
            &mut StdRng::seed_from_u64(0),
        );
        let mut halves = Matrix::identity(dimension).entries().to_vec();
        match dimension {
            1 => {}
            2 => halves.extend((0..64).flat_map(|step| {
                <[f64; 2]>::from((f64::from(step) * std::f64::consts::PI / 64.0).sin_cos())
            })),
            _ => halves.extend((0..192).flat_map(|_| sphere.at_fraction(1.0, rng))),
        }
        let count = halves.len() / dimension;
        let entry = |state: usize, direction: usize| {
            halves[direction % count * dimension + state]
                / if direction < count { scales[state] } else { -scales[state] }
        };
        Self {
            domain: domain.clone(),
            centre: centre.to_vec(),
            directions: Matrix::from_fn(dimension, 2 * count, entry),
            reaches: vec![0.0; 2 * count],
        }
    }

    /// Takes in a batch of states.
    pub fn include(&mut self, states: &[f64]) {
        vectorised(
            #[inline(always)]
            || {
                for state in states.chunks_exact(self.centre.len()) {
                    let projections = self.project(state);
                    for (reach, projection) in self.reaches.iter_mut().zip(projections) {
                        *reach = reach.max(projection);
                    }
                }
            },
        );
    }

    /// How far a state is outside: negative if it is inside, and NaN if it is no state.
    pub fn excess(&self, state: &[f64]) -> f64 {
        let gaps = self.project(state).into_iter().zip(&self.reaches);
        gaps.map(|(projection, reach)| projection - reach)
            .fold(f64::NEG_INFINITY, |most, gap| if gap <= most { most } else { gap })
    }

    /// Whether [`Self::excess`] is at most `slack`, which is several times quicker to tell.
    pub fn holds(&self, state: &[f64], slack: f64) -> bool {
        vectorised(
            #[inline(always)]
            || {
                let gaps = self.project(state).into_iter().zip(&self.reaches);
                gaps.fold(true, |holds, (projection, reach)| holds & (projection - reach <= slack))
            },
        )
    }

    /// The root mean square of its reaches.
    pub fn radius(&self) -> f64 {
        (dot(&self.reaches, &self.reaches) / self.reaches.len() as f64).sqrt()
    }

    #[inline(always)]
    fn project(&self, state: &[f64]) -> Vec<f64> {
        let mut projections = vec![0.0; self.reaches.len()];
        for (i, axis) in self.domain.axes().iter().enumerate() {
            roa_math::add_scaled(
                &mut projections,
                axis.offset(state[i], self.centre[i]),
                self.directions.row(i),
            );
        }
        projections
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_states_between_the_data_are_inside() {
        let domain = Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap();
        let mut hull = Hull::new(&domain, &[0.0; 2], &[1.0; 2]);
        hull.include(&[1.0, 0.0, 0.0, 1.0]);
        let states = [[0.4, 0.4], [0.6, 0.6], [0.4, f64::NAN]];
        assert_eq!(states.map(|at| hull.excess(&at) <= 0.0), [true, false, false]);
        assert_eq!(states.map(|at| hull.holds(&at, 0.0)), [true, false, false]);
    }
}
