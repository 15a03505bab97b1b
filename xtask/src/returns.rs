//! Which starts return under true equations, however stiff those are.

use anyhow::{Context, Result};
use rayon::prelude::*;
use roa_expr::Function;
use roa_sim::{
    AtFace, Domain, Ellipsoid, Ending, Fate, Linearisation, Rollout, Rollouts, integrate,
};

/// A run is lost if it is not back after this many of the slowest time constants. Only a start
/// within rounding of the basin's edge lingers so long.
const PATIENCE: f64 = 100.0;
/// The rate that stands for the slowest where the Jacobian shows no decay.
const LEAST_DECAY: f64 = 1e-6;
/// With this ratio of the fastest rate to the slowest, explicit steps cannot see a run home.
const STIFF: f64 = 1e4;
/// The explicit steps that a stiff run gets: enough to see it leave the ranges at once.
const STIFF_STEPS: u32 = 300;

/// The judge of whether a start reaches an equilibrium without leaving the ranges.
pub struct Returns {
    field: Function,
    domain: Domain,
    target: Ellipsoid,
    horizon: f64,
    tolerance: f64,
    is_stiff: bool,
}

impl Returns {
    /// A run has returned within `arrival` of the half-ranges, and a step may err by `tolerance` of the ranges.
    pub fn new(
        field: Function,
        domain: Domain,
        equilibrium: &[f64],
        arrival: f64,
        tolerance: f64,
    ) -> Result<Self> {
        let linear = Linearisation::new(&field, &domain, equilibrium).context("no Jacobian")?;
        let decay = linear.decay_rate();
        Ok(Self {
            target: Ellipsoid::ball(equilibrium, &domain.scales(), arrival),
            horizon: PATIENCE / decay.max(LEAST_DECAY),
            is_stiff: decay > LEAST_DECAY && linear.fastest_rate() > STIFF * decay,
            field,
            domain,
            tolerance,
        })
    }

    /// Whether runs need the implicit solver, which takes far longer over each.
    pub fn is_stiff(&self) -> bool {
        self.is_stiff
    }

    /// Whether each of a batch of starts returns, or `None` where no solver can follow it.
    pub fn of(&self, starts: &[f64]) -> Vec<Option<bool>> {
        let mut rollouts = Rollouts::new(&self.domain, &self.target, self.horizon);
        rollouts.tolerance = self.tolerance;
        if self.is_stiff {
            rollouts.max_steps = STIFF_STEPS;
        }
        let (runs, ends) = rollouts.run_with_ends(&self.field, starts);
        let judge = |(run, end): (Rollout, &[f64])| match run.fate {
            Fate::Returned => Some(true),
            Fate::Escaped | Fate::Settled | Fate::Failed => Some(false),
            // Its steps ran out, and not its time.
            Fate::Undecided if run.time < 0.99 * self.horizon => self.follow(end, run.time),
            Fate::Undecided => Some(false),
        };
        runs.into_par_iter().zip(ends.par_chunks(self.domain.dimension())).map(judge).collect()
    }

    /// The rest of a run, by the solver that turns implicit where that pays.
    fn follow(&self, state: &[f64], time: f64) -> Option<bool> {
        let (mut state, mut time) = (state.to_vec(), time);
        // Legs that double end a run soon after it is back, and long before the horizon.
        while time < self.horizon {
            let times = [0.0, time.max(self.horizon / PATIENCE)];
            let run = integrate(&self.field, &self.domain, &state, &times, AtFace::Stop).ok()?;
            (state, time) = (run.trajectory.end().to_vec(), time + times[1]);
            match run.ending {
                Ending::Stalled => return None,
                Ending::Escaped | Ending::Diverged => return Some(false),
                _ if self.target.value(&self.domain, &state) <= self.target.level() => {
                    return Some(true);
                }
                Ending::Completed => {}
            }
        }
        Some(false)
    }
}
