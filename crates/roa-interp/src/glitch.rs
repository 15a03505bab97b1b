//! Patches over single wild samples, which an interpolant would otherwise follow.

use roa_math::{quantile, white_noise};

/// The neighbours that a sample is compared with. Their spread leaves out the highest and the lowest,
/// so a second glitch among them does not hide the first.
const NEIGHBOURS: usize = 6;
/// A sample must stand this many deviations of the noise clear of them, as Gaussian noise does less than once in a million.
const CLEARANCE: f64 = 5.0;
/// Neighbours within this many deviations of each other are at rest.
const QUIET: f64 = 4.0;

/// `values`, with each that stands far from its neighbours, however they move, replaced by their median.
pub(crate) fn patched(values: &[f64]) -> Vec<f64> {
    if values.len() <= NEIGHBOURS {
        return values.to_vec();
    }
    let noise = white_noise([values], 2);
    let patch = |(at, &value): (usize, &f64)| {
        let first = at.saturating_sub(NEIGHBOURS / 2).min(values.len() - NEIGHBOURS - 1);
        let others: [f64; NEIGHBOURS] =
            std::array::from_fn(|k| values[first + k + usize::from(first + k >= at)]);
        // Nearly every sample is cleared by two neighbours each way, which is quicker than ranking them.
        let is_matched = |side: f64| {
            others.iter().filter(|&other| side * (value - other) <= CLEARANCE * noise).count() >= 2
        };
        if !value.is_finite() || (is_matched(1.0) && is_matched(-1.0)) {
            return value;
        }
        let [low, below, above, high] =
            [0.2, 0.4, 0.6, 0.8].map(|share| quantile(others, share).unwrap_or(value));
        let (middle, spread) = (0.5 * (below + above), high - low);
        let is_wild = if at == first + NEIGHBOURS / 2 {
            (value - middle).abs() > CLEARANCE * noise + spread
        } else {
            // Near an end, a sample far from moving neighbours may be a fast start or an escape.
            at > 0 && spread < QUIET * noise && (value - middle).abs() > (CLEARANCE + QUIET) * noise
        };
        if is_wild { middle } else { value }
    };
    values.iter().enumerate().map(patch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_go_and_motion_stays() {
        let jitter = |at: usize| 0.01 * (at as f64 * at as f64).sin();
        let decay: Vec<f64> = (0..200)
            .map(|at| (0.5 * at as f64).cos() * (-0.05 * at as f64).exp() + jitter(at))
            .collect();
        let escape: Vec<f64> = (0..200).map(|at| (at as f64 - 197.0).exp() + jitter(at)).collect();
        assert_eq!((patched(&decay), patched(&escape)), (decay.clone(), escape));
        let mut spiked = decay.clone();
        [100, 102, 199].into_iter().for_each(|at| spiked[at] += 0.3);
        assert!(
            patched(&spiked)
                .iter()
                .zip(&decay)
                .all(|(found, true_value)| (found - true_value).abs() < 0.03)
        );
    }
}
