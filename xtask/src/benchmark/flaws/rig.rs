//! A system, with the way that it is disturbed and logged.
//!
//! A rig is written in natural units, as offsets from its nominal rest, so that one size of a flaw
//! suits every system. Only its logs and its problem file are in the units of the lab.

use super::logs::Disturbance;
use super::sensor::Sensor;
use super::starts::Starts;
use anyhow::Result;
use roa_core::{Equations, Space, State};
use roa_expr::Function;
use roa_io::Problem;
use std::collections::BTreeMap;

/// The runs of a campaign: an afternoon's work.
const RUNS: usize = 30;
/// A decent sensor's noise, as a share of the half-range.
const NOISE: f64 = 0.005;
/// Hidden states have no ranges. This many times the actuator's limit is never reached.
const HIDDEN_RANGE: f64 = 4.0;

/// A state that the user knows of.
#[derive(Clone)]
pub struct Quantity {
    pub name: String,
    pub range: [f64; 2],
    /// What the lab reads at rest.
    rest: f64,
    /// What the lab reads for one natural unit.
    unit: f64,
}

impl Quantity {
    pub fn new(name: &str, range: [f64; 2]) -> Self {
        Self { name: name.to_owned(), range, rest: 0.0, unit: 1.0 }
    }

    pub fn within(name: &str, half: f64) -> Self {
        Self::new(name, [-half, half])
    }

    pub fn read_as(self, rest: f64, unit: f64) -> Self {
        Self { rest, unit, ..self }
    }

    pub fn half(&self) -> f64 {
        0.5 * (self.range[1] - self.range[0])
    }

    pub fn to_lab(&self, value: f64) -> f64 {
        self.rest + self.unit * value
    }

    pub fn to_natural(&self, reading: f64) -> f64 {
        (reading - self.rest) / self.unit
    }

    /// Whether `value` is no further from rest than `share` of the way to an end of the range.
    pub fn is_within(&self, share: f64, value: f64) -> bool {
        (share * self.range[0]..=share * self.range[1]).contains(&value)
    }
}

/// How the parameter `p` changes over a campaign. The last run's value is the truth.
#[derive(Clone, Copy)]
pub enum Change {
    None,
    /// Evenly, from minus this value to it.
    Drift(f64),
    /// From zero to `to`, once the share `at` of the campaign is done.
    Step {
        at: f64,
        to: f64,
    },
}

impl Change {
    /// The value at a place in the campaign, from 0 to 1.
    pub fn at(self, place: f64) -> f64 {
        match self {
            Self::Drift(last) => last * (2.0 * place - 1.0),
            Self::Step { at, to } if place >= at => to,
            _ => 0.0,
        }
    }
}

#[derive(Clone)]
pub struct Rig {
    pub states: Vec<Quantity>,
    /// The rates of the states, and then of the hidden ones. They may use the parameter `p`.
    pub rates: Vec<String>,
    /// Names that the rates use. A controlled system has its `command`, and the `u` that comes of it.
    pub definitions: BTreeMap<String, String>,
    /// The states inside the actuator, which start at zero and are not logged.
    pub hidden: Vec<&'static str>,
    /// The largest command.
    pub limit: f64,
    pub dt: f64,
    pub horizon: f64,
    /// The seconds in a natural unit of time.
    pub time_unit: f64,
    /// The states that can be set by hand, with the others at rest.
    pub settable: Vec<usize>,
    pub runs: usize,
    pub starts: Starts,
    pub change: Change,
    pub disturbance: Option<Disturbance>,
    /// What happens to the readings, in order, before the noise.
    pub sensors: Vec<Sensor>,
    /// As a share of the half-ranges.
    pub noise: f64,
    /// The correlation of each sample's noise with the last one's.
    pub noise_memory: f64,
    /// What happens to the readings after the noise.
    pub converters: Vec<Sensor>,
    /// The share of the first state's range at which protection stops the log.
    pub trip: Option<f64>,
    /// Whether the logger fills the rest of a tripped log with zeros.
    pub pads: bool,
    /// Whether the second state is not logged, but is the `derivative_of` the first.
    pub derives_speed: bool,
}

impl Rig {
    /// A flawless rig with uniform starts, logged every `dt` up to `horizon`.
    pub fn new<const N: usize>(states: [(Quantity, &str); N], dt: f64, horizon: f64) -> Self {
        let (states, rates) = states.into_iter().map(|(state, rate)| (state, rate.into())).unzip();
        Self {
            states,
            rates,
            definitions: BTreeMap::new(),
            hidden: Vec::new(),
            limit: 0.0,
            dt,
            horizon,
            time_unit: 1.0,
            settable: (0..N).collect(),
            runs: RUNS,
            starts: Starts::Uniform(1.0),
            change: Change::None,
            disturbance: None,
            sensors: Vec::new(),
            noise: NOISE,
            noise_memory: 0.0,
            converters: Vec::new(),
            trip: None,
            pads: false,
            derives_speed: false,
        }
    }

