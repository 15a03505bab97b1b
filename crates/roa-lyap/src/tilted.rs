//! A V in coordinates that make a thin, tilted region round.

use crate::Lyapunov;
use roa_expr::{Function, Graph, ShapeError, Term};
use roa_sim::linalg::Matrix;
use roa_sim::{Axis, Domain, Ellipsoid};
use serde::{Deserialize, Serialize};

/// The room around the image of the ranges, which is far more than its rounding.
const SPARE: f64 = 1.01;

/// The coordinates y = U (x - centre).
///
/// U is upper triangular, so back substitution undoes it exactly, and no rounded inverse enters a proof.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "FrameParts")]
pub struct Frame {
    centre: Vec<f64>,
    /// Each row of U, from its diagonal on.
    rows: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrameParts {
    centre: Vec<f64>,
    rows: Vec<Vec<f64>>,
}

impl TryFrom<FrameParts> for Frame {
    type Error = ShapeError;

    fn try_from(FrameParts { centre, rows }: FrameParts) -> Result<Self, ShapeError> {
        let size = centre.len();
        let lengths = rows.iter().map(Vec::len).zip((1..=size).rev());
        if let Some((found, expected)) = lengths.chain([(rows.len(), size)]).find(|(a, b)| a != b) {
            return Err(ShapeError::Length { part: "rows", found, expected });
        }
        let pivots = rows.iter().map(|row| row[0]).filter(|pivot| !pivot.is_normal());
        let entries = rows.iter().flatten().chain(&centre).copied();
        match pivots.chain(entries.filter(|entry| !entry.is_finite())).next() {
            Some(value) => Err(ShapeError::Value { part: "frame", value }),
            None => Ok(Self { centre, rows }),
        }
    }
}

impl Frame {
    /// The frame in which the quadratic of `shape` is |y|².
    pub fn of(shape: &Ellipsoid) -> Option<Self> {
        let root = shape.matrix().cholesky()?.inverse_root();
        let upper = root.transposed_times(shape.matrix());
        let rows = (0..upper.rows()).map(|row| upper.row(row)[row..].to_vec()).collect();
        FrameParts { centre: shape.centre().to_vec(), rows }.try_into().ok()
    }

    /// The state at which y is zero.
    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// U.
    pub fn matrix(&self) -> Matrix {
        let size = self.centre.len();
        Matrix::from_fn(size, size, |i, j| if j < i { 0.0 } else { self.rows[i][j - i] })
    }

    /// The volume in y of a unit volume of states.
    pub fn magnification(&self) -> f64 {
        self.rows.iter().map(|row| row[0].abs()).product()
    }

    /// U times `vector`.
    pub fn stretch<'g>(&self, graph: &'g Graph, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        self.rows.iter().enumerate().map(|(i, row)| graph.dot(0.0, row, &vector[i..])).collect()
    }

    /// The state at `coordinates`.
    pub fn state<'g>(&self, graph: &'g Graph, coordinates: &[Term<'g>]) -> Vec<Term<'g>> {
        let mut offsets = coordinates.to_vec();
        for (i, row) in self.rows.iter().enumerate().rev() {
            offsets[i] = (offsets[i] - graph.dot(0.0, &row[1..], &offsets[i + 1..])) / row[0];
        }
        offsets.into_iter().zip(&self.centre).map(|(offset, &centre)| offset + centre).collect()
    }

    /// The function from a state to its coordinates.
    pub fn forward(&self) -> Function {
        let graph = Graph::new(self.centre.len());
        let states = graph.inputs().into_iter().zip(&self.centre);
        let offsets: Vec<_> = states.map(|(state, &centre)| state - centre).collect();
        graph.function(&self.stretch(&graph, &offsets))
    }

    /// The function from coordinates to their state.
    pub fn backward(&self) -> Function {
        let graph = Graph::new(self.centre.len());
        graph.function(&self.state(&graph, &graph.inputs()))
    }

    /// A box that holds the coordinates of every state of `domain`, unless it overflows.
    pub fn around(&self, domain: &Domain) -> Option<Domain> {
        let sides = domain.axes().iter().zip(&self.centre);
        let far: Vec<f64> =
            sides.map(|(axis, centre)| (axis.high - centre).max(centre - axis.low)).collect();
        let axes = self.rows.iter().enumerate().map(|(i, row)| {
            let reach: f64 = row.iter().zip(&far[i..]).map(|(entry, far)| entry.abs() * far).sum();
            Axis::new(-SPARE * reach, SPARE * reach)
        });
        Domain::new(axes.collect()).ok()
    }

    /// `field` in these coordinates. It is undefined wherever the state is outside `domain`, so a
    /// set on which V is shown to decrease lies within the ranges.
    pub fn field(&self, field: &Function, domain: &Domain) -> Function {
        let graph = Graph::new(self.centre.len());
        let state = self.state(&graph, &graph.inputs());
        let mut rates = self.stretch(&graph, &graph.call(field, &state));
        let squares = state.iter().zip(domain.axes()).map(|(&value, axis)| {
            let (low, high) = (graph.constant(axis.low), graph.constant(axis.high));
            ((value - 0.5 * (low + high)) / (0.5 * (high - low))).square()
        });
        if let Some(farthest) = squares.reduce(Term::max) {
            rates[0] = rates[0] + 0.0 * (1.0 - farthest).sqrt();
        }
        graph.function(&rates)
    }
}

/// A V of a frame's coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Tilted {
    frame: Frame,
    inner: Box<Lyapunov>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    frame: Frame,
    inner: Lyapunov,
}

impl TryFrom<Parts> for Tilted {
    type Error = ShapeError;

    fn try_from(Parts { frame, inner }: Parts) -> Result<Self, ShapeError> {
        Self::new(frame, inner)
    }
}

impl Tilted {
    /// `inner`, as a function of the coordinates of `frame`.
    ///
    /// # Errors
    /// If they differ in their number of states, or `inner` has a frame already.
    pub fn new(frame: Frame, inner: Lyapunov) -> Result<Self, ShapeError> {
        let (found, expected) = (inner.function().inputs(), frame.centre.len());
        if let Lyapunov::Tilted(_) = inner {
            Err(ShapeError::Length { part: "frame", found: 2, expected: 1 })
        } else if found != expected {
            Err(ShapeError::Length { part: "inner", found, expected })
        } else {
            Ok(Self { frame, inner: Box::new(inner) })
        }
    }

    /// The coordinates.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// V as a function of them.
    pub fn inner(&self) -> &Lyapunov {
        &self.inner
    }

    /// The function from a state to V.
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.frame.centre.len());
        let coordinates = graph.call(&self.frame.forward(), &graph.inputs());
        graph.function(&graph.call(&self.inner.function(), &coordinates))
    }
}
