//! The region that the data support: grown under the doubt, and proved for the learned field.

use super::belief::Belief;
use super::ending::Approach;
use super::fit::Fit;
use crate::evidence::Region;
use crate::learn::Context;
use crate::learn::record::Record;
use crate::learn::verdict::distance_from;
use crate::proof::{Ending, InnerLevel, Prover};
use crate::{Cause, Findings, Verdict};
use roa_lyap::growth::{Candidate, Family, Growth, System};

/// Each wider inner set that is tried has this many times the level of the last.
const WIDENING: f64 = 6.0;
/// A region whose level is not this many times its inner set's says nothing.
const LEAST_SPAN: f64 = 1.3;

/// Makes claims from one belief.
pub(super) struct Claimant<'a> {
    context: &'a Context<'a>,
    belief: &'a Belief,
    fit: &'a Fit,
    approach: Approach,
    /// A batch of the states from which a run was seen not to return, or to move away.
    excluded: Vec<f64>,
    longest_run: f64,
    shows_decay: bool,
}

impl<'a> Claimant<'a> {
    /// `belief` is that of `fit`.
    pub fn new(context: &'a Context<'a>, belief: &'a Belief, fit: &'a Fit) -> Self {
        let data = context.data;
        // A log that begins outside the ranges still shows the way in.
        let comes_in = |record: &Record| {
            record.request.is_none()
                && belief.domain.contains(record.smooth.end())
                && record.last_outside(&belief.domain, data.noise()).is_some()
        };
        let kept: Vec<&Record> = data
            .runs()
            .filter(|(record, verdict)| !verdict.is_lost() || comes_in(record))
            .map(|(record, _)| record)
            .filter(|record| !fit.strangers.contains(&record.index))
            .collect();
        let floor = belief.domain.distance(
            &belief.equilibrium,
            &belief
                .equilibrium
                .iter()
                .zip(data.noise())
                .map(|(centre, noise)| centre + noise)
                .collect::<Vec<_>>(),
        );
        let thirds = |record: &Record| {
            let (states, last) = (record.smooth.states(), record.tail(1.0 / 3.0));
            [&states[..last.len()], last]
                .map(|third| distance_from(&belief.domain, third, &belief.equilibrium))
        };
        let mut excluded = data.lost_states(&belief.domain);
        for (record, _) in data.runs().filter(|(_, verdict)| *verdict == Verdict::Undecided) {
            let [first, last] = thirds(record);
            if last > 1.5 * first + 2.0 * floor {
                excluded.extend_from_slice(record.smooth.states());
            }
        }
        belief.domain.wrap(&mut excluded);
        Self {
            context,
            belief,
            fit,
            approach: Approach::new(belief, &kept),
            excluded,
            longest_run: kept.iter().map(|record| record.samples.duration()).fold(0.0, f64::max),
            shows_decay: kept
                .iter()
                .map(|record| thirds(record))
                .any(|[first, last]| last < 0.99 * first - 0.1 * floor),
        }
    }

    /// Whether some run has come all the way in.
    pub fn arrives(&self) -> bool {
        self.approach.arrives
    }

    /// A quick level set for the strongest claim by sampling alone, to show and to judge progress by.
    pub fn sketch(&self) -> Option<Candidate> {
        self.fit.sketch.get_or_init(|| self.sketch_of(&self.systems().next()?)).clone()
    }

    /// The proved region, or why there is none.
    pub fn region(&self, findings: &mut Findings) -> Result<Region, Cause> {
        if !self.shows_decay {
            return Err(Cause::NoDecay);
        }
        let families: &[Family] = if self.belief.equilibrium.len() <= roa_verify::BOXED_STATES {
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
            let inner = self.approach.inner_set(self.belief, &system.local);
            let stops_short = system.local.level() > 0.0;
            let is_wide = |found: &Candidate| {
                !stops_short || found.level > LEAST_SPAN * inner.of(&found.lyapunov)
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
            let prover = Prover::new(&self.belief.plant, ending, &());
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
        let belief = self.belief;
        // A mode slower than the runs are long has not been seen to decay.
        let seen = belief
            .linearisation()
            .filter(|linear| self.approach.arrives && linear.decay_rate() * self.longest_run > 0.5);
        let whole_way = seen.and_then(|linear| belief.system(&linear, &self.excluded));
        let outer = belief
            .linear_fit(&self.approach.innermost)
            .and_then(|linear| belief.system(&linear, &self.excluded));
        let short = outer.into_iter().flat_map(move |system| {
            let within =
                system.local.level_within(&belief.domain) * belief.hull.radius().min(1.0).powi(2);
            let frame = belief
                .scales
                .iter()
                .zip(belief.domain.scales())
                .map(|(frame, range)| (frame / range).powi(2))
                .fold(0.0, f64::max);
            let least = self.approach.least_level(belief, &system.local).max(1e-3 * within * frame);
            let levels = std::iter::successors(Some(least), move |level| {
                Some(level * WIDENING).filter(|&wider| wider < 0.3 * within * frame)
            });
            levels.map(move |level| System {
                local: system.local.with_level(level),
                ..system.clone()
            })
        });
        whole_way.into_iter().chain(short)
    }

    fn sketch_of(&self, system: &System) -> Option<Candidate> {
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
