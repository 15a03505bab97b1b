//! The training loop.

use std::ops::ControlFlow;

use dfdx::prelude::{AdamConfig, Cpu, Storage, TensorFromVec};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::Observer;
use serde::{Deserialize, Serialize};

use crate::lbfgs::Lbfgs;
use crate::objective::{evaluate, evaluate_on};
use crate::{Loss, Network};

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
pub enum Stop {
    /// Every optimiser took its steps or could go no lower.
    Finished,
    /// The observer asked for it.
    Cancelled,
    /// The loss or its gradient was not finite. The networks are as they were a step earlier.
    NotFinite,
}

/// How training went.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// The loss at each step.
    pub losses: Vec<f64>,
    /// Why it ended.
    pub stop: Stop,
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
    let rng = StdRng::seed_from_u64(seed);
    let mut run = Run { networks, losses, rng, observer, history: Vec::new() };
    // Inside the pool, a step hands its chunks to threads that are still awake.
    let flow = rayon::scope(|_| {
        optimisers.iter().try_for_each(|optimiser| match *optimiser {
            Optimiser::Adam { steps, rate, anneal } => run.adam(steps, rate, anneal),
            Optimiser::Lbfgs { steps } => run.lbfgs(steps),
        })
    });
    History { losses: run.history, stop: flow.break_value().unwrap_or(Stop::Finished) }
}

struct Run<'a, 'l> {
    networks: &'a mut [Network],
    losses: &'a [Loss<'l>],
    rng: StdRng,
    observer: &'a dyn Observer,
    history: Vec<f64>,
}

impl Run<'_, '_> {
    fn adam(&mut self, steps: usize, rate: f64, anneal: bool) -> ControlFlow<Stop> {
        let (device, mut current) = (Cpu::default(), self.parameters());
        let mut previous = current.clone();
        let mut parameters = device.tensor_from_vec(current.clone(), (current.len(),));
        let [mut mean, mut variance, mut gradient] = [(); 3].map(|()| {
            Storage::<f32>::try_alloc_len(&device, current.len()).expect("memory for the moments")
        });
        for step in 0..steps {
            let evaluation = evaluate_on(self.networks, self.losses, Some(&mut self.rng));
            if !evaluation.is_finite() {
                self.set_parameters(&previous);
                return ControlFlow::Break(Stop::NotFinite);
            }
            self.record(evaluation.loss)?;
            *gradient = evaluation.gradient;
            let angle = std::f64::consts::PI * step as f64 / steps as f64;
            let lr = if anneal { rate * 0.5 * (1.0 + angle.cos()) } else { rate };
            let count = i32::try_from(step + 1).unwrap_or(i32::MAX);
            AdamConfig { lr, ..AdamConfig::default() }
                .try_update(count, &mut parameters, &mut mean, &mut variance, &gradient)
                .expect("the update allocates nothing");
            std::mem::swap(&mut previous, &mut current);
            parameters.copy_into(&mut current);
            self.set_parameters(&current);
        }
        ControlFlow::Continue(())
    }

    fn lbfgs(&mut self, steps: usize) -> ControlFlow<Stop> {
        let start = evaluate(self.networks, self.losses);
        if !start.is_finite() {
            return ControlFlow::Break(Stop::NotFinite);
        }
        let mut search = Lbfgs::new(self.parameters(), start);
        for _ in 0..steps {
            self.record(search.loss())?;
            let moved = search.step(|parameters| {
                self.set_parameters(parameters);
                evaluate(self.networks, self.losses)
            });
            self.set_parameters(search.point());
            if !moved {
                break;
            }
        }
        ControlFlow::Continue(())
    }

    fn record(&mut self, loss: f64) -> ControlFlow<Stop> {
        self.history.push(loss);
        if self.observer.cancelled() {
            ControlFlow::Break(Stop::Cancelled)
        } else {
            ControlFlow::Continue(())
        }
    }

    fn parameters(&self) -> Vec<f32> {
        self.networks.iter().flat_map(Network::parameters).copied().collect()
    }

    fn set_parameters(&mut self, mut values: &[f32]) {
        for parameters in self.networks.iter_mut().map(Network::parameters_mut) {
            let (own, rest) = values.split_at(parameters.len());
            parameters.copy_from_slice(own);
            values = rest;
        }
    }
}
