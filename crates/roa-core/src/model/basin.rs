//! Which states return under the model's own field, by simulation.

use crate::attraction::judge;
use crate::{Evidence, Model};
use rayon::prelude::*;
use roa_lyap::Lyapunov;
use roa_lyap::growth::{System, sampled_level};
use roa_sim::{AtFace, Ellipsoid, Ending, Fate, Rollout, Rollouts, integrate};

/// A run has returned at this share of the level up to which the local quadratic is seen to fall.
const ARRIVAL: f64 = 0.25;
/// At a kink that level may be next to none. Below the first share of the ranges, the second serves.
const DEGENERATE: [f64; 2] = [1e-9, 1e-3];
/// The error in a step, as a share of the ranges: far below a pixel of a figure.
const TOLERANCE: f64 = 1e-5;
/// The steps that every run gets, and the further ones of those that are followed on.
const FIRST_STEPS: u32 = 300;
const LATER_STEPS: [u32; 3] = [1000, 4000, 16_000];
/// The runs that are followed on. Their fates stand for the rest to about three points.
const FOLLOWED: usize = 256;
/// With this ratio of the fastest rate to the slowest, those steps cannot see a run home.
const STIFF: f64 = 1e4;
/// An implicit solver must still follow every swing. It is not tried on more radians than this.
const MOST_PHASE: f64 = 1e4;

/// What the simulation needs to know of the equilibrium.
#[derive(Debug, Clone)]
pub(super) struct Basin {
    /// As in [`System`].
    local: Ellipsoid,
    horizon: f64,
    damping: f64,
    target: Ellipsoid,
    /// The ratio of the fastest rate to the slowest, if an implicit solver would gain by it.
    stiffness: f64,
}

impl Basin {
    fn of(model: &Model) -> Option<Self> {
        let (domain, linear) = (model.domain(), model.linearisation());
        let linear = linear.as_ref().filter(|_| model.has_equilibrium())?;
        let Ok(system) = judge(model.plant(), model.equilibrium()) else {
            // The claim ends at an inner set, within which a learned field may do anything.
            let local = Ellipsoid::ball(model.equilibrium(), &domain.scales(), DEGENERATE[1]);
            let horizon = 1e3 / linear.fastest_rate();
            let basin =
                Self { target: local.clone(), local, horizon, damping: 0.3, stiffness: 0.0 };
            return (horizon.is_normal() && model.evidence() != Evidence::None).then_some(basin);
        };
        let falls = ARRIVAL * sampled_level(&system, &Lyapunov::quadratic(&system.local), 0);
        let System { local, horizon, damping, .. } = system;
        let [least, stand_in] = DEGENERATE.map(|share| share * share * local.level_within(domain));
        let level = local.level().max(if falls > least { falls } else { stand_in });
        let rings = linear.eigenvalues.iter().filter(|(real, imaginary)| *imaginary > -real);
        let is_calm = rings.map(|mode| mode.1).fold(0.0, f64::max) * horizon < MOST_PHASE;
        let stiffness = linear.fastest_rate() / linear.decay_rate().max(horizon.recip());
        let stiffness = if is_calm { stiffness } else { 0.0 };
        Some(Self { target: local.with_level(level), local, horizon, damping, stiffness })
    }
}

impl Model {
    /// Whether each of a batch of states returns under the model's field without leaving the ranges, or
    /// `None` where simulation cannot tell. A run that gets into the region has returned.
    ///
    /// This is for estimates and figures, and claims nothing: a long run may take the fate of one near it.
    pub fn returns(&self, states: &[f64]) -> Vec<Option<bool>> {
        match self.evidence() {
            Evidence::Estimated => self.returns_unaided(states),
            _ => self.simulate(states, &|states| self.contains(states)),
        }
    }

    /// [`Self::returns`], where a state that simulation cannot tell does not.
    pub fn is_seen_to_return(&self, states: &[f64]) -> Vec<bool> {
        self.returns(states).into_iter().map(|returns| returns == Some(true)).collect()
    }

    /// [`Self::returns`], with no trust in the region.
    pub(crate) fn returns_unaided(&self, states: &[f64]) -> Vec<Option<bool>> {
        self.simulate(states, &|states| vec![false; states.len() / self.domain().dimension()])
    }

