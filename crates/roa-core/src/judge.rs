//! Runs against a region: the one judge of both learning and validation.

use crate::learn::data::Data;
use crate::learn::motion::Motion;
use crate::learn::verdict::standstill;
use crate::{Evidence, Model, Verdict};
use roa_ode::Run;
use roa_sim::{AtFace, integrate};

/// A lost run that started outside refutes the region once V was below this share of the level, about
/// 5% of the radius inside. Tuned: nearer the edge, noise alone can carry a run over it.
const DEEP: f64 = 0.9;
/// A reading within this many standard deviations of a state may be of that state. Gaussian noise
/// exceeds it once in 16,000 readings, so it seldom does in a validation of hundreds of runs.
const NOISE_DEVIATIONS: f64 = 4.0;
/// A state is clear of the region by this share of its distance from the equilibrium. Wobble or a faint
/// second mode can put one reading 2% too far in, and a later one 2% too far out.
const CLEAR_AT_END: f64 = 0.04;
/// One from which the run came back in must be clear by this share, since the widest of many swings counts.
const CLEAR_ON_THE_WAY: f64 = 0.1;
/// A standstill refutes the model if that would have moved this many times as far as the run can have.
const WOULD_MOVE: f64 = 3.0;

/// What one run shows of a region.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Judgement {
    /// What became of it. One that climbed out of the region has escaped, however it ended.
    pub verdict: Verdict,
    /// Its start.
    pub start: Vec<f64>,
    /// If it contradicts the region, the batch of its states that a right one must not hold, of which this
    /// one holds the first. Otherwise it is empty.
    pub contradiction: Vec<f64>,
}

impl Model {
    /// What each of the data's runs shows of the region, in the order of [`Data::runs`]. See [`Data::motions`] for `settling`.
    pub(crate) fn judge(&self, data: &Data, settling: f64) -> Vec<Judgement> {
        let of_run = |(at, (run, _)): (usize, (&Run, Verdict))| {
            let start = start_of(run, data.noise()).to_vec();
            let mut whole =
                Judgement { verdict: Verdict::Undecided, start, contradiction: Vec::new() };
            for motion in data.motions(at, self.space().domain(), self.equilibrium(), settling) {
                let (verdict, states) = self.judge_motion(&motion, data.noise());
                whole.verdict = if whole.verdict.is_lost() { whole.verdict } else { verdict };
                whole.contradiction.extend(states);
            }
            self.domain().wrap(&mut whole.contradiction);
            whole
        };
        data.runs().enumerate().map(of_run).collect()
    }

    /// The verdict on one free motion, and its states if they contradict the region.
    fn judge_motion(&self, motion: &Motion, noise: &[f64]) -> (Verdict, Vec<f64>) {
        let (run, dimension) = (&*motion.run, noise.len());
        let start = start_of(run, noise);
        let starts_inside = self.contains(start)[0];
        let values = self.where_inside(run.smooth.states(), Some);
        let is_deep = |value: &Option<f64>| value.is_some_and(|value| value <= DEEP * self.level());
        // A run that is stopped for leaving the ranges between two samples may be back inside at the second.
        let trusted = &values[..values.len() - usize::from(run.cut_short)];
        let entry = if starts_inside { Some(0) } else { trusted.iter().position(is_deep) };

        let last = values[values.len() - 1];
        let has_arrived =
            self.target_level().zip(last).is_some_and(|(inner, value)| value <= inner);
        let seen = match motion.verdict {
            seen if seen == Verdict::Escaped || motion.is_marked => seen,
            _ if has_arrived && run.final_clip().is_none() => Verdict::Returned,
            Verdict::Settled if self.is_slow(run, noise, entry.is_some()) => Verdict::Undecided,
            seen => seen,
        };
        let Some(entry) = entry else { return (seen, Vec::new()) };
        let lost = if seen.is_lost() { motion.lost } else { 0 };
        // A run that comes from outside and returns may cross the edge again, as under a second mode's ripple.
        let is_passing = !starts_inside && seen == Verdict::Returned;
        let exit = if is_passing { None } else { self.last_exit(run, noise, &values, entry) };
        let count = lost.max(exit.map_or(0, |exit| exit + 1));
        let verdict = if exit.is_some() && !seen.is_lost() { Verdict::Escaped } else { seen };
        if count <= entry {
            return (verdict, Vec::new());
        }
        let (before, from) = run.smooth.states()[..count * dimension].split_at(entry * dimension);
        (verdict, [if starts_inside { start } else { &[] }, from, before].concat())
    }

    /// The last sample after `entry` that is clear of the region. No motion leaves a true one.
    fn last_exit(
        &self,
        run: &Run,
        noise: &[f64],
        values: &[Option<f64>],
        entry: usize,
    ) -> Option<usize> {
        let end = values.len() - 1;
        let is_clear = |state: &[f64], share: f64| {
            !self.contains(&self.alternatives(state, noise, share)).contains(&true)
        };
        (entry + 1..=end).rev().filter(|&at| values[at].is_none()).find(|&at| {
            // An estimate does not claim that runs stay in it. A glitch is no exit, and nor is smoothing's error.
            let on_the_way = || {
                self.evidence() != Evidence::Estimated
                    && [&run.smooth, &run.samples]
                        .iter()
                        .all(|run| is_clear(run.state(at), CLEAR_ON_THE_WAY))
            };
            if at == end { is_clear(run.smooth.end(), CLEAR_AT_END) } else { on_the_way() }
        })
    }

    /// The batch of the states from which noise, and an error of this share of the amplitude, could have led to a reading.
    fn alternatives(&self, reading: &[f64], noise: &[f64], share: f64) -> Vec<f64> {
        let parts = self.domain().axes().iter().zip(reading.iter().zip(self.equilibrium()));
        let nearer: Vec<f64> =
            parts.map(|(axis, (&x, &rest))| x - share * axis.offset(x, rest)).collect();
        let mut states = Vec::new();
        for centre in [reading, &nearer] {
            states.extend(centre);
            for (i, side) in (0..noise.len()).flat_map(|i| [(i, 1.0), (i, -1.0)]) {
                let first = states.len();
                states.extend(centre);
                states[first + i] += side * NOISE_DEVIATIONS * noise[i];
            }
        }
        states
    }

    /// Whether a run that seems to rest away from the equilibrium does what the model expects on the way to it.
    fn is_slow(&self, run: &Run, noise: &[f64], was_inside: bool) -> bool {
        let (domain, still) =
            (self.domain(), standstill(run, self.domain(), self.equilibrium(), noise));
        let predicted = integrate(self, domain, &still.centre, still.times, AtFace::Continue);
        let stays = predicted.is_ok_and(|predicted| {
            let mut path = predicted.trajectory.samples();
            path.len() == still.times.len()
                && path.all(|(_, state)| {
                    domain.distance(state, &still.centre) <= WOULD_MOVE * still.radius
                })
        });
        stays && (was_inside || self.is_seen_to_return(&still.centre)[0])
    }
}

/// The start that was asked for if the first reading bears it out, and otherwise the smoothed one.
fn start_of<'a>(run: &'a Run, noise: &[f64]) -> &'a [f64] {
    let first = run.samples.start();
    let is_met = |asked: &&[f64]| {
        (0..noise.len()).all(|i| (first[i] - asked[i]).abs() <= NOISE_DEVIATIONS * noise[i])
    };
    run.start.as_deref().filter(is_met).unwrap_or(run.smooth.start())
}
