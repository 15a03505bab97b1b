//! A rate's terms in a form whose coefficients mean something singly.
//!
//! In `38*x - 137*tanh(0.43*x)` neither number is the stiffness. The same rate is
//! `-21*x - 137*(tanh(0.43*x) - 0.43*x)`, where the first is.

use super::{Expansion, Feature, Unit, tabulate};
use roa_math::{add_scaled, dot};

/// Two terms have one shape if their correlation is above this. That of x with x^3, or with a step, is about 0.9.
const ALIKE: f64 = 0.97;
/// They nearly cancel if they have opposite signs, and the smaller is more than this share of the larger.
const COMPARABLE: f64 = 0.3;

/// One term of an equation.
pub(super) struct Part {
    pub feature: Feature,
    pub weight: f64,
    /// The weight's standard error. That of a sum of weights is not known.
    pub error: Option<f64>,
    /// Whether it is a unit less its tangent at the centre.
    pub is_remainder: bool,
}

impl Expansion {
    /// A state's terms, unless some nearly cancel at a batch of `probes` however they are written.
    pub(super) fn parts(&self, state: usize, probes: &[f64]) -> Option<Vec<Part>> {
        let own = self.summands.iter().filter(|summand| summand.state == state);
        let mut parts: Vec<Part> = own
            .map(|it| Part {
                feature: it.feature.clone(),
                weight: it.weight,
                error: Some(it.error),
                is_remainder: false,
            })
            .collect();
        let values = self.values_of(&parts, probes);
        let opposes_line = |&place: &usize| {
            let (support, mut line) =
                (parts[place].feature.support(), vec![0.0; values[place].len()]);
            for (Part { feature, .. }, values) in parts.iter().zip(&values) {
                if feature.degree() == Some(1) && support.contains(&feature.support()[0]) {
                    add_scaled(&mut line, 1.0, values);
                }
            }
            cancel(&values[place], &line)
        };
        let units: Vec<usize> = (0..parts.len()).filter(|&at| parts[at].unit().is_some()).collect();
        for place in units.iter().copied().filter(opposes_line).collect::<Vec<_>>() {
            move_tangent(&mut parts, place);
        }
        let values = self.values_of(&parts, probes);
        let cancels = |&unit: &usize| values.iter().any(|other| cancel(&values[unit], other));
        if units.iter().any(cancels) {
            return None;
        }
        parts.sort_by_key(|part| part.feature.degree().unwrap_or(u8::MAX));
        Some(parts)
    }

    /// Each part at a batch of `probes`.
    fn values_of(&self, parts: &[Part], probes: &[f64]) -> Vec<Vec<f64>> {
        let function = self.frame.function(|graph, coordinates| {
            let term = |part: &Part| {
                let tangent = part.unit().filter(|_| part.is_remainder).map(Unit::tangent);
                let line =
                    tangent.map_or(graph.constant(0.0), |it| graph.dot(0.0, &it, coordinates));
                (part.feature.term(graph, coordinates) - line) * part.weight
            };
            parts.iter().map(term).collect()
        });
        let table = tabulate(&function, probes).transpose();
        (0..parts.len()).map(|place| table.row(place).to_vec()).collect()
    }
}

impl Part {
    fn unit(&self) -> Option<&Unit> {
        match &self.feature {
            Feature::Unit(unit) => Some(unit),
            _ => None,
        }
    }
}

/// Takes the tangent of the unit at `place` out of it, and adds it to the linear terms.
fn move_tangent(parts: &mut Vec<Part>, place: usize) {
    let tangent = parts[place].unit().map(Unit::tangent).unwrap_or_default();
    parts[place].is_remainder = true;
    for (coordinate, slope) in tangent.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
        let feature =
            Feature::Monomial((0..tangent.len()).map(|at| u8::from(at == coordinate)).collect());
        let weight = parts[place].weight * slope;
        match parts.iter_mut().find(|part| part.feature == feature) {
            Some(line) => (line.weight, line.error) = (line.weight + weight, None),
            None => parts.push(Part { feature, weight, error: None, is_remainder: false }),
        }
    }
}

fn cancel(a: &[f64], b: &[f64]) -> bool {
    let [first, second] = [a, b].map(|values| dot(values, values).sqrt());
    dot(a, b) < -ALIKE * first * second && first.min(second) > COMPARABLE * first.max(second)
}
