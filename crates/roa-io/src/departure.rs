//! When a trajectory leaves a region, which bounds a fault's critical clearing time.

use crate::logs::{Layout, LogError, Table};
use roa_core::Model;

/// When a trajectory first leaves a region.
///
/// For a fault-on trajectory, the last time inside is a lower bound on the critical clearing time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Departure {
    /// Its first sample is outside.
    StartsOutside,
    /// It leaves between two samples. Whether it comes back later makes no difference.
    Leaves {
        /// The time of the sample before the first one outside.
        last_inside: f64,
        /// The time of that one.
        first_outside: f64,
    },
    /// Every sample is inside.
    Stays {
        /// The time of the last.
        until: f64,
    },
}

impl Departure {
    /// Follows the rows of a table, whose times must increase.
    pub fn find(model: &Model, table: &Table, layout: &Layout) -> Result<Self, LogError> {
        let (states, times) = (table.points(layout)?, table.own_times(layout)?);
        Ok(match model.contains(&states).iter().take_while(|&&inside| inside).count() {
            0 => Self::StartsOutside,
            count if count == times.len() => Self::Stays { until: times[count - 1] },
            count => Self::Leaves { last_inside: times[count - 1], first_outside: times[count] },
        })
    }

    /// The same, if the table is plainly a trajectory and not just some points.
    pub fn if_timed(model: &Model, table: &Table, layout: &Layout) -> Option<Self> {
        table.is_timed(layout).then(|| Self::find(model, table, layout))?.ok()
    }

    /// The time of the last sample before the first one outside.
    pub fn last_inside(self) -> Option<f64> {
        match self {
            Self::StartsOutside => None,
            Self::Leaves { last_inside: time, .. } | Self::Stays { until: time } => Some(time),
        }
    }
}

impl std::fmt::Display for Departure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::StartsOutside => write!(out, "The trajectory starts outside the region."),
            Self::Leaves { last_inside, first_outside } => write!(
                out,
                "The last sample before the trajectory first leaves the region is at t = {last_inside} (the next is at {first_outside}). For a fault-on trajectory, that is a lower bound on the critical clearing time."
            ),
            Self::Stays { until } => {
                write!(
                    out,
                    "The trajectory stays in the region to its last sample, at t = {until}."
                )
            }
        }
    }
}
