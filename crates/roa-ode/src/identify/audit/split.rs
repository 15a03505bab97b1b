//! The likelihood of each run apart, from which the weights follow for any set of runs.

use crate::identify::dictionary::Dictionary;
use crate::identify::likelihood::Likelihood;
use crate::identify::select::Choice;
use crate::identify::window::{self, Stretch};
use crate::{Expansion, Identified, Run};
use rayon::prelude::*;
use roa_math::{Observer, add_scaled};
use std::collections::BTreeMap;
use std::ops::Range;

/// The sets of runs that are held out in turn. Each leaves three quarters of the data to the fit.
const FOLDS: usize = 4;
/// Amounts of a change are rounded to this many steps in each unit, so that parts can share a field.
const GRADES: f64 = 2.0;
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

/// How each part's weights differ from the others'.
pub(super) struct Changes {
    /// A change of the prior's parameters.
    pub direction: Vec<f64>,
    /// Each part's amount of it. Their mean square is about one.
    pub amounts: Vec<f64>,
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
    /// There is none of a single stretch, or if `observer` cancels.
    pub fn new(
        identified: &'a Identified,
        runs: &[Run],
        stretches: &'a [Stretch],
        observer: &dyn Observer,
    ) -> Option<Self> {
        let dictionary = identified.dictionary();
        let weights = dictionary.weights(&identified.field);
        let choice = Choice::of(&dictionary, &weights, &identified.kernels);
        let wider = choice.with(&dictionary, |group| dictionary.is_low_order(group));
        let (own, prior) = (choice.prior(&dictionary), wider.prior(&dictionary));
        let parameters: Vec<usize> = prior.iter().map(|&(parameter, _)| parameter).collect();

        let most = (MOST_ENTRIES / prior.len().pow(2)).clamp(FOLDS, MOST_PARTS);
        let part = |stretches: &'a [Stretch]| {
            if observer.cancelled() {
                return None;
            }
            let all = identified.linearise(&dictionary, runs, stretches, window::LENGTH).likelihood;
            let (likelihood, _) = all.given(&[], &parameters)?;
            Some(Part {
                runs: stretches[0].run..stretches[stretches.len() - 1].run + 1,
                stretches,
                likelihood,
            })
        };
        let parts = divide(stretches, runs.len(), most);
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

    /// Fields, each with the stretches that it is for. They take in their runs' amounts of a change.
    /// If `held_out`, each one's weights are fitted to the folds that its stretches are not in.
    pub fn fields(
        &self,
        changes: Option<&Changes>,
        held_out: bool,
    ) -> Vec<(Expansion, Vec<Stretch>)> {
        let folds = if held_out { FOLDS.min(self.parts.len()) } else { 1 };
        let grade =
            |place: usize| changes.map_or(0, |it| (GRADES * it.amounts[place]).round() as i32);
        let mut sets: BTreeMap<(usize, i32), Vec<Stretch>> = BTreeMap::new();
        for (place, part) in self.parts.iter().enumerate() {
            sets.entry((place % folds, grade(place)))
                .or_default()
                .extend_from_slice(part.stretches);
        }
        if changes.is_none() && !held_out {
            return sets.into_values().map(|all| (self.identified.field.clone(), all)).collect();
        }
        let of_fold = |fold| self.fitted_to(|place| !held_out || place % folds != fold, changes);
        let weights: Vec<Option<Vec<f64>>> = (0..folds).map(of_fold).collect();
        let field = |((fold, grade), stretches): ((usize, i32), Vec<Stretch>)| {
            let mut weights = weights[fold].clone()?;
            if let Some(changes) = changes {
                add_scaled(&mut weights, f64::from(grade) / GRADES, &changes.direction);
            }
            Some((self.field(&weights), stretches))
        };
        sets.into_iter().filter_map(field).collect()
    }

    /// The field whose weights are fitted to the parts that hold nothing of `run`, if there are any.
    pub fn without_run(&self, run: usize) -> Option<Expansion> {
        let is_other = |place: usize| !self.parts[place].runs.contains(&run);
        let weights =
            (0..self.parts.len()).any(is_other).then(|| self.fitted_to(is_other, None))??;
        Some(self.field(&weights))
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

    /// The weights after one Gauss-Newton step on the parts at the places that `keeps` accepts, less their changes.
    fn fitted_to(
        &self,
        keeps: impl Fn(usize) -> bool,
        changes: Option<&Changes>,
    ) -> Option<Vec<f64>> {
        let kept = || self.parts.iter().enumerate().filter(|(place, _)| keeps(*place));
        let mut sum =
            Likelihood::sum(self.prior.len(), kept().map(|(_, part)| (1.0, &part.likelihood)));
        if let Some(Changes { direction, amounts }) = changes {
            for (place, part) in kept() {
                add_scaled(
                    &mut sum.pull,
                    -amounts[place],
                    &part.likelihood.curvature.apply(direction),
                );
            }
        }
        let prior: Vec<_> = self.own.iter().map(|&place| (place, self.prior[place].1)).collect();
        Some(sum.tempered(self.identified.overdispersion).estimate(&prior)?.0)
    }

    /// The field with these values of the prior's parameters.
    fn field(&self, values: &[f64]) -> Expansion {
        let mut weights = vec![0.0; self.dictionary.parameters()];
        self.prior
            .iter()
            .zip(values)
            .for_each(|(&(parameter, _), &value)| weights[parameter] = value);
        self.dictionary.field(&weights, &vec![0.0; weights.len()], &self.identified.slopes.states)
    }
}

/// At most `most` parts of whole runs, or pieces of each run if there are too few for every fold to have one.
fn divide(stretches: &[Stretch], runs: usize, most: usize) -> Vec<&[Stretch]> {
    let part = |stretch: &Stretch| stretch.run * most.min(runs) / runs;
    let pieces = if runs < FOLDS { (most / runs).min(2 * FOLDS) } else { 1 };
    let whole = stretches.chunk_by(|a, b| part(a) == part(b));
    whole.flat_map(|run| run.chunks(run.len().div_ceil(pieces))).collect()
}
