//! A candidate at fixed states, as columns that a loss can use.

use roa_expr::{Function, Graph};
use roa_nn::{Column, Tape};

use super::{Neural, Parts};

/// Added to V before dividing by it. Its square is still a number in single precision.
pub(crate) const TINY: f64 = 1e-18;

/// All of V at some states that does not depend on the network's weights.
pub(crate) struct Sampled {
    /// For each state its features and |d|², and then their rates if there are any.
    table: Vec<f64>,
    features: usize,
    moving: bool,
    /// The quantity, and its rate if `moving`, from a row of the table, φ(x*), φ(x) and the rate of φ(x).
    head: Function,
}

/// What a [`Sampled`] gives.
#[derive(Clone, Copy)]
pub(crate) enum Quantity {
    Value,
    Logarithm,
}

/// What a condition sees of the training points, in the specification's units.
pub struct Point<'t> {
    /// V.
    pub value: Column<'t>,
    /// V' = ∇V · f.
    pub rate: Column<'t>,
    /// d, as the features of the embedding.
    pub offset: Vec<Column<'t>>,
    /// |d|².
    pub distance: Column<'t>,
}

impl Sampled {
    /// For the quantity alone.
    pub(crate) fn at(neural: &Neural, quantity: Quantity, states: &[f64]) -> Self {
        Self::new(neural, quantity, features(neural, quantity).values(states), false)
    }

    /// For it and its derivative along `rates`. States where those are undefined are left out.
    pub(crate) fn along(
        neural: &Neural,
        quantity: Quantity,
        states: &[f64],
        rates: &[f64],
    ) -> Self {
        let dimension = neural.embedding.dimension();
        let pairs = states.chunks_exact(dimension).zip(rates.chunks_exact(dimension));
        let defined = pairs.filter(|(_, rate)| rate.iter().all(|part| part.is_finite()));
        let pairs: Vec<f64> = defined.flat_map(|(x, rate)| x.iter().chain(rate)).copied().collect();
        Self::new(neural, quantity, features(neural, quantity).tangent().values(&pairs), true)
    }

    fn new(neural: &Neural, quantity: Quantity, table: Vec<f64>, moving: bool) -> Self {
        let head = head(neural, quantity, moving);
        Self { table, features: neural.embedding.width(), moving, head }
    }

    pub(crate) fn rows(&self) -> usize {
        self.table.len() / self.width()
    }

    fn width(&self) -> usize {
        (self.features + 1) * if self.moving { 2 } else { 1 }
    }

    /// For each state, its speed over its distance from the equilibrium: a local unit of frequency.
    pub(crate) fn paces(&self) -> Vec<f64> {
        let pace = |row: &[f64]| {
            let (offset, rate) = row.split_at(self.features + 1);
            let length = |parts: &[f64]| parts[..self.features].iter().fold(0.0, |a, b| b.hypot(a));
            length(rate) / length(offset)
        };
        self.table.chunks_exact(self.width()).map(pace).collect()
    }

    /// Measures time at each state in units of its pace. Where nothing moves, rates stay zero.
    pub(crate) fn with_paces(mut self, paces: impl IntoIterator<Item = f64>) -> Self {
        let width = self.width();
        for (row, pace) in self.table.chunks_exact_mut(width).zip(paces) {
            let factor = if pace.is_normal() { pace.recip() } else { 0.0 };
            row[self.features + 1..].iter_mut().for_each(|rate| *rate *= factor);
        }
        self
    }

    /// The quantity at the tape's rows, with φ as the tape's first network.
    ///
    /// Without rates, `rate` is zero. `distance` is |d|² only if the quantity is V itself.
    pub(crate) fn on<'t>(&self, tape: &'t Tape) -> Point<'t> {
        let row = tape.read(&self.table, self.width());
        let offset = row[..self.features].to_vec();
        let (outputs, rates) = if self.moving {
            tape.network_along(0, &offset, &row[self.features + 1..][..self.features])
        } else {
            (tape.network(0, &offset), Vec::new())
        };
        let anchor = tape.network_at(0, &vec![0.0; self.features]);
        let distance = row[self.features];
        let results = Column::call(&self.head, &[row, anchor, outputs, rates].concat());
        Point {
            value: results[0],
            rate: results.get(1).copied().unwrap_or(0.0.into()),
            distance,
            offset,
        }
    }
}

/// The function from a state to its features and |d|², in the form that the head takes.
fn features(neural: &Neural, quantity: Quantity) -> Function {
    let graph = Graph::new(neural.embedding.dimension());
    let mut outputs = neural.embedding.terms(&graph, &graph.inputs());
    let distance = neural.distance(&graph, &outputs);
    outputs.push(match quantity {
        Quantity::Value => distance,
        Quantity::Logarithm => neural.structure.prepared_distance(distance),
    });
    graph.function(&outputs)
}

fn head(neural: &Neural, quantity: Quantity, moving: bool) -> Function {
    let (features, outputs) = (neural.embedding.width(), neural.network.outputs());
    let row = features + 1;
    let graph = Graph::new(row + 2 * outputs);
    let inputs = graph.inputs();
    let parts = Parts {
        offset: &inputs[..features],
        distance: inputs[features],
        anchor: &inputs[row..row + outputs],
        outputs: &inputs[row + outputs..],
    };
    let value = graph.function(&[match quantity {
        Quantity::Value => neural.structure.value(&parts, neural.delta),
        Quantity::Logarithm => neural.structure.log_value(&parts, neural.delta),
    }]);
    if !moving {
        return value;
    }
    let graph = Graph::new(2 * row + 3 * outputs);
    let inputs = graph.inputs();
    let (table, network) = inputs.split_at(2 * row);
    let point = [&table[..row], &network[..2 * outputs]].concat();
    let still = vec![graph.constant(0.0); outputs];
    let direction = [&table[row..], &still, &network[2 * outputs..]].concat();
    let (value, rate) = graph.call_tangent(&value, &point, &direction);
    graph.function(&[value, rate].concat())
}
