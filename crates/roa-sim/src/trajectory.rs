//! Samples of one run.

/// Why some samples make no trajectory.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum TrajectoryError {
    /// There are no samples.
    #[error("a trajectory needs at least one sample")]
    Empty,
    /// The states do not divide evenly among the times.
    #[error("{values} values are not a whole state for each of {times} times")]
    Shape {
        /// The number of times.
        times: usize,
        /// The number of state values.
        values: usize,
    },
    /// A state has the wrong number of values.
    #[error("a state has {found} values, where the system has {expected}")]
    Dimension {
        /// The system's number of states.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// A time or a value is NaN or infinite.
    #[error("sample {} is not finite", sample + 1)]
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
    /// The solvers gave up on a simulated run, which says nothing about the system.
    #[error("the solver gave up after t = {time}: the equations chatter, or swing too often")]
    Stalled {
        /// The time of the last sample that was reached.
        time: f64,
    },
}

/// Finite states at strictly increasing, possibly irregular, times. It is never empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Trajectory {
    times: Vec<f64>,
    states: Vec<f64>,
}

impl Trajectory {
    /// Checks the samples. `states` holds one state for each time, one after another.
    pub fn new(times: Vec<f64>, states: Vec<f64>) -> Result<Self, TrajectoryError> {
        if times.is_empty() {
            return Err(TrajectoryError::Empty);
        }
        if states.is_empty() || !states.len().is_multiple_of(times.len()) {
            return Err(TrajectoryError::Shape { times: times.len(), values: states.len() });
        }
        let trajectory = Self { times, states };
        let mut previous = f64::NEG_INFINITY;
        for (sample, (time, state)) in trajectory.samples().enumerate() {
            if !(time.is_finite() && state.iter().all(|value| value.is_finite())) {
                return Err(TrajectoryError::NotFinite { sample });
            }
            if time <= previous {
                return Err(TrajectoryError::TimeOrder { sample, time });
            }
            previous = time;
        }
        Ok(trajectory)
    }

    /// The number of states.
    pub fn dimension(&self) -> usize {
        self.states.len() / self.times.len()
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.times.len()
    }

    /// The time of each sample.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The batch of all states.
    pub fn states(&self) -> &[f64] {
        &self.states
    }

    /// The state of one sample.
    pub fn state(&self, sample: usize) -> &[f64] {
        let dimension = self.dimension();
        &self.states[sample * dimension..][..dimension]
    }

    /// The first state.
    pub fn start(&self) -> &[f64] {
        self.state(0)
    }

    /// The last state.
    pub fn end(&self) -> &[f64] {
        self.state(self.count() - 1)
    }

    /// The time from the first sample to the last.
    pub fn duration(&self) -> f64 {
        self.times[self.count() - 1] - self.times[0]
    }

    /// Each time with its state.
    pub fn samples(&self) -> impl DoubleEndedIterator<Item = (f64, &[f64])> + ExactSizeIterator {
        self.times.iter().copied().zip(self.states.chunks_exact(self.dimension()))
    }

    /// The values of one state over time.
    pub fn component(&self, state: usize) -> Vec<f64> {
        self.states[state..].iter().step_by(self.dimension()).copied().collect()
    }
}
