//! The self-test's states, chosen around the region's edge.

use crate::Precision;
use crate::thresholds::Thresholds;
use roa_core::Model;

/// The directions from the equilibrium in which the edge is tested.
const RAYS: usize = 8;
const BISECTIONS: usize = 50;
/// Rounding a state, and V, must not carry it across the edge: this many margins keep it clear.
const CLEARANCE: f64 = 3.0;

/// Batches of states that the precision holds exactly.
pub(crate) struct Vectors {
    /// Where values are compared with the model's: in the region, if there is one.
    pub values: Vec<f64>,
    /// Where `inside` must be false: just past the edge, and past each range.
    pub outside: Vec<f64>,
    /// How many of the first `values` are so far in that `inside` must be true.
    pub inside: usize,
}

impl Vectors {
    pub fn new(model: &Model, thresholds: &Thresholds, precision: Precision) -> Self {
        let (centre, dimension) = (model.equilibrium(), model.equilibrium().len());
        let ranges = &thresholds.ranges;
        let rounded = |state: Vec<f64>| state.into_iter().map(|x| precision.round(x)).collect();
        let is_within =
            |state: &[f64], level: f64| model.contains(state)[0] && model.values(state)[0] <= level;
        let level = thresholds.level().map(|level| level - CLEARANCE * thresholds.margin);
        let (mut near, mut outside): (Vec<Vec<f64>>, Vec<Vec<f64>>) = (Vec::new(), Vec::new());
        near.push(rounded(centre.to_vec()));
        let unit = roa_sim::Domain::from_ranges(&vec![[0.0, 1.0]; dimension]);
        let ends = unit.map(|unit| unit.quasi_random(RAYS, 0)).unwrap_or_default();
        for end in ends.chunks_exact(dimension) {
            let at = |share: f64| {
                let end = |i: usize| ranges[i][0] + end[i] * (ranges[i][1] - ranges[i][0]);
                rounded((0..dimension).map(|i| centre[i] + share * (end(i) - centre[i])).collect())
            };
            // The shares of the way on either side of a level's edge.
            let edge = |level: f64| {
                (0..BISECTIONS).fold([0.0, 4.0], |[inner, outer], _| {
                    let middle = 0.5 * (inner + outer);
                    if is_within(&at(middle), level) { [middle, outer] } else { [inner, middle] }
                })
            };
            let share = level.map_or(0.5, |level| edge(level)[0]);
            near.extend([at(share), at(0.6 * share)]);
            outside.push(at(edge(model.level())[1]));
        }
        for (state, axis) in model.domain().axes().iter().enumerate() {
            for beyond in [axis.low - 0.01 * axis.width(), axis.high + 0.01 * axis.width()] {
                let mut point = centre.to_vec();
                point[state] = beyond;
                outside.push(rounded(point));
            }
        }
        outside.retain(|state| !model.contains(state)[0]);

        let is_clear = |state: &Vec<f64>| {
            let in_box = state.iter().zip(ranges).all(|(x, [low, high])| low <= x && x <= high);
            in_box && level.is_some_and(|level| is_within(state, level))
        };
        let (clear, unclear): (Vec<_>, Vec<_>) = near.into_iter().partition(is_clear);
        let values = if clear.is_empty() { unclear } else { clear.clone() };
        Self { values: values.concat(), outside: outside.concat(), inside: clear.len() }
    }
}
