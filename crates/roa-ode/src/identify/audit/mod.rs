//! Tests what the posterior takes for granted: that one field, of these states, made all the runs.
//!
//! The posterior narrows with every run, also around a field that is wrong. The errors found here do not.

mod bound;
mod excitation;
mod replay;
mod scatter;
mod split;
mod variation;

pub use bound::ErrorBound;
pub use excitation::Unexcited;
pub use variation::{Pattern, Variation};

use super::dictionary::Dictionary;
use super::noise::Noise;
use super::select::Choice;
use super::shooting::Linearised;
use super::window::{self, Stretch, Window};
use super::{Doubt, Identified};
use crate::{Expansion, Run};
use replay::{Gaps, Replay};
use split::Split;

/// The most samples of the runs that were left out of the fit that are replayed.
const MOST_LEFT_OUT: usize = 5000;

/// How a field fails its runs. Each part is absent if the noise explains them.
#[derive(Debug, Clone, Default)]
pub struct Audit {
    /// A term that is zero on every run, so that they say nothing of it.
    pub unexcited: Option<Unexcited>,
    /// How the system differs between runs.
    pub variation: Option<Variation>,
    /// How far a run starts from the state that explains the rest of it, as when a hidden state settles first.
    pub start_error: Option<ErrorBound>,
    /// How wrong the rates are along runs that the weights were not fitted to.
    pub rate_error: Option<ErrorBound>,
    /// The run of middling size, with the field whose weights are fitted to the others.
    pub left_out: Option<(usize, Expansion)>,
}

impl Identified {
    /// Tests the field against the `runs` that it was fitted to, and against `others` of the same system.
    ///
    /// `scatter` is each state's noise, as the runs show it without a field.
    pub fn audit(&self, runs: &[Run], others: &[Run], scatter: &[f64]) -> Audit {
        let unexcited = excitation::find(&self.field.frame, &self.slopes.states, scatter);
        let Some(split) = Split::new(self, runs) else {
            return Audit { unexcited, ..Audit::default() };
        };
        let replay = Replay::new(self);
        let frame = &self.field.frame;
        let strays = window::windows(frame, others, &self.noise, MOST_LEFT_OUT);
        let strays: Vec<Stretch> = strays.into_iter().map(Window::into_stretch).collect();
        let with_others = |mut gaps: Gaps| {
            gaps.append(replay.gaps(&self.field, others, &strays));
            gaps
        };
        // A field's own runs tell whether it errs, since elsewhere the posterior's error adds to the gaps.
        let own = with_others(replay.gaps(&self.field, runs, &self.stretches));
        let noise = own.noise();
        let held_out = || {
            let mut gaps = Gaps::default();
            for (field, stretches) in split.folds() {
                gaps.append(replay.gaps(&field, runs, &stretches));
            }
            with_others(gaps)
        };
        let unseen = noise.is_exceeded().then(held_out);
        let unseen = unseen.as_ref();
        Audit {
            unexcited,
            variation: variation::find(&split),
            start_error: unseen.and_then(|gaps| noise.start_error(self, gaps)),
            rate_error: unseen.and_then(|gaps| noise.rate_error(self, gaps)),
            left_out: split.middling_run().and_then(|run| Some((run, split.without_run(run)?))),
        }
    }

    /// The posterior that long segments of its `runs` leave. It knows the damping over whole swings far better than [`Self::doubt`].
    pub fn long_term_doubt(&self, runs: &[Run]) -> Option<Doubt> {
        let dictionary = self.dictionary();
        let linearised = self.linearise(&dictionary, runs, &self.stretches, usize::MAX);
        let choice = Choice::of(&dictionary, &linearised.weights, &self.kernels);
        let overdispersion = linearised.overdispersion(&choice.prior(&dictionary))?;
        let likelihood = linearised.likelihood.tempered(overdispersion);
        let (weights, probes) = (&linearised.weights, &self.slopes.states);
        Doubt::new(&self.field, &dictionary, &likelihood, &choice, weights, probes)
    }

    fn dictionary(&self) -> Dictionary {
        Dictionary::around(&self.field, self.slopes.typical_rate, &[])
    }

    /// The shooting problem of some stretches of `runs`, in segments of at most `longest` samples.
    fn linearise(
        &self,
        dictionary: &Dictionary,
        runs: &[Run],
        stretches: &[Stretch],
        longest: usize,
    ) -> Linearised {
        let windows: Vec<Window> = stretches.iter().map(|it| Window::of(runs, it)).collect();
        let noise = Noise {
            deviations: self.noise.clone(),
            correlation_time: self.correlation_time.clone(),
            start_errors: self.start_errors.clone(),
        };
        Linearised::new(&self.field, dictionary, &windows, &noise, longest)
    }
}
