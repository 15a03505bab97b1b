//! One step of a curved change of coordinates.

use roa_expr::{Function, Graph, ShapeError};
use serde::{Deserialize, Serialize};

/// Shifts some coordinates by a network of others. It keeps volume, and subtracting the same shift
/// undoes it exactly.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bend {
    /// The coordinates that the network reads.
    pub reads: Vec<usize>,
    /// The coordinates that it shifts.
    pub shifts: Vec<usize>,
    /// Each hidden unit's weights, and then its bias b. The unit gives tanh(weights · reads + b) - tanh(b).
    pub units: Vec<Vec<f64>>,
    /// For each shift, its weight on each unit.
    pub outputs: Vec<Vec<f64>>,
}

impl Bend {
    pub(crate) fn validate(&self, states: usize) -> Result<(), ShapeError> {
        let places = [&self.reads[..], &self.shifts].concat();
        for (index, &place) in places.iter().enumerate() {
            if place >= states || places[..index].contains(&place) {
                return Err(ShapeError::Value { part: "bends", value: place as f64 });
            }
        }
        let units = self.units.iter().map(|unit| (unit.len(), self.reads.len() + 1));
        let outputs = self.outputs.iter().map(|row| (row.len(), self.units.len()));
        let mut lengths = units.chain(outputs).chain([(self.outputs.len(), self.shifts.len())]);
        if let Some((found, expected)) = lengths.find(|(found, expected)| found != expected) {
            return Err(ShapeError::Length { part: "bends", found, expected });
        }
        let fault =
            self.units.iter().chain(&self.outputs).flatten().find(|value| !value.is_finite());
        fault.map_or(Ok(()), |&value| Err(ShapeError::Value { part: "bends", value }))
    }

    /// The function from all coordinates to the shift of each, which is zero for most.
    pub(crate) fn function(&self, states: usize) -> Function {
        let graph = Graph::new(states);
        let read: Vec<_> = self.reads.iter().map(|&place| graph.inputs()[place]).collect();
        let unit = |unit: &Vec<f64>| {
            let (weights, bias) = (&unit[..read.len()], unit[read.len()]);
            graph.dot(bias, weights, &read).tanh() - graph.constant(bias).tanh()
        };
        let units: Vec<_> = self.units.iter().map(unit).collect();
        let mut shifts = vec![graph.constant(0.0); states];
        for (&place, weights) in self.shifts.iter().zip(&self.outputs) {
            shifts[place] = graph.dot(0.0, weights, &units);
        }
        graph.function(&shifts)
    }

    /// Each shifted coordinate, with a bound on its shift.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = (usize, f64)> {
        let sizes = self.outputs.iter().map(|row| 2.0 * row.iter().map(|w| w.abs()).sum::<f64>());
        self.shifts.iter().copied().zip(sizes)
    }
}
