//! The states of a system: all that the learner is told about it beforehand.

use roa_sim::{Axis, Domain};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

/// The most states a problem may have.
pub const MAX_STATES: usize = 32;

/// One state, as the user describes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// Its name in equations, logs and results.
    pub name: String,
    /// The range that the region never leaves.
    pub range: [f64; 2],
    /// A guess of its value at the equilibrium.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equilibrium: Option<f64>,
    /// The turn after which it is the same state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// The name of the state whose rate it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivative_of: Option<String>,
    /// Its unit, for labels only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl State {
    /// A state with a name and a range, and nothing else.
    pub fn new(name: &str, range: [f64; 2]) -> Self {
        Self { name: name.to_owned(), range, ..Self::default() }
    }
}

/// Why some states make no space.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SpaceError {
    /// There are too few or too many states.
    #[error("a problem needs between 1 and {MAX_STATES} states, not {0}")]
    Count(usize),
    /// One key of one state is wrong.
    #[error("state `{name}`: {cause}")]
    State {
        /// The state's index.
        index: usize,
        /// Its name.
        name: String,
        /// The field of [`State`] at fault.
        key: &'static str,
        /// What is wrong with it.
        cause: String,
    },
}

/// Checked states, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<State>", into = "Vec<State>")]
pub struct Space {
    states: Vec<State>,
    domain: Domain,
}

impl Space {
    /// Checks the states.
    ///
    /// A period typed as 6.283 or closer is 2 pi. A range that spans its period, to the digits typed,
    /// becomes one full turn, without faces.
    pub fn new(mut states: Vec<State>) -> Result<Self, SpaceError> {
        if !(1..=MAX_STATES).contains(&states.len()) {
            return Err(SpaceError::Count(states.len()));
        }
        for state in &mut states {
            state.period =
                state.period.map(|period| if (period - TAU).abs() < 2e-4 { TAU } else { period });
        }
        for index in 0..states.len() {
            check(&states, index).map_err(|(key, cause)| SpaceError::State {
                index,
                name: states[index].name.clone(),
                key,
                cause,
            })?;
        }
        let domain =
            Domain::new(states.iter().map(axis).collect()).expect("the ranges were checked");
        Ok(Self { states, domain })
    }

    /// The number of states.
    pub fn dimension(&self) -> usize {
        self.states.len()
    }

    /// The states.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The states' names.
    pub fn names(&self) -> Vec<&str> {
        self.states.iter().map(|state| state.name.as_str()).collect()
    }

