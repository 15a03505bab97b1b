//! Bounds how fast the flow contracts on balls around the centre, from the Jacobian alone.
//!
//! With d = x - centre = Lu = Wy, L makes q close to |u|² and W makes the symmetric part M of
//! W'P Df W close to -I at the centre. If M ≤ -θ(s) I wherever |u| ≤ s, the mean value theorem
//! gives q'/2 ≤ |y| (|W'P f(centre)| - |y| Θ), where Θ is the mean of θ along the way to u.

use roa_expr::{Function, Quadratic};

use crate::Bound;
use crate::form::{Forms, Shape};
use crate::interval::{Interval, down, up};
use crate::lanes::{LANES, Lanes, lanes, vectorised};
use crate::matrix::{Rounded, SUMMING, frobenius, largest_eigenvalue, norm, whitening};
use crate::period::PERIOD_DOUBT;
use crate::program::Program;

/// The first scan divides the radius by this from lane to lane.
const SCAN_RATIO: f64 = 4.0;
/// Two scans reach 10⁻¹⁹ of the ranges, below the spacing of floats.
const SCANS: usize = 2;
/// Shells within the radius of contraction. Each counts at its worst margin, which costs 2%.
const SHELLS: usize = 24;
/// Passes over the shells. The mean margin is mostly spent by twice the radius of contraction.
const PASSES: usize = 6;

/// Bounds the margin θ on ellipsoids, one radius in each lane.
pub(crate) struct Contraction<'a> {
    centre: &'a [f64],
    bounds: &'a [Bound],
    /// L, W and W'P.
    pub axes: Vec<f64>,
    right: Vec<f64>,
    left: Rounded,
    program: Program,
    /// The registers of f and of its derivative along a direction.
    outputs: Vec<usize>,
    forms: Forms,
}

impl<'a> Contraction<'a> {
    pub fn new(field: &Function, bounds: &'a [Bound], quadratic: &'a Quadratic) -> Self {
        let n = bounds.len();
        let p = Rounded::symmetric(&quadratic.matrix, n);
        let tangent = field.tangent();
        let mut probes = Vec::new();
        for axis in 0..n {
            probes.extend(
                quadratic.centre.iter().copied().chain((0..n).map(|i| f64::from(i == axis))),
            );
        }
        let rates = tangent.values(&probes);
        let negated: Vec<f64> = (0..n * n).map(|at| -rates[at % n * 2 * n + n + at / n]).collect();
        let right = whitening(&p.times_transposed(&negated, n).value, n);

        let mut program = Program::new(2 * n, 0.0);
        let outputs = program.append(&tangent, &(0..2 * n).collect::<Vec<_>>());
        Self {
            centre: &quadratic.centre,
            bounds,
            axes: whitening(&p.value, n),
            left: p.times_transposed(&right, n),
            right,
            forms: program.forms(n, Shape::Ball),
            program,
            outputs,
        }
    }

    /// Encloses f, and Df times one column of W, on the ellipsoids of the given radii.
    fn enclose(&mut self, radii: Lanes, column: usize) {
        let n = self.centre.len();
        for (axis, bound) in self.bounds.iter().enumerate() {
            for (slope, &entry) in
                self.forms.slopes_mut(axis).iter_mut().zip(&self.axes[axis * n..])
            {
                *slope = radii * entry;
            }
            let doubt = if bound.periodic { 2.0 * PERIOD_DOUBT } else { 0.0 };
            let direction = self.right[axis * n + column];
            let offset = frobenius(self.forms.slopes(axis));
            self.forms.set(axis, Lanes::splat(self.centre[axis]), offset * doubt);
            self.forms.set(
                n + axis,
                Lanes::splat(direction),
                Lanes::splat(direction.abs() * doubt),
            );
        }
        self.program.run(0..self.program.position(), &mut self.forms);
    }

    /// One row of W'P times the forms in `registers`: its centre, its rest and then its slopes.
    #[inline(always)]
    fn project(&self, row: usize, registers: &[usize], parts: &mut [Lanes]) {
        parts.fill(Lanes::ZERO);
        for (at, &register) in (row * registers.len()..).zip(registers) {
            let (weight, form) = (self.left.value[at], &self.forms.forms[register]);
            parts[0] = parts[0].plus_scaled(weight, form.centre);
            parts[1] = parts[1].plus_scaled(weight.abs(), form.rest);
            parts[1] = parts[1].plus_scaled(self.left.error[at], form.size());
            for (part, &slope) in parts[2..].iter_mut().zip(self.forms.slopes(register)) {
                *part = part.plus_scaled(weight, slope);
            }
        }
    }

