//! A Lyapunov candidate built around a network.

mod sampled;
mod structure;
mod training_set;

use roa_expr::{Function, Graph, Quadratic, Term};
use roa_math::Matrix;
use roa_nn::{Embedding, EmbeddingError, Network, NetworkError};
use roa_sim::{Domain, Ellipsoid};
use serde::{Deserialize, Serialize};

pub use sampled::Point;
pub(crate) use sampled::{Quantity, Sampled, TINY};
pub use structure::{Parts, Structure};
pub use training_set::{Schedule, TrainingSet};

/// Why some parts make no [`Neural`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NeuralError {
    /// The network's sizes are out of bounds.
    #[error(transparent)]
    Network(#[from] NetworkError),
    /// The centre or the scales are unusable.
    #[error(transparent)]
    Embedding(#[from] EmbeddingError),
    /// The named part does not fit the embedding or the structure.
    #[error("the {0} of a neural Lyapunov function does not fit its other parts")]
    Misfit(&'static str),
}

/// V as a [`Structure`] of a network φ and a squared distance |d|², both on an [`Embedding`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Neural {
    embedding: Embedding,
    structure: Structure,
    delta: f64,
    /// The row-major matrix of |d|², on the embedding's features.
    metric: Vec<f64>,
    network: Network,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    embedding: Embedding,
    structure: Structure,
    delta: f64,
    metric: Vec<f64>,
    network: Network,
}

impl TryFrom<Saved> for Neural {
    type Error = NeuralError;

    fn try_from(saved: Saved) -> Result<Self, NeuralError> {
        let Saved { embedding, structure, delta, metric, network } = saved;
        let width = embedding.width();
        let checks = [
            ("network", network.inputs() == width),
            ("number of outputs", network.outputs() == 1 || !structure.is_scalar()),
            ("metric", metric.len() == width * width && metric.iter().all(|x| x.is_finite())),
            ("delta", delta >= 0.0 && delta.is_finite()),
        ];
        match checks.into_iter().find(|(_, holds)| !holds) {
            Some((part, _)) => Err(NeuralError::Misfit(part)),
            None => Ok(Self { embedding, structure, delta, metric, network }),
        }
    }
}

impl Neural {
    /// A candidate whose |d|² is the sum of the squared features.
    pub(crate) fn new(
        embedding: Embedding,
        structure: Structure,
        delta: f64,
        network: Network,
    ) -> Result<Self, NeuralError> {
        let metric = Matrix::identity(embedding.width()).entries().to_vec();
        Saved { embedding, structure, delta, metric, network }.try_into()
    }

    /// V = d'Pd exp(φ(x) - φ(x*)) with φ = 0, so that it starts as the quadratic of `shape`.
    pub fn from_quadratic(
        domain: &Domain,
        shape: &Ellipsoid,
        hidden: &[usize],
        rng: &mut impl rand::Rng,
    ) -> Result<Self, NeuralError> {
        let embedding = embed(domain, shape.centre(), &domain.scales())?;
        let mut network = Network::new(&[&[embedding.width()], hidden, &[1]].concat(), rng)?;
        network.scale_outputs(&[0.0]);
        Ok(Self::new(embedding, Structure::Exponential, 1.0, network)?.with_metric(shape.matrix()))
    }

    /// The same with |d|² = d'Pd near the centre, where P is `matrix` in the user's units.
    pub(crate) fn with_metric(self, matrix: &Matrix) -> Self {
        Self { metric: metric(&self.embedding, matrix), ..self }
    }

    /// The same shape around another equilibrium.
    pub(crate) fn around(&self, centre: &[f64]) -> Result<Self, NeuralError> {
        Ok(Self { embedding: self.embedding.around(centre)?, ..self.clone() })
    }

    /// The network φ.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The same candidate with another φ.
    pub fn with_network(&self, network: Network) -> Result<Self, NeuralError> {
        let Self { embedding, structure, delta, metric, .. } = self.clone();
        Saved { embedding, structure, delta, metric, network }.try_into()
    }

    /// V as a function of the state, in the user's units.
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.embedding.dimension());
        let offset = self.embedding.terms(&graph, &graph.inputs());
        let anchor: Vec<Term> =
            self.network.at_origin().iter().map(|&value| graph.constant(value)).collect();
        let parts = Parts {
            outputs: &self.network.terms(&graph, &offset),
            anchor: &anchor,
            distance: self.distance(&graph, &offset),
            offset: &offset,
        };
        graph.function(&[self.structure.value(&parts, self.delta)])
    }

    fn distance<'g>(&self, graph: &'g Graph, offset: &[Term<'g>]) -> Term<'g> {
        let quadratic = Quadratic { centre: vec![0.0; offset.len()], matrix: self.metric.clone() };
        graph.call(&quadratic.function(), offset)[0]
    }

    /// Runs the training loop on φ.
    pub(crate) fn train(
        &mut self,
        losses: &[roa_nn::Loss],
        optimisers: &[roa_nn::Optimiser],
        seed: u64,
        observer: &dyn roa_nn::Observer,
    ) -> roa_nn::History {
        roa_nn::train(std::slice::from_mut(&mut self.network), losses, optimisers, seed, observer)
    }
}

/// The embedding of `domain` with these scales, except that a periodic state's is half its turn.
pub(crate) fn embed(
    domain: &Domain,
    centre: &[f64],
    scales: &[f64],
) -> Result<Embedding, EmbeddingError> {
    let periodic: Vec<bool> = domain.axes().iter().map(|axis| axis.periodic).collect();
    let choices = periodic.iter().zip(domain.scales()).zip(scales);
    let scales: Vec<f64> =
        choices.map(|((&periodic, half), &scale)| if periodic { half } else { scale }).collect();
    Embedding::new(centre, &scales, &periodic)
}

/// The matrix on the features that agrees with d'Pd near the centre, and is definite if P is.
fn metric(embedding: &Embedding, matrix: &Matrix) -> Vec<f64> {
    let (sources, scales) = (embedding.sources().collect::<Vec<_>>(), embedding.scales());
    let entry = |row: usize, column: usize| {
        let (i, j) = (sources[row], sources[column]);
        let coupled = row == column || (row, column) == (i, j);
        if coupled { matrix[(i, j)] * scales[i] * scales[j] } else { 0.0 }
    };
    Matrix::from_fn(sources.len(), sources.len(), entry).entries().to_vec()
}
