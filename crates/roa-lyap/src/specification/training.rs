//! From a specification and a field to a trained candidate.

use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::Matrix;
use roa_nn::{History, Loss, Network, Observer, UNOBSERVED};
use roa_sim::{Domain, Field, Linearisation};

use super::{Distance, Specification, SpecificationError, Units, require};
use crate::neural::{Neural, NeuralError, Quantity, Sampled, embed};

/// The result of training. Its level is still to be checked.
#[derive(Debug, Clone)]
pub struct Trained {
    /// V.
    pub candidate: Neural,
    /// The loss at each step, and why training ended.
    pub history: History,
    /// How long it took.
    pub time: Duration,
}

impl Specification {
    /// Trains V for `field` around `equilibrium`, on points of `domain`.
    pub fn train(
        &self,
        field: &dyn Field,
        domain: &Domain,
        equilibrium: &[f64],
        seed: u64,
    ) -> Result<Trained, SpecificationError> {
        self.train_observed(field, domain, equilibrium, seed, UNOBSERVED)
    }

    /// The same, until `observer` cancels.
    pub fn train_observed(
        &self,
        field: &dyn Field,
        domain: &Domain,
        equilibrium: &[f64],
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Trained, SpecificationError> {
        let start = Instant::now();
        let (mut candidate, losses) = self.prepare(field, domain, equilibrium, seed)?;
        let history = candidate.train(&losses, &self.optimisers, seed, observer);
        Ok(Trained { candidate, history, time: start.elapsed() })
    }

    /// The untrained candidate and its losses, for a loop whose first network is its φ.
    pub fn prepare(
        &self,
        field: &dyn Field,
        domain: &Domain,
        equilibrium: &[f64],
        seed: u64,
    ) -> Result<(Neural, Vec<Loss<'_>>), SpecificationError> {
        self.check()?;
        let dimension = domain.dimension();
        for (key, found) in [("field", field.dimension()), ("equilibrium", equilibrium.len())] {
            require(found == dimension, key, format!("has {found} states, not {dimension}"))?;
        }
        let mut rng = StdRng::seed_from_u64(seed);
        let mut candidate = self.candidate(domain, equilibrium, &mut rng)?;
        if self.distance == Distance::Lyapunov
            && let Some(matrix) = lyapunov_matrix(field, domain, equilibrium, &self.scales(domain))
        {
            candidate = candidate.with_metric(&matrix);
        }

        let states = self.sampling.points(domain, self.points, &mut rng);
        let cause = format!("must be at least 2^{dimension} for a grid, not {}", self.points);
        require(!states.is_empty(), "points", cause)?;
        let flowing = Sampled::along(&candidate, Quantity::Value, &states, &field.rates(&states));
        require(flowing.rows() > 0, "field", "is undefined at every training point".into())?;
        let pace = if self.units == Units::Ranges { typical(flowing.paces()) } else { 1.0 };
        let flowing = flowing.with_paces(std::iter::repeat(pace));
        let conditions = Loss::mean(flowing.rows(), move |tape| self.loss(&flowing.on(tape), pace));

        let centre = Sampled::at(&candidate, Quantity::Value, equilibrium);
        let rows = usize::from(self.zero_at_equilibrium);
        let zero = Loss::mean(rows, move |tape| centre.on(tape).value.square());
        Ok((candidate, vec![conditions.in_batches_of(self.batch), zero]))
    }

    fn scales(&self, domain: &Domain) -> Vec<f64> {
        match self.units {
            Units::Ranges => domain.scales(),
            Units::Given => vec![1.0; domain.dimension()],
        }
    }

    fn candidate(
        &self,
        domain: &Domain,
        equilibrium: &[f64],
        rng: &mut StdRng,
    ) -> Result<Neural, NeuralError> {
        let embedding = embed(domain, equilibrium, &self.scales(domain))?;
        let outputs = if self.structure.is_scalar() { 1 } else { self.outputs };
        let widths = [&[embedding.width()], &self.hidden[..], &[outputs]].concat();
        Neural::new(embedding, self.structure.clone(), self.delta, Network::new(&widths, rng)?)
    }
}

/// The P of the Lyapunov equation, with determinant one in units of `scales`.
fn lyapunov_matrix(
    field: &dyn Field,
    domain: &Domain,
    equilibrium: &[f64],
    scales: &[f64],
) -> Option<Matrix> {
    let (matrix, size) =
        (Linearisation::new(field, domain, equilibrium)?.natural_matrix()?, scales.len());
    let scaled = Matrix::from_fn(size, size, |i, j| matrix[(i, j)] * scales[i] * scales[j]);
    Some(matrix.scaled((-scaled.cholesky()?.log_determinant() / size as f64).exp()))
}

/// The median of the paces that are positive numbers.
fn typical(paces: Vec<f64>) -> f64 {
    roa_math::median(paces.into_iter().filter(|pace| pace.is_normal())).unwrap_or(1.0)
}
