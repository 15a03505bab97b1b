//! Robust summaries of some numbers.

/// The median size of a standard normal variable.
const GAUSSIAN_MEDIAN: f64 = 0.6745;

/// The value with `share` of the others below it, unless there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let place = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// The middle value, or the upper of two, unless there are none.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// The standard deviation of Gaussian errors around zero, whatever a minority of outliers does. It is 0 for none.
pub fn robust_deviation(errors: impl IntoIterator<Item = f64>) -> f64 {
    median(errors.into_iter().map(f64::abs)).unwrap_or(0.0) / GAUSSIAN_MEDIAN
}

/// The standard deviation of the white noise on some smooth series, from their differences of this `order`.
///
/// A higher order leaves less of the motion in the estimate, and spreads an outlier over more differences.
pub fn white_noise<'a>(series: impl IntoIterator<Item = &'a [f64]>, order: usize) -> f64 {
    // The binomial coefficients, with alternating signs.
    let mut weights = vec![1.0];
    for step in 0..order {
        weights.push(-weights[step] * (order - step) as f64 / (step + 1) as f64);
    }
    let windows = series.into_iter().flat_map(|values| values.windows(order + 1));
    let differences = windows.map(|window| crate::dot(&weights, window));
    robust_deviation(differences) / crate::dot(&weights, &weights).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_told_from_the_motion_under_it() {
        // Sums of twelve uniform numbers from a congruential generator, which are close to normal.
        let mut state = 1_u64;
        let mut uniform = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 11) as f64 / 2f64.powi(53) - 0.5
        };
        let sample =
            |at: i32| (0.01 * f64::from(at)).sin() + 0.02 * (0..12).map(|_| uniform()).sum::<f64>();
        let values: Vec<f64> = (0..20_000).map(sample).collect();
        for order in [2, 4] {
            assert!((white_noise([&values[..]], order) / 0.02 - 1.0).abs() < 0.05);
        }
        assert_eq!((median([4.0, 1.0, 3.0, 2.0]), median([])), (Some(3.0), None));
    }
}