    fn simulate(&self, states: &[f64], is_home: IsHome) -> Vec<Option<bool>> {
        let (dimension, home) = (self.domain().dimension(), is_home(states));
        let Some(basin) = self.basin() else {
            return home.into_iter().map(|home| home.then_some(true)).collect();
        };
        let away = states.chunks_exact(dimension).zip(&home).filter(|(_, home)| !**home);
        let away: Vec<f64> = away.flat_map(|(state, _)| state).copied().collect();
        let follow = |ends: &[f64]| self.follow(basin, ends, is_home);
        let (runs, ends) =
            self.rollouts(basin, FIRST_STEPS).run_roughly(self.field(), &away, FOLLOWED, follow);
        let mut fates = runs.into_iter().zip(is_home(&ends)).map(|(run, home)| match run.fate {
            Fate::Returned => Some(true),
            Fate::Escaped | Fate::Failed => Some(false),
            _ if home => Some(true),
            Fate::Settled => Some(false),
            Fate::Undecided => (run.time >= basin.horizon).then_some(false),
        });
        home.into_iter().map(|home| if home { Some(true) } else { fates.next()? }).collect()
    }

    /// The field around the equilibrium, as growth sees it, unless there is nothing to return to.
    pub(crate) fn system(&self) -> Option<System<'_>> {
        let Basin { local, horizon, damping, .. } = self.basin()?.clone();
        let (field, domain) = (self.field(), self.domain());
        Some(System { field, domain, local, horizon, damping, uncertainty: None, excluded: &[] })
    }

    fn basin(&self) -> Option<&Basin> {
        self.basin.get_or_init(|| Basin::of(self)).as_ref()
    }

    /// Runs get twice the time in which a return is expected, since far states may be slower.
    fn rollouts<'a>(&'a self, basin: &'a Basin, max_steps: u32) -> Rollouts<'a> {
        let radius = (basin.target.level() / basin.target.level_within(self.domain())).sqrt();
        let tolerance = TOLERANCE.min(1e-3 * radius);
        Rollouts {
            tolerance,
            max_steps,
            ..Rollouts::new(self.domain(), &basin.target, 2.0 * basin.horizon)
        }
    }

    /// The rest of some long runs, and where they end.
    fn follow(&self, basin: &Basin, starts: &[f64], is_home: IsHome) -> (Vec<Rollout>, Vec<f64>) {
        let (dimension, mut ends) = (self.domain().dimension(), starts.to_vec());
        let mut runs =
            vec![Rollout { fate: Fate::Undecided, time: 0.0, cost: 0.0 }; starts.len() / dimension];
        let explicit = LATER_STEPS.map(Some).into_iter().filter(|_| basin.stiffness < STIFF);
        let implicit = (basin.stiffness > 0.01 * STIFF).then_some(None);
        for steps in explicit.chain(implicit) {
            let home = is_home(&ends);
            let is_open = |run: &usize| {
                !home[*run] && runs[*run].fate == Fate::Undecided && runs[*run].time < basin.horizon
            };
            let open: Vec<usize> = (0..runs.len()).filter(is_open).collect();
            let from = open.iter().flat_map(|run| &ends[run * dimension..][..dimension]);
            let from: Vec<f64> = from.copied().collect();
            let (rests, to) = match steps {
                Some(steps) => self.rollouts(basin, steps).run_with_ends(self.field(), &from),
                None => self.follow_stiff(basin, &from),
            };
            for ((run, rest), end) in open.into_iter().zip(rests).zip(to.chunks_exact(dimension)) {
                runs[run] = Rollout { time: runs[run].time + rest.time, ..rest };
                ends[run * dimension..][..dimension].copy_from_slice(end);
            }
        }
        (runs, ends)
    }

    /// The same by an implicit solver. Once that gives up on a run, which takes it long, the rest stay undecided.
    fn follow_stiff(&self, basin: &Basin, starts: &[f64]) -> (Vec<Rollout>, Vec<f64>) {
        let (domain, times) = (self.domain(), [0.0, basin.horizon]);
        let follow = |start: &[f64]| {
            let run = integrate(self.field(), domain, start, &times, AtFace::Stop).ok()?;
            let end = run.trajectory.end();
            let fate = match run.ending {
                Ending::Stalled => return None,
                Ending::Escaped | Ending::Diverged => Fate::Escaped,
                _ if basin.target.value(domain, end) <= basin.target.level() => Fate::Returned,
                Ending::Completed => Fate::Undecided,
            };
            Some((Rollout { fate, time: basin.horizon, cost: 0.0 }, end.to_vec()))
        };
        let all: Option<Vec<_>> = starts.par_chunks(domain.dimension()).map(follow).collect();
        let (runs, ends): (_, Vec<_>) = all.unwrap_or_default().into_iter().unzip();
        (runs, ends.concat())
    }
}

/// Whether each of a batch of states is as good as returned.
type IsHome<'a> = &'a dyn Fn(&[f64]) -> Vec<bool>;
