//! Tells readings that stop dead from motion that slows to a turning point or to rest.

/// The approach is judged over a move of this many times the scatter of the readings that follow it.
const MOVE: f64 = 4.0;
/// Those must stand still for this many times as long as that move took. A parabola does for 1.6 times.
const STILL: usize = 3;
/// The move before may be this many times as large. A parabola's is 1.8 times, and an exponential's 5.
const SLOWING: f64 = 1.45;
/// A short standstill may miss the ends of a turning point, so the move grows by this many samples' share of it.
const MISSED: f64 = 4.0;
/// A move over several samples is at most this share of the whole motion. More says nothing of its very end.
const LOCAL: f64 = 0.25;
/// It keeps within this share of its size of a straight line, as the last swings of a decay do not.
const STRAIGHT: f64 = 0.2;
/// No scatter is finer than this share of the whole motion, or rounding would end every decay abruptly.
const FINEST: f64 = 1e-4;
/// At its last speed the motion would cover this share of itself meanwhile, as it does not on a sensor's last count.
const LEAST_HIDDEN: f64 = 0.05;

/// Whether readings were still moving at about full speed when they came to stand for `length` samples.
///
/// `approach` runs away from the standstill, in either direction of time. `scatter` is the width of
/// the band that the readings then keep to, and `range` that of their whole motion.
pub(super) fn is_abrupt(
    approach: impl Iterator<Item = f64>,
    length: usize,
    scatter: f64,
    range: f64,
) -> bool {
    let values: Vec<f64> = approach.take(2 * (length / STILL) + 1).collect();
    let least = MOVE * scatter.max(FINEST * range) * (1.0 + MISSED / length as f64);
    let has_moved = |&span: &usize| (values[span] - values[0]).abs() > least;
    (1..=values.len().saturating_sub(1) / 2).find(has_moved).is_some_and(|span| {
        let (near, far) = (values[span] - values[0], values[2 * span] - values[span]);
        let error = |at: usize| values[at] - values[0] - near * at as f64 / span as f64;
        near.abs() * length as f64 > LEAST_HIDDEN * range * span as f64
            && (span == 1 || least < LOCAL * range)
            && (1..span).all(|at| error(at).abs() < STRAIGHT * near.abs())
            && (SLOWING.powi(-2)..=SLOWING).contains(&(far / near))
    })
}
