//! Networks trained by a chain of optimisers.

use dfdx::prelude::AdamConfig;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::Observer;
use serde::{Deserialize, Serialize};

use crate::objective::evaluate_on;
use crate::{Adam, Loss, Network, lbfgs};

/// One link in a chain of optimisers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Optimiser {
    /// Adam, on each loss's batches.
    Adam {
        /// The number of steps.
        steps: usize,
        /// The learning rate.
        #[serde(default = "usual_rate")]
        rate: f64,
        /// Whether the rate falls to zero along half a cosine, which averages the batches' noise.
        #[serde(default)]
        anneal: bool,
    },
    /// Limited-memory BFGS with a Wolfe line search, on all rows.
    #[serde(alias = "bfgs", alias = "l-bfgs")]
    Lbfgs {
        /// The most steps.
        steps: usize,
    },
}

fn usual_rate() -> f64 {
    AdamConfig::default().lr
}

impl Optimiser {
    /// Adam with a rate that falls from `rate` to zero.
    pub const fn annealed(steps: usize, rate: f64) -> Self {
        Self::Adam { steps, rate, anneal: true }
    }

    /// The most steps that it takes.
    pub fn steps(&self) -> usize {
        match *self {
            Self::Adam { steps, .. } | Self::Lbfgs { steps } => steps,
        }
    }
}

/// Why training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Termination {
    /// Every optimiser took its steps or could go no lower.
    Finished,
    /// The observer asked for it.
    Cancelled,
    /// The loss or its gradient was not finite. The parameters are as they were a step earlier.
    NotFinite,
}

/// How training went.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// The loss at each step.
    pub losses: Vec<f64>,
    /// Why it ended.
    pub stop: Termination,
}

/// An observer that never cancels.
pub const UNOBSERVED: &dyn Observer = &();

/// Minimises the sum of `losses` over the parameters of all `networks`, with each optimiser in turn.
///
/// One `seed` gives one result, with any number of threads.
pub fn train(
    networks: &mut [Network],
    losses: &[Loss],
    optimisers: &[Optimiser],
    seed: u64,
    observer: &dyn Observer,
) -> History {
    let rng = &mut StdRng::seed_from_u64(seed);
    let mut parameters: Vec<f32> = networks.iter().flat_map(Network::parameters).copied().collect();
    let mut history = History { losses: Vec::new(), stop: Termination::Finished };
    for optimiser in optimisers {
        let batched = matches!(optimiser, Optimiser::Adam { .. });
        let objective = |parameters: &[f32]| {
            set_parameters(networks, parameters);
            evaluate_on(networks, losses, batched.then_some(rng))
        };
        let History { losses, stop } = match *optimiser {
            Optimiser::Adam { steps, rate, anneal } => {
                let rates = (0..steps).map(|step| {
                    let angle = std::f64::consts::PI * step as f64 / steps as f64;
                    if anneal { rate * 0.5 * (1.0 + angle.cos()) } else { rate }
                });
                let mut adam = Adam::new(parameters.len(), AdamConfig::default().betas);
                adam.minimise(&mut parameters, rates, observer, objective)
            }
            Optimiser::Lbfgs { steps } => {
                rayon::scope(|_| lbfgs::minimise(&mut parameters, steps, observer, objective))
            }
        };
        history.losses.extend(losses);
        history.stop = stop;
        if stop != Termination::Finished {
            break;
        }
    }
    set_parameters(networks, &parameters);
    history
}

fn set_parameters(networks: &mut [Network], mut values: &[f32]) {
    for parameters in networks.iter_mut().map(Network::parameters_mut) {
        let (own, rest) = values.split_at(parameters.len());
        parameters.copy_from_slice(own);
        values = rest;
    }
}
