//! Gradient matching: a network fitted to the derivatives of interpolated runs (eq. 10 and 11 of
//! Mehrjou, Iannelli and Schölkopf, "Learning Dynamical Systems using Local Stability Priors").

use std::slice::{from_mut, from_ref};

use rand::Rng;
use roa_expr::{Function, Graph};

use roa_nn::{Column, Embedding, EmbeddingError, History, Loss, Network, Observer, Tape, evaluate};
use roa_sim::Domain;
use serde::{Deserialize, Serialize};

use crate::Run;

pub use roa_nn::{Optimiser, UNOBSERVED};

/// The paper's ε: the weight that a run keeps from one stage to the next.
const STAGE_WEIGHT: f64 = 0.8;
/// The hidden layers of the field.
const HIDDEN: [usize; 2] = [32, 32];
/// Errors beyond this share of the typical rate pull no harder, as under eq. 10's unsquared norm.
const KNEE: f64 = 0.3;
/// The λ of eq. 11, as a multiple of the present misfit. V is only an estimate, so it must give way
/// to data that are precise: a fixed 0.01 bent the frequency of a lightly damped pendulum.
const PRIOR_WEIGHT: f64 = 0.3;
/// The rows in one step of Adam.
const BATCH: usize = 256;

/// Why some parts make no [`NetworkField`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum MatchingError {
    /// The equilibrium is unusable.
    #[error(transparent)]
    Embedding(#[from] EmbeddingError),
    /// The network's sizes are out of bounds.
    #[error(transparent)]
    Network(#[from] roa_nn::NetworkError),
    /// The named part does not fit the states.
    #[error("the {0} of a network field does not fit its states")]
    Misfit(&'static str),
}

/// States with their rates, as batches, and a weight for each.
#[derive(Debug, Clone, Default)]
pub struct Slopes {
    states: Vec<f64>,
    rates: Vec<f64>,
    weights: Vec<f64>,
}

impl Slopes {
    /// Adds a state from a run that is `age` stages old. One that is not finite is left out.
    pub fn push(&mut self, state: &[f64], rate: &[f64], age: usize) {
        if state.iter().chain(rate).all(|value| value.is_finite()) {
            self.states.extend_from_slice(state);
            self.rates.extend_from_slice(rate);
            self.weights.push(STAGE_WEIGHT.powf(age as f64));
        }
    }

    /// Adds the interpolants of a run at each of its samples (Algorithm 1).
    pub fn push_run(&mut self, run: &Run, age: usize) {
        let rates = run.rates.chunks_exact(run.smooth.dimension());
        run.smooth.samples().zip(rates).for_each(|((_, state), rate)| self.push(state, rate, age));
    }

    /// The number of states.
    fn count(&self) -> usize {
        self.weights.len()
    }

    /// The root mean square of each component of the rates.
    fn typical_rates(&self, dimension: usize) -> Vec<f64> {
        let component = |i| self.rates.iter().skip(i).step_by(dimension);
        let length = |i| component(i).fold(0.0, |length, &rate| f64::hypot(length, rate));
        (0..dimension).map(|i| length(i) / (self.count() as f64).sqrt()).collect()
    }
}

/// The local stability prior: states of the region, with the gradient of V at each, as batches.
#[derive(Debug, Clone, Default)]
pub struct Prior {
    /// The states.
    pub states: Vec<f64>,
    /// The gradients.
    pub gradients: Vec<f64>,
}

/// The field f(x) = r (ψ(x) - ψ(x*)), which vanishes at x*. ψ is a network, and r a unit for each rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct NetworkField {
    embedding: Embedding,
    units: Vec<f64>,
    network: Network,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    embedding: Embedding,
    units: Vec<f64>,
    network: Network,
}

impl TryFrom<Saved> for NetworkField {
    type Error = MatchingError;

    fn try_from(Saved { embedding, units, network }: Saved) -> Result<Self, MatchingError> {
        if units.len() != embedding.dimension() || !units.iter().all(|unit| unit.is_finite()) {
            return Err(MatchingError::Misfit("list of units"));
        }
        if (network.inputs(), network.outputs()) != (embedding.width(), embedding.dimension()) {
            return Err(MatchingError::Misfit("network"));
        }
        Ok(Self { embedding, units, network })
    }
}

impl NetworkField {
    /// A field that is zero everywhere, until it is fitted.
    pub fn new(
        domain: &Domain,
        equilibrium: &[f64],
        rng: &mut impl Rng,
    ) -> Result<Self, MatchingError> {
        let periodic: Vec<bool> = domain.axes().iter().map(|axis| axis.periodic).collect();
        let embedding = Embedding::new(equilibrium, &domain.scales(), &periodic)?;
        let widths = [&[embedding.width()], &HIDDEN[..], &[domain.dimension()]].concat();
        let network = Network::new(&widths, rng)?;
        Ok(Self { embedding, units: vec![0.0; domain.dimension()], network })
    }

    /// The same shape around another equilibrium.
    pub fn around(&self, equilibrium: &[f64]) -> Result<Self, MatchingError> {
        Ok(Self { embedding: self.embedding.around(equilibrium)?, ..self.clone() })
    }

    /// The function from a state to its rate, in the user's units.
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.embedding.dimension());
        let outputs = self.network.terms(&graph, &self.embedding.terms(&graph, &graph.inputs()));
        let parts = outputs.into_iter().zip(self.network.at_origin()).zip(&self.units);
        graph.function(
            &parts.map(|((output, anchor), &unit)| unit * (output - anchor)).collect::<Vec<_>>(),
        )
    }

    /// Trains from the present weights. With an empty `prior`, that is plain gradient matching.
    pub fn fit(
        &mut self,
        slopes: &Slopes,
        prior: &Prior,
        optimisers: &[Optimiser],
        seed: u64,
        observer: &dyn Observer,
    ) -> History {
        if slopes.count() > 0 {
            self.change_units(slopes.typical_rates(self.units.len()));
        }
        let losses = self.losses(slopes, prior);
        roa_nn::train(from_mut(&mut self.network), &losses, optimisers, seed, observer)
    }

    /// The misfit and the regulariser.
    fn losses(&self, slopes: &Slopes, prior: &Prior) -> [Loss<'static>; 2] {
        let (dimension, width) = (self.embedding.dimension(), self.embedding.width());
        let units = || self.units.iter().cycle();
        let features = self.embedding.function().values(&slopes.states);
        let in_units = |(rate, &unit): (&f64, &f64)| if unit == 0.0 { 0.0 } else { rate / unit };
        let targets: Vec<f64> = slopes.rates.iter().zip(units()).map(in_units).collect();
        let weights = slopes.weights.clone();
        let mean_weight = weights.iter().sum::<f64>() / weights.len().max(1) as f64;
        let matching = Loss::mean(slopes.count(), move |tape| {
            let pairs =
                rates_on(tape, &features, width).into_iter().zip(tape.read(&targets, dimension));
            tape.read_one(&weights)
                * pairs.map(|(rate, target)| (rate - target).huber(KNEE)).sum::<Column>()
        });

        // Only the gradient's direction counts, so that the scale of V does not.
        let mut normals: Vec<f64> =
            prior.gradients.iter().zip(units()).map(|(slope, unit)| slope * unit).collect();
        for normal in normals.chunks_exact_mut(dimension) {
            let length = normal.iter().fold(f64::MIN_POSITIVE, |length, part| length.hypot(*part));
            normal.iter_mut().for_each(|part| *part /= length);
        }
        let features = self.embedding.function().values(&prior.states);
        let rising = Loss::mean(prior.states.len() / dimension, move |tape| {
            Column::dot(&tape.read(&normals, dimension), &rates_on(tape, &features, width)).relu()
        });
        let matching = matching.times(mean_weight.recip()).in_batches_of(BATCH);
        let misfit = evaluate(from_ref(&self.network), from_ref(&matching)).loss;
        [matching, rising.times(PRIOR_WEIGHT * misfit).in_batches_of(BATCH)]
    }

    /// Keeps the field as it is, but makes the network's targets of unit size.
    fn change_units(&mut self, units: Vec<f64>) {
        let ratio = |(old, new): (&f64, &f64)| if *new > 0.0 { (old / new) as f32 } else { 0.0 };
        self.network.scale_outputs(&self.units.iter().zip(&units).map(ratio).collect::<Vec<_>>());
        self.units = units;
    }
}

