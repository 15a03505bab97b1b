//! A feedback law that is exact at its equilibrium and never leaves the inputs' limits.

use roa_expr::{Function, Graph, Term};
use roa_nn::{Embedding, Network};
use serde::{Deserialize, Serialize};

/// u = clip(u* + K d + N(d) - N(0)), where d is the offset from the equilibrium.
///
/// Where the embedding marks a state as periodic, its sine stands for its offset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub(crate) trim: Vec<f64>,
    pub(crate) gain: Vec<Vec<f64>>,
    pub(crate) embedding: Embedding,
    /// It takes the embedding's features, and gives each input in half-widths of its limits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) network: Option<Network>,
}

impl Policy {
    /// The inputs u* that hold the equilibrium.
    pub fn trim(&self) -> &[f64] {
        &self.trim
    }

    /// K in the user's units, with a row for each input.
    pub fn gain(&self) -> &[Vec<f64>] {
        &self.gain
    }

    /// Whether it has a network beside its gain.
    pub fn is_neural(&self) -> bool {
        self.network.is_some()
    }

    /// Its form, in a few words.
    pub fn describe(&self) -> String {
        match &self.network {
            None => "linear feedback".to_owned(),
            Some(network) => {
                format!("linear feedback and a network of {} weights", network.parameters().len())
            }
        }
    }

    /// The function from a state to the inputs, if the parts fit `states` and `inputs`.
    pub fn function(&self, states: usize, inputs: &[Input]) -> Option<Function> {
        let Self { trim, gain, embedding, network } = self;
        let fits = embedding.dimension() == states
            && [trim.len(), gain.len()] == [inputs.len(); 2]
            && gain.iter().all(|row| row.len() == states)
            && network.as_ref().is_none_or(|network| {
                (network.inputs(), network.outputs()) == (embedding.width(), inputs.len())
            });
        if !fits {
            return None;
        }
        let graph = Graph::new(states);
        let features = embedding.terms(&graph, &graph.inputs());
        let corrections = network.as_ref().map(|network| {
            let at_rest = network.terms(&graph, &vec![graph.constant(0.0); features.len()]);
            let outputs = network.terms(&graph, &features).into_iter().zip(at_rest);
            outputs.map(|(output, at_rest)| output - at_rest).collect::<Vec<_>>()
        });
        let law = |(index, input): (usize, &Input)| {
            let weights: Vec<f64> = gain[index]
                .iter()
                .zip(embedding.scales())
                .map(|(gain, unit)| gain * unit)
                .collect();
            let linear = graph.dot(trim[index], &weights, &features[..states]);
            let correction = corrections.as_ref().map(|all| all[index] * input.half_width());
            input.clip(&graph, correction.map_or(linear, |correction| linear + correction))
        };
        Some(graph.function(&inputs.iter().enumerate().map(law).collect::<Vec<_>>()))
    }
}

/// A control input with its limits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Its name in the rates.
    pub name: String,
    /// Its lower and upper limit.
    pub range: [f64; 2],
}

impl Input {
    pub(crate) fn half_width(&self) -> f64 {
        0.5 * (self.range[1] - self.range[0])
    }

    pub(crate) fn clip<'g>(&self, graph: &'g Graph, demand: Term<'g>) -> Term<'g> {
        demand.clip(graph.constant(self.range[0]), graph.constant(self.range[1]))
    }
}
