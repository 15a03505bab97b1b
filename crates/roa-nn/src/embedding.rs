//! From states in the user's units to a network's inputs.

use std::f64::consts::FRAC_1_PI;

use roa_expr::{Function, Graph, Term};
use serde::{Deserialize, Serialize};

/// Why some parts make no [`Embedding`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EmbeddingError {
    /// The parts have different lengths, or none.
    #[error("`centre`, `scales` and `periodic` need one entry for each state, not {0:?}")]
    Lengths([usize; 3]),
    /// This centre is not finite, or this scale is not positive.
    #[error("a state needs a finite centre and a positive scale, not {0} and {1}")]
    Value(f64, f64),
}

/// Features of a state that vanish at a centre and are of about unit size.
///
/// With u = (x - centre) / scale, each state gives u. A periodic state, whose scale is half its
/// period, gives sin(πu) / π in that place instead, and (1 - cos(πu)) / π after all the others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Embedding {
    centre: Vec<f64>,
    scales: Vec<f64>,
    periodic: Vec<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    centre: Vec<f64>,
    scales: Vec<f64>,
    periodic: Vec<bool>,
}

impl TryFrom<Saved> for Embedding {
    type Error = EmbeddingError;

    fn try_from(saved: Saved) -> Result<Self, EmbeddingError> {
        Self::new(&saved.centre, &saved.scales, &saved.periodic)
    }
}

impl Embedding {
    /// Checks the parts.
    pub fn new(centre: &[f64], scales: &[f64], periodic: &[bool]) -> Result<Self, EmbeddingError> {
        let lengths = [centre.len(), scales.len(), periodic.len()];
        if centre.is_empty() || lengths != [centre.len(); 3] {
            return Err(EmbeddingError::Lengths(lengths));
        }
        for (&centre, &scale) in centre.iter().zip(scales) {
            if !(centre.is_finite() && scale.is_normal() && scale > 0.0) {
                return Err(EmbeddingError::Value(centre, scale));
            }
        }
        Ok(Self { centre: centre.to_vec(), scales: scales.to_vec(), periodic: periodic.to_vec() })
    }

    /// The same around another centre.
    pub fn around(&self, centre: &[f64]) -> Result<Self, EmbeddingError> {
        Self::new(centre, &self.scales, &self.periodic)
    }

    /// The unit of each state.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The number of states.
    pub fn dimension(&self) -> usize {
        self.centre.len()
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.sources().count()
    }

    /// For each feature, the state that it is made from.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension()).chain((0..self.dimension()).filter(|&state| self.periodic[state]))
    }

    /// The features of `state`.
    pub fn terms<'g>(&self, graph: &'g Graph, state: &[Term<'g>]) -> Vec<Term<'g>> {
        let feature = |(feature, source): (usize, usize)| {
            let scaled = (state[source] - self.centre[source]) / self.scales[source];
            if self.periodic[source] {
                Self::on_circle(graph, scaled)[usize::from(feature != source)]
            } else {
                scaled
            }
        };
        self.sources().enumerate().map(feature).collect()
    }

    /// The two features of a periodic state, from its offset u in half-periods.
    pub fn on_circle<'g>(graph: &'g Graph, u: Term<'g>) -> [Term<'g>; 2] {
        let (cos, sin) = graph.turns(u * 0.5);
        [sin * FRAC_1_PI, (1.0 - cos) * FRAC_1_PI]
    }

    /// The function from a state to its features.
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.dimension());
        graph.function(&self.terms(&graph, &graph.inputs()))
    }
}