    pub fn timed_in(self, time_unit: f64) -> Self {
        Self { time_unit, ..self }
    }

    pub fn define(mut self, name: &str, text: &str) -> Self {
        self.definitions.insert(name.to_owned(), text.to_owned());
        self
    }

    /// An ideal actuator makes `u` follow `law`, up to `limit`.
    pub fn controlled(self, law: &str, limit: f64) -> Self {
        let command = format!("sat({law}, {limit})");
        Self { limit, ..self }.define("command", &command).define("u", "command")
    }

    /// The actuator follows its command with a first-order lag.
    pub fn lagged(self, lag: f64) -> Self {
        self.actuated([("output", format!("(command - output)/{lag}"))])
    }

    /// The same, and no faster than `rate`.
    pub fn slewed(self, lag: f64, rate: f64) -> Self {
        self.actuated([("output", format!("sat((command - output)/{lag}, {rate})"))])
    }

    /// The command comes late. A third-order Bessel filter stands for the delay, so that the truth is
    /// an ordinary equation. Its phase is right to 0.1% at one radian of delay.
    pub fn delayed(self, delay: f64) -> Self {
        self.actuated([
            ("output", format!("slope/{delay}")),
            ("slope", format!("3*curve/{delay}")),
            ("curve", format!("(5*(command - output - slope) - 6*curve)/{delay}")),
        ])
    }

    fn actuated<const N: usize>(mut self, hidden: [(&'static str, String); N]) -> Self {
        for (name, rate) in hidden {
            self.hidden.push(name);
            self.rates.push(rate);
        }
        self.define("u", "output")
    }

    /// The states are those of two sensors that are turned by `angle` from the first two.
    pub fn turned(mut self, angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        let [x, y] = [0, 1].map(|state| self.states[state].name.clone());
        let (first, second) = (&self.rates[0], &self.rates[1]);
        let rates = [
            format!("{cos}*({first}) - {sin}*({second})"),
            format!("{sin}*({first}) + {cos}*({second})"),
        ];
        for (state, (name, rate)) in ["probe_1", "probe_2"].into_iter().zip(rates).enumerate() {
            (self.states[state].name, self.rates[state]) = (name.to_owned(), rate);
        }
        self.define(&x, &format!("{cos}*probe_1 + {sin}*probe_2"))
            .define(&y, &format!("{cos}*probe_2 - {sin}*probe_1"))
    }

    /// All states in natural units, the hidden ones last.
    pub fn space(&self) -> Result<Space> {
        let known = self.states.iter().map(|state| State::new(&state.name, state.range));
        let reach = HIDDEN_RANGE * self.limit;
        let hidden = self.hidden.iter().map(|name| State::new(name, [-reach, reach]));
        Ok(Space::new(known.chain(hidden).collect())?)
    }

    /// The field on [`Self::space`] at a place in the campaign, from 0 to 1.
    pub fn field(&self, place: f64) -> Result<Function> {
        let equations = Equations {
            rates: self.rates.clone(),
            parameters: [("p".to_owned(), self.change.at(place))].into(),
            definitions: self.definitions.clone(),
            ..Equations::default()
        };
        Ok(equations.function(&self.space()?)?)
    }

    /// A batch of states, each with its hidden ones at rest.
    pub fn with_hidden(&self, states: &[f64]) -> Vec<f64> {
        let rest = vec![0.0; self.hidden.len()];
        states.chunks_exact(self.states.len()).flat_map(|state| [state, &rest].concat()).collect()
    }

    /// The states that logs lack.
    pub fn absent(&self) -> Vec<usize> {
        if self.derives_speed { vec![1] } else { Vec::new() }
    }

    /// The states that logs have, each with its index.
    pub fn logged(&self) -> impl Iterator<Item = (usize, &Quantity)> {
        self.states.iter().enumerate().filter(|(index, _)| !(self.derives_speed && *index == 1))
    }

    /// What the user would write: the names, the ranges and the nominal rest.
    pub fn problem(&self) -> Result<Problem> {
        let mut text = String::new();
        for (index, state @ Quantity { name, rest, .. }) in self.states.iter().enumerate() {
            // Single precision prints them without the rounding of the conversion.
            let range = state.range.map(|end| state.to_lab(end) as f32);
            text += &format!("[[state]]\nname = {name:?}\nrange = {range:?}\n");
            text += &format!("equilibrium = {rest:?}\n");
            if self.absent().contains(&index) {
                text += &format!("derivative_of = {:?}\n", self.states[0].name);
            }
            text += "\n";
        }
        Ok(Problem::parse(&text, "problem.toml")?)
    }
}
