//! Lets evidence choose the terms and the kernel of each rate.

use super::dictionary::{Dictionary, Spectrum};
use super::likelihood::Likelihood;
use super::terms::{Terms, best};
use rayon::prelude::*;
use roa_math::Observer;

/// The log of the prior odds against a kernel.
const KERNEL_COST: f64 = 4.0;
/// The amplitudes tried for a kernel or for the terms left out, in typical rates.
pub(super) const AMPLITUDES: [f64; 12] =
    [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.3, 1.0, 3.0, 10.0];

/// Each rate's kernel and its amplitude, if it has one.
pub(super) type Kernels = Vec<Option<(Spectrum, f64)>>;

/// A choice of model families.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Choice {
    /// The dictionary's groups that are in.
    pub groups: Vec<usize>,
    pub kernels: Kernels,
}

impl Choice {
    /// That of a field with these parameters and kernels.
    pub fn of(dictionary: &Dictionary, weights: &[f64], kernels: &Kernels) -> Self {
        let in_use = |group: &usize| weights[dictionary.groups[*group].parameters.start] != 0.0;
        Self {
            groups: (0..dictionary.groups.len()).filter(in_use).collect(),
            kernels: kernels.clone(),
        }
    }

    /// The same with every group that `wanted` accepts.
    pub fn with(&self, dictionary: &Dictionary, wanted: impl Fn(usize) -> bool) -> Self {
        let is_in = |group: &usize| self.groups.contains(group) || wanted(*group);
        Self { groups: (0..dictionary.groups.len()).filter(is_in).collect(), ..self.clone() }
    }

    /// The same with the sines of one coordinate that it lacks, in place of its terms in that coordinate.
    /// No chain of single moves that each gain leads there.
    fn plain(&self, dictionary: &Dictionary) -> Option<Self> {
        let is_new = |group: &usize| {
            dictionary.is_sine(*group)
                && dictionary.axis(*group).is_some()
                && !self.groups.contains(group)
        };
        let sines: Vec<usize> = (0..dictionary.groups.len()).filter(is_new).collect();
        let axes: Vec<_> = sines.iter().map(|&sine| dictionary.axis(sine)).collect();
        let kept = self.groups.iter().filter(|&&group| !axes.contains(&dictionary.axis(group)));
        (!sines.is_empty())
            .then(|| Self { groups: kept.chain(&sines).copied().collect(), ..self.clone() })
    }

    pub fn prior(&self, dictionary: &Dictionary) -> Vec<(usize, f64)> {
        self.groups
            .iter()
            .flat_map(|&group| dictionary.prior(group))
            .chain(self.kernel_prior(dictionary))
            .collect()
    }

    fn kernel_prior(&self, dictionary: &Dictionary) -> Vec<(usize, f64)> {
        let kernels =
            self.kernels.iter().enumerate().filter_map(|(rate, kernel)| Some((rate, (*kernel)?)));
        kernels
            .flat_map(|(rate, (spectrum, amplitude))| {
                dictionary.kernel_prior(rate, spectrum, amplitude)
            })
            .collect()
    }
}

/// The most probable choice that a search finds from `present`, from nothing, from every low power, from
/// kernels alone, and from `present` in its plain form.
///
/// There is none if `observer` cancels.
pub(super) fn select(
    dictionary: &Dictionary,
    likelihood: &Likelihood,
    present: Choice,
    observer: &dyn Observer,
) -> Option<Choice> {
    let bare =
        |kernel| Choice { groups: Vec::new(), kernels: vec![kernel; dictionary.rates.len()] };
    let powers = |kernel| Choice {
        groups: (0..dictionary.groups.len())
            .filter(|&group| dictionary.is_low_order(group))
            .collect(),
        ..bare(kernel)
    };
    let mut starts =
        vec![present.clone(), bare(None), powers(None), bare(Some((Spectrum::Rough, 0.03)))];
    starts.extend(present.plain(dictionary));
    let climb = |mut choice: Choice| {
        let mut score =
            choose_terms(dictionary, likelihood, &mut choice, &present.groups, observer)?;
        for _ in 0..3 {
            let before = choice.kernels.clone();
            for rate in (0..dictionary.rates.len()).take_while(|_| !observer.cancelled()) {
                let scan = scan_kernels(
                    dictionary,
                    likelihood,
                    &choice,
                    rate,
                    &[Spectrum::Smooth, Spectrum::Rough],
                )?;
                choice.kernels[rate] = best(scan.into_iter())
                    .filter(|(_, gain)| *gain > KERNEL_COST)
                    .map(|(kernel, _)| kernel);
            }
            if choice.kernels == before {
                break;
            }
            score = choose_terms(dictionary, likelihood, &mut choice, &present.groups, observer)?;
        }
        Some((choice, score))
    };
    let ends: Vec<_> = starts.into_par_iter().filter_map(climb).collect();
    (!observer.cancelled()).then(|| best(ends.into_iter()).map_or(present, |(choice, _)| choice))
}

/// What each kernel of these `spectra` for `rate` would add to the evidence, with the rest of `choice` as it is.
pub(super) fn scan_kernels(
    dictionary: &Dictionary,
    likelihood: &Likelihood,
    choice: &Choice,
    rate: usize,
    spectra: &[Spectrum],
) -> Option<Vec<((Spectrum, f64), f64)>> {
    let mut others = choice.clone();
    others.kernels[rate] = None;
    let waves: Vec<usize> = dictionary
        .kernel_prior(rate, Spectrum::Rough, 1.0)
        .into_iter()
        .map(|(parameter, _)| parameter)
        .collect();
    let (rest, _) = likelihood.given(&others.prior(dictionary), &waves)?;
    let gain = |(spectrum, amplitude)| {
        let variances = dictionary
            .kernel_prior(rate, spectrum, amplitude)
            .into_iter()
            .map(|(_, variance)| variance);
        ((spectrum, amplitude), rest.evidence(&variances.enumerate().collect::<Vec<_>>()))
    };
    let kernels = spectra.iter().flat_map(|&spectrum| AMPLITUDES.map(|size| (spectrum, size)));
    Some(kernels.collect::<Vec<_>>().into_par_iter().map(gain).collect())
}

/// Improves the terms of `choice` under its kernels, and returns the log of its posterior odds.
fn choose_terms(
    dictionary: &Dictionary,
    likelihood: &Likelihood,
    choice: &mut Choice,
    present: &[usize],
    observer: &dyn Observer,
) -> Option<f64> {
    if observer.cancelled() {
        return None;
    }
    let (terms, kernel_evidence) =
        Terms::new(dictionary, likelihood, &choice.kernel_prior(dictionary), present)?;
    let (groups, score) = terms.climb(choice.groups.clone(), observer)?;
    choice.groups = groups;
    choice.groups.sort_unstable();
    Some(score + kernel_evidence - KERNEL_COST * choice.kernels.iter().flatten().count() as f64)
}
