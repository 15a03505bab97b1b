//! Checked samples of one quantity.

use std::ops::Range;

/// Why some samples cannot be interpolated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum InterpError {
    /// There are no samples.
    #[error("an interpolant needs at least one sample")]
    Empty,
    /// Times and values differ in number.
    #[error("there are {times} times but {values} values")]
    Shape {
        /// The number of times.
        times: usize,
        /// The number of values.
        values: usize,
    },
    /// A time or a value is NaN, infinite, or so large that differences overflow.
    #[error("sample {} is not a finite number below 1e300", sample + 1)]
    NotFinite {
        /// The sample's index.
        sample: usize,
    },
    /// A time is not after the one before it.
    #[error("the time {time} of sample {} is not after the one before it", sample + 1)]
    TimeOrder {
        /// The sample's index.
        sample: usize,
        /// Its time.
        time: f64,
    },
}

/// Leaves room for sums and differences.
const LARGEST: f64 = 1e300;

/// Finite values at increasing times; never empty.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    pub times: &'a [f64],
    pub values: &'a [f64],
}

impl<'a> Series<'a> {
    pub fn new(times: &'a [f64], values: &'a [f64]) -> Result<Self, InterpError> {
        if times.len() != values.len() {
            return Err(InterpError::Shape { times: times.len(), values: values.len() });
        }
        if times.is_empty() {
            return Err(InterpError::Empty);
        }
        let mut previous = f64::NEG_INFINITY;
        for (sample, (&time, value)) in times.iter().zip(values).enumerate() {
            if !(time.abs() < LARGEST && value.abs() < LARGEST) {
                return Err(InterpError::NotFinite { sample });
            }
            if time <= previous {
                return Err(InterpError::TimeOrder { sample, time });
            }
            previous = time;
        }
        Ok(Self { times, values })
    }

    pub fn part(self, samples: Range<usize>) -> Self {
        Self { times: &self.times[samples.clone()], values: &self.values[samples] }
    }

    pub fn count(self) -> usize {
        self.times.len()
    }

    pub fn duration(self) -> f64 {
        self.times[self.count() - 1] - self.times[0]
    }

    /// The largest distance of a value from `centre`.
    pub fn reach(self, centre: f64) -> f64 {
        self.values.iter().fold(0.0, |reach, value| (value - centre).abs().max(reach))
    }
}
