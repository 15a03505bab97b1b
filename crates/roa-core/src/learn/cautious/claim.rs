//! The region that the data support: grown under the uncertainty, and proved for the learned field.

use super::allowance::Eroded;
use super::ending::Approach;
use super::learned::LearnedPlant;
use super::swing::{self, SwingChecker, Swings};
use crate::evidence::Region;
use crate::learn::Context;
use crate::learn::verdict::last_outside;
use crate::proof::{Ending, InnerSet, Prover};
use crate::{Cause, Dynamics, Model};
use roa_lyap::Lyapunov;
use roa_lyap::growth::{Candidate, Family, Growth, System};
use roa_ode::Run;
use roa_sim::Linearisation;
use roa_sim::condition::Uncertainty;
use std::cell::OnceCell;

/// A run's trend compares its distance over this share at each end. A long share averages over an
/// oscillation, and the gap between the two lets a slow trend show.
const TREND_SHARE: f64 = 1.0 / 3.0;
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

/// A claim whose sketch holds this share of the runs' motion leaves a weaker one little to add.
const ENOUGH_HELD: f64 = 0.8;
/// Below this damping ratio V seldom falls at each instant by more than the uncertainty, so whole swings are judged first.
const VERY_LIGHT: f64 = 0.02;
/// A weaker claim is preferred only if it has this many times the volume.
const WORTH: f64 = 1.15;
/// A region with less than this share of its sketch's volume has failed somewhere that another claim may cover.
const LEAST_KEPT: f64 = 0.2;
/// The claims without a sketch that are then tried.
const SPARES: usize = 2;

/// The search for the strongest claim that one fit supports.
pub(super) struct RegionSearch<'a> {
    context: &'a Context<'a>,
    learned: &'a LearnedPlant,
    /// The runs that were not lost.
    kept: Vec<&'a Run>,
    /// Those of them that were seen to decay.
    decaying: Vec<&'a Run>,
    approach: Approach,
    /// A batch of the states from which a run was seen not to return, or to move away.
    excluded: Vec<f64>,
    longest_run: f64,
}

/// What may be claimed: where the motion ends, and whether V falls at each instant or from swing to swing.
struct Claim<'a> {
    system: System<'a>,
    inner: InnerSet,
    swings: Option<&'a Swings<'a>>,
}

impl Claim<'_> {
    fn stops_short(&self) -> bool {
        self.system.local.level() > 0.0
    }

    fn inner_level(&self, lyapunov: &Lyapunov) -> f64 {
        if self.stops_short() { self.inner.level(lyapunov) } else { 0.0 }
    }

    fn is_wide(&self, found: &Candidate) -> bool {
        found.level > LEAST_SPAN * self.inner_level(&found.lyapunov)
    }

    /// The largest level set that sampling supports.
    fn sampled(&self, growth: &Growth) -> Option<Candidate> {
        let inner = &|lyapunov: &Lyapunov| self.inner_level(lyapunov);
        match self.swings {
            Some(swings) => growth.run(&self.system, &SwingChecker { swings, inner }).pop(),
            None => growth.run(&self.system, &()).pop(),
        }
    }
}

impl<'a> RegionSearch<'a> {
    pub fn new(context: &'a Context<'a>, learned: &'a LearnedPlant) -> Self {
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
        let excluded = data.excluded_states(domain, &learned.fit.equilibrium, learned.fit.settling);
        let decays = |[first, last]: [f64; 2]| last < DECAY.0 * first - DECAY.1 * floor;
        Self {
            context,
            learned,
            approach: Approach::new(learned, &kept),
            excluded,
            longest_run: kept.iter().map(|run| run.samples.duration()).fold(0.0, f64::max),
            decaying: kept.iter().copied().filter(|run| decays(trend(run))).collect(),
            kept,
        }
    }

    /// Keeps a batch of states out of the regions to come.
    pub fn exclude(&mut self, states: &[f64]) {
        self.excluded.extend_from_slice(states);
    }

    /// Whether some run has come all the way in.
    pub fn arrives(&self) -> bool {
        self.approach.arrives
    }

    /// A quick level set for the strongest claim by sampling alone, to show and to judge progress by.
    pub fn sketch(&self) -> Option<Candidate> {
        let sketch = || self.claims(None).next()?.sampled(&self.sketching());
        self.learned.sketch.get_or_init(sketch).clone()
    }

    /// The proved region and whether it was judged over whole swings, or why there is none.
    pub fn region(&self) -> Result<(Region, bool), Cause> {
        if self.decaying.is_empty() {
            return Err(Cause::NoDecay);
        }
        let (swings, linear) = (OnceCell::new(), self.learned.linear_fit(&self.approach.innermost));
        let by_swings =
            std::iter::once_with(|| swings.get_or_init(|| self.swings(linear.as_ref()?)).as_ref());
        let by_swings = by_swings.flatten().flat_map(|swings| self.claims(Some(swings)));
        let mut kinds: [Box<dyn Iterator<Item = Claim>>; 2] =
            [Box::new(self.claims(None)), Box::new(by_swings)];
        let swings_first =
            linear.as_ref().is_some_and(|linear| linear.damping_ratio() < VERY_LIGHT);
        kinds.rotate_left(usize::from(swings_first));
        let (mut ranked, mut any_stable, mut largest) =
            (Vec::<(Claim, Candidate)>::new(), false, 0.0);
        let mut spare = Vec::new();
        for (rank, claim) in kinds.into_iter().flatten().enumerate() {
            any_stable = true;
            // A wider inner set helps only if it covers the place where the last claim failed.
            let is_within = |(earlier, sketch): &(Claim, Candidate)| {
                earlier.swings.is_some() == claim.swings.is_some() && claim.is_wide(sketch)
            };
            if ranked.last().is_some_and(is_within) {
                spare.push(claim);
                continue;
            }
            let sketch = if rank == 0 && !swings_first {
                self.sketch()
            } else {
                claim.sampled(&self.sketching())
            };
            let Some(sketch) = sketch.filter(|sketch| claim.is_wide(sketch)) else { continue };
            let (volume, held) = self.measure(&sketch);
            if volume > WORTH * largest {
                largest = volume;
                ranked.push((claim, sketch));
            }
            if held > ENOUGH_HELD || self.context.observer.cancelled() {
                break;
            }
        }
        // A sketch can miss a failure close to the equilibrium, which a wider inner set then covers.
        let claims = ranked.iter().rev().map(|(claim, _)| claim).chain(spare.iter().take(SPARES));
        let (mut best, mut kept) = (None, 0.0);
        for claim in claims {
            if let Some((region, volume)) =
                self.prove(claim).filter(|(_, volume)| *volume > WORTH * kept)
            {
                (best, kept) = (Some((region, claim.swings.is_some())), volume);
            }
            if kept > LEAST_KEPT * largest || self.context.observer.cancelled() {
                break;
            }
        }
        best.ok_or(if any_stable { Cause::TooUncertain } else { Cause::LearnedUnstable })
    }

