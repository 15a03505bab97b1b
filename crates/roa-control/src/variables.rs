//! A design in a graph whose inputs include its weights: x = x* + R T φ(z).

use crate::Trim;
use crate::design::{Design, halves};
use roa_expr::{Function, Graph, Term};
use roa_math::Matrix;
use roa_nn::Network;

/// A design's weights as terms, by their use.
pub(crate) struct Variables<'a, 'g> {
    graph: &'g Graph,
    root: &'a Matrix,
    inverse: Matrix,
    /// T, by its rows from the diagonal on.
    tilt: Vec<&'a [Term<'g>]>,
    gain: &'a [Term<'g>],
    network: Option<Anchored<'a, 'g>>,
    bends: Vec<Anchored<'a, 'g>>,
}

impl<'a, 'g> Variables<'a, 'g> {
    pub fn new(graph: &'g Graph, design: &'a Design, weights: &'a [Term<'g>]) -> Option<Self> {
        let (mut linear, mut rest) = weights.split_at(design.linear_weights());
        let rows = (1..=design.root.rows()).rev().map(|length| linear.split_off(..length));
        let tilt = rows.collect::<Option<_>>()?;
        let mut anchored = |network: &Network| {
            let weights = rest.split_off(..network.parameters().len())?;
            Some(Anchored { graph, function: network.parametric(), weights })
        };
        let network = design.network.as_ref().and_then(&mut anchored);
        let bends = design.bends.iter().map(anchored).collect::<Option<_>>()?;
        let inverse = design.inverse()?;
        Some(Self { graph, root: &design.root, inverse, tilt, gain: linear, network, bends })
    }

    /// R T φ(`point`), and what each bend read on the way.
    pub fn offsets(&self, point: &[Term<'g>]) -> (Vec<Term<'g>>, Vec<Vec<Term<'g>>>) {
        let (mut bent, mut passed) = (point.to_vec(), Vec::new());
        for (bend, network) in self.bends.iter().enumerate() {
            let (reads, shifts) = halves(point.len(), bend);
            let read = pick(&bent, &reads);
            for (&state, shift) in shifts.iter().zip(network.values(&read)) {
                bent[state] = bent[state] + shift;
            }
            passed.push(read);
        }
        let tilted =
            self.tilt.iter().enumerate().map(|(i, row)| {
                row[0].exp() * bent[i] + self.graph.inner(&row[1..], &bent[i + 1..])
            });
        (self.apply(self.root, &tilted.collect::<Vec<_>>()), passed)
    }

    /// How z moves when the state has these `rates`, where the bends read what was `passed`.
    pub fn motion(&self, passed: &[Vec<Term<'g>>], rates: &[Term<'g>]) -> Vec<Term<'g>> {
        let mut motion = self.unwind(rates);
        for (bend, (network, read)) in self.bends.iter().zip(passed).enumerate().rev() {
            let (reads, shifts) = halves(rates.len(), bend);
            for (&state, shift) in shifts.iter().zip(network.along(read, &pick(&motion, &reads))) {
                motion[state] = motion[state] - shift;
            }
        }
        motion
    }

    /// Each input's share of its room at `state`, before it is clipped.
    pub fn pushes(&self, trim: &Trim, state: &[Term<'g>]) -> Vec<Term<'g>> {
        let embedding = trim.embedding(true);
        let mut features = embedding.terms(self.graph, state);
        let sines = features.iter().zip(embedding.scales()).map(|(&sine, &scale)| sine * scale);
        let round = self.unwind(&sines.collect::<Vec<_>>());
        features[..state.len()].copy_from_slice(&round);
        let linear = self.gain.chunks(state.len()).map(|row| self.graph.inner(row, &round));
        match &self.network {
            Some(network) => linear.zip(network.values(&features)).map(|(a, b)| a + b).collect(),
            None => linear.collect(),
        }
    }

    /// (R T)⁻¹ `vector`.
    fn unwind(&self, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        let mut parts = self.apply(&self.inverse, vector);
        for (i, row) in self.tilt.iter().enumerate().rev() {
            parts[i] = (parts[i] - self.graph.inner(&row[1..], &parts[i + 1..])) / row[0].exp();
        }
        parts
    }

    fn apply(&self, matrix: &Matrix, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        (0..matrix.rows()).map(|row| self.graph.dot(0.0, matrix.row(row), vector)).collect()
    }
}

/// A network less its value at zero.
struct Anchored<'a, 'g> {
    graph: &'g Graph,
    function: Function,
    weights: &'a [Term<'g>],
}

impl<'g> Anchored<'_, 'g> {
    fn values(&self, point: &[Term<'g>]) -> Vec<Term<'g>> {
        let at = |point| self.graph.call(&self.function, &[point, self.weights].concat());
        let zero = vec![self.graph.constant(0.0); point.len()];
        at(point).into_iter().zip(at(&zero)).map(|(value, anchor)| value - anchor).collect()
    }

    /// The derivative at `point` along `direction`.
    fn along(&self, point: &[Term<'g>], direction: &[Term<'g>]) -> Vec<Term<'g>> {
        let mut direction = direction.to_vec();
        direction.resize(self.function.inputs(), self.graph.constant(0.0));
        self.graph.call_tangent(&self.function, &[point, self.weights].concat(), &direction).1
    }
}

fn pick<'g>(terms: &[Term<'g>], indices: &[usize]) -> Vec<Term<'g>> {
    indices.iter().map(|&index| terms[index]).collect()
}
