//! The region that the data support: grown under the uncertainty, and proved for the learned field.

use super::ending::Approach;
use super::latest::LatestFit;
use super::learned::LearnedPlant;
use crate::evidence::Region;
use crate::learn::Context;
use crate::learn::verdict::last_outside;
use crate::proof::{Ending, Prover};
use crate::{Cause, Findings, Verdict};
use roa_lyap::growth::{Candidate, Family, Growth, System};
use roa_ode::Run;

/// A run's trend compares its distance over this share at each end. A long share averages over an
/// oscillation, and the gap between the two lets a slow trend show.
const TREND_SHARE: f64 = 1.0 / 3.0;
/// An undecided run moves away if its distance grows by this factor and this many noise floors. Tuned:
/// less cuts a stable run's overshoot out of the region, and more overlooks a slow escape.
const DIVERGENCE: (f64, f64) = (1.5, 2.0);
/// A run decays if its distance shrinks by this factor and this many noise floors. It is lenient, for
/// light damping: it only refuses runs that plainly keep their size, and the uncertainty decides the rest.
const DECAY: (f64, f64) = (0.99, 0.1);
/// The longest run must last this many time constants of the slowest mode, which then shrinks by 39%.
/// A slower mode was not seen to decay, whatever the fit says. Tuned.
const TIME_CONSTANTS: f64 = 0.5;
/// The least and the most level of an inner set, as shares of that of an ellipsoid the size of the data:
/// 3% and 55% of its radius. Tuned: a smaller set has too few data around it, and a larger one leaves little to claim.
const INNER_LEVELS: [f64; 2] = [1e-3, 0.3];
/// Each wider inner set has this many times the level of the last, so that at most four are tried.
const WIDENING: f64 = 6.0;
/// A region's level must be this many times its inner set's, or 14% more in radius. Less would claim
/// only that runs stay about where they are. Tuned.
const LEAST_SPAN: f64 = 1.3;

/// The search for the strongest claim that one fit supports.
pub(super) struct RegionSearch<'a> {
    context: &'a Context<'a>,
    learned: &'a LearnedPlant,
    latest: &'a LatestFit,
    approach: Approach,
    /// A batch of the states from which a run was seen not to return, or to move away.
    excluded: Vec<f64>,
    longest_run: f64,
    shows_decay: bool,
}

impl<'a> RegionSearch<'a> {
    /// `learned` is that of `latest`.
    pub fn new(context: &'a Context<'a>, learned: &'a LearnedPlant, latest: &'a LatestFit) -> Self {
        let (data, domain) = (context.data, &learned.domain);
        // A log that begins outside the ranges still shows the way in.
        let comes_in = |run: &Run| {
            run.start.is_none()
                && domain.contains(run.smooth.end())
                && last_outside(run, domain, data.noise()).is_some()
        };
        let kept: Vec<&Run> = data
            .runs()
            .enumerate()
            .filter(|(at, _)| !learned.fit.outliers.contains(at))
            .filter_map(|(_, (run, verdict))| (!verdict.is_lost() || comes_in(run)).then_some(run))
            .collect();
        let floor = domain.length(data.noise());
        let trend = |run: &Run| {
            let last = run.tail(TREND_SHARE);
            [&run.smooth.states()[..last.len()], last].map(|states| learned.distance(states))
        };
        let mut excluded = data.excluded_states(domain);
        for (run, _) in data.runs().filter(|(_, verdict)| *verdict == Verdict::Undecided) {
            let [first, last] = trend(run);
            if last > DIVERGENCE.0 * first + DIVERGENCE.1 * floor {
                excluded.extend_from_slice(run.smooth.states());
            }
        }
        domain.wrap(&mut excluded);
        let decays = |[first, last]: [f64; 2]| last < DECAY.0 * first - DECAY.1 * floor;
        Self {
            context,
            learned,
            latest,
            approach: Approach::new(learned, &kept),
            excluded,
            longest_run: kept.iter().map(|run| run.samples.duration()).fold(0.0, f64::max),
            shows_decay: kept.iter().any(|run| decays(trend(run))),
        }
    }

