//! Questions about a stored model, answered as CSV.

use crate::{Problem, columns};
use roa_core::Model;
use roa_logs::Layout;
use roa_sim::Trajectory;
use std::io::{self, Write};

/// How to find a model's states in a table: as its problem says, or else by name. The units are the model's.
pub fn layout(model: &Model, problem: Option<&Problem>) -> Layout {
    let named = || Layout { keys_unknown: true, ..Layout::named(model.space().names()) };
    let mut layout = problem.map_or_else(named, |problem| problem.layout().clone());
    for (column, state) in layout.states.iter_mut().zip(model.space().states()) {
        column.unit.clone_from(&state.unit);
    }
    layout
}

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
