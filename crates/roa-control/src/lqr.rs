//! The linear-quadratic regulator: P solves A'P + PA - P B R⁻¹ B'P + Q = 0, and K = -R⁻¹ B'P.

use crate::Trim;
use roa_math::{Matrix, dot};
use roa_sim::Ellipsoid;

/// Scaled Newton steps on a matrix sign converge in about twenty, unless an eigenvalue is imaginary.
const SIGN_STEPS: usize = 60;
/// A mode that decays at less than this share of the fastest is not stabilised, as far as rounding can tell.
const NEGLIGIBLE: f64 = 1e-7;

/// A linear feedback and a quadratic that it makes decrease, in the user's units.
#[derive(Clone)]
pub(crate) struct Regulator {
    pub gain: Matrix,
    pub shape: Ellipsoid,
    /// The eigenvalues of the closed loop, slowest first.
    pub modes: Vec<(f64, f64)>,
}

impl Regulator {
    /// The regulator whose cost weighs each state's half-range and each input's room alike, so that
    /// it follows any change of units.
    pub fn natural(trim: &Trim) -> Option<Self> {
        Self::new(trim, &trim.domain().scales(), &trim.rooms)
    }

    /// The regulator with Q = I and R = I in the user's units.
    pub fn plain(trim: &Trim) -> Option<Self> {
        let units: Vec<f64> = trim.rooms.iter().map(|&room| f64::from(room > 0.0)).collect();
        Self::new(trim, &vec![1.0; trim.states()], &units)
    }

    /// The regulator for which an offset of each of these sizes costs as much as any other.
    pub fn new(trim: &Trim, states: &[f64], inputs: &[f64]) -> Option<Self> {
        let (size, scales) = (trim.states(), trim.domain().scales());
        let (a, b) = trim.linear(inputs);
        let costs: Vec<f64> = scales.iter().zip(states).map(|(a, b)| (a / b).powi(2)).collect();
        let p = riccati(&a, &b, &Matrix::diagonal(&costs))?;
        let k = b.transposed_times(&p);
        let modes = (&a - &(&b * &k)).eigenvalues()?;
        let fastest = modes.iter().map(|&(re, im)| re.hypot(im)).fold(0.0, f64::max);
        let matrix = Matrix::from_fn(size, size, |i, j| p[(i, j)] / (scales[i] * scales[j]));
        (-modes[0].0 > NEGLIGIBLE * fastest).then_some(Self {
            gain: Matrix::from_fn(inputs.len(), size, |i, j| -inputs[i] * k[(i, j)] / scales[j]),
            shape: Ellipsoid::new(&trim.equilibrium, matrix, 0.0)?,
            modes,
        })
    }

    /// The largest level at which no input saturates and no state leaves its range.
    pub fn linear_level(&self, trim: &Trim) -> f64 {
        let factors = self.shape.matrix().cholesky().expect("an ellipsoid's matrix has factors");
        let levels = trim.rooms.iter().enumerate().map(|(input, room)| {
            let row = self.gain.row(input);
            room * room / dot(row, &factors.solve(row))
        });
        levels.fold(self.shape.level_within(trim.domain()), f64::min)
    }
}

/// The stabilising solution for R = I. The columns of [I; P] span the stable subspace of the
/// Hamiltonian H, which is the null space of sign(H) + I.
fn riccati(a: &Matrix, b: &Matrix, q: &Matrix) -> Option<Matrix> {
    let (size, reach) = (a.rows(), b.times_transposed(b));
    let norm = |matrix: &Matrix| dot(matrix.entries(), matrix.entries()).sqrt();
    // Solving for P / unit gives the blocks of H like sizes, whatever the unit of time.
    let unit = norm(q) / (norm(a) + (norm(q) * norm(&reach)).sqrt());
    let mut sign = Matrix::from_fn(2 * size, 2 * size, |i, j| match (i < size, j < size) {
        (true, true) => a[(i, j)],
        (true, false) => -reach[(i, j - size)] * unit,
        (false, true) => -q[(i - size, j)] / unit,
        (false, false) => -a[(j - size, i - size)],
    });
    let identity = Matrix::identity(2 * size);
    for _ in 0..SIGN_STEPS {
        let inverse = sign.solve(&identity)?;
        let scale = (norm(&inverse) / norm(&sign)).sqrt();
        let next = &sign.scaled(0.5 * scale) + &inverse.scaled(0.5 / scale);
        let settled = norm(&(&next - &sign)) < 1e-12 * norm(&next);
        sign = next;
        if settled {
            break;
        }
    }
    let shifted = &sign + &identity;
    let half = |first| Matrix::from_fn(2 * size, size, |i, j| shifted[(i, first + j)]);
    let (left, right) = (half(0), half(size));
    let p = right.transposed_times(&right).solve(&right.transposed_times(&left))?;
    Some(p.symmetrised().scaled(-unit))
}
