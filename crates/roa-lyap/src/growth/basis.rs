//! The polynomials of one degree that vanish, with their gradients, at the equilibrium.

use roa_expr::Series;
use roa_sim::Domain;
use std::f64::consts::PI;

/// Terms of a [`Series`] from the second degree up, each less its tangent at the equilibrium.
#[derive(Debug, Clone)]
pub(super) struct Basis {
    window: Domain,
    degree: usize,
    /// The constant, one first-degree term for each state, and then the free terms by rising degree.
    degrees: Vec<Vec<u8>>,
    /// For each term, the earlier term and the factor whose product it is.
    recipe: Vec<(usize, usize)>,
    /// For each of the constant and first-degree terms, how much of it each free term carries.
    anchors: Vec<Vec<f64>>,
}

/// The number of terms up to `degree`, without overflow.
pub(super) fn term_count(dimension: usize, degree: usize) -> f64 {
    (1..=dimension).map(|i| (degree + i) as f64 / i as f64).product()
}

/// Room for [`Basis::row`] to work in.
#[derive(Default)]
pub(super) struct Scratch {
    factors: Vec<[f64; 2]>,
    terms: Vec<[f64; 2]>,
}

impl Basis {
    /// Every basis of a window begins with the terms of those of lower degree, in the same order.
    pub fn new(window: &Domain, equilibrium: &[f64], degree: usize) -> Self {
        let dimension = window.dimension();
        let (mut degrees, mut recipe) = (vec![vec![0u8; dimension]], vec![(0, 0)]);
        for total in 1..=degree {
            for parent in 0..degrees.len() {
                let missing =
                    total - degrees[parent].iter().map(|&part| usize::from(part)).sum::<usize>();
                let first_free =
                    degrees[parent].iter().rposition(|&part| part > 0).map_or(0, |last| last + 1);
                for state in first_free..dimension {
                    let mut term = degrees[parent].clone();
                    term[state] = missing as u8;
                    degrees.push(term);
                    recipe.push((parent, state * (degree + 1) + missing));
                }
            }
        }
        let mut basis =
            Self { window: window.clone(), degree, degrees, recipe, anchors: Vec::new() };
        let mut scratch = Scratch::default();
        let mut constant = Vec::new();
        let mut slopes = Vec::new();
        for state in 0..dimension {
            let direction: Vec<f64> = (0..dimension).map(|i| f64::from(i == state)).collect();
            basis.fill_terms(equilibrium, &direction, &mut scratch);
            let ([linear, linear_slope], free) =
                (scratch.terms[1 + state], &scratch.terms[1 + dimension..]);
            if state == 0 {
                constant = free.iter().map(|term| -term[0]).collect();
            }
            let slope: Vec<f64> = free.iter().map(|term| -term[1] / linear_slope).collect();
            roa_sim::linalg::add_scaled(&mut constant, -linear, &slope);
            slopes.push(slope);
        }
        basis.anchors = std::iter::once(constant).chain(slopes).collect();
        basis
    }

    /// The number of free terms.
    pub fn size(&self) -> usize {
        self.degrees.len() - self.anchors.len()
    }

    /// Each free term's total degree.
    pub fn orders(&self) -> impl Iterator<Item = f64> {
        self.degrees[self.anchors.len()..]
            .iter()
            .map(|term| term.iter().map(|&part| f64::from(part)).sum())
    }

    pub fn series(&self, weights: &[f64]) -> Series {
        let anchored = self.anchors.iter().map(|anchor| roa_sim::linalg::dot(anchor, weights));
        Series {
            centre: self.window.middle(),
            scales: self.window.scales(),
            periodic: self.window.axes().iter().map(|axis| axis.periodic).collect(),
            degrees: self.degrees.clone(),
            coefficients: anchored.chain(weights.iter().copied()).collect(),
        }
    }

    /// Writes the derivative by each weight of `share * V + grad V . direction` at `state`.
    pub fn row(
        &self,
        state: &[f64],
        share: f64,
        direction: &[f64],
        scratch: &mut Scratch,
        row: &mut [f64],
    ) {
        self.fill_terms(state, direction, scratch);
        let (anchored, free) = scratch.terms.split_at(self.anchors.len());
        for (entry, [value, slope]) in row.iter_mut().zip(free) {
            *entry = share * value + slope;
        }
        for ([value, slope], anchor) in anchored.iter().zip(&self.anchors) {
            roa_sim::linalg::add_scaled(row, share * value + slope, anchor);
        }
    }

    /// Every term's value, and its derivative along `direction`.
    fn fill_terms(
        &self,
        state: &[f64],
        direction: &[f64],
        Scratch { factors, terms }: &mut Scratch,
    ) {
        factors.clear();
        for ((axis, value), direction) in self.window.axes().iter().zip(state).zip(direction) {
            let (u, du) =
                (2.0 * (value - axis.middle()) / axis.width(), 2.0 * direction / axis.width());
            factors.push([1.0, 0.0]);
            if axis.periodic {
                for k in 1..=self.degree {
                    let frequency = PI * k.div_ceil(2) as f64;
                    let (sin, cos) = (frequency * u).sin_cos();
                    factors.push(if k % 2 == 1 {
                        [sin, frequency * du * cos]
                    } else {
                        [cos, -frequency * du * sin]
                    });
                }
            } else {
                let (mut before, mut now) = ([1.0, 0.0], [u, du]);
                for _ in 0..self.degree {
                    factors.push(now);
                    (before, now) = (
                        now,
                        [
                            2.0 * u * now[0] - before[0],
                            2.0 * (du * now[0] + u * now[1]) - before[1],
                        ],
                    );
                }
            }
        }
        terms.resize(self.recipe.len(), [1.0, 0.0]);
        for (index, &(parent, factor)) in self.recipe.iter().enumerate().skip(1) {
            let ([a, da], [b, db]) = (terms[parent], factors[factor]);
            terms[index] = [a * b, a * db + da * b];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use roa_sim::Axis;

    #[test]
    fn rows_are_the_derivatives_of_a_series_that_is_flat_at_the_equilibrium() {
        let window =
            Domain::new(vec![Axis::new(-1.0, 3.0), Axis::turn(-2.0, 4.0), Axis::new(5.0, 6.0)])
                .unwrap();
        let (equilibrium, state, direction) = ([0.2, 1.0, 5.7], [1.3, -0.4, 5.2], [0.3, -1.0, 0.2]);
        let basis = Basis::new(&window, &equilibrium, 5);
        assert_eq!(basis.size() as f64, term_count(3, 5) - 4.0);
        let mut row = vec![0.0; basis.size()];
        basis.row(&state, 0.7, &direction, &mut Scratch::default(), &mut row);
        for (term, entry) in row.iter().enumerate() {
            let weights: Vec<f64> =
                (0..basis.size()).map(|other| f64::from(other == term)).collect();
            let function = basis.series(&weights).function();
            let along = |from: [f64; 3], step: f64| {
                function.values(&std::array::from_fn::<_, 3, _>(|i| from[i] + step * direction[i]))
                    [0]
            };
            let slope = |at| (along(at, 1e-6) - along(at, -1e-6)) / 2e-6;
            assert!((entry - 0.7 * along(state, 0.0) - slope(state)).abs() < 1e-7);
            assert!(along(equilibrium, 0.0).abs() < 1e-12 && slope(equilibrium).abs() < 1e-7);
        }
    }
}
