//! Small networks and matrices in a graph whose inputs are their weights.

use roa_expr::{Graph, Term};
use roa_math::Matrix;

/// The weights that have not been given a use yet.
pub(crate) struct Weights<'a, 'g>(pub &'a [Term<'g>]);

impl<'a, 'g> Weights<'a, 'g> {
    pub fn take(&mut self, count: usize) -> &'a [Term<'g>] {
        let (taken, rest) = self.0.split_at(count);
        self.0 = rest;
        taken
    }

    pub fn layers(&mut self, inputs: usize, units: usize, outputs: usize) -> Layers<'a, 'g> {
        Layers {
            units: (0..units).map(|_| (self.take(inputs), self.take(1)[0])).collect(),
            outputs: (0..outputs).map(|_| self.take(units)).collect(),
        }
    }
}

/// A network of one hidden layer that vanishes at zero, whose weights are variables.
pub(crate) struct Layers<'a, 'g> {
    units: Vec<(&'a [Term<'g>], Term<'g>)>,
    outputs: Vec<&'a [Term<'g>]>,
}

impl<'g> Layers<'_, 'g> {
    pub fn values(&self, graph: &'g Graph, point: &[Term<'g>]) -> Vec<Term<'g>> {
        self.sums(graph, |row, bias| (graph.inner(row, point) + bias).tanh() - bias.tanh())
    }

    /// The derivative at `point` along `direction`.
    pub fn along(
        &self,
        graph: &'g Graph,
        point: &[Term<'g>],
        direction: &[Term<'g>],
    ) -> Vec<Term<'g>> {
        self.sums(graph, |row, bias| {
            (1.0 - (graph.inner(row, point) + bias).tanh().square()) * graph.inner(row, direction)
        })
    }

    fn sums(
        &self,
        graph: &'g Graph,
        unit: impl Fn(&[Term<'g>], Term<'g>) -> Term<'g>,
    ) -> Vec<Term<'g>> {
        let units: Vec<_> = self.units.iter().map(|&(row, bias)| unit(row, bias)).collect();
        self.outputs.iter().map(|row| graph.inner(row, &units)).collect()
    }
}

/// T, by its rows from the diagonal on.
pub(crate) struct Triangle<'a, 'g>(pub Vec<&'a [Term<'g>]>);

impl<'g> Triangle<'_, 'g> {
    pub fn apply(&self, graph: &'g Graph, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        let rows = self.0.iter().enumerate();
        rows.map(|(i, row)| row[0].exp() * vector[i] + graph.inner(&row[1..], &vector[i + 1..]))
            .collect()
    }

    pub fn solve(&self, graph: &'g Graph, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        let mut solution = vector.to_vec();
        for (i, row) in self.0.iter().enumerate().rev() {
            solution[i] = (solution[i] - graph.inner(&row[1..], &solution[i + 1..])) / row[0].exp();
        }
        solution
    }
}

pub(crate) fn apply<'g>(graph: &'g Graph, matrix: &Matrix, vector: &[Term<'g>]) -> Vec<Term<'g>> {
    (0..matrix.rows()).map(|row| graph.dot(0.0, matrix.row(row), vector)).collect()
}

pub(crate) fn pick<'g>(terms: &[Term<'g>], indices: &[usize]) -> Vec<Term<'g>> {
    indices.iter().map(|&index| terms[index]).collect()
}
