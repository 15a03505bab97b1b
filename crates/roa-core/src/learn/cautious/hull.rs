//! The convex hull of the data, beyond which nothing is claimed however sure the model is.

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::{Matrix, dot, vectorised};
use roa_sim::{Domain, Ellipsoid};
use std::f64::consts::PI;

/// States in one product, whose projections then fit the fastest cache.
const CHUNK: usize = 16;

/// How far the data reach in each of many directions.
#[derive(Debug, Clone)]
pub(super) struct Hull {
    domain: Domain,
    centre: Vec<f64>,
    scales: Vec<f64>,
    /// A column for each direction.
    directions: Matrix,
    reaches: Vec<f64>,
}

impl Hull {
    /// The hull of `centre` and a batch of `states`. Distances from it will be in units of `scales`.
    pub fn new(domain: &Domain, centre: &[f64], scales: &[f64], states: &[f64]) -> Self {
        let dimension = centre.len();
        let mut hull = Self {
            domain: domain.clone(),
            centre: centre.to_vec(),
            scales: scales.to_vec(),
            directions: Matrix::identity(dimension),
            reaches: Vec::new(),
        };
        let halves = directions(&hull.offsets(states));
        let count = halves.rows();
        let entry =
            |i: usize, j: usize| if j < count { halves[(j, i)] } else { -halves[(j - count, i)] };
        hull.directions = Matrix::from_fn(dimension, 2 * count, entry);
        hull.reaches = vec![0.0; 2 * count];
        hull.include(states);
        hull
    }

    /// Takes in a batch of states.
    pub fn include(&mut self, states: &[f64]) {
        let mut reaches = std::mem::take(&mut self.reaches);
        self.project(states, |projections| {
            for (reach, projection) in reaches.iter_mut().zip(projections) {
                *reach = reach.max(*projection);
            }
        });
        self.reaches = reaches;
    }

    /// How far a state is outside: negative if it is inside, and NaN if it is no state.
    pub fn excess(&self, state: &[f64]) -> f64 {
        let mut excess = f64::NAN;
        self.project(state, |projections| {
            let gaps = projections.iter().zip(&self.reaches).map(|(at, reach)| at - reach);
            excess = gaps.fold(f64::NEG_INFINITY, |most, gap| if gap <= most { most } else { gap });
        });
        excess
    }

    /// Whether [`Self::excess`] is at most `slack` at each of a batch of states.
    pub fn holds(&self, states: &[f64], slack: f64) -> Vec<bool> {
        let mut holds = Vec::with_capacity(states.len() / self.centre.len());
        self.project(states, |projections| {
            let gaps = projections.iter().zip(&self.reaches);
            holds.push(gaps.fold(true, |holds, (at, reach)| holds & (at - reach <= slack)));
        });
        holds
    }

    /// The distance of each of a batch of states from the centre.
    pub fn distances(&self, states: &[f64]) -> Vec<f64> {
        let offsets = self.offsets(states);
        (0..offsets.rows()).map(|at| dot(offsets.row(at), offsets.row(at)).sqrt()).collect()
    }

    /// The root mean square of its reaches.
    pub fn radius(&self) -> f64 {
        (dot(&self.reaches, &self.reaches) / self.reaches.len() as f64).sqrt()
    }

    /// A row for each of a batch of states, with its offset from the centre in units of the scales.
    fn offsets(&self, states: &[f64]) -> Matrix {
        let dimension = self.centre.len();
        Matrix::from_fn(states.len() / dimension, dimension, |at, i| {
            self.domain.axes()[i].offset(states[at * dimension + i], self.centre[i])
                / self.scales[i]
        })
    }

    /// Shows `visit` how far each of a batch of states goes in every direction.
    #[inline(always)]
    fn project(&self, states: &[f64], mut visit: impl FnMut(&[f64])) {
        for chunk in states.chunks(CHUNK * self.centre.len()) {
            let projections = &self.offsets(chunk) * &self.directions;
            vectorised(
                #[inline(always)]
                || (0..projections.rows()).for_each(|at| visit(projections.row(at))),
            );
        }
    }
}

/// A row for each direction, of length one, in which the reach of these offsets is measured both ways.
///
/// Few random directions come near one in which the data are thin, so half are drawn where the data are round.
fn directions(offsets: &Matrix) -> Matrix {
    let (dimension, rng) = (offsets.columns(), &mut StdRng::seed_from_u64(0));
    let origin = vec![0.0; dimension];
    let sphere = Ellipsoid::ball(&origin, &vec![1.0; dimension], 1.0);
    let moments = offsets.transposed_times(offsets);
    let axes = moments.symmetric_eigen().map_or(Matrix::identity(dimension), |(_, axes)| axes);
    let mut all = [Matrix::identity(dimension).entries(), axes.transpose().entries()].concat();
    match dimension {
        1 => {}
        2 => all.extend(
            (0..64).flat_map(|step| <[f64; 2]>::from((f64::from(step) * PI / 64.0).sin_cos())),
        ),
        _ => {
            let normals = Ellipsoid::new(&origin, moments, 1.0).unwrap_or(sphere.clone());
            all.extend(
                (0..128)
                    .flat_map(|_| [&sphere, &normals].map(|it| it.at_fraction(1.0, rng)))
                    .flatten(),
            );
        }
    }
    for direction in all.chunks_exact_mut(dimension) {
        let length = dot(direction, direction).sqrt();
        direction.iter_mut().for_each(|part| *part /= length);
    }
    Matrix::new(all.len() / dimension, dimension, all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_states_between_the_data_are_inside() {
        let domain = Domain::from_ranges(&[[-1.0, 1.0]; 2]).unwrap();
        let hull = Hull::new(&domain, &[0.0; 2], &[1.0; 2], &[1.0, 0.0, 0.0, 1.0]);
        let states = [[0.4, 0.4], [0.6, 0.6], [0.4, f64::NAN]];
        assert_eq!(states.map(|at| hull.excess(&at) <= 0.0), [true, false, false]);
        assert_eq!(hull.holds(&states.concat(), 0.0), [true, false, false]);
    }
}
