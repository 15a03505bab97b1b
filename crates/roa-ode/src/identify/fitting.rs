//! The Gauss-Newton iteration. Each step linearises the shooting problem for every feature of the dictionary,
//! lets evidence choose among them, and moves towards the posterior mean of that choice.

use super::dictionary::Dictionary;
use super::noise::Noise;
use super::path::Path;
use super::select::{Choice, Kernels, select};
use super::shooting::Linearised;
use super::slopes::Slopes;
use super::step::{Step, Stepper};
use super::window::{self, Window};
use super::{Doubt, Identified, WarmStart, plain, projection_pursuit};
use crate::Run;
use crate::expansion::{Expansion, Feature, Frame};
use roa_math::Observer;

/// The most Gauss-Newton steps.
const MAX_STEPS: usize = 16;
/// New features stay in the dictionary for this many steps.
const TRIAL_STEPS: usize = 3;
/// The multiplications allowed for one linearisation. Past it, some windows stand for all.
const WORK: f64 = 3e10;
/// The bounds on the samples that this allows.
const FEWEST_SAMPLES: usize = 2000;
const MOST_SAMPLES: usize = 50_000;
/// The next starts may miss by more than the last were seen to: at least this share of the noise is allowed for.
const LEAST_START_ERROR: f64 = 0.3;

pub(super) struct Fitting<'a> {
    field: Expansion,
    kernels: Kernels,
    candidates: Vec<(usize, Feature)>,
    slopes: Slopes,
    windows: Vec<Window<'a>>,
    noise: Noise,
    /// How many times more the windows disagree than their noise explains.
    overdispersion: f64,
    /// Once it cancels, every step fails.
    observer: &'a dyn Observer,
}

/// One step, with the problem that it solved.
struct Round {
    dictionary: Dictionary,
    linearised: Linearised,
    choice: Choice,
    step: Step,
    /// Whether both the field and the noise have settled.
    done: bool,
}

impl<'a> Fitting<'a> {
    pub fn new(
        frame: &Frame,
        runs: &'a [Run],
        noise: &[f64],
        previous: Option<&WarmStart>,
        observer: &'a dyn Observer,
    ) -> Option<Self> {
        let slopes = Slopes::new(frame, runs)?;
        let candidates = projection_pursuit::candidates(frame, &slopes, observer)?;
        let dictionary =
            Dictionary::around(&Expansion::zero(frame), slopes.typical_rate, &candidates);
        let mut noise = Noise::new(noise, &frame.scales);
        let (field, kernels) = if let Some(previous) = previous
            && let Some(field) = previous.field.recentred(frame, &slopes.states)
        {
            let start_errors = previous.start_errors.iter().zip(&noise.deviations);
            noise.start_errors = start_errors
                .map(|(error, deviation)| error.max(LEAST_START_ERROR * deviation))
                .collect();
            noise.correlation_time.clone_from(&previous.correlation_time);
            (field, previous.kernels.clone())
        } else {
            let (likelihood, none) =
                (slopes.likelihood(&dictionary)?, vec![None; dictionary.rates.len()]);
            let choice = select(
                &dictionary,
                &likelihood,
                Choice { groups: Vec::new(), kernels: none.clone() },
                observer,
            )?;
            let (weights, errors) = likelihood.estimate(&choice.prior(&dictionary))?;
            (dictionary.field(&weights, &errors, &slopes.states), none)
        };
        let sample_work = (frame.dimension() * dictionary.parameters().pow(2)) as f64;
        let samples = ((WORK / sample_work) as usize).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        let windows = window::windows(frame, runs, &noise.deviations, samples);
        (!windows.is_empty()).then_some(Self {
            field,
            kernels,
            candidates,
            slopes,
            windows,
            noise,
            overdispersion: 1.0,
            observer,
        })
    }

    pub fn run(mut self, runs: usize) -> Option<Identified> {
        // Long segments need a field that is nearly right, so they wait until short ones have settled.
        let has_long = self.windows.iter().any(|window| window.times.len() > window::LENGTH);
        let (taken, round) =
            self.settle(0, if has_long { MAX_STEPS / 2 } else { MAX_STEPS }, window::LENGTH)?;
        let (posterior, paths) = if has_long {
            // The posterior is about rates at single states, which short segments settle. The residuals of
            // long ones are mostly slow drift, and would pass for noise that hides those rates.
            let (noise, overdispersion) = (self.noise.clone(), self.overdispersion);
            let (_, round) = self.settle(taken, MAX_STEPS, usize::MAX)?;
            (self.short_term_posterior(&noise, overdispersion)?, round.step.paths)
        } else {
            (self.posterior_after(&round)?, round.step.paths)
        };
        let misfits = self.misfits(&paths, runs);
        let mut stretches: Vec<_> = self.windows.into_iter().map(Window::into_stretch).collect();
        stretches.sort_by_key(|stretch| (stretch.run, stretch.first));
        Some(Identified {
            misfits,
            stretches,
            slopes: self.slopes,
            overdispersion: self.overdispersion,
            field: self.field,
            doubt: posterior,
            noise: self.noise.deviations,
            start_errors: self.noise.start_errors,
            correlation_time: self.noise.correlation_time,
            kernels: self.kernels,
        })
    }

