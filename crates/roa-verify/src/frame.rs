//! A change of coordinates with an exact inverse, so that a proof in them is a proof for the states.

use crate::Bend;
use roa_expr::{Function, Graph, ShapeError, Term};
use roa_math::Matrix;
use roa_sim::{Axis, Domain, Ellipsoid, Plant};
use serde::{Deserialize, Serialize};

/// The room around the image of the ranges, which is far more than its rounding.
const SPARE: f64 = 1.01;

/// The coordinates y for which x = centre + U⁻¹ φ(y), where φ is a chain of bends.
///
/// U is upper triangular, so back substitution undoes it, and no rounded inverse enters a proof.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Frame {
    centre: Vec<f64>,
    /// Each row of U, from its diagonal on.
    rows: Vec<Vec<f64>>,
    bends: Vec<Bend>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    centre: Vec<f64>,
    rows: Vec<Vec<f64>>,
    bends: Vec<Bend>,
}

impl TryFrom<Parts> for Frame {
    type Error = ShapeError;

    fn try_from(Parts { centre, rows, bends }: Parts) -> Result<Self, ShapeError> {
        let size = centre.len();
        let lengths = rows.iter().map(Vec::len).zip((1..=size).rev());
        if let Some((found, expected)) = lengths.chain([(rows.len(), size)]).find(|(a, b)| a != b) {
            return Err(ShapeError::Length { part: "rows", found, expected });
        }
        bends.iter().try_for_each(|bend| bend.validate(size))?;
        let pivots = rows.iter().map(|row| row[0]).filter(|pivot| !pivot.is_normal());
        let entries = rows.iter().flatten().chain(&centre).copied();
        match pivots.chain(entries.filter(|entry| !entry.is_finite())).next() {
            Some(value) => Err(ShapeError::Value { part: "frame", value }),
            None => Ok(Self { centre, rows, bends }),
        }
    }
}

impl Frame {
    /// The frame whose U is the upper triangle of `matrix`.
    ///
    /// # Errors
    /// If the parts do not fit together, or U is singular.
    pub fn new(centre: &[f64], matrix: &Matrix, bends: Vec<Bend>) -> Result<Self, ShapeError> {
        let row = |row| matrix.row(row).iter().skip(row).copied().collect();
        Parts { centre: centre.to_vec(), rows: (0..matrix.rows()).map(row).collect(), bends }
            .try_into()
    }

    /// The straight frame in which the quadratic of `shape` is |y|².
    pub fn of(shape: &Ellipsoid) -> Option<Self> {
        let root = shape.matrix().cholesky()?.inverse_root();
        Self::new(shape.centre(), &root.transposed_times(shape.matrix()), Vec::new()).ok()
    }

    /// The state at which y is zero.
    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// U, unless there are bends.
    pub fn matrix(&self) -> Option<Matrix> {
        let entry = |i: usize, j: usize| if j < i { 0.0 } else { self.rows[i][j - i] };
        self.bends.is_empty().then(|| Matrix::from_fn(self.rows.len(), self.rows.len(), entry))
    }

    /// The volume in y of a unit volume of states.
    pub fn magnification(&self) -> f64 {
        self.rows.iter().map(|row| row[0].abs()).product()
    }

    /// The function from a state to its coordinates.
    pub fn forward(&self) -> Function {
        let graph = Graph::new(self.centre.len());
        let states = graph.inputs().into_iter().zip(&self.centre);
        let offsets: Vec<_> = states.map(|(state, &centre)| state - centre).collect();
        let unbent = self.bends.iter().rev().fold(self.stretch(&graph, &offsets), |point, bend| {
            less(&point, graph.call(&bend.function(point.len()), &point))
        });
        graph.function(&unbent)
    }

    /// The function from coordinates to their state.
    pub fn backward(&self) -> Function {
        let graph = Graph::new(self.centre.len());
        graph.function(&self.state(&graph).0)
    }

    /// A box that holds the coordinates of every state of `domain`, unless it overflows.
    pub fn around(&self, domain: &Domain) -> Option<Domain> {
        let sides = domain.axes().iter().zip(&self.centre);
        let far: Vec<f64> =
            sides.map(|(axis, centre)| (axis.high - centre).max(centre - axis.low)).collect();
        let reach = |(i, row): (usize, &Vec<f64>)| {
            row.iter().zip(&far[i..]).map(|(entry, far)| entry.abs() * far).sum()
        };
        let mut reaches: Vec<f64> = self.rows.iter().enumerate().map(reach).collect();
        self.bends.iter().flat_map(Bend::bounds).for_each(|(place, most)| reaches[place] += most);
        Domain::new(reaches.iter().map(|reach| Axis::new(-SPARE * reach, SPARE * reach)).collect())
            .ok()
    }

