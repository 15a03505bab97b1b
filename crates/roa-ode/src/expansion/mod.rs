//! A field as a weighted sum of polynomial, trigonometric, network and kernel features.

mod adjust;
mod feature;
mod text;

pub(crate) use feature::{Feature, Shape, Unit};

use roa_expr::{Function, Graph, Term};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// How states become the coordinates that features take: offsets from a centre, in units of a scale.
///
/// A periodic state, whose scale is half its period, becomes two: a sine and a cosine.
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
                let (cos, sin) = graph.turns(offset / self.scales[state] * 0.5);
                coordinates.extend([sin * PI.recip(), (1.0 - cos) * PI.recip()]);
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
        [self.scales.len(), self.periodic.len(), self.known_rates.len()] == [dimension; 3]
            && dimension > 0
            && self.centre.iter().all(|centre| centre.is_finite())
            && self.scales.iter().all(|&scale| scale.is_normal() && scale > 0.0)
            && self.known_rates.iter().flatten().all(|&rate| rate < dimension)
    }
}

/// One feature's part in one state's rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summand {
    pub state: usize,
    pub feature: Feature,
    /// In the state's unit for each unit of time.
    pub weight: f64,
    /// The weight's standard error.
    pub error: f64,
}

/// A learned field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Expansion {
    pub(crate) frame: Frame,
    pub(crate) summands: Vec<Summand>,
}

#[derive(Deserialize)]
struct Parts {
    frame: Frame,
    summands: Vec<Summand>,
}

impl TryFrom<Parts> for Expansion {
    type Error = &'static str;

    fn try_from(Parts { frame, summands }: Parts) -> Result<Self, Self::Error> {
        let fits = |summand: &Summand| {
            frame.known_rates.get(summand.state) == Some(&None)
                && summand.feature.width() == frame.width()
        };
        if frame.is_consistent() && summands.iter().all(fits) {
            Ok(Self { frame, summands })
        } else {
            Err("the learned field's terms do not fit its states")
        }
    }
}

impl Expansion {
    /// The function from a state to its rate.
    pub fn function(&self) -> Function {
        self.frame.function(|graph, coordinates| self.rates(graph, coordinates))
    }

    pub(crate) fn rates<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Vec<Term<'g>> {
        let rate = |state: usize| match self.frame.known_rates[state] {
            Some(rate) => graph.inputs()[rate],
            None => {
                let own = self.summands.iter().filter(|summand| summand.state == state);
                let (weights, terms): (Vec<f64>, Vec<Term>) = own
                    .map(|summand| (summand.weight, summand.feature.term(graph, coordinates)))
                    .unzip();
                graph.dot(0.0, &weights, &terms)
            }
        };
        (0..self.frame.dimension()).map(rate).collect()
    }
}
