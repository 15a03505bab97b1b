//! The likelihood of each run apart, from which the weights follow for any set of runs.

use crate::identify::dictionary::Dictionary;
use crate::identify::likelihood::Likelihood;
use crate::identify::select::Choice;
use crate::identify::window::{self, Stretch};
use crate::{Expansion, Identified, Run};
use rayon::prelude::*;
use std::ops::Range;

/// The sets of runs that are held out in turn. Each leaves three quarters of the data to the fit.
const FOLDS: usize = 4;
/// The most parts. Beyond that, neighbouring runs share one.
const MOST_PARTS: usize = 64;
/// The most entries in all their matrices: 250 MB.
const MOST_ENTRIES: usize = 1 << 25;

/// Some consecutive runs, or a piece of one.
pub(super) struct Part<'a> {
    pub runs: Range<usize>,
    stretches: &'a [Stretch],
    /// That of the parameters of [`Split::prior`], in its order.
    pub likelihood: Likelihood,
}

pub(super) struct Split<'a> {
    pub identified: &'a Identified,
    pub dictionary: Dictionary,
    /// The field's terms and the low powers, with their prior variances.
    pub prior: Vec<(usize, f64)>,
    /// The field's value of each of those parameters.
    pub weights: Vec<f64>,
    /// The places in `prior` of the field's own.
    own: Vec<usize>,
    pub parts: Vec<Part<'a>>,
}

impl<'a> Split<'a> {
    /// There is none of a single stretch.
    pub fn new(identified: &'a Identified, runs: &[Run]) -> Option<Self> {
        let dictionary = identified.dictionary();
        let weights = dictionary.weights(&identified.field);
        let choice = Choice::of(&dictionary, &weights, &identified.kernels);
        let wider = choice.with(&dictionary, |group| dictionary.is_low_order(group));
        let (own, prior) = (choice.prior(&dictionary), wider.prior(&dictionary));
        let parameters: Vec<usize> = prior.iter().map(|&(parameter, _)| parameter).collect();

        let most = (MOST_ENTRIES / prior.len().pow(2)).clamp(FOLDS, MOST_PARTS);
        let part = |stretches: &'a [Stretch]| {
            let all = identified.linearise(&dictionary, runs, stretches, window::LENGTH).likelihood;
            let (likelihood, _) = all.given(&[], &parameters)?;
            Some(Part {
                runs: stretches[0].run..stretches[stretches.len() - 1].run + 1,
                stretches,
                likelihood: likelihood.tempered(identified.overdispersion),
            })
        };
        let parts = divide(&identified.stretches, runs.len(), most);
        let parts: Vec<Part> = parts.into_par_iter().map(part).collect::<Option<_>>()?;
        (parts.len() > 1).then(|| Self {
            own: (0..prior.len()).filter(|&place| own.contains(&prior[place])).collect(),
            weights: parameters.iter().map(|&parameter| weights[parameter]).collect(),
            identified,
            dictionary,
            prior,
            parts,
        })
    }

    /// The stretches of each fold, with the field whose weights are fitted to the other folds.
    pub fn folds(&self) -> impl Iterator<Item = (Expansion, Vec<Stretch>)> {
        (0..FOLDS.min(self.parts.len())).filter_map(|fold| {
            let held_out = self.parts[fold..].iter().step_by(FOLDS);
            let field = self.fitted_to(|place| place % FOLDS != fold)?;
            Some((field, held_out.flat_map(|part| part.stretches).cloned().collect()))
        })
    }

    /// The field whose weights are fitted to the parts that hold nothing of `run`, if there are any.
    pub fn without_run(&self, run: usize) -> Option<Expansion> {
        let is_other = |place: usize| !self.parts[place].runs.contains(&run);
        (0..self.parts.len()).any(is_other).then(|| self.fitted_to(is_other))?
    }

    /// The run whose widest offset from the centre is the median one.
    pub fn middling_run(&self) -> Option<usize> {
        let frame = &self.identified.field.frame;
        let peak = |stretches: &[Stretch]| {
            let states = stretches.iter().flat_map(|it| it.states.chunks_exact(frame.dimension()));
            (states.map(|state| frame.distance(state)).fold(0.0, f64::max), stretches[0].run)
        };
        let runs = self.identified.stretches.chunk_by(|a, b| a.run == b.run);
        let mut peaks: Vec<(f64, usize)> = runs.map(peak).collect();
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        peaks.get(peaks.len() / 2).map(|&(_, run)| run)
    }

    /// The field after one Gauss-Newton step on the parts at the places that `keeps` accepts.
    fn fitted_to(&self, keeps: impl Fn(usize) -> bool) -> Option<Expansion> {
        let kept = self.parts.iter().enumerate().filter(|(place, _)| keeps(*place));
        let sum = Likelihood::sum(self.prior.len(), kept.map(|(_, part)| (1.0, &part.likelihood)));
        let prior: Vec<_> = self.own.iter().map(|&place| (place, self.prior[place].1)).collect();
        let (found, found_errors) = sum.estimate(&prior)?;
        let mut weights = vec![0.0; self.dictionary.parameters()];
        let mut errors = weights.clone();
        for (place, &(parameter, _)) in self.prior.iter().enumerate() {
            (weights[parameter], errors[parameter]) = (found[place], found_errors[place]);
        }
        Some(self.dictionary.field(&weights, &errors, &self.identified.slopes.states))
    }
}

/// At most `most` parts of whole runs, or pieces of each run if there are too few for every fold to have one.
fn divide(stretches: &[Stretch], runs: usize, most: usize) -> Vec<&[Stretch]> {
    let part = |stretch: &Stretch| stretch.run * most.min(runs) / runs;
    let pieces = if runs < FOLDS { (most / runs).min(2 * FOLDS) } else { 1 };
    let whole = stretches.chunk_by(|a, b| part(a) == part(b));
    whole.flat_map(|run| run.chunks(run.len().div_ceil(pieces))).collect()
}
