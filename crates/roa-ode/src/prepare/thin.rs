//! Shortens a heavily oversampled run without distorting it.

use super::signal::peak_to_peak;
use roa_math::{Matrix, white_noise};
use roa_sim::Trajectory;
use std::ops::Range;

/// A run is never thinned to fewer samples than this.
const FEWEST_SAMPLES: usize = 200;
/// The share of its peak-to-peak range that a state may move between samples: about 20 of them a period.
const LARGEST_MOVE: f64 = 0.15;
/// A move of this many deviations of the noise may be noise alone: white noise makes one in 200 million steps.
const NOISE_MOVE: f64 = 8.26;
/// Past this many thinned samples, excerpts of the run stand for the whole.
const MOST_SAMPLES: usize = 40_000;
/// The samples in such an excerpt.
const EXCERPT: usize = 1000;

/// As few samples as show the motion in some pieces of a run, unless that takes them all.
/// The first and the last of each piece are kept as they are.
pub(super) fn thinned(run: &Trajectory, pieces: &[Range<usize>]) -> Option<Trajectory> {
    if pieces.iter().map(Range::len).sum::<usize>() < 2 * FEWEST_SAMPLES {
        return None;
    }
    let of_state = |state: usize| {
        let values = |piece: &Range<usize>| piece.clone().map(|at| run.state(at)[state]).collect();
        longest_block(pieces.iter().map(values).collect())
    };
    let block = (0..run.dimension()).map(of_state).min().filter(|&block| block > 1)?;
    let (mut times, mut states) = (Vec::new(), Vec::new());
    for piece in pieces {
        thin(run, piece.clone(), block, &mut times, &mut states);
    }
    Trajectory::new(times, states).ok()
}

/// The run, or excerpts of it if it is too long.
pub(super) fn excerpts(run: Trajectory) -> Trajectory {
    if run.count() > MOST_SAMPLES { representative_excerpts(&run) } else { run }
}

/// The longest block, a power of two, over which each piece of a series still moves little.
fn longest_block(mut pieces: Vec<Vec<f64>>) -> usize {
    let count = |pieces: &[Vec<f64>]| pieces.iter().map(Vec::len).sum::<usize>();
    let stride = count(&pieces) / FEWEST_SAMPLES;
    let triples = pieces.iter().flat_map(|means| means.windows(3).step_by(stride));
    let mut noise_allowance = NOISE_MOVE * white_noise(triples, 2);
    let mut block = 1;
    while count(&pieces) >= 2 * FEWEST_SAMPLES {
        for means in &mut pieces {
            *means = means.chunks_exact(2).map(|pair| 0.5 * (pair[0] + pair[1])).collect();
        }
        noise_allowance /= std::f64::consts::SQRT_2;
        let pairs = pieces.iter().flat_map(|means| means.windows(2));
        let largest_move = pairs.map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        let range = pieces.iter().map(|means| peak_to_peak(means)).fold(0.0, f64::max);
        if largest_move > LARGEST_MOVE * range + noise_allowance {
            break;
        }
        block *= 2;
    }
    block
}

/// The first and last excerpts, those with each state's extremes, and others of every amplitude.
fn representative_excerpts(run: &Trajectory) -> Trajectory {
    let dimension = run.dimension();
    let excerpts: Vec<&[f64]> = run.states().chunks(EXCERPT * dimension).collect();
    let mut kept = std::collections::BTreeSet::from([0, excerpts.len() - 1]);
    for state in 0..dimension {
        let values = run.component(state);
        let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        kept.extend(
            [(0..values.len()).min_by(by_value), (0..values.len()).max_by(by_value)]
                .into_iter()
                .flatten()
                .map(|sample| sample / EXCERPT),
        );
        let amplitudes: Vec<f64> = values.chunks(EXCERPT).map(peak_to_peak).collect();
        let (widest, wanted) =
            (amplitudes.iter().copied().fold(0.0, f64::max), MOST_SAMPLES / EXCERPT / dimension);
        for step in 0..wanted {
            let miss = |excerpt: &usize| {
                (amplitudes[*excerpt] - widest * (step + 1) as f64 / wanted as f64).abs()
            };
            kept.extend(
                (0..amplitudes.len())
                    .filter(|excerpt| !kept.contains(excerpt))
                    .min_by(|a, b| miss(a).total_cmp(&miss(b))),
            );
        }
    }
    let times = kept
        .iter()
        .flat_map(|&excerpt| run.times()[excerpt * EXCERPT..].iter().take(EXCERPT))
        .copied()
        .collect();
    let states = kept.iter().flat_map(|&excerpt| excerpts[excerpt]).copied().collect();
    Trajectory::new(times, states).expect("some of a trajectory's samples are a trajectory")
}

/// Appends one sample for each `block` of a piece: the value at its middle of the parabola fitted to it.
///
/// A plain mean would shrink every oscillation, and picking samples would waste their noise reduction.
/// Blocks do not overlap, so independent noise stays independent.
fn thin(
    run: &Trajectory,
    piece: Range<usize>,
    block: usize,
    times: &mut Vec<f64>,
    states: &mut Vec<f64>,
) {
    let (dimension, last) = (run.dimension(), piece.end - 1);
    times.push(run.times()[piece.start]);
    states.extend_from_slice(run.state(piece.start));
    let inner_states = run.states()[piece.start * dimension..].chunks_exact(block * dimension);
    let blocks = run.times()[piece.start..last].chunks_exact(block).zip(inner_states);
    for (block_times, block_states) in blocks {
        let middle = block / 2;
        let centre = &block_states[middle * dimension..][..dimension];
        times.push(block_times[middle]);
        let first = states.len();
        states.extend_from_slice(centre);
        for (weight, state) in parabola_weights(block_times, middle)
            .into_iter()
            .zip(block_states.chunks_exact(dimension))
        {
            for i in 0..dimension {
                states[first + i] += weight * (state[i] - centre[i]);
            }
        }
    }
    if last > piece.start {
        times.push(run.times()[last]);
        states.extend_from_slice(run.state(last));
    }
}

/// The weight of each sample in the least-squares parabola's value at sample `middle`.
/// There are none if the block is too short to average, or has a gap that no parabola bridges.
fn parabola_weights(times: &[f64], middle: usize) -> Vec<f64> {
    let span = times[times.len() - 1] - times[0];
    let longest_step = times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    if times.len() < 4 || longest_step > 0.5 * span {
        return Vec::new();
    }
    let offsets = || times.iter().map(|time| (time - times[middle]) / span);
    let moments: [f64; 5] =
        std::array::from_fn(|power| offsets().map(|offset| offset.powi(power as i32)).sum());
    let Some(factors) = Matrix::from_fn(3, 3, |i, j| moments[i + j]).cholesky() else {
        return Vec::new();
    };
    let row = factors.solve(&[1.0, 0.0, 0.0]);
    offsets().map(|offset| row[0] + offset * (row[1] + offset * row[2])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oscillation_keeps_its_amplitude() {
        let times: Vec<f64> =
            (0..4000).map(|i| 1e-3 * (i as f64 + 0.3 * (i as f64).sin())).collect();
        let run =
            Trajectory::new(times.clone(), times.iter().map(|time| (8.0 * time).cos()).collect())
                .unwrap();
        let thinned = thinned(&run, std::slice::from_ref(&(0..4000))).unwrap();
        assert_eq!(thinned.count(), 251);
        assert!(
            thinned.samples().all(|(time, state)| (state[0] - (8.0 * time).cos()).abs() < 2e-5)
        );
    }
}
