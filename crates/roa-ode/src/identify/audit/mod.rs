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
use replay::Replay;
use split::Split;

/// The most samples that are replayed of runs which the field was not fitted to.
const MOST_UNFITTED: usize = 50_000;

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
    /// Whether the `runs` that it was fitted to each begin with a transient that the field lacks.
    pub(crate) fn misses_starts(&self, runs: &[Run]) -> bool {
        let gaps = Replay { identified: self, settling: 0.0 }.gaps(&self.field, runs, &self.stretches);
        let excess = gaps.start_excess().found();
        excess.and_then(|excess| ErrorBound::of_states(self, excess.limits(&gaps.starts))).is_some()
    }

    /// The bound on the offsets at the starts of whole `runs`, of which the field has not seen the first `settling` of time.
    pub(crate) fn start_error(&self, runs: &[Run], settling: f64) -> Option<ErrorBound> {
        let stretches = self.stretches_of(runs);
        let [short, long] = [0.0, settling]
            .map(|settling| Replay { identified: self, settling }.gaps(&self.field, runs, &stretches));
        let excess = long.start_excess().or(&short.start_excess());
        ErrorBound::of_states(self, excess.limits(&long.starts))
    }

    /// Tests the field against the `runs` that it was fitted to, and against `others` of the same system.
    ///
    /// `scatter` is each state's noise, as the runs show it without a field.
    pub(crate) fn audit(&self, runs: &[Run], others: &[Run], scatter: &[f64]) -> Audit {
        let unexcited = excitation::find(&self.field.frame, &self.slopes.states, scatter);
        let Some(split) = Split::new(self, runs) else {
            return Audit { unexcited, ..Audit::default() };
        };
        let (variation, changes) = variation::find(&split).unzip();
        let replay = Replay { identified: self, settling: 0.0 };
        let strays = self.stretches_of(others);
        let gaps = |fields: Vec<(Expansion, Vec<Stretch>)>| {
            let mut gaps = replay.gaps(&self.field, others, &strays);
            fields.iter().for_each(|(field, own)| gaps.append(replay.gaps(field, runs, own)));
            gaps
        };
        // The runs of the fit tell whether it errs, since on others the posterior's error adds to the gaps.
        let excess = gaps(split.fields(changes.as_ref(), false)).rate_excess().found();
        let limits = excess.map(|it| it.limits(&gaps(split.fields(changes.as_ref(), true)).rates));
        Audit {
            unexcited,
            variation,
            start_error: None,
            rate_error: limits.and_then(|limits| ErrorBound::of_rates(self, limits)),
            left_out: split.middling_run().and_then(|run| Some((run, split.without_run(run)?))),
        }
    }

    /// The posterior that long segments of its `runs` leave. It knows the damping over whole swings far better than [`Self::doubt`].
    pub(crate) fn long_term_doubt(&self, runs: &[Run]) -> Option<Doubt> {
        let dictionary = self.dictionary();
        let linearised = self.linearise(&dictionary, runs, &self.stretches, usize::MAX);
        let choice = Choice::of(&dictionary, &linearised.weights, &self.kernels);
        let overdispersion = linearised.overdispersion(&choice.prior(&dictionary))?;
        let likelihood = linearised.likelihood.tempered(overdispersion);
        let (weights, probes) = (&linearised.weights, &self.slopes.states);
        Doubt::new(&self.field, &dictionary, &likelihood, &choice, weights, probes)
    }

    /// Stretches of runs that it was not fitted to, in order, with their smoothed states.
    fn stretches_of(&self, runs: &[Run]) -> Vec<Stretch> {
        let windows = window::windows(&self.field.frame, runs, &self.noise, MOST_UNFITTED);
        let mut stretches: Vec<Stretch> = windows.into_iter().map(Window::into_stretch).collect();
        stretches.sort_by_key(|stretch| (stretch.run, stretch.first));
        stretches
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
