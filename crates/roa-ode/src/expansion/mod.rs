//! A field as a weighted sum of polynomial, trigonometric, network and kernel features.

mod adjust;
mod feature;
mod frame;
mod readable;
mod text;

pub(crate) use feature::{Feature, Shape, Unit};
pub use frame::Frame;

use roa_expr::{Function, Graph, Term};
use roa_math::Matrix;
use serde::{Deserialize, Serialize};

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
    /// The field without terms.
    pub(crate) fn zero(frame: &Frame) -> Self {
        Self { frame: frame.clone(), summands: Vec::new() }
    }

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

/// The outputs of `function` at a batch of states, with a row for each state.
pub(crate) fn tabulate(function: &Function, states: &[f64]) -> Matrix {
    Matrix::new(states.len() / function.inputs(), function.outputs(), function.values(states))
}
