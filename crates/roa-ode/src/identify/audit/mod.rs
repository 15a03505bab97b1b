//! Tests what the posterior takes for granted: that one field, of these states, made all the runs.
//!
//! The posterior narrows with every run, also around a field that is wrong. The errors found here do not.

mod bound;
pub(super) mod excitation;
mod replay;
mod scatter;
mod split;
mod start;
mod stray;
mod variation;

pub use bound::ErrorBound;
pub use excitation::{Support, Unexcited};
pub use start::StartError;
pub use variation::{Pattern, Variation};

use super::dictionary::Dictionary;
use super::noise::Noise;
use super::select::Choice;
use super::shooting::Linearised;
use super::window::{self, Stretch, Window};
use super::{Doubt, Identified};
use crate::{Expansion, Run};
use replay::Replay;
use roa_math::{Matrix, Observer, median};
use split::Split;

/// The most samples that are replayed of runs which the field was not fitted to.
const MOST_UNFITTED: usize = 50_000;

/// A mode has a time unit of its own if it is this many times as fast as the typical motion.
const STIFF: f64 = 2.5;
/// The states at which the fastest mode is looked for: enough for a median.
const PROBES: usize = 32;

/// A run came in if it ends with less than this share of its highest activity.
const CAME_IN: f64 = 0.5;
/// A state with this many times the highest activity of those runs is a runaway's.
const RUNAWAY: f64 = 1.5;

/// How a field fails its runs. Each part is absent if the noise explains them.
#[derive(Debug, Clone, Default)]
pub struct Audit {
    /// A term that is zero on every run, so that they say nothing of it.
    pub unexcited: Option<Unexcited>,
    /// How the system differs between runs.
    pub variation: Option<Variation>,
    /// How far a run starts from the state that explains the rest of it, as when a hidden state settles first.
    pub start_error: Option<StartError>,
    /// How wrong the rates are along runs that the weights were not fitted to.
    pub rate_error: Option<ErrorBound>,
    /// How far each smoothed state strays from the fitted paths, at nearly the worst.
    pub strays: Vec<f64>,
    /// The run of middling size, with the field whose weights are fitted to the others.
    pub left_out: Option<(usize, Expansion)>,
}

impl Identified {
    /// The system's own units of time, shortest first: the typical one and, if it has a much faster mode, that mode's.
    pub(crate) fn time_units(&self) -> Vec<f64> {
        let dimension = self.field.frame.dimension();
        let probes = self.slopes.states.chunks_exact(dimension);
        let probes: Vec<f64> =
            probes.clone().step_by(probes.len().div_ceil(PROBES)).flatten().copied().collect();
        let radius = |jacobian: &[f64]| {
            let eigenvalues = Matrix::new(dimension, dimension, jacobian.to_vec()).eigenvalues()?;
            Some(eigenvalues.iter().map(|(re, im)| re.hypot(*im)).fold(0.0, f64::max))
        };
        let jacobians = self.field.function().jacobian().values(&probes);
        let fastest = median(jacobians.chunks_exact(dimension * dimension).filter_map(radius));
        let fastest = fastest.filter(|rate| *rate > STIFF * self.typical_rate());
        fastest.into_iter().chain([self.typical_rate()]).map(f64::recip).collect()
    }

    /// Whether the `runs` that it was fitted to each begin with a transient that the field lacks.
    ///
    /// A piece shows nothing of its start in a mode that dies out within it, so each of the time `units` is tried.
    pub(crate) fn misses_starts(&self, runs: &[Run], units: &[f64]) -> bool {
        let stretches = self.tame(&self.stretches);
        units.iter().any(|&unit| {
            let gaps = Replay { identified: self, unit, settling: 0.0 }.gaps(
                &self.field,
                runs,
                &stretches,
            );
            let excess = gaps.start_excess().found();
            excess
                .and_then(|excess| ErrorBound::of_states(self, excess.limits(&gaps.starts)))
                .is_some()
        })
    }

