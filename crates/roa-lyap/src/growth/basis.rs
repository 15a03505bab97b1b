//! The polynomials of one degree that vanish, with their gradients, at the equilibrium.

use super::rows::Rows;
use roa_expr::Series;
use roa_sim::Domain;

/// Terms of a [`Series`] from the second degree up, each less its tangent at the equilibrium.
#[derive(Debug, Clone)]
pub(super) struct Basis {
    pub window: Domain,
    pub degree: usize,
    /// The constant, one first-degree term for each state, and then the free terms by rising degree.
    degrees: Vec<Vec<u8>>,
    /// For each term, the earlier term and the factor whose product it is.
    pub recipe: Vec<(usize, usize)>,
    /// For each of the constant and first-degree terms, how much of it each free term carries.
    pub anchors: Vec<Vec<f64>>,
}

/// The number of terms up to `degree`, without overflow.
pub(super) fn term_count(dimension: usize, degree: usize) -> f64 {
    (1..=dimension).map(|i| (degree + i) as f64 / i as f64).product()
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
        // Without anchors a row holds every term: first their values, and then their slopes along each state.
        let mut rows = Rows::new(&basis);
        for along in 0..=dimension {
            let direction: Vec<f64> = (1..=dimension).map(|i| f64::from(i == along)).collect();
            rows.push(equilibrium, f64::from(along == 0), &direction);
        }
        let (values, gradients) = rows.entries().split_at(basis.degrees.len());
        let mut constant: Vec<f64> = values[1 + dimension..].iter().map(|value| -value).collect();
        let mut slopes = Vec::new();
        for (state, terms) in gradients.chunks_exact(values.len()).enumerate() {
            let slope: Vec<f64> =
                terms[1 + dimension..].iter().map(|term| -term / terms[1 + state]).collect();
            roa_math::add_scaled(&mut constant, -values[1 + state], &slope);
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
        let anchored = self.anchors.iter().map(|anchor| roa_math::dot(anchor, weights));
        Series {
            centre: self.window.middle(),
            scales: self.window.scales(),
            periodic: self.window.axes().iter().map(|axis| axis.periodic).collect(),
            degrees: self.degrees.clone(),
            coefficients: anchored.chain(weights.iter().copied()).collect(),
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
        let mut rows = Rows::new(&basis);
        (0..10).for_each(|_| rows.push(&equilibrium, 1.0, &direction));
        rows.push(&state, 0.7, &direction);
        assert_eq!(rows.entries().len(), 11 * basis.size());
        for (term, entry) in rows.entries()[10 * basis.size()..].iter().enumerate() {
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
