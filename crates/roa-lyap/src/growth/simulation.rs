//! The checker for fields that cannot be proved: runs from the region must return.

use super::survey::Survey;
use super::system::{System, evaluate};
use super::{Checked, Checker, sampled_level};
use crate::Lyapunov;
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_sim::Rollouts;

/// Runs in one test of a level. Half start near its rim, where failures would be.
const RUNS: usize = 20_000;
/// The most batches of probes drawn to find their starts.
const MAX_BATCHES: usize = 60;
/// Samples miss the lowest failure by a little, so the level keeps this share of itself clear of them.
const CLEARANCE: f64 = 0.003;
/// Runs return when the quadratic has fallen to this share of the largest level that sampling accepts.
const ARRIVAL: f64 = 0.01;

/// Accepts a level once thousands of runs from its set have all returned. That is evidence, not proof.
pub struct Simulation<'a> {
    system: &'a System<'a>,
    seed: u64,
}

impl<'a> Simulation<'a> {
    /// The checker for `system`.
    pub fn new(system: &'a System<'a>, seed: u64) -> Self {
        Self { system, seed }
    }
}

impl Checker for Simulation<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let (system, dimension) = (self.system, self.system.dimension());
        let rng = &mut StdRng::seed_from_u64(!self.seed);
        let local = system.local.with_level(sampled_level(
            system,
            &Lyapunov::quadratic(&system.local),
            self.seed,
        ));
        let arrival = local.with_level((ARRIVAL * local.level()).max(system.local.level()));
        // With many states, only probes drawn from an ellipsoid itself fall in it.
        let survey = match lyapunov.ellipsoid() {
            Some(shape) => Survey::of_quadratic(system.domain, shape.with_level(ceiling)),
            None => Survey::new(system, local, rng),
        };
        let value = lyapunov.function();
        let mut checked = Checked::default();
        let mut level = ceiling * (1.0 - CLEARANCE);
        for _ in 0..6 {
            let (mut starts, mut values) = (Vec::new(), Vec::new());
            for _ in 0..MAX_BATCHES {
                let probes = survey.fill(RUNS, rng).0;
                let lowest = if values.len() < RUNS / 2 { 0.0 } else { 0.8 * level };
                for (state, value) in probes.chunks_exact(dimension).zip(evaluate(&value, &probes))
                {
                    if (lowest..=level).contains(&value) && values.len() < RUNS {
                        starts.extend_from_slice(state);
                        values.push(value);
                    }
                }
                if values.len() == RUNS {
                    break;
                }
            }
            let returned = Rollouts::new(system.domain, &arrival, system.horizon)
                .returned(system.field, &starts);
            let failures: Vec<usize> = (0..values.len()).filter(|&run| !returned[run]).collect();
            if failures.is_empty() {
                checked.level = (!values.is_empty()).then_some(level);
                break;
            }
            checked.counterexamples.extend(
                failures.iter().take(500).flat_map(|&run| &starts[run * dimension..][..dimension]),
            );
            level = 0.95 * failures.iter().map(|&run| values[run]).fold(level, f64::min);
        }
        checked
    }
}
