//! A system's equations as the user wrote them, and the function that they define.

use crate::Space;
use roa_control::Input;
use roa_expr::{Function, Graph, ParseError};

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// The text of a system's equations.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Equations {
    /// The rate of each state, in order.
    pub rates: Vec<String>,
    /// Named numbers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, f64>,
    /// Named intermediate expressions, which may use each other in any order.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub definitions: BTreeMap<String, String>,
    /// The control inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
}

/// The part of some equations that is at fault.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    /// The rate of the state with this index.
    Rate(usize),
    /// The parameter of this name.
    Parameter(String),
    /// The definition of this name.
    Definition(String),
    /// The input with this index.
    Input(usize),
}

/// Why some equations define no function.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EquationError {
    /// The rates and the states differ in number.
    #[error("there are {rates} rates for {states} states")]
    Count {
        /// The number of rates.
        rates: usize,
        /// The number of states.
        states: usize,
    },
    /// An expression cannot be read.
    #[error("in the expression for `{name}`: {error}")]
    Syntax {
        /// Where it stands.
        place: Place,
        /// The state or definition that it belongs to.
        name: String,
        /// What is wrong, and at which character.
        error: ParseError,
    },
    /// A name or a value is not allowed.
    #[error("`{name}` {cause}")]
    Invalid {
        /// Where it stands.
        place: Place,
        /// The name at fault.
        name: String,
        /// The rest of the sentence.
        cause: &'static str,
    },
}

impl Equations {
    /// Equations without parameters, definitions or inputs.
    pub fn new(rates: &[&str]) -> Self {
        Self { rates: rates.iter().map(|&rate| rate.to_owned()).collect(), ..Self::default() }
    }

    /// The rates as a function of the states, followed by the inputs.
    pub fn function(&self, space: &Space) -> Result<Function, EquationError> {
        let states = space.dimension();
        if self.rates.len() != states {
            return Err(EquationError::Count { rates: self.rates.len(), states });
        }
        let graph = Graph::new(states + self.inputs.len());
        let variables = graph.inputs();
        let mut scope: HashMap<_, _> =
            space.names().into_iter().map(str::to_owned).zip(variables.clone()).collect();
        let define = |scope: &mut HashMap<_, _>, place, name: &str, term| match scope
            .insert(name.to_owned(), term)
        {
            Some(_) => Err(invalid(place, name, "is the name of something else already")),
            None => Ok(()),
        };
        for (index, Input { name, range: [low, high] }) in self.inputs.iter().enumerate() {
            if !(low < high && (high - low).is_finite()) {
                return Err(invalid(
                    Place::Input(index),
                    name,
                    "needs finite limits, the lower one first",
                ));
            }
            define(&mut scope, Place::Input(index), name, variables[states + index])?;
        }
        for (name, &value) in &self.parameters {
            if !value.is_finite() {
                return Err(invalid(
                    Place::Parameter(name.clone()),
                    name,
                    "must be a finite number",
                ));
            }
            define(&mut scope, Place::Parameter(name.clone()), name, graph.decimal(value))?;
        }
        for (name, text) in self.ordered_definitions()? {
            let place = Place::Definition(name.to_owned());
            let term =
                graph.parse(text, &scope).map_err(|error| syntax(place.clone(), name, error))?;
            define(&mut scope, place, name, term)?;
        }
        let rates =
            self.rates.iter().zip(space.names()).enumerate().map(|(index, (text, name))| {
                graph.parse(text, &scope).map_err(|error| syntax(Place::Rate(index), name, error))
            });
        Ok(graph.function(&rates.collect::<Result<Vec<_>, _>>()?))
    }

    /// The definitions, each after those that it uses.
    fn ordered_definitions(&self) -> Result<Vec<(&str, &str)>, EquationError> {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut missing = BTreeMap::new();
        for (name, text) in &self.definitions {
            let mut used = roa_expr::names(text)
                .map_err(|error| syntax(Place::Definition(name.clone()), name, error))?;
            used.retain(|used| self.definitions.contains_key(*used));
            missing.insert(name.as_str(), used.len());
            used.into_iter().for_each(|used| users.entry(used).or_default().push(name));
        }
        let mut ready: Vec<&str> =
            missing.iter().filter(|(_, count)| **count == 0).map(|(name, _)| *name).collect();
        let mut ordered = Vec::new();
        while let Some(name) = ready.pop() {
            ordered.push((name, self.definitions[name].as_str()));
            for user in users.remove(name).unwrap_or_default() {
                missing.entry(user).and_modify(|count| *count -= 1);
                ready.extend((missing[user] == 0).then_some(user));
            }
        }
        match missing.into_iter().find(|(_, count)| *count > 0) {
            Some((name, _)) => Err(invalid(
                Place::Definition(name.to_owned()),
                name,
                "rests on definitions that go round in a circle",
            )),
            None => Ok(ordered),
        }
    }
}

fn invalid(place: Place, name: &str, cause: &'static str) -> EquationError {
    EquationError::Invalid { place, name: name.to_owned(), cause }
}

fn syntax(place: Place, name: &str, error: ParseError) -> EquationError {
    EquationError::Syntax { place, name: name.to_owned(), error }
}
