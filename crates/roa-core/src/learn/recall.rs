//! Stored runs, made ready to draw without learning from them again.

use super::data::Data;
use super::{Observation, ObservationError};
use crate::{RunSummary, Space};

impl RunSummary {
    /// The runs as a learner would summarise them, in the same order.
    pub fn of(space: &Space, runs: &[Observation]) -> Result<Vec<Self>, ObservationError> {
        runs.iter().try_for_each(|run| run.check(space))?;
        let mut data = Data::new(space);
        data.add(space, runs);
        Ok(data.summaries())
    }
}
