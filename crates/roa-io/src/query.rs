//! Questions about a stored model, answered as CSV.

use crate::columns;
use crate::logs::{Column, Layout, Table};
use roa_core::Model;
use roa_sim::Trajectory;
use std::io::{self, Write};

/// Writes a row for each of a batch of states: the state, `V`, `inside`, each `d_<name>`, and any inputs.
pub fn write_evaluation(out: &mut dyn Write, model: &Model, states: &[f64]) -> io::Result<()> {
    let names = model.space().names();
    let rates: Vec<String> = names.iter().map(|name| format!("d_{name}")).collect();
    let own: Vec<&str> = ["V", "inside"]
        .into_iter()
        .chain(rates.iter().map(|s| &**s))
        .chain(model.input_names())
        .collect();
    let inside: Vec<f64> = model.contains(states).into_iter().map(f64::from).collect();
    let blocks =
        [states, &model.values(states), &inside, &model.rates(states), &model.inputs(states)];
    columns::write(out, &columns::headers(&[], &names, &own), inside.len(), &blocks)
}

/// Writes `t` and the states with these `names`, a row for each sample.
pub fn write_trajectory(out: &mut dyn Write, names: &[&str], run: &Trajectory) -> io::Result<()> {
    let headers = columns::headers(&["t"], names, &[]);
    columns::write(out, &headers, run.count(), &[run.times(), run.states()])
}

/// When a trajectory first leaves a region.
///
/// For a fault-on trajectory, the last time inside is a lower bound on the critical clearing time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Departure {
    /// Its first sample is outside, or it has none.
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
    /// Follows a batch of states, one for each of `times`, unless the times do not increase.
    pub fn find(model: &Model, times: &[f64], states: &[f64]) -> Option<Self> {
        let inside = model.contains(states);
        let ordered = times.windows(2).all(|pair| pair[0] < pair[1]);
        let usable = ordered && inside.len() == times.len() && times.iter().all(|t| t.is_finite());
        usable.then(|| match inside.iter().take_while(|&&inside| inside).count() {
            0 => Self::StartsOutside,
            count if count == times.len() => Self::Stays { until: times[count - 1] },
            count => Self::Leaves { last_inside: times[count - 1], first_outside: times[count] },
        })
    }

    /// Follows the `states` of a table, if it has a column of increasing times that is headed as one.
    pub fn of_table(model: &Model, table: &Table, layout: &Layout, states: &[f64]) -> Option<Self> {
        let is_time = |column: &Column| {
            let name = column.name().to_lowercase();
            matches!(&*name, "t" | "t_") || name.starts_with("time")
        };
        let spare = table.columns().len() > layout.states.len() && table.rows() > 1;
        let named = layout.options.time.is_some() || table.columns().iter().any(is_time);
        Self::find(model, &(spare && named).then(|| table.times(layout))?.ok()?, states)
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
