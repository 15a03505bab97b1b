//! Which samples each window holds.

use std::ops::Range;

use roa_math::median;

/// A window's length in grid cells: long against the kernel, and still cheap to factorise.
const CELLS: f64 = 48.0;
/// A window holds at least this many samples, however sparse they are.
const FEWEST_SAMPLES: usize = 32;
/// A step is a gap when it is this many times both the spacing and the steps around it.
const GAP: f64 = 6.0;

/// The spans between gaps that the kernel cannot see across.
pub(crate) fn unbroken_spans(times: &[f64], spacing: f64) -> Vec<Range<usize>> {
    let step = |sample: usize| times[sample] - times[sample - 1];
    let is_gap = |&sample: &usize| {
        let around = sample.saturating_sub(4).max(1)..times.len().min(sample + 5);
        step(sample) > GAP * spacing
            && around.len() > 1
            && step(sample)
                > GAP * median(around.filter(|&at| at != sample).map(step)).unwrap_or(f64::INFINITY)
    };
    let mut start = 0;
    let ends = (1..times.len()).filter(is_gap).chain([times.len()]);
    ends.map(|end| std::mem::replace(&mut start, end)..end).collect()
}

/// Windows that follow each other, so that each sample counts once.
pub(crate) fn disjoint(times: &[f64], spacing: f64) -> impl Iterator<Item = Range<usize>> {
    let from = move |start| (start < times.len()).then(|| start..window_end(times, start, spacing));
    std::iter::successors(from(0), move |last| from(last.end))
}

/// Each window's samples, and the one from which it is used. At most two are in use at a time.
pub(crate) fn overlapping(times: &[f64], spacing: f64) -> Vec<(Range<usize>, usize)> {
    let mut windows = vec![(0..window_end(times, 0, spacing), 0)];
    let mut settled = 0;
    loop {
        let last = windows[windows.len() - 1].0.clone();
        if last.end == times.len() {
            return windows;
        }
        let start = last.end - last.len() / 3;
        let end = window_end(times, start, spacing).max(times.len().min(last.end + last.len() / 8));
        let from = start.max(settled);
        let start =
            if end == times.len() { start.min(last_window_start(times, spacing)) } else { start };
        windows.push((start..end, from));
        settled = last.end - 1;
    }
}

/// The end of the window that starts at a sample.
fn window_end(times: &[f64], start: usize, spacing: f64) -> usize {
    let within = times[start..].partition_point(|time| time - times[start] <= CELLS * spacing);
    times.len().min(start + within.max(FEWEST_SAMPLES))
}

/// The start of the window that ends with the last sample.
fn last_window_start(times: &[f64], spacing: f64) -> usize {
    let last = times[times.len() - 1];
    let beyond = times.partition_point(|time| last - time > CELLS * spacing);
    beyond.min(times.len().saturating_sub(FEWEST_SAMPLES))
}
