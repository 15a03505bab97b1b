//! Finds the end of a capture's pre-trigger part: a rest, and then a jump that no motion explains.

use roa_math::white_noise;
use roa_sim::Trajectory;

/// The fewest samples that show a rest.
const FEWEST_AT_REST: usize = 5;
/// The samples that must agree that the rest is over, and that show how fast the motion then is.
const AFTERWARDS: usize = 3;
/// A state is at rest within this many deviations of the noise.
const REST: f64 = 8.0;
/// A jump is this many times the rest's band, and the steps that follow.
const JUMP: f64 = 4.0;
/// The least noise, as a share of the largest move. A coarse converter can show none at all.
const LEAST_NOISE: f64 = 1e-3;
/// The samples that the noise is taken from, however long the run is.
const NOISE_SAMPLES: usize = 10_000;

/// The first sample after such a jump, if the run has one.
pub(super) fn first_sample(run: &Trajectory) -> Option<usize> {
    let band = |state: usize| {
        let values = run.component(state);
        let reach = values.iter().fold(0.0, |most, value| (value - values[0]).abs().max(most));
        REST * white_noise([&values[..values.len().min(NOISE_SAMPLES)]], 2).max(LEAST_NOISE * reach)
    };
    let samples = 1..run.count().checked_sub(AFTERWARDS)?;
    let bands: Vec<f64> = (0..run.dimension()).map(band).collect();
    let change = |from: usize, to: usize, i: usize| (run.state(to)[i] - run.state(from)[i]).abs();
    let has_left = |at: usize| (0..bands.len()).any(|i| change(0, at, i) > bands[i]);
    let first = samples.into_iter().find(|&at| (at..at + AFTERWARDS).all(has_left))?;
    // A gap in the log is no jump: the motion went on unseen.
    let step = |to: usize| run.times()[to] - run.times()[to - 1];
    let is_gap = step(first) > 2.0 * step(first + 1);
    let jumps = |i: usize| {
        let later = (first..first + AFTERWARDS).map(|at| change(at, at + 1, i));
        change(first - 1, first, i) > JUMP * later.fold(bands[i], f64::max)
    };
    (first >= FEWEST_AT_REST && !is_gap && (0..bands.len()).any(jumps)).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(value: impl Fn(f64) -> f64) -> Option<usize> {
        let times: Vec<f64> = (0..300).map(f64::from).collect();
        let noisy = times.iter().map(|&time| value(time) + 0.004 * (time * time).sin()).collect();
        first_sample(&Trajectory::new(times, noisy).unwrap())
    }

    #[test]
    fn only_a_jump_from_rest_is_a_trigger() {
        let ring = |time: f64| (0.1 * time).cos() * (-0.02 * time).exp();
        assert_eq!(found(|time| if time < 40.0 { 0.0 } else { ring(time - 40.0) }), Some(40));
        assert_eq!(found(ring), None);
        assert_eq!(found(|time| f64::from(time == 40.0)), None, "a glitch");
        assert_eq!(found(|time| (0.5 * (time - 40.0)).tanh()), None, "a fall from a saddle");
        assert_eq!(found(|time| (-3.0 * time).exp()), None, "a fast start");
    }
}
