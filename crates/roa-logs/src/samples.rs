//! A simulator's answer to one experiment.

use roa_sim::Trajectory;

use crate::error::LogError;
use crate::layout::{Layout, StateColumn};
use crate::table::{Table, find};

/// What one experiment measured.
#[derive(Debug, Clone, PartialEq)]
pub struct Samples {
    /// The measured states.
    pub trajectory: Trajectory,
    /// The states that it lacks, in order. Each must be the `derivative_of` another.
    pub absent: Vec<usize>,
}

impl From<Trajectory> for Samples {
    fn from(trajectory: Trajectory) -> Self {
        Self { trajectory, absent: Vec::new() }
    }
}

impl Samples {
    /// Reads a simulator's answer: the time and the states, of which optional ones may be missing.
    ///
    /// The layout's `[data]` options describe logs, whose clock need not be the simulator's.
    pub fn from_table(table: &Table, layout: &Layout) -> Result<Self, LogError> {
        let is_printed = |state: &StateColumn| !state.optional || has(table, state);
        let states = &layout.states;
        let absent = (0..states.len()).filter(|&state| !is_printed(&states[state])).collect();
        let states = states.iter().filter(|state| is_printed(state)).cloned().collect();
        let layout = Layout { states, keys_unknown: layout.keys_unknown, ..Layout::default() };
        // Blowing up is an outcome: the run stopped early.
        Ok(Self { trajectory: table.trajectory(&layout)?, absent })
    }
}

/// Whether some column may be this state's.
fn has(table: &Table, state: &StateColumn) -> bool {
    let choices = [state.own_name(), state.choice()];
    choices.iter().any(|choice| !matches!(find(&table.columns, choice), Ok(None)))
}
