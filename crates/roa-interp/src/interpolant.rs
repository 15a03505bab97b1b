//! Windows fitted one by one and joined into a smooth curve.

use std::ops::Range;

use rayon::prelude::*;

use crate::basis::Grid;
use crate::glitch::patched;
use crate::kernel::Kernel;
use crate::layout::{overlapping, unbroken_spans};
use crate::series::{InterpError, Series};
use crate::window::Window;

/// Fitted weights are shrunk, so their mean square understates the prior's variance by about this.
const SHRINKAGE: f64 = 2.0;
/// Past the end of the data a slope fades over this many grid cells.
const FADE: f64 = 12.0;
/// Fewer windows than this are not worth another thread.
const WINDOWS_A_TASK: usize = 16;

/// A smooth function of time fitted to samples, with a continuous derivative.
#[derive(Debug, Clone)]
pub struct Interpolant {
    kernel: Kernel,
    pieces: Vec<Piece>,
}

impl Interpolant {
    /// Fits the samples with a kernel chosen from them alone.
    pub fn new(times: &[f64], values: &[f64]) -> Result<Self, InterpError> {
        let values = patched(values);
        let series = Series::new(times, &values)?;
        Ok(Self::solve(series, Kernel::likeliest(&[series])))
    }

    /// Fits the samples with a given kernel.
    pub fn fit(times: &[f64], values: &[f64], kernel: &Kernel) -> Result<Self, InterpError> {
        Ok(Self::solve(Series::new(times, &patched(values))?, *kernel))
    }

    /// The kernel that it was fitted with.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The value at a time.
    pub fn value(&self, time: f64) -> f64 {
        self.value_and_derivative(time).0
    }

    /// The derivative at a time.
    pub fn derivative(&self, time: f64) -> f64 {
        self.value_and_derivative(time).1
    }

    /// The value at each time.
    pub fn values(&self, times: &[f64]) -> Vec<f64> {
        times.iter().map(|&time| self.value(time)).collect()
    }

    /// The derivative at each time.
    pub fn derivatives(&self, times: &[f64]) -> Vec<f64> {
        times.iter().map(|&time| self.derivative(time)).collect()
    }

    /// The value and the derivative, for the cost of one.
    pub fn value_and_derivative(&self, time: f64) -> (f64, f64) {
        if time.is_nan() {
            return (time, time);
        }
        // The first piece that is not over yet, and the next, are the only two that can count.
        let index = self.pieces.partition_point(|piece| piece.end < time);
        let Some(piece) = self.pieces.get(index) else {
            let last = &self.pieces[index - 1];
            return last.beyond(last.end, time, f64::INFINITY);
        };
        if time < piece.start {
            let Some(before) = self.pieces[..index].last() else {
                return piece.beyond(piece.start, time, f64::INFINITY);
            };
            return bridge(before, piece, time);
        }
        match self.pieces.get(index + 1).filter(|next| next.start < time) {
            Some(next) => blend(piece.at(time), next.at(time), next.start..piece.end, time),
            None => piece.at(time),
        }
    }

    fn solve(series: Series, kernel: Kernel) -> Self {
        let mut windows = Vec::new();
        for span in unbroken_spans(series.times, kernel.spacing) {
            let span = series.part(span);
            let ranges = overlapping(span.times, kernel.spacing).into_iter();
            windows.extend(ranges.map(|(range, from)| (span.part(range), span.times[from])));
        }
        let windows = windows.into_par_iter().with_min_len(WINDOWS_A_TASK);
        Self {
            kernel,
            pieces: windows.map(|(part, start)| Piece::fit(part, start, &kernel)).collect(),
        }
    }
}

/// The fit of one window, used from `start` to `end`.
#[derive(Debug, Clone)]
struct Piece {
    start: f64,
    end: f64,
    grid: Grid,
    centre: f64,
    scale: f64,
    weights: Vec<f64>,
}

impl Piece {
    fn fit(series: Series, start: f64, kernel: &Kernel) -> Self {
        let window = Window::new(series, kernel.spacing, kernel.noise());
        let mut weights = window.factorise(kernel.penalty, &window.variances).weights();
        // The fit shows the amplitude better than the samples do, most of all near the noise.
        for _ in 0..2 {
            let variances = window.variances_of(&weights);
            weights = window.factorise(kernel.noise() / SHRINKAGE.sqrt(), &variances).weights();
        }
        let Window { grid, centre, scale, .. } = window;
        Self { start, end: series.times[series.count() - 1], grid, centre, scale, weights }
    }

    fn at(&self, time: f64) -> (f64, f64) {
        let (value, slope) = self.grid.evaluate(&self.weights, time);
        (self.centre + self.scale * value, self.scale * slope)
    }

    /// The continuation past an `edge`, which is back at the edge's value within `room`.
    fn beyond(&self, edge: f64, time: f64, room: f64) -> (f64, f64) {
        let (value, slope) = self.at(edge);
        let length = room.min(FADE * self.grid.spacing);
        let distance = (time - edge).clamp(-length, length);
        let left = 1.0 - distance.abs() / length;
        (value + slope * distance * left * left, slope * left * (3.0 * left - 2.0))
    }
}

/// Across a short gap this is the cubic Hermite curve; across a long one it does not overshoot.
fn bridge(before: &Piece, after: &Piece, time: f64) -> (f64, f64) {
    let room = after.start - before.end;
    let (from, to) = (before.at(before.end).0, after.at(after.start).0);
    let level = blend((from, 0.0), (to, 0.0), before.end..after.start, time);
    let (out, back) =
        (before.beyond(before.end, time, room), after.beyond(after.start, time, room));
    (level.0 + (out.0 - from) + (back.0 - to), level.1 + out.1 + back.1)
}

/// Passes from one curve to another with a weight whose slope is zero at both ends.
fn blend(from: (f64, f64), to: (f64, f64), during: Range<f64>, time: f64) -> (f64, f64) {
    let length = during.end - during.start;
    let share = (time - during.start) / length;
    let (weight, rate) =
        (share * share * (3.0 - 2.0 * share), 6.0 * share * (1.0 - share) / length);
    let difference = to.0 - from.0;
    (from.0 + weight * difference, from.1 + weight * (to.1 - from.1) + rate * difference)
}