    /// A state with its names and all its digits, as in "x = 0.5, y = -1".
    pub fn describe(&self, state: &[f64]) -> String {
        let pairs = self.names().into_iter().zip(state);
        pairs.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// The ranges.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The guess of the equilibrium, with the middle of the range where there is none.
    pub fn guess(&self) -> Vec<f64> {
        let pairs = self.states.iter().zip(self.domain.axes());
        pairs.map(|(state, axis)| state.equilibrium.unwrap_or(axis.middle())).collect()
    }

    /// Whether any state has a period.
    pub fn has_period(&self) -> bool {
        self.states.iter().any(|state| state.period.is_some())
    }

    /// Whether the user guessed any part of the equilibrium.
    pub(crate) fn has_guess(&self) -> bool {
        self.states.iter().any(|state| state.equilibrium.is_some())
    }

    /// The index of the state whose rate `state` is.
    pub fn integral_of(&self, state: usize) -> Option<usize> {
        let name = self.states[state].derivative_of.as_ref()?;
        self.states.iter().position(|other| other.name == *name)
    }

    /// Moves the states that have a period by whole turns, to be as near to `near` as they can.
    pub fn wrap_near(&self, near: &[f64], states: &mut [f64]) {
        for (index, state) in self.states.iter().enumerate() {
            let Some(period) = state.period else { continue };
            for value in states.iter_mut().skip(index).step_by(self.dimension()) {
                *value -= period * ((*value - near[index]) / period).round();
            }
        }
    }
}

fn axis(state: &State) -> Axis {
    let axis = Axis::new(state.range[0], state.range[1]);
    match state.period {
        Some(period) if is_full_turn(state.range, period) => {
            let middle = state.equilibrium.unwrap_or(axis.middle());
            Axis::turn(middle - 0.5 * period, middle + 0.5 * period)
        }
        _ => axis,
    }
}

/// Whether a range spans a period, or is that period cut to the digits typed, as [-3.14, 3.14] is.
fn is_full_turn([low, high]: [f64; 2], period: f64) -> bool {
    /// A range that falls shorter than this, as [-3.1, 3.1] does, was meant to have ends.
    const LEAST_SHARE: f64 = 0.999;
    /// The rounding of ends that were computed, such as `theta0 + pi`, as a share of their size.
    const ROUNDING: f64 = 1e-14;
    let decimals = |end: f64| end.to_string().split('.').nth(1).map_or(0, str::len);
    let scale = 10f64.powi(decimals(low).max(decimals(high)) as i32);
    let slack = ROUNDING * (low.abs() + high.abs());
    // Each end of a symmetric range is cut on its own.
    let parts = if low == -high { 2.0 } else { 1.0 };
    let cut = parts * ((period / parts + slack) * scale).floor() / scale;
    high - low + slack >= period.min(cut).max(LEAST_SHARE * period)
}

fn check(states: &[State], index: usize) -> Result<(), (&'static str, String)> {
    let state = &states[index];
    let [low, high] = state.range;
    if state.name.trim().is_empty() || state.name.chars().any(char::is_control) {
        return Err(("name", "a name cannot be empty or hold control characters".into()));
    }
    if states[..index].iter().any(|earlier| earlier.name == state.name) {
        return Err(("name", "an earlier state has the same name".into()));
    }
    if !(low < high && low.abs().max(high.abs()) <= 1e100) {
        return Err((
            "range",
            format!("the range [{low}, {high}] must be finite, with the lower end first"),
        ));
    }
    if high - low < (1e-9 * low.abs().max(high.abs())).max(1e-100) {
        return Err(("range", format!("the range [{low}, {high}] is too narrow to compute in")));
    }
    if let Some(period) = state.period.filter(|period| !(1e-100..=1e100).contains(period)) {
        return Err(("period", format!("the period {period} must be positive and finite")));
    }
    if let Some(guess) = state.equilibrium {
        let turn = axis(state);
        if !(turn.contains(guess) && turn.width() > 0.0) {
            return Err((
                "equilibrium",
                format!("the equilibrium {guess} is outside the range [{low}, {high}]"),
            ));
        }
    }
    let Some(name) = &state.derivative_of else { return Ok(()) };
    if states[..index].iter().any(|earlier| earlier.derivative_of.as_ref() == Some(name)) {
        return Err(("derivative_of", format!("an earlier state is the rate of `{name}` already")));
    }
    let mut link = Some(name);
    for _ in states {
        let Some(name) = link else { return Ok(()) };
        let integral = states.iter().find(|other| other.name == *name);
        link = integral
            .ok_or(("derivative_of", format!("there is no state `{name}`")))?
            .derivative_of
            .as_ref();
    }
    Err(("derivative_of", "a state cannot be its own derivative".into()))
}

impl TryFrom<Vec<State>> for Space {
    type Error = SpaceError;

    fn try_from(states: Vec<State>) -> Result<Self, SpaceError> {
        Self::new(states)
    }
}

impl From<Space> for Vec<State> {
    fn from(space: Space) -> Self {
        space.states
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    #[test]
    #[allow(clippy::approx_constant)]
    fn only_the_period_to_the_digits_typed_is_a_full_turn() {
        let turns = [[-3.14, 3.14], [-3.141, 3.141], [-3.1416, 3.1416], [0.0, 6.28], [0.0, 6.283]];
        let computed = [[-PI, PI], [0.7 - PI, 0.7 + PI], [-1.57, 4.71], [-4.0, 4.0]];
        for range in turns.into_iter().chain(computed) {
            assert!(is_full_turn(range, TAU), "{range:?}");
        }
        for range in [[-3.0, 3.0], [-3.1, 3.1], [-3.139, 3.139], [0.0, 6.281], [0.001, TAU]] {
            assert!(!is_full_turn(range, TAU), "{range:?}");
        }
        assert!(is_full_turn([-180.0, 180.0], 360.0) && is_full_turn([0.1, 360.1], 360.0));
        for range in [[-179.85, 179.85], [0.0, 359.9], [-179.999, 180.0]] {
            assert!(!is_full_turn(range, 360.0), "{range:?}");
        }
        assert!(!is_full_turn([0.0, 4095.0], 4096.0) && !is_full_turn([0.0, 0.9999], 1.0));
    }
}
