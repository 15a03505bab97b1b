//! The parts of a problem that are expressions: constants, parameters, definitions and rates.

use super::ProblemError;
use super::document::Item;
use roa_core::{EquationError, Equations, Input, Place, Space, State};
use roa_expr::Graph;
use std::collections::HashMap;

/// The most parameters, and the most definitions.
const MAX_NAMES: usize = 10_000;

/// Evaluates the numbers of a problem, which may be expressions in its parameters.
pub(super) struct Constants<'a> {
    root: Item<'a>,
    /// Parameters that are expressions are kept as definitions, so that a proof sees them unrounded.
    parameters: Equations,
    /// The names that mean something else in the rates, each with what it is there.
    variables: HashMap<&'a str, &'static str>,
}

impl<'a> Constants<'a> {
    pub fn read(root: Item<'a>) -> Result<Self, ProblemError> {
        let mut constants =
            Self { root, parameters: Equations::default(), variables: variables(root) };
        for item in named(root, "parameters")? {
            let name = item.key.to_owned();
            match item.as_text().map(str::to_owned).or_else(|| long_decimal(item)) {
                Some(text) => {
                    constants.refuse_variables(&text, item)?;
                    constants.parameters.definitions.insert(name, text);
                }
                None => drop(constants.parameters.parameters.insert(name, literal(item)?)),
            }
        }
        constants.evaluate("0", root)?;
        Ok(constants)
    }

    /// A state called `e` hides the number in the rates, so here the name can be neither.
    fn refuse_variables(&self, text: &str, item: Item) -> Result<(), ProblemError> {
        let names = roa_expr::names(text).unwrap_or_default().into_iter();
        let mut used = names.filter_map(|name| Some((name, self.variables.get(name)?)));
        let Some((name, kind)) = used.next() else { return Ok(()) };
        let remedy = match name {
            "e" => "; for the number, write exp(1)",
            "pi" => "; for the number, write acos(-1)",
            _ => "",
        };
        Err(item.fault(format!(
            "`{}` must be constant, so it can use only numbers and parameters, and `{name}` is {kind}{remedy}",
            item.key
        )))
    }

    pub fn number(&self, item: Item) -> Result<f64, ProblemError> {
        let value = match item.as_text() {
            Some(text) => self.evaluate(text, item)?,
            None => literal(item)?,
        };
        if value.is_finite() { Ok(value) } else { Err(item.must_be("a finite number")) }
    }

    /// The number under `key`, if there is one.
    pub fn optional(&self, table: Item, key: &str) -> Result<Option<f64>, ProblemError> {
        table.get(key).map(|item| self.number(item)).transpose()
    }

    pub fn range(&self, item: Item) -> Result<[f64; 2], ProblemError> {
        match item.list().as_deref() {
            Some(&[low, high]) => Ok([self.number(low)?, self.number(high)?]),
            _ => Err(item.must_be("two numbers with decimal points, as in [-1.5, 1.5]")),
        }
    }

    fn evaluate(&self, text: &str, item: Item) -> Result<f64, ProblemError> {
        self.refuse_variables(text, item)?;
        // No expression can name this state, so whatever parses is constant.
        let space = Space::new(vec![State::new("(none)", [0.0, 1.0])]).expect("it is a range");
        let equations = Equations { rates: vec![text.to_owned()], ..self.parameters.clone() };
        let function = equations.function(&space).map_err(|e| self.locate(e, &[item], &[]))?;
        Ok(function.values(&[0.0])[0])
    }

    /// The equations, or the fault of asking for them when a state has no rate.
    pub fn equations(
        &self,
        space: &Space,
        states: &[Item],
    ) -> Result<Result<Equations, ProblemError>, ProblemError> {
        let mut equations = self.parameters.clone();
        for item in named(self.root, "definitions")? {
            if equations.definitions.insert(item.key.to_owned(), expression(item)?).is_some() {
                return Err(item.fault(format!("`{}` is a parameter already", item.key)));
            }
        }
        let inputs = self.root.tables("input", &["name", "range"])?;
        for input in &inputs {
            equations.inputs.push(Input {
                name: input.require("name", "\"u\"")?.text()?,
                range: self.range(input.require("range", "[-1, 1]")?)?,
            });
        }
        let mut missing = None;
        for (index, (state, name)) in states.iter().zip(space.names()).enumerate() {
            let derivative = (0..states.len()).find(|&of| space.integral_of(of) == Some(index));
            let implied = derivative.map(|of| space.names()[of]).filter(|n| roa_expr::is_name(n));
            equations.rates.push(match (state.get("rate"), implied) {
                (Some(rate), _) => expression(rate)?,
                (None, Some(derivative)) => derivative.to_owned(),
                (None, None) => {
                    missing.get_or_insert(state.fault(format!("state `{name}` has no `rate`")));
                    "0".to_owned()
                }
            });
        }
        let rates: Vec<Item> = states.iter().map(|state| state.near("rate")).collect();
        equations.function(space).map_err(|error| self.locate(error, &rates, &inputs))?;
        Ok(missing.map_or(Ok(equations), Err))
    }

