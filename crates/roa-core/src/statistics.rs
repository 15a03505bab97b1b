//! Summaries of a few numbers.

/// The value with `share` of the others below it, or 0 if there are none.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The middle value, or 0 if there are none.
pub(crate) fn median(values: Vec<f64>) -> f64 {
    quantile(values, 0.5)
}

/// The standard deviation of Gaussian errors around zero, whatever a minority of outliers does.
pub(crate) fn robust_deviation(errors: impl Iterator<Item = f64>) -> f64 {
    const GAUSSIAN_MEDIAN: f64 = 0.6745;
    median(errors.map(f64::abs).collect()) / GAUSSIAN_MEDIAN
}

/// The standard deviation of the white noise on a smooth series, from its second differences.
pub(crate) fn white_noise(values: &[f64]) -> f64 {
    let bends = values.windows(3).map(|three| three[0] - 2.0 * three[1] + three[2]);
    robust_deviation(bends) / 6f64.sqrt()
}