    /// Goes on from `taken` steps until all is settled or `most` are taken. Returns their number and the last.
    fn settle(&mut self, mut taken: usize, most: usize, longest: usize) -> Option<(usize, Round)> {
        loop {
            let round = self.round(taken, longest)?;
            taken += 1;
            if round.done || taken == most {
                return Some((taken, round));
            }
        }
    }

    /// One more step after `taken`, on segments of at most `longest` samples, and what it says of the noise.
    fn round(&mut self, taken: usize, longest: usize) -> Option<Round> {
        let dictionary = self.dictionary(&self.offers(taken));
        let linearised = self.linearise(&dictionary, &self.noise, longest)?;
        let (choice, step) = self.step(&dictionary, &linearised)?;
        let before = self.noise.clone();
        self.noise.update(&self.windows, &step.paths, &dictionary.frame.scales);
        if taken > 0 {
            self.noise.update_start_errors(&linearised.start_offsets());
        }
        let settled = step.settled && taken > 0;
        if settled {
            self.overdispersion = linearised.overdispersion(&choice.prior(&dictionary))?;
        }
        self.kernels.clone_from(&choice.kernels);
        let done = settled && self.noise.is_near(&before);
        Some(Round { dictionary, linearised, choice, step, done })
    }

    fn linearise(
        &self,
        dictionary: &Dictionary,
        noise: &Noise,
        longest: usize,
    ) -> Option<Linearised> {
        Linearised::observed(&self.field, dictionary, &self.windows, noise, longest, self.observer)
    }

    /// Steps towards the most probable choice of features or, if the linear model misleads about it, refits the present one.
    fn step(&mut self, dictionary: &Dictionary, linearised: &Linearised) -> Option<(Choice, Step)> {
        let likelihood = linearised.likelihood.tempered(self.overdispersion);
        let present = Choice::of(dictionary, &linearised.weights, &self.kernels);
        let best = select(dictionary, &likelihood, present.clone(), self.observer)?;
        let mut step_for = |choice: Choice| {
            let (target, errors) = likelihood.estimate(&choice.prior(dictionary))?;
            let (windows, noise, probes) = (&self.windows, &self.noise, &self.slopes.states);
            let step = Stepper { dictionary, linearised, windows, noise, probes }
                .towards(&target, &errors);
            self.take(&step);
            Some((choice, step))
        };
        let (choice, step) = step_for(best)?;
        if step.reached == linearised.weights && choice != present {
            step_for(present)
        } else {
            Some((choice, step))
        }
    }

    /// Adopts a step's field, and those of its paths that stay in reach.
    fn take(&mut self, step: &Step) {
        self.field.clone_from(&step.field);
        let frame = &self.field.frame;
        for (window, path) in self.windows.iter_mut().zip(&step.paths) {
            if path.states.chunks_exact(frame.dimension()).all(|state| frame.reaches(state)) {
                window.fitted.clone_from(&path.states);
            }
        }
    }

    /// The features to try besides the field's own, after `taken` steps.
    fn offers(&self, taken: usize) -> Vec<(usize, Feature)> {
        let mut offers = plain::sines(&self.field, &self.slopes.states);
        if taken < TRIAL_STEPS {
            offers.extend_from_slice(&self.candidates);
        }
        offers
    }

    fn dictionary(&self, candidates: &[(usize, Feature)]) -> Dictionary {
        Dictionary::around(&self.field, self.slopes.typical_rate, candidates)
    }

    /// The posterior that the last step's own problem leaves.
    fn posterior_after(
        &self,
        Round { dictionary, linearised, choice, step, .. }: &Round,
    ) -> Option<Doubt> {
        let overdispersion =
            self.overdispersion.max(linearised.overdispersion(&choice.prior(dictionary))?);
        let likelihood = linearised.likelihood.tempered(overdispersion);
        Doubt::new(&self.field, dictionary, &likelihood, choice, &step.reached, &self.slopes.states)
    }

    /// The posterior that short segments leave, given the noise and overdispersion that they showed.
    fn short_term_posterior(&self, noise: &Noise, overdispersion: f64) -> Option<Doubt> {
        let dictionary = self.dictionary(&[]);
        let local = self.linearise(&dictionary, noise, window::LENGTH)?;
        let (likelihood, choice) = (
            local.likelihood.tempered(overdispersion),
            Choice::of(&dictionary, &local.weights, &self.kernels),
        );
        Doubt::new(
            &self.field,
            &dictionary,
            &likelihood,
            &choice,
            &local.weights,
            &self.slopes.states,
        )
    }

    /// For each of the runs, the root mean square of its residuals in deviations of the noise.
    fn misfits(&self, paths: &[Path], runs: usize) -> Vec<f64> {
        /// One glitch must not make a whole run look wrong.
        const CAP: f64 = 10.0;
        let dimension = self.noise.deviations.len();
        let (mut sums, mut counts) = (vec![0.0; runs], vec![0.0_f64; runs]);
        for (window, path) in self.windows.iter().zip(paths) {
            for at in (0..window.samples.len()).filter(|at| window.measured[at % dimension]) {
                let residual = window.samples[at] - path.states[at];
                sums[window.run] +=
                    (residual / self.noise.deviations[at % dimension]).abs().min(CAP).powi(2);
                counts[window.run] += 1.0;
            }
        }
        sums.into_iter().zip(counts).map(|(sum, count)| (sum / count.max(1.0)).sqrt()).collect()
    }
}