    /// Whether some run has come all the way in.
    pub fn arrives(&self) -> bool {
        self.approach.arrives
    }

    /// A quick level set for the strongest claim by sampling alone, to show and to judge progress by.
    pub fn sketch(&self) -> Option<Candidate> {
        self.latest.sketch.get_or_init(|| self.sketch_of(&self.systems().next()?)).clone()
    }

    /// The proved region, or why there is none.
    pub fn region(&self, findings: &mut Findings) -> Result<Region, Cause> {
        if !self.shows_decay {
            return Err(Cause::NoDecay);
        }
        let families: &[Family] = if self.learned.fit.equilibrium.len() <= roa_verify::BOXED_STATES
        {
            &[Family::Quadratic, Family::Polynomial]
        } else {
            &[Family::Quadratic]
        };
        let growth = Growth {
            families,
            seed: self.context.settings.seed,
            observer: self.context.observer,
            ..Growth::default()
        };
        let mut any_stable = false;
        for (rank, system) in self.systems().enumerate() {
            any_stable = true;
            let inner = self.approach.inner_set(self.learned, &system.local);
            let stops_short = system.local.level() > 0.0;
            let is_wide = |found: &Candidate| {
                !stops_short || found.level > LEAST_SPAN * inner.level(&found.lyapunov)
            };
            let sketch = if rank == 0 { self.sketch() } else { self.sketch_of(&system) };
            if !sketch.as_ref().is_some_and(is_wide) {
                continue;
            }
            let ending = if stops_short {
                Ending::InnerSet(&inner)
            } else {
                Ending::Equilibrium(&system.local)
            };
            // A cancelled job still proves the quadratic, which takes moments.
            let prover = Prover::new(&self.learned.plant, ending, &());
            let best = growth.run(&system, &prover).pop().filter(is_wide);
            if let Some(region) = best.and_then(|best| prover.region(best)) {
                findings.boxes = region.boxes();
                return Ok(region);
            }
        }
        Err(if any_stable { Cause::TooUncertain } else { Cause::LearnedUnstable })
    }

    /// The claims to try, strongest first: to the equilibrium if the data go there, then to ever wider inner sets.
    fn systems(&self) -> impl Iterator<Item = System<'_>> {
        let learned = self.learned;
        let seen = learned.linearisation().filter(|linear| {
            self.approach.arrives && linear.decay_rate() * self.longest_run > TIME_CONSTANTS
        });
        let whole_way = seen.and_then(|linear| learned.system(&linear, &self.excluded));
        let outer = learned
            .linear_fit(&self.approach.innermost)
            .and_then(|linear| learned.system(&linear, &self.excluded));
        let short = outer.into_iter().flat_map(move |system| {
            let within =
                system.local.level_within(&learned.domain) * learned.hull.radius().min(1.0).powi(2);
            let frame = learned
                .fit
                .scales()
                .iter()
                .zip(learned.domain.scales())
                .map(|(frame, range)| (frame / range).powi(2))
                .fold(0.0, f64::max);
            let least = self
                .approach
                .least_level(learned, &system.local)
                .max(INNER_LEVELS[0] * within * frame);
            let levels = std::iter::successors(Some(least), move |level| {
                Some(level * WIDENING).filter(|&wider| wider < INNER_LEVELS[1] * within * frame)
            });
            levels.map(move |level| System {
                local: system.local.with_level(level),
                ..system.clone()
            })
        });
        whole_way.into_iter().chain(short)
    }

    fn sketch_of(&self, system: &System) -> Option<Candidate> {
        // It runs at every stage, so it is small. It only screens claims, and none rests on it.
        let sketch = Growth {
            families: &[Family::Quadratic, Family::Polynomial],
            max_terms: 70,
            max_degree: 6,
            thoroughness: 0.15,
            seed: self.context.settings.seed,
            ..Growth::default()
        };
        sketch.run(system, &()).pop()
    }
}
