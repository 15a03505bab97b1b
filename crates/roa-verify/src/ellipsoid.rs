//! The core: the ellipsoids of q = d'Pd on which q decreases, in the notation of `contraction`.

use roa_expr::{Function, Quadratic};

use crate::contraction::Contraction;
use crate::interval::{Interval, down, up};
use crate::matrix::{Rounded, SUMMING};
use crate::{Bound, Reason};

/// An equilibrium within this share of each range counts as being at the centre. Newton's method
/// comes far closer.
const NEAR: f64 = 1e-6;

/// An ellipsoid that is invariant, and whose states all converge to one equilibrium.
pub(crate) struct Core {
    /// q decreases wherever it is between `inner` and `level`.
    pub inner: f64,
    pub level: f64,
    /// On each axis, (x - centre)² is at most q times this.
    extents: Vec<f64>,
    pub quadratic: Quadratic,
}

impl Core {
    /// `bounds` say how far to look, and on which axes the field's period is in doubt.
    pub fn new(field: &Function, bounds: &[Bound], quadratic: &Quadratic) -> Result<Self, Reason> {
        let n = bounds.len();
        let mut contraction = Contraction::new(field, bounds, quadratic);
        let p = Rounded::symmetric(&quadratic.matrix, n);
        let axes = &contraction.axes;
        // q lies between these multiples of |u|².
        let skew = p.times_transposed(axes, n).times_transposed(axes, n).norm_after(1.0, n);
        let (least, most) = (down(1.0 - skew), up(1.0 + skew));
        if !(least > 0.5) {
            return Err(Reason::NoCore);
        }
        let extents: Vec<f64> = (axes.chunks(n))
            .map(|row| up(row.iter().map(|x| x * x).sum::<f64>() * (1.0 + SUMMING)) / least)
            .map(up)
            .collect();

        // q ≤ stretch |y|², so q decreases where the integral of θ up to |u| exceeds `needed`.
        let stretch = contraction.stretch();
        let needed = up(contraction.residual() * up(up(stretch / least).sqrt()));
        let reach = enclosing_radius(bounds, quadratic);
        let (inner, outer) =
            contraction.shells(needed, reach, most / least).ok_or(Reason::NoCore)?;
        let (inner, level) = (up(up(inner * inner) * most), down(down(outer * outer) * least));
        let near = (bounds.iter().zip(&extents))
            .all(|(bound, extent)| (inner * extent).sqrt() <= NEAR * (bound.high - bound.low));
        if !(inner < level && (near || contraction.may_be_at_rest())) {
            return Err(Reason::NoCore);
        }
        Ok(Self { inner, level, extents, quadratic: quadratic.clone() })
    }

    /// A lower bound on q where the state `axis` is `value`.
    pub fn least_at(&self, axis: usize, value: f64) -> f64 {
        let offset = Interval::point(value) - Interval::point(self.quadratic.centre[axis]);
        down(offset.square().low / self.extents[axis])
    }

    /// Roughly how far the core reaches from its centre along `axis`.
    pub fn reach(&self, axis: usize) -> f64 {
        (self.level * self.extents[axis]).sqrt()
    }
}

/// Roughly a radius whose ellipsoid holds all of the ranges.
fn enclosing_radius(bounds: &[Bound], quadratic: &Quadratic) -> f64 {
    let n = bounds.len();
    let far =
        |i: usize| (bounds[i].high - quadratic.centre[i]).max(quadratic.centre[i] - bounds[i].low);
    let corner: f64 =
        (0..n * n).map(|at| quadratic.matrix[at].abs() * far(at / n) * far(at % n)).sum();
    1.01 * corner.sqrt()
}
