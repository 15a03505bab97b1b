//! A run as it is told.

use super::Proposal;
use crate::Space;
use roa_sim::{Experiment, Trajectory};

/// The result of one experiment, or one run of a log.
#[derive(Debug, Clone, PartialEq)]
pub struct Observation {
    /// What to call it in messages and reports.
    pub name: String,
    /// The stage that asked for it. Runs that nobody asked for may share any stage.
    pub stage: usize,
    /// What was asked for. The learner checks how well the start was kept, and trusts it no further.
    pub request: Option<Experiment>,
    /// The samples of the measured states, or `None` if the experiment failed.
    pub trajectory: Option<Trajectory>,
    /// The states that the trajectory lacks, in order. Each must be the `derivative_of` another.
    pub absent: Vec<usize>,
    /// Whether the user knows that it did not return. It is then lost whatever its samples show, and they still teach the field.
    pub marked_failed: bool,
}

/// Why a run does not fit the states.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ObservationError {
    /// It has too few or too many states.
    #[error("{name} has {found} states, where the problem has {expected}")]
    Dimension {
        /// The run's name.
        name: String,
        /// The problem's number of states.
        expected: usize,
        /// The run's.
        found: usize,
    },
    /// It lacks a state that cannot be computed.
    #[error("{name} lacks state {}, which is not the `derivative_of` another", state + 1)]
    Absent {
        /// The run's name.
        name: String,
        /// The state's index.
        state: usize,
    },
}

impl Observation {
    /// The answer to a proposal, or its failure.
    pub fn of(name: String, proposal: Proposal, trajectory: Option<Trajectory>) -> Self {
        Self {
            name,
            stage: proposal.stage,
            request: Some(proposal.experiment),
            trajectory,
            absent: Vec::new(),
            marked_failed: false,
        }
    }

    /// A run that nobody asked for, with every state measured.
    pub fn log(name: String, trajectory: Trajectory) -> Self {
        Self {
            name,
            stage: 0,
            request: None,
            trajectory: Some(trajectory),
            absent: Vec::new(),
            marked_failed: false,
        }
    }

    /// Checks that the run fits the states, as [`Learner::tell`](crate::Learner::tell) does.
    pub fn check(&self, space: &Space) -> Result<(), ObservationError> {
        let (name, expected) = (self.name.clone(), space.dimension());
        let underived = |&&state: &&usize| state >= expected || space.integral_of(state).is_none();
        if let Some(&state) = self.absent.iter().find(underived) {
            return Err(ObservationError::Absent { name, state });
        }
        let absent = (0..expected).filter(|state| self.absent.contains(state)).count();
        let measured = self.trajectory.iter().map(|trajectory| trajectory.dimension() + absent);
        let requested = self.request.iter().map(|request| request.start.len());
        match measured.chain(requested).find(|&found| found != expected) {
            Some(found) => Err(ObservationError::Dimension { name, expected, found }),
            None => Ok(()),
        }
    }
}
