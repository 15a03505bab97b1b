//! The turning points of an oscillation.

/// The index of each turning point from which the values then move back by more than `least`.
/// The first sample is none.
pub(super) fn turning_points(values: &[f64], least: f64) -> Vec<usize> {
    let (mut points, mut low, mut high) = (Vec::new(), 0, 0);
    let mut rising = None;
    for (at, &value) in values.iter().enumerate() {
        low = if value < values[low] { at } else { low };
        high = if value > values[high] { at } else { high };
        if rising != Some(true) && value - values[low] > least {
            points.push(low);
            (rising, high) = (Some(true), at);
        } else if rising != Some(false) && values[high] - value > least {
            points.push(high);
            (rising, low) = (Some(false), at);
        }
    }
    points.retain(|&at| at > 0);
    points
}

/// The vertex of the parabola through a turning point and its neighbours, since samples miss the peak.
pub(super) fn extreme(values: &[f64], at: usize) -> f64 {
    let (before, after) = (values[at - 1] - values[at], values[at + 1] - values[at]);
    let correction = (after - before).powi(2) / (8.0 * (before + after));
    if correction.is_finite() { values[at] - correction } else { values[at] }
}
