//! A recording's readings, one column for each measured state, in which faults are looked for.

use roa_math::white_noise;
use roa_sim::Trajectory;

/// The places in a series that its noise is taken from: enough to know it to a few percent.
const NOISE_PLACES: usize = 500;
/// Differences of this order leave little of the motion, even at ten samples a period.
const NOISE_ORDER: usize = 4;

/// The readings of one run.
pub(super) struct Signal<'a> {
    pub times: &'a [f64],
    pub columns: Vec<Column>,
}

/// Those of one state.
pub(super) struct Column {
    pub state: usize,
    pub values: Vec<f64>,
    /// From the lowest to the highest.
    pub range: f64,
    /// The least step between readings that differ, which is one count of a coarse sensor.
    pub resolution: f64,
    /// The standard deviation of their white noise, or half of that step if it is more.
    pub noise: f64,
}

impl<'a> Signal<'a> {
    /// `states` has the state of each column of `samples`.
    pub fn new(samples: &'a Trajectory, states: impl Iterator<Item = usize>) -> Self {
        let column = |(column, state)| {
            let values = samples.component(column);
            let resolution = resolution(&values);
            let noise = noise_of(&values).max(0.5 * resolution);
            Column { state, range: peak_to_peak(&values), resolution, noise, values }
        };
        Self { times: samples.times(), columns: states.enumerate().map(column).collect() }
    }

    /// The same run after thinning, which hides the counts of a sensor without removing them.
    pub fn thinned<'b>(&self, samples: &'b Trajectory) -> Signal<'b> {
        let mut thinned = Signal::new(samples, self.columns.iter().map(|column| column.state));
        for (column, raw) in thinned.columns.iter_mut().zip(&self.columns) {
            column.noise = column.noise.max(0.5 * raw.resolution);
        }
        thinned
    }

    pub fn count(&self) -> usize {
        self.times.len()
    }

    pub fn column(&self, state: usize) -> Option<&Column> {
        self.columns.iter().find(|column| column.state == state)
    }
}

/// The standard deviation of the white noise on a series.
pub(super) fn noise_of(values: &[f64]) -> f64 {
    let places = values.windows(NOISE_ORDER + 1).step_by(values.len() / NOISE_PLACES + 1);
    white_noise(places, NOISE_ORDER)
}

pub(super) fn peak_to_peak(values: &[f64]) -> f64 {
    let (low, high) =
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
            (low.min(value), high.max(value))
        });
    high - low
}

/// The largest of some values, or 0 if none is positive.
pub(super) fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

fn resolution(values: &[f64]) -> f64 {
    let steps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    steps.filter(|&step| step > 0.0).min_by(f64::total_cmp).unwrap_or(0.0)
}
