//! The terms that a field lacks, and that the data cannot rule out.

use super::audit::excitation::weak_degree;
use super::dictionary::{Dictionary, Spectrum};
use super::likelihood::{Likelihood, Prior};
use super::select::{AMPLITUDES, Choice, scan_kernels};

/// An amplitude is ruled out when its log evidence is this far below the best.
const RULED_OUT: f64 = 2.5;
/// Where a power is weakly excited, so are its multiples, and all up to this degree are left free.
const LEAST_FREE: u8 = 3;
/// No data rule out a rough kernel of this amplitude, so a few terms never decide alone what is safe.
const KERNEL_FLOOR: f64 = 3e-3;

/// The prior under which uncertainty is judged: `choice`, with every affine term, and with the other
/// monomials and a rough kernel at the largest amplitudes that the data do not rule out.
pub(super) fn widen(
    dictionary: &Dictionary,
    likelihood: &Likelihood,
    choice: &Choice,
    probes: &[f64],
) -> Option<Vec<(usize, f64)>> {
    // One amplitude for all powers is set by those that the runs excite, and says nothing of the others.
    let highest =
        (0..dictionary.groups.len()).filter_map(|group| dictionary.degree(group)).max()?;
    let weak = weak_degree(&dictionary.frame, probes, highest);
    let flat = weak.map_or(1, |degree| degree.max(LEAST_FREE));
    let base = choice.with(dictionary, |group| dictionary.degree(group).is_some_and(|d| d <= flat));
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