    fn locate(&self, error: EquationError, rates: &[Item], inputs: &[Item]) -> ProblemError {
        let find = |place: &Place, read: &dyn Fn(Item) -> ProblemError| match place {
            Place::Rate(index) => read(rates[*index]),
            Place::Input(index) => read(inputs[*index]),
            Place::Parameter(name) | Place::Definition(name) => {
                let under = |table| self.root.get(table)?.get(name);
                read(under("definitions").or(under("parameters")).unwrap_or(self.root))
            }
        };
        match &error {
            EquationError::Count { .. } => self.root.fault(&error),
            EquationError::Invalid { place, .. } => find(place, &|item| item.fault(&error)),
            EquationError::Syntax { place, error, .. } => find(place, &|item| {
                let text = item.as_text().unwrap_or_default();
                let before: usize = text.chars().take(error.position).map(char::len_utf8).sum();
                // The text stands in the file as it is, unless it has escapes.
                let within = item.source.text[item.span()].find(text).map(|at| at + before);
                let offset = item.span().start + within.unwrap_or(0);
                item.source.fault(offset, format!("in `{}`, {error}", item.key))
            }),
        }
    }
}

fn named<'a>(root: Item<'a>, table: &'a str) -> Result<Vec<Item<'a>>, ProblemError> {
    let entries = root.get(table).map_or(Ok(Vec::new()), Item::entries)?;
    if let Some(item) = entries.iter().find(|item| !roa_expr::is_name(item.key)) {
        let name = item.key.escape_debug();
        return Err(
            item.fault(format!("no equation can use the name `{name}`; use letters, digits and _"))
        );
    }
    match entries.get(MAX_NAMES) {
        Some(item) => Err(item.fault(format!("a problem may have at most {MAX_NAMES} {table}"))),
        None => Ok(entries),
    }
}

fn literal(item: Item) -> Result<f64, ProblemError> {
    item.decode().map_err(|_| item.must_be("a number"))
}

fn expression(item: Item) -> Result<String, ProblemError> {
    let number = || item.decode::<f64>().ok().filter(|v| v.is_finite()).map(|v| format!("{v:?}"));
    let text = item.text().ok().or_else(|| long_decimal(item)).or_else(number);
    text.ok_or_else(|| item.must_be("an expression in quotes"))
}

/// The digits of an unquoted decimal whose float would pass for exact, such as 1.00000000000000001.
fn long_decimal(item: Item) -> Option<String> {
    let written = item.value.get_ref().as_float()?.as_str();
    let graph = Graph::new(0);
    let (digits, value) = (written.trim_start_matches(['+', '-']), literal(item).ok()?.abs());
    let terms = [graph.parse(digits, &HashMap::new()).ok()?, graph.decimal(value)];
    let [read, kept] = terms.map(|term| graph.function(&[term]).ops().to_vec());
    (read != kept).then(|| written.to_owned())
}

/// The names of the states, inputs and definitions that no parameter has. Clashes are reported later.
fn variables(root: Item<'_>) -> HashMap<&str, &'static str> {
    let tables = |key| root.get(key).and_then(Item::list).unwrap_or_default().into_iter();
    let names = |key| tables(key).filter_map(|table| table.get("name")?.as_text());
    let definitions = named(root, "definitions").unwrap_or_default().into_iter();
    (names("state").map(|name| (name, "a state")))
        .chain(names("input").map(|name| (name, "an input")))
        .chain(definitions.map(|item| (item.key, "a definition")))
        .filter(|(name, _)| root.get("parameters").and_then(|table| table.get(name)).is_none())
        .collect()
}
