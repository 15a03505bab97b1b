//! When a trajectory leaves a region, which bounds a fault's critical clearing time.

use crate::Model;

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
    /// Follows a batch of states, which has one for each of the increasing `times`.
    pub fn find(model: &Model, times: &[f64], states: &[f64]) -> Self {
        let samples = times.iter().zip(model.contains(states));
        match samples.take_while(|&(_, inside)| inside).count() {
            0 => Self::StartsOutside,
            count if count == times.len() => Self::Stays { until: times[count - 1] },
            count => Self::Leaves { last_inside: times[count - 1], first_outside: times[count] },
        }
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