    /// `plant` in these coordinates, on a box around its ranges. The ranges become constraints.
    ///
    /// There is none if its rates are code, if it has inputs, or if that box overflows.
    pub fn plant(&self, plant: &Plant) -> Option<Plant> {
        let field = plant.equations().filter(|_| plant.inputs() == 0)?;
        let graph = Graph::new(self.centre.len());
        let (state, passed) = self.state(&graph);
        let mut rates = self.stretch(&graph, &graph.call(field, &state));
        for (bend, point) in self.bends.iter().zip(passed).rev() {
            rates = less(&rates, graph.call_tangent(&bend.function(point.len()), &point, &rates).1);
        }
        let ranges = state.iter().zip(plant.domain().axes()).map(|(&value, axis)| {
            let (low, high) = (graph.constant(axis.low), graph.constant(axis.high));
            ((value - 0.5 * (low + high)) / (0.5 * (high - low))).square() - 1.0
        });
        let own = plant.constraints().into_iter().flat_map(|own| graph.call(own, &state));
        let constraints = graph.function(&ranges.chain(own).collect::<Vec<_>>());
        let moved = Plant::of_equations(self.around(plant.domain())?, graph.function(&rates));
        Some(moved.subject_to(&constraints))
    }

    /// U times `vector`.
    fn stretch<'g>(&self, graph: &'g Graph, vector: &[Term<'g>]) -> Vec<Term<'g>> {
        self.rows.iter().enumerate().map(|(i, row)| graph.dot(0.0, row, &vector[i..])).collect()
    }

    /// The state whose coordinates are the inputs of `graph`, and the point that each bend was given.
    fn state<'g>(&self, graph: &'g Graph) -> (Vec<Term<'g>>, Vec<Vec<Term<'g>>>) {
        let (mut point, mut passed) = (graph.inputs(), Vec::new());
        for bend in &self.bends {
            let shifts = graph.call(&bend.function(point.len()), &point);
            let bent = point.iter().zip(shifts).map(|(&part, shift)| part + shift).collect();
            passed.push(std::mem::replace(&mut point, bent));
        }
        for (i, row) in self.rows.iter().enumerate().rev() {
            point[i] = (point[i] - graph.dot(0.0, &row[1..], &point[i + 1..])) / row[0];
        }
        (
            point.into_iter().zip(&self.centre).map(|(offset, &centre)| offset + centre).collect(),
            passed,
        )
    }
}

fn less<'g>(vector: &[Term<'g>], shifts: Vec<Term<'g>>) -> Vec<Term<'g>> {
    vector.iter().zip(shifts).map(|(&part, shift)| part - shift).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bent() -> Frame {
        let bend = |reads, shifts| Bend {
            reads: vec![reads],
            shifts: vec![shifts],
            units: vec![vec![1.5, 0.3], vec![-0.7, 0.9]],
            outputs: vec![vec![8.0, -3.0]],
        };
        let matrix = Matrix::new(2, 2, vec![3.0, -2.0, 0.0, 0.5]);
        Frame::new(&[0.2, -0.1], &matrix, vec![bend(0, 1), bend(1, 0)]).unwrap()
    }

    #[test]
    fn the_field_is_the_motion_of_the_coordinates_and_ends_at_the_ranges() {
        let (frame, graph) = (bent(), Graph::new(2));
        let [x, y] = graph.inputs()[..] else { unreachable!() };
        let field = graph.function(&[x * y - y, x.sin()]);
        let domain = Domain::from_ranges(&[[-1.0, 2.0], [-0.5, 0.5]]).unwrap();
        let moved = frame.plant(&Plant::of_equations(domain.clone(), field.clone())).unwrap();
        let around = moved.domain();
        let wider = Domain::from_ranges(&[[-1.5, 2.5], [-0.7, 0.7]]).unwrap();
        for state in wider.quasi_random(200, 0).chunks(2) {
            let (point, rate) = (frame.forward().values(state), field.values(state));
            let after =
                |time: f64| frame.forward().values(&[0, 1].map(|i| state[i] + time * rate[i]));
            let (back, motion) =
                (frame.backward().values(&point), roa_sim::Field::rates(&moved, &point));
            assert_eq!(motion[0].is_finite(), domain.contains(state));
            for i in (0..2).filter(|_| domain.contains(state)) {
                assert!(around.contains(&point) && (back[i] - state[i]).abs() < 1e-10);
                let expected = (after(1e-7)[i] - after(-1e-7)[i]) / 2e-7;
                assert!((motion[i] - expected).abs() < 1e-5 * (1.0 + expected.abs()));
            }
        }
    }

    #[test]
    fn a_bend_that_shifts_what_it_reads_is_refused() {
        let Frame { centre, rows, mut bends } = bent();
        bends[0].shifts[0] = 0;
        assert!(Frame::try_from(Parts { centre, rows, bends }).is_err());
    }
}
