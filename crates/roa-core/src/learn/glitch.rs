//! Patches over single wild samples, which an interpolant would otherwise bend to follow.

use roa_math::white_noise;

/// The neighbours that a sample is compared with.
const NEIGHBOURS: usize = 6;
/// A sample must stand this many deviations of the noise clear of them.
const CLEARANCE: f64 = 5.0;
/// Neighbours within this many deviations of each other are at rest.
const QUIET: f64 = 4.0;

/// `values`, with each that stands far from its neighbours, however they move, replaced by their median.
pub(super) fn patched(values: &[f64]) -> Vec<f64> {
    if values.len() <= NEIGHBOURS {
        return values.to_vec();
    }
    let noise = white_noise([&values[..]], 2);
    let patch = |(at, &value): (usize, &f64)| {
        let first = at.saturating_sub(NEIGHBOURS / 2).min(values.len() - NEIGHBOURS - 1);
        let mut others: [f64; NEIGHBOURS] =
            std::array::from_fn(|k| values[first + k + usize::from(first + k >= at)]);
        others.sort_by(f64::total_cmp);
        let (middle, spread) = (
            0.5 * (others[NEIGHBOURS / 2 - 1] + others[NEIGHBOURS / 2]),
            others[NEIGHBOURS - 2] - others[1],
        );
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
        let swing: Vec<f64> = (0..200)
            .map(|at| (0.5 * at as f64).cos() * (-0.05 * at as f64).exp() + jitter(at))
            .collect();
        let escape: Vec<f64> = (0..200).map(|at| (at as f64 - 197.0).exp() + jitter(at)).collect();
        assert_eq!((patched(&swing), patched(&escape)), (swing.clone(), escape));
        let mut spiked = swing.clone();
        [100, 102, 199].into_iter().for_each(|at| spiked[at] += 0.3);
        assert!(
            patched(&spiked)
                .iter()
                .zip(&swing)
                .all(|(found, true_value)| (found - true_value).abs() < 0.03)
        );
    }
}
