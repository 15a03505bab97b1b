//! What is known of the states before any run.

use roa_sim::Domain;

/// The states' ranges, and what else is known of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    /// The ranges.
    pub domain: Domain,
    /// Each state's period. An angle has one even if its range is less than a full turn.
    pub periods: Vec<Option<f64>>,
    /// For each state, the state whose rate it is. Such a state need not be measured.
    pub derivative_of: Vec<Option<usize>>,
    /// A guess of the equilibrium. Without one, it is where most runs come to rest.
    pub guess: Option<Vec<f64>>,
}

impl Setup {
    /// States of which only the ranges are known, with the periods of those that are full turns.
    pub fn new(domain: Domain) -> Self {
        let periods =
            domain.axes().iter().map(|axis| axis.periodic.then(|| axis.width())).collect();
        Self { periods, derivative_of: vec![None; domain.dimension()], guess: None, domain }
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let dimension = self.domain.dimension();
        let guess = self.guess_or_middle();
        [self.periods.len(), self.derivative_of.len(), guess.len()] == [dimension; 3]
            && guess.iter().all(|value| value.is_finite())
            && self.periods.iter().zip(self.domain.axes()).all(|(period, axis)| {
                period.map_or(!axis.periodic, |period| period > 0.0 && period.is_finite())
            })
            && self.derivative_of.iter().flatten().all(|&integral| integral < dimension)
            && (0..dimension).all(|state| self.integrals(state).nth(dimension).is_none())
    }

    /// The state whose rate `state` is, the one whose rate that is, and so on.
    pub(crate) fn integrals(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.derivative_of[state], |&state| self.derivative_of[state])
    }

    pub(crate) fn guess_or_middle(&self) -> Vec<f64> {
        self.guess.clone().unwrap_or_else(|| self.domain.middle())
    }

    /// A value of `state`, moved by whole turns to be as near to `near` as it can.
    pub(crate) fn value_near(&self, state: usize, value: f64, near: f64) -> f64 {
        self.periods[state]
            .map_or(value, |period| value - period * ((value - near) / period).round())
    }

    /// The same for each value of a point.
    pub(crate) fn point_near(&self, point: &[f64], near: &[f64]) -> Vec<f64> {
        (0..point.len()).map(|state| self.value_near(state, point[state], near[state])).collect()
    }
}