/// ψ(x) - ψ(x*) at the tape's rows of `features`.
fn rates_on<'t>(tape: &'t Tape, features: &[f64], width: usize) -> Vec<Column<'t>> {
    let (outputs, anchors) =
        (tape.network(0, &tape.read(features, width)), tape.network_at(0, &vec![0.0; width]));
    outputs.into_iter().zip(anchors).map(|(output, anchor)| output - anchor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;
    use roa_sim::Axis;

    #[test]
    fn the_prior_objects_only_to_a_rising_v_and_the_gradients_are_right() {
        let turn = Axis::turn(0.0, std::f64::consts::TAU);
        let domain = Domain::new(vec![turn, Axis::new(-3e-3, 3e-3)]).unwrap();
        let rng = &mut StdRng::seed_from_u64(0);
        let mut learned = NetworkField::new(&domain, &domain.middle(), rng).unwrap();
        let (states, mut slopes) = (domain.quasi_random(20, 0), Slopes::default());
        for (age, x) in states.chunks(2).enumerate() {
            slopes.push(x, &[x[1], 1e-6 * x[0].sin() - 5e-4 * x[1]], age % 3);
        }
        learned.fit(&slopes, &Prior::default(), &[Optimiser::annealed(5, 0.01)], 0, UNOBSERVED);
        let (networks, rates) = (from_ref(&learned.network), learned.function().values(&states));
        let prior = |sign: f64| Prior {
            states: states.clone(),
            gradients: rates.chunks(2).flat_map(|rate| [sign * rate[0], 0.0]).collect(),
        };
        let [matching, rising] = learned.losses(&slopes, &prior(1.0));
        let [_, falling] = learned.losses(&slopes, &prior(-1.0));
        assert_eq!(evaluate(networks, &[falling]).loss, 0.0);
        for loss in [matching, rising] {
            let error = roa_nn::gradient_error(networks, &[loss]);
            assert!(error < 1e-2, "{error}");
        }
    }
}
