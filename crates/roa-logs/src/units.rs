//! Whether a column is in the unit that is expected. No state is ever converted.

use crate::error::{LogFault, quoted};
use crate::layout::{ColumnChoice, Layout, StateColumn};
use crate::table::Table;

/// Long spellings and their short ones, each before any that is part of it.
const SPELLINGS: [(&str, &str); 25] = [
    (" ", ""),
    ("radians", "rad"),
    ("radian", "rad"),
    ("degrees", "deg"),
    ("degree", "deg"),
    ("°", "deg"),
    ("celsius", "c"),
    ("degc", "c"),
    ("seconds", "s"),
    ("second", "s"),
    ("sec", "s"),
    ("volts", "v"),
    ("volt", "v"),
    ("amperes", "a"),
    ("ampere", "a"),
    ("amps", "a"),
    ("amp", "a"),
    ("metres", "m"),
    ("metre", "m"),
    ("meters", "m"),
    ("meter", "m"),
    ("p.u.", "pu"),
    ("µ", "u"),
    ("μ", "u"),
    ("²", "^2"),
];

/// Whether two texts spell one unit. Letter case counts only where it tells milli from mega.
fn are_same(first: &str, second: &str) -> bool {
    let plain = |unit: &str| {
        SPELLINGS.iter().fold(unit.to_lowercase(), |unit, (long, short)| unit.replace(long, short))
    };
    let is_milli_and_mega = |small: &str, large: &str| {
        let symbol = small.strip_prefix('m').filter(|rest| rest.starts_with(char::is_uppercase));
        symbol.is_some() && large.starts_with('M')
    };
    plain(first) == plain(second)
        && !is_milli_and_mega(first, second)
        && !is_milli_and_mega(second, first)
}

impl Table {
    /// The unit in which a column gives `state`, unless it contradicts the state's own.
    pub(crate) fn unit_of(
        &self,
        at: usize,
        state: &StateColumn,
    ) -> Result<Option<String>, LogFault> {
        let column = &self.columns[at];
        // The brackets of `x(t)`, or of a `V(out)` that is asked for as such, hold no unit.
        let is_asked_for = state.choice() == ColumnChoice::Name(column.header.clone());
        let is_argument = |unit: &String| {
            column.header == format!("{}({unit})", column.name) && (is_asked_for || unit == "t")
        };
        let unit = column.unit.clone().filter(|unit| !is_argument(unit));
        match (&unit, &state.unit) {
            (Some(given), Some(wanted)) if !are_same(given, wanted) => {
                let [name, given, wanted] = [&state.name, given, wanted].map(|text| quoted(text));
                Err(LogFault::Inconsistent(format!(
                    "column {} is in {given}, but the state {name} is in {wanted}: no unit is converted, so give the column in {wanted}",
                    self.label(at)
                )))
            }
            _ => Ok(unit),
        }
    }
}

/// Adds a log's units to those that are `known` from earlier ones, unless they differ.
pub fn merge_units(
    known: &mut [Option<String>],
    units: Vec<Option<String>>,
    layout: &Layout,
) -> Result<(), LogFault> {
    for ((known, unit), state) in known.iter_mut().zip(units).zip(&layout.states) {
        let Some(unit) = unit else { continue };
        let known = known.get_or_insert_with(|| unit.clone());
        if !are_same(known, &unit) {
            let [name, unit, known] = [&state.name, &unit, &*known].map(|text| quoted(text));
            return Err(LogFault::Inconsistent(format!(
                "{name} is in {unit} here, but in {known} in an earlier log: save them in one unit"
            )));
        }
    }
    Ok(())
}