    /// A bound on |W'P f(centre)|.
    pub fn residual(&mut self) -> f64 {
        let n = self.centre.len();
        self.enclose(Lanes::ZERO, 0);
        let mut parts = vec![Lanes::ZERO; n + 2];
        let rows = (0..n).map(|row| {
            self.project(row, &self.outputs[..n], &mut parts);
            parts[0].abs() + parts[1] + frobenius(&parts[2..])
        });
        frobenius(&rows.collect::<Vec<_>>()).0[0]
    }

    /// A bound on q / |y|².
    pub fn stretch(&self) -> f64 {
        let n = self.centre.len();
        self.left.times_transposed(&self.right, n).norm_after(0.0, n)
    }

    /// Whether rounding cannot tell f(centre) from zero.
    pub fn may_be_at_rest(&mut self) -> bool {
        self.enclose(Lanes::ZERO, 0);
        let mut rates = self.outputs[..self.centre.len()].iter();
        rates.all(|&rate| self.forms.forms[rate].range(0).abs().low == 0.0)
    }

    /// θ for each radius, or NaN.
    fn margins(&mut self, radii: Lanes) -> Lanes {
        let n = self.centre.len();
        let (mut centre, mut rest) = (vec![Lanes::ZERO; n * n], vec![Lanes::ZERO; n * n]);
        // The matrices M_k that multiply each symbol, side by side: |Σ ε_k M_k| is at most their norm.
        let mut slopes = vec![Lanes::ZERO; n * n * n];
        let mut parts = vec![Lanes::ZERO; n + 2];
        let mut poison = Lanes::ZERO;
        for column in 0..n {
            self.enclose(radii, column);
            vectorised!(for row in 0..n {
                poison += self.forms.forms[self.outputs[row]].rest * 0.0;
                self.project(row, &self.outputs[n..], &mut parts);
                for at in [row * n + column, column * n + row] {
                    centre[at] += parts[0] * 0.5;
                    rest[at] += parts[1] * 0.5;
                    for (slope, &part) in slopes[at * n..].iter_mut().zip(&parts[2..]) {
                        *slope += part * 0.5;
                    }
                }
            });
        }
        // The worst case of a diagonal entry is simply its upper end.
        for at in (0..n * n).step_by(n + 1) {
            centre[at] += std::mem::take(&mut rest[at]);
        }
        let (steady, varying) = (largest_eigenvalue(&centre, n), norm(&slopes, n) + norm(&rest, n));
        -(steady + varying + (steady.abs() + varying) * SUMMING + poison)
    }

    /// Roughly the largest radius up to `reach` with a positive margin.
    fn radius(&mut self, reach: f64) -> Option<f64> {
        let mut last_good = |radii: Lanes| {
            let margins = self.margins(radii);
            (0..LANES).filter(|&i| margins.0[i] > 0.0).map(|i| radii.0[i]).reduce(f64::max)
        };
        // Division keeps this the same on every machine, which `powi` does not promise.
        let mut radii = std::iter::successors(Some(reach), |radius| Some(radius / SCAN_RATIO));
        let coarse = (0..SCANS).find_map(|_| last_good(lanes!(|i| radii.next().unwrap_or(0.0))))?;
        let finer = lanes!(|i| coarse * (1.0 + (SCAN_RATIO - 1.0) * i as f64 / LANES as f64));
        Some(last_good(finer)?.min(reach))
    }

    /// Two radii between which the integral of θ exceeds `needed`. The flow contracts on the ball
    /// that is `room` times the first.
    pub fn shells(&mut self, needed: f64, reach: f64, room: f64) -> Option<(f64, f64)> {
        let step = self.radius(reach)? / SHELLS as f64;
        let (mut inner, mut radius, mut integral) = (None, 0.0, 0.0);
        for pass in 0..PASSES {
            let radii = lanes!(|i| step * (pass * LANES + i + 1) as f64);
            for (next, margin) in radii.0.into_iter().zip(self.margins(radii).0) {
                // The whole of the inner ball lies in the first shell.
                let first = *inner.get_or_insert(up(needed / margin));
                if radius == 0.0 && !(margin > 0.0 && up(first * room) * room < next) {
                    return None;
                }
                let gain = (Interval::point(next) - Interval::point(radius)) * margin;
                let after = down(integral + gain.low);
                if !(after > needed) || radius >= reach {
                    let left =
                        if margin < 0.0 { down(down(integral - needed) / -margin) } else { 0.0 };
                    let outer = down(radius + left).min(next);
                    return (outer > first * room).then_some((first, outer));
                }
                (radius, integral) = (next, after);
            }
        }
        inner.map(|inner| (inner, radius))
    }
}
