//! Lets evidence choose the terms and the kernel of each rate, and says what it cannot rule out.

use super::dictionary::{Dictionary, Spectrum};
use super::likelihood::{Likelihood, Prior};
use super::terms::{Terms, best};
use rayon::prelude::*;

/// The log of the prior odds against a kernel.
const KERNEL_COST: f64 = 4.0;
/// An amplitude is ruled out when its log evidence is this far below the best.
const RULED_OUT: f64 = 2.5;
/// The amplitudes tried for a kernel or for the terms left out, in typical rates.
const AMPLITUDES: [f64; 12] = [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.3, 1.0, 3.0, 10.0];
/// No data rule out a rough kernel of this amplitude, so a few terms never decide alone what is safe.
const KERNEL_FLOOR: f64 = 3e-3;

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

/// The most probable choice that a search finds from `present`, from nothing, from every low power, and from kernels alone.
pub(super) fn select(dictionary: &Dictionary, likelihood: &Likelihood, present: Choice) -> Choice {
    let bare =
        |kernel| Choice { groups: Vec::new(), kernels: vec![kernel; dictionary.rates.len()] };
    let powers = |kernel| Choice {
        groups: (0..dictionary.groups.len())
            .filter(|&group| dictionary.is_low_order(group))
            .collect(),
        ..bare(kernel)
    };
    let starts =
        vec![present.clone(), bare(None), powers(None), bare(Some((Spectrum::Rough, 0.03)))];
    let climb = |mut choice: Choice| {
        let mut score = choose_terms(dictionary, likelihood, &mut choice, &present.groups)?;
        for _ in 0..3 {
            let before = choice.kernels.clone();
            for rate in 0..dictionary.rates.len() {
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
            score = choose_terms(dictionary, likelihood, &mut choice, &present.groups)?;
        }
        Some((choice, score))
    };
    let ends: Vec<_> = starts.into_par_iter().filter_map(climb).collect();
    best(ends.into_iter()).map_or(present, |(choice, _)| choice)
}

/// The prior under which uncertainty is judged: `choice`, with every affine term, and with the other
/// monomials and a rough kernel at the largest amplitudes that the data do not rule out.
pub(super) fn widen(
    dictionary: &Dictionary,
    likelihood: &Likelihood,
    choice: &Choice,
) -> Option<Vec<(usize, f64)>> {
    let mut base = choice.clone();
    base.groups.extend(
        (0..dictionary.groups.len())
            .filter(|group| dictionary.groups[*group].affine && !choice.groups.contains(group)),
    );
    let mut variances = vec![0.0; dictionary.parameters()];
    let base_prior = base.prior(dictionary);
    let mut include = |prior: &Prior| {
        prior.iter().for_each(|&(parameter, variance)| {
            variances[parameter] = variance.max(variances[parameter])
        })
    };
    include(&base_prior);
    for rate in 0..dictionary.rates.len() {
        let rough =
            scan_kernels(dictionary, likelihood, &base, rate, &[Spectrum::Rough])?.into_iter();
        let amplitude = largest_plausible(&rough.map(|(_, gain)| gain).collect::<Vec<_>>());
        include(&dictionary.kernel_prior(
            rate,
            Spectrum::Rough,
            amplitude.clamp(KERNEL_FLOOR, 1.0),
        ));

        let left_out = |&group: &usize| {
            dictionary.groups[group].rate == rate
                && dictionary.is_curved_monomial(group)
                && !base.groups.contains(&group)
        };
        let others: Vec<usize> = (0..dictionary.groups.len())
            .filter(left_out)
            .map(|group| dictionary.groups[group].parameters.start)
            .collect();
        let (rest, _) = likelihood.given(&base_prior, &others)?;
        let gains = AMPLITUDES.map(|amplitude| {
            rest.evidence(
                &(0..others.len()).map(|place| (place, amplitude * amplitude)).collect::<Vec<_>>(),
            )
        });
        let variance = largest_plausible(&gains).powi(2);
        include(&others.iter().map(|&parameter| (parameter, variance)).collect::<Vec<_>>());
    }
    Some(variances.into_iter().enumerate().filter(|(_, variance)| *variance > 0.0).collect())
}

/// The largest amplitude that is not ruled out, given the gain in evidence at each of [`AMPLITUDES`].
fn largest_plausible(gains: &[f64]) -> f64 {
    let bar = gains.iter().copied().fold(0.0, f64::max) - RULED_OUT;
    let last = gains.iter().rposition(|&gain| gain >= bar).unwrap_or(0);
    let Some(&next) = gains.get(last + 1) else { return AMPLITUDES[last] };
    AMPLITUDES[last]
        * (AMPLITUDES[last + 1] / AMPLITUDES[last])
            .powf(((gains[last] - bar) / (gains[last] - next)).clamp(0.0, 1.0))
}

/// What each kernel of these `spectra` for `rate` would add to the evidence, with the rest of `choice` as it is.
fn scan_kernels(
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
) -> Option<f64> {
    let (terms, kernel_evidence) =
        Terms::new(dictionary, likelihood, &choice.kernel_prior(dictionary), present)?;
    let (groups, score) = terms.climb(choice.groups.clone());
    choice.groups = groups;
    choice.groups.sort_unstable();
    Some(score + kernel_evidence - KERNEL_COST * choice.kernels.iter().flatten().count() as f64)
}
