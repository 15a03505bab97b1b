//! The states that V is trained on.

use super::survey::Survey;
use super::system::{System, TASK, evaluate};
use rand::rngs::StdRng;
use rayon::prelude::*;
use roa_expr::Function;
use roa_sim::Fate;
use roa_sim::condition::{Role, Samples};

/// States with their fates. One that did not return has the role [`Role::Outside`].
#[derive(Default)]
pub(super) struct Points {
    pub samples: Samples,
    /// The share of the true region that each stands for: 0 unless it was drawn evenly and returned.
    pub shares: Vec<f64>,
    /// The cost of each one's way to the target.
    pub costs: Vec<f64>,
    /// How much more than at first each one's conditions weigh, after being broken.
    pub boosts: Vec<f64>,
    /// The share of one evenly drawn state that returned, on average.
    pub unit: f64,
    /// The volume of the true region.
    pub volume: f64,
}

impl Points {
    pub fn new(system: &System, survey: &Survey, count: usize, rng: &mut StdRng) -> Self {
        let mut points = Self::default();
        let (states, volumes) = survey.fill(count, rng);
        points.add(system, survey, states);
        let inside = || {
            volumes
                .iter()
                .enumerate()
                .filter(|(index, _)| points.samples.roles[*index] != Role::Outside)
        };
        (points.volume, points.unit) =
            (inside().map(|(_, volume)| volume).sum(), 1.0 / inside().count().max(1) as f64);
        inside().for_each(|(index, volume)| points.shares[index] = volume / points.volume);

        points.add(system, survey, survey.extremes(count / 6, rng));

        let first = points.samples.count();
        points.add(system, survey, survey.within(system.excluded));
        points.samples.roles[first..].fill(Role::Outside);
        points
    }

    /// Adds states of the window that stand for no volume.
    pub fn add(&mut self, system: &System, survey: &Survey, states: Vec<f64>) {
        let rollouts = system.roll_out(&survey.window, &survey.target, &states);
        let (first, tasks) = (self.samples.count(), states.par_chunks(TASK * system.dimension()));
        let parts =
            tasks.map(|states| Samples::new(&system.condition(), &survey.window, states.to_vec()));
        parts.collect::<Vec<_>>().into_iter().for_each(|part| self.samples.append(part));
        for (role, rollout) in self.samples.roles[first..].iter_mut().zip(&rollouts) {
            if rollout.fate != Fate::Returned {
                *role = Role::Outside;
            }
        }
        self.costs.extend(rollouts.iter().map(|rollout| rollout.cost));
        self.shares.resize(self.costs.len(), 0.0);
        self.boosts.resize(self.costs.len(), 1.0);
    }

    /// For each of `levels`, the share of the true region in which `value` is at most that.
    pub fn coverage<const N: usize>(&self, value: &Function, levels: [f64; N]) -> [f64; N] {
        let values = evaluate(value, &self.samples.states);
        levels.map(|level| {
            let inside = self.shares.iter().zip(&values).filter(|(_, value)| **value <= level);
            inside.map(|(share, _)| share).sum()
        })
    }
}
