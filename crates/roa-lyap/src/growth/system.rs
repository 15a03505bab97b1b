//! What a level set is grown for.

use rayon::prelude::*;
use roa_expr::Function;

use roa_sim::condition::{Condition, Uncertainty};
use roa_sim::{Domain, Ellipsoid, Fate, Field, Linearisation, Rollout, Rollouts};

/// States in one parallel task.
pub(super) const TASK: usize = 512;
/// The steps that every rollout gets. Only weakly damped and stiff systems need more.
const SHORT_STEPS: u32 = 200;
/// The rollouts that get more, and how many.
const FOLLOWED: usize = 128;
const LONG_STEPS: u32 = 20_000;
/// Their tolerance: they only steer the training.
const ROUGH: f64 = 2e-5;

/// A field and an attracting equilibrium of it.
#[derive(Clone)]
pub struct System<'a> {
    /// The field.
    pub field: &'a dyn Field,
    /// The ranges that the region must not leave.
    pub domain: &'a Domain,
    /// A quadratic around the equilibrium. Below its level V need not decrease: the claim ends there.
    pub local: Ellipsoid,
    /// The time in which a return is expected.
    pub horizon: f64,
    /// The share of its speed by which the motion closes in: the damping ratio.
    pub damping: f64,
    /// How wrong the field may be. V must decrease under every such field.
    pub uncertainty: Option<&'a dyn Uncertainty>,
    /// A batch of states that must stay outside the region.
    pub excluded: &'a [f64],
}

impl<'a> System<'a> {
    /// An exact field whose linearisation is stable.
    pub fn new(field: &'a dyn Field, domain: &'a Domain, linear: &Linearisation) -> Option<Self> {
        /// Time constants of the slowest mode: room for starts that linger by the boundary.
        const PATIENCE: f64 = 60.0;
        Some(Self {
            field,
            domain,
            local: Ellipsoid::new(&linear.equilibrium, linear.natural_matrix()?, 0.0)?,
            horizon: PATIENCE / linear.decay_rate(),
            damping: linear.damping_ratio(),
            uncertainty: None,
            excluded: &[],
        })
    }

    /// What V must do.
    pub fn condition(&self) -> Condition<'_> {
        let Self { field, ref local, damping, uncertainty, .. } = *self;
        Condition { field, local, damping, uncertainty }
    }

    pub(super) fn dimension(&self) -> usize {
        self.domain.dimension()
    }

    /// The fate of each start. These only steer the training, so they can be rough.
    pub(super) fn roll_out(
        &self,
        window: &Domain,
        target: &Ellipsoid,
        starts: &[f64],
    ) -> Vec<Rollout> {
        if let Some(known) = self.uncertainty.filter(|known| known.vouches()) {
            let supported = starts.chunks_exact(self.dimension()).zip(known.supports(starts));
            let fate = |(start, is)| {
                if is && window.contains(start) { Fate::Returned } else { Fate::Escaped }
            };
            return supported
                .map(|start| Rollout { fate: fate(start), time: 0.0, cost: 0.0 })
                .collect();
        }
        let rollouts = |max_steps| Rollouts {
            tolerance: ROUGH,
            max_steps,
            ..Rollouts::new(window, target, self.horizon)
        };
        let follow = |ends: &[f64]| rollouts(LONG_STEPS).run_with_ends(self.field, ends);
        rollouts(SHORT_STEPS).run_roughly(self.field, starts, FOLLOWED, follow).0
    }
}

/// `function` at each of a batch of states, in parallel.
pub(super) fn evaluate(function: &Function, states: &[f64]) -> Vec<f64> {
    let mut results = vec![0.0; states.len() / function.inputs() * function.outputs()];
    let tasks = states
        .par_chunks(TASK * function.inputs())
        .zip(results.par_chunks_mut(TASK * function.outputs()));
    tasks.for_each(|(states, results)| function.evaluate(states, results));
    results
}