    /// The bound on the offsets at the starts of whole `runs`, of which the field has not seen the first `settling` of time.
    pub(crate) fn start_error(
        &self,
        runs: &[Run],
        settling: f64,
        units: &[f64],
    ) -> Option<StartError> {
        let stretches = self.stretches_of(runs);
        let gaps = |unit, settling| {
            Replay { identified: self, unit, settling }.gaps(&self.field, runs, &stretches)
        };
        let long = gaps(units[0], settling);
        let excess = units
            .iter()
            .fold(long.start_excess(), |excess, &unit| excess.or(&gaps(unit, 0.0).start_excess()));
        StartError::new(self, &long, &excess, settling)
    }

    /// Tests the field against the `runs` that it was fitted to, and against `others` of the same system.
    ///
    /// `scatter` is each state's noise, as the runs show it without a field. `lags` is whether a state is known to be hidden.
    /// There is no audit if `observer` cancels.
    pub(crate) fn audit(
        &self,
        runs: &[Run],
        others: &[Run],
        scatter: &[f64],
        lags: bool,
        observer: &dyn Observer,
    ) -> Option<Audit> {
        let goes_on = || (!observer.cancelled()).then_some(());
        goes_on()?;
        let unexcited = excitation::find(&self.field.frame, &self.slopes.states, scatter);
        let stretches = self.tame(&self.stretches);
        let strays = stray::across_flow(&self.field, runs, &stretches);
        let Some(split) = Split::new(self, runs, &stretches, observer) else {
            return goes_on().map(|()| Audit { unexcited, strays, ..Audit::default() });
        };
        let (variation, changes) = variation::find(&split, lags, observer).unzip();
        goes_on()?;
        let replay = Replay { identified: self, unit: self.typical_rate().recip(), settling: 0.0 };
        let unfitted = self.stretches_of(others);
        let gaps = |fields: Vec<(Expansion, Vec<Stretch>)>| {
            let mut gaps = replay.gaps(&self.field, others, &unfitted);
            for (field, own) in &fields {
                let more = replay.gaps(field, runs, own).rates;
                gaps.rates.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
            }
            gaps
        };
        // The runs of the fit tell whether it errs, since on others the posterior's error adds to the gaps.
        let excess = gaps(split.fields(changes.as_ref(), false)).rate_excess().found();
        goes_on()?;
        let limits = excess.map(|it| it.limits(&gaps(split.fields(changes.as_ref(), true)).rates));
        Some(Audit {
            unexcited,
            variation,
            strays,
            start_error: None,
            rate_error: limits.and_then(|limits| ErrorBound::of_rates(self, limits)),
            left_out: split.middling_run().and_then(|run| Some((run, split.without_run(run)?))),
        })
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
        self.tame(&stretches)
    }

    /// The stretches, each up to where it is far livelier than any run that came in.
    ///
    /// No region reaches a runaway, and the field's errors there would swamp those that matter.
    fn tame(&self, stretches: &[Stretch]) -> Vec<Stretch> {
        let (frame, field) = (&self.field.frame, self.field.function());
        let activities =
            |it: &Stretch| bound::activity(frame, &field, self.typical_rate(), &it.states);
        let peak = |run: &[Stretch]| {
            let all: Vec<f64> = run.iter().flat_map(activities).collect();
            let peak = all.iter().copied().fold(0.0, f64::max);
            (all[all.len() - 1] < CAME_IN * peak).then_some(peak)
        };
        let peaks = self.stretches.chunk_by(|a, b| a.run == b.run).filter_map(peak);
        let limit = RUNAWAY * peaks.reduce(f64::max).unwrap_or(f64::INFINITY);
        let tamed = |stretch: &Stretch| {
            let count = activities(stretch).into_iter().take_while(|it| *it <= limit).count();
            let states = stretch.states[..count * frame.dimension()].to_vec();
            (count > 1).then_some(Stretch { states, ..*stretch })
        };
        stretches.iter().filter_map(tamed).collect()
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
