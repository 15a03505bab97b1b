//! The coordinates in which a field is learned.

use roa_expr::{Function, Graph, Term};
use roa_nn::Embedding;
use serde::{Deserialize, Serialize};

/// States count up to this many scales from the centre, which may lie at one end of a range.
const REACH: f64 = 2.2;

/// How states become the coordinates that features take: offsets from a centre, in units of a scale.
///
/// A periodic state, whose scale is half its period, becomes two, side by side: those of [`Embedding::on_circle`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// A state at or near the equilibrium.
    pub centre: Vec<f64>,
    /// How far each state ranges from it.
    pub scales: Vec<f64>,
    /// Whether each state is periodic.
    pub periodic: Vec<bool>,
    /// For each state, the state that is known to be its rate.
    pub known_rates: Vec<Option<usize>>,
}

impl Frame {
    /// The frame of states that are not periodic, and whose rates are all unknown.
    pub fn new(centre: &[f64], scales: &[f64]) -> Self {
        let (periodic, known_rates) = (vec![false; centre.len()], vec![None; centre.len()]);
        Self { centre: centre.to_vec(), scales: scales.to_vec(), periodic, known_rates }
    }

    pub(crate) fn dimension(&self) -> usize {
        self.centre.len()
    }

    /// The number of coordinates.
    pub(crate) fn width(&self) -> usize {
        self.dimension() + self.periodic.iter().filter(|&&periodic| periodic).count()
    }

    /// The states whose rates are to be learned.
    pub(crate) fn unknown(&self) -> Vec<usize> {
        (0..self.dimension()).filter(|&state| self.known_rates[state].is_none()).collect()
    }

    pub(crate) fn coordinates<'g>(&self, graph: &'g Graph) -> Vec<Term<'g>> {
        let mut coordinates = Vec::new();
        for (state, value) in graph.inputs().into_iter().enumerate() {
            let offset = value - self.centre[state];
            if self.periodic[state] {
                coordinates.extend(Embedding::on_circle(graph, offset / self.scales[state]));
            } else {
                coordinates.push(offset * self.scales[state].recip());
            }
        }
        coordinates
    }

    /// The function from a state to the terms that `build` makes of its coordinates.
    pub(crate) fn function(
        &self,
        build: impl for<'g> FnOnce(&'g Graph, &[Term<'g>]) -> Vec<Term<'g>>,
    ) -> Function {
        let graph = Graph::new(self.dimension());
        let outputs = build(&graph, &self.coordinates(&graph));
        graph.function(&outputs)
    }

    pub(crate) fn is_consistent(&self) -> bool {
        let dimension = self.dimension();
        Embedding::new(&self.centre, &self.scales, &self.periodic).is_ok()
            && self.known_rates.len() == dimension
            && self.known_rates.iter().flatten().all(|&rate| rate < dimension)
    }

    /// How far a state's component is from the centre, the short way round.
    pub(crate) fn offset(&self, state: &[f64], component: usize) -> f64 {
        let (offset, period) =
            (state[component] - self.centre[component], 2.0 * self.scales[component]);
        if self.periodic[component] { offset - period * (offset / period).round() } else { offset }
    }

    /// The length of a vector, with each component in units of its scale.
    pub(crate) fn length(&self, vector: &[f64]) -> f64 {
        vector
            .iter()
            .zip(&self.scales)
            .map(|(part, scale)| (part / scale).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    /// How far a state is from the centre, in the same units.
    pub(crate) fn distance(&self, state: &[f64]) -> f64 {
        let square = |i: usize| (self.offset(state, i) / self.scales[i]).powi(2);
        (0..state.len()).map(square).sum::<f64>().sqrt()
    }

    /// Whether a state is near enough to the centre to bear on the field within the ranges.
    pub(crate) fn reaches(&self, state: &[f64]) -> bool {
        (0..state.len())
            .all(|component| self.offset(state, component).abs() <= REACH * self.scales[component])
    }
}
