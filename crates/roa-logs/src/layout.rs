//! What a problem file says about its logs.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Which columns to take from logs, and how to read them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    /// The problem's states, in order.
    pub states: Vec<StateColumn>,
    /// The problem file's `[data]` table.
    pub options: DataOptions,
    /// Whether the states' `column` keys are not known, as for a model without its problem file.
    /// A header that is in another letter case is then refused where a spare column could be meant.
    pub keys_unknown: bool,
}

impl Layout {
    /// States that are all needed and are found by their names, with the default options.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let state = |name: String| StateColumn { name, unit: None, column: None, optional: false };
        let states = names.into_iter().map(|name| state(name.into())).collect();
        Self { states, ..Self::default() }
    }
}

/// Where one state is in a log.
#[derive(Debug, Clone, PartialEq)]
pub struct StateColumn {
    /// The state's name, which is also its header unless `column` is given.
    pub name: String,
    /// Its unit, which a header must not contradict.
    pub unit: Option<String>,
    /// Its column.
    pub column: Option<ColumnChoice>,
    /// Whether a log may lack it, as one may lack a state with `derivative_of`.
    pub optional: bool,
}

impl StateColumn {
    pub(crate) fn choice(&self) -> ColumnChoice {
        self.column.clone().unwrap_or_else(|| self.own_name())
    }

    pub(crate) fn own_name(&self) -> ColumnChoice {
        ColumnChoice::Name(self.name.clone())
    }
}

/// A column, as a problem file gives it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a column's header in quotes, or its number from 1")]
pub enum ColumnChoice {
    /// Its position, from 1.
    Number(usize),
    /// Its header, with or without the unit.
    Name(String),
}

impl std::fmt::Display for ColumnChoice {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Name(name) => out.write_str(&crate::error::quoted(name)),
        }
    }
}

/// The `[data]` table of a problem file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataOptions {
    /// The time column.
    pub time: Option<ColumnChoice>,
    /// The unit of the time column, in place of the one in its header.
    pub time_unit: Option<TimeUnit>,
    /// The seconds from row to row, for logs with no clock or too coarse a one.
    pub dt: Option<f64>,
    /// The times to keep, in files that `windows` does not name.
    pub window: Option<Windows>,
    /// The times to keep in each file, by the end of its path.
    pub windows: BTreeMap<String, Windows>,
    /// The files whose runs did not return, whatever their samples show, by the end of their path.
    pub failed: Vec<String>,
    /// The variables to take from MATLAB and .npz files.
    pub variables: Option<Variables>,
    /// The sheets to take from workbooks.
    pub sheets: Option<Vec<String>>,
    /// The decimal mark, where a file leaves it in doubt.
    pub decimal: Option<DecimalMark>,
    /// Whether a row is skipped, and not an error, when a cell that is needed is not a number.
    pub skip_bad_rows: bool,
}

/// Spans of time in seconds, ends included. Each becomes a run of its own.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected [from, to] in seconds, or a list of such pairs")]
pub enum Windows {
    /// `[from, to]`.
    One([f64; 2]),
    /// `[[from, to], ...]`.
    Several(Vec<[f64; 2]>),
}

impl Windows {
    pub(crate) fn spans(&self) -> &[[f64; 2]] {
        match self {
            Self::One(span) => std::slice::from_ref(span),
            Self::Several(spans) => spans,
        }
    }
}

/// Names of variables, or of struct fields such as `log.angle`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a list of variables' names, or a list of such lists")]
pub enum Variables {
    /// Variables that belong together.
    Together(Vec<String>),
    /// Sets of variables, each read apart from the others.
    Sets(Vec<Vec<String>>),
}

impl Variables {
    pub(crate) fn sets(&self) -> &[Vec<String>] {
        match self {
            Self::Together(names) => std::slice::from_ref(names),
            Self::Sets(sets) => sets,
        }
    }
}

/// The mark before a number's fraction. The other one then groups thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum DecimalMark {
    /// As in 1.5.
    #[serde(rename = ".")]
    Point,
    /// As in 1,5.
    #[serde(rename = ",")]
    Comma,
}

/// A unit of time, written in any of its usual ways.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct TimeUnit(usize);

/// The spellings of each unit, and its length in seconds as a fraction, which converts exactly.
const TIME_UNITS: [(&[&str], f64, f64); 7] = [
    (&["s", "sec", "secs", "second", "seconds"], 1.0, 1.0),
    (&["ms", "msec", "millis", "millisecond", "milliseconds"], 1.0, 1e3),
    (&["us", "µs", "μs", "usec", "micros", "microsecond", "microseconds"], 1.0, 1e6),
    (&["ns", "nsec", "nanos", "nanosecond", "nanoseconds"], 1.0, 1e9),
    (&["min", "mins", "minute", "minutes"], 60.0, 1.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0, 1.0),
    (&["d", "day", "days"], 86400.0, 1.0),
];

impl TimeUnit {
    pub(crate) const SECOND: Self = Self(0);

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        TIME_UNITS.iter().position(|(names, ..)| names.contains(&text.as_str())).map(Self)
    }

    pub(crate) fn name(self) -> &'static str {
        TIME_UNITS[self.0].0[0]
    }

    pub(crate) fn seconds(self, time: f64) -> f64 {
        let (_, numerator, denominator) = TIME_UNITS[self.0];
        time * numerator / denominator
    }
}

impl TryFrom<String> for TimeUnit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let unknown = || format!("{text:?} is not a unit of time: use s, ms, us, ns, min, h or d");
        Self::parse(&text).ok_or_else(unknown)
    }
}