    /// A level set's volume, and the share of the runs' motion that it holds.
    fn measure(&self, Candidate { lyapunov, level }: &Candidate) -> (f64, f64) {
        let LearnedPlant { domain, fit, .. } = self.learned;
        let region = Some(Region::sampled(lyapunov.clone(), *level));
        let model = Model::new(self.context.space, &fit.equilibrium, Dynamics::Unknown, region);
        let (mut held, mut all) = (0.0, 0.0);
        for run in &self.kept {
            for ((_, state), inside) in
                run.smooth.samples().zip(model.contains(run.smooth.states()))
            {
                // Far states weigh as the area that they stand for.
                let weight = domain.distance(state, &fit.equilibrium).powi(2);
                (held, all) = (held + weight * f64::from(inside), all + weight);
            }
        }
        (model.volume_and_hits(*level).0, held / all)
    }

    /// The claim's region, and its volume.
    fn prove(&self, claim: &Claim) -> Option<(Region, f64)> {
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
        let ending = match claim.stops_short() {
            true => Ending::InnerSet(&claim.inner),
            false => Ending::Equilibrium(&claim.system.local),
        };
        // A cancelled job still proves the quadratic, which takes moments.
        let prover = Prover::new(&self.learned.plant, ending, &());
        let swinging = claim.swings.is_some();
        let mut best = if swinging || self.learned.fit.audit.start_error.is_some() {
            // The true motion keeps to the safe set, and the region keeps clear of its edge.
            let safe = claim.sampled(&growth)?;
            let eroded = Eroded::new(self.learned, swinging, &safe);
            growth.run(&System { uncertainty: Some(&eroded), ..claim.system.clone() }, &prover)
        } else {
            growth.run(&claim.system, &prover)
        };
        let best = best.pop().filter(|best| claim.is_wide(best))?;
        let (volume, _) = self.measure(&best);
        Some((prover.region(best)?, volume))
    }

    /// The means of judging whole swings, if the motion is lightly damped.
    fn swings(&self, linear: &Linearisation) -> Option<Swings<'a>> {
        swing::period(linear)?;
        let shape = self.learned.system(linear, self.learned, &[])?.local;
        let doubt = self.context.data.dataset().long_term_doubt(&self.learned.fit)?;
        Swings::new(self.learned, doubt, (linear, &shape), self.decaying.clone())
    }

    /// The claims to try, strongest first: to the equilibrium if the data go there, then to ever wider inner sets.
    fn claims<'s>(&'s self, swings: Option<&'s Swings<'s>>) -> impl Iterator<Item = Claim<'s>> {
        let learned = self.learned;
        let uncertainty: &dyn Uncertainty = match swings {
            Some(swings) => &swings.support,
            None => learned,
        };
        let system = |linear: Linearisation| learned.system(&linear, uncertainty, &self.excluded);
        let seen = learned.linearisation().filter(|linear| {
            self.approach.arrives && linear.decay_rate() * self.longest_run > TIME_CONSTANTS
        });
        let whole_way = seen.and_then(system);
        let outer = learned.linear_fit(&self.approach.innermost).and_then(system);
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
            // With the field taken as exact, V may be asked to fall further in than the data go. The
            // ellipsoid is long in a mode that decays fast, and would otherwise hold states that no run came near.
            let is_unseen =
                swings.is_some() && !self.approach.arrives && learned.domain.dimension() > 2;
            let least = if is_unseen { least / WIDENING } else { least };
            let levels = std::iter::successors(Some(least), move |level| {
                Some(level * WIDENING).filter(|&wider| wider < INNER_LEVELS[1] * within * frame)
            });
            levels.map(move |level| {
                // V has no shape where it need not fall, and a flat V is slow to prove.
                let exempt = if swings.is_some() { least.max(level / WIDENING) } else { level };
                let held = system.local.with_level(level);
                (System { local: system.local.with_level(exempt), ..system.clone() }, held)
            })
        });
        let whole_way = whole_way.map(|system| (system.clone(), system.local));
        whole_way.into_iter().chain(short).map(move |(system, held)| Claim {
            inner: self.approach.inner_set(learned, &held),
            system,
            swings,
        })
    }

    /// A growth that runs at every stage, so it is small. It only screens claims, and none rests on it.
    fn sketching(&self) -> Growth<'static> {
        Growth {
            families: &[Family::Quadratic, Family::Polynomial],
            max_terms: 70,
            max_degree: 6,
            thoroughness: 0.15,
            seed: self.context.settings.seed,
            ..Growth::default()
        }
    }
}
