//! Small changes of a field's form that keep its rates.

use super::{Expansion, Feature, Frame, Summand, tabulate};
use roa_math::{Matrix, dot};

/// The ridge on a change of weight: next to none.
const RIDGE: f64 = 1e-7;
/// Waves nearly depend on each other, and would grow wild without a firmer one.
const WAVE_RIDGE: f64 = 1e-2;

impl Expansion {
    /// Changes the weights, by least squares, so that the rates at a batch of `probes` are `meant`.
    pub(crate) fn match_rates(&mut self, probes: &[f64], meant: &[f64]) {
        let dimension = self.frame.dimension();
        let found = self.function().values(probes);
        for state in self.frame.unknown() {
            let mut own: Vec<&mut Summand> =
                self.summands.iter_mut().filter(|summand| summand.state == state).collect();
            let terms = self.frame.function(|graph, coordinates| {
                own.iter().map(|summand| summand.feature.term(graph, coordinates)).collect()
            });
            let terms = tabulate(&terms, probes).transpose();
            let lacking: Vec<f64> =
                (state..found.len()).step_by(dimension).map(|at| meant[at] - found[at]).collect();
            let ridge = |summand: &&mut Summand| {
                if matches!(summand.feature, Feature::Wave(_)) { WAVE_RIDGE } else { RIDGE }
            };
            let gram = &terms.times_transposed(&terms)
                + &Matrix::diagonal(&own.iter().map(ridge).collect::<Vec<_>>());
            let changes =
                gram.cholesky().map_or(Vec::new(), |factors| factors.solve(&terms.apply(&lacking)));
            own.iter_mut().zip(changes).for_each(|(summand, change)| summand.weight += change);
        }
    }

    /// As nearly as `probes` can tell, the same field in a frame with another centre. There is none
    /// if the frame differs in more than that.
    pub(crate) fn recentred(&self, frame: &Frame, probes: &[f64]) -> Option<Self> {
        if *frame != (Frame { centre: frame.centre.clone(), ..self.frame.clone() }) {
            return None;
        }
        let shift =
            self.frame.function(|_, coordinates| coordinates.to_vec()).values(&frame.centre);
        let mut moved = Self { frame: frame.clone(), summands: self.summands.clone() };
        for summand in &mut moved.summands {
            if let Feature::Unit(unit) = &mut summand.feature {
                unit.bias += dot(&unit.direction, &shift);
            }
        }
        moved.match_rates(probes, &self.function().values(probes));
        Some(moved)
    }
}
