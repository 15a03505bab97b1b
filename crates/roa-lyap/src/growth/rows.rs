//! The rows of a least-squares problem in a basis's weights, worked out several states at a time.

use super::basis::Basis;
use roa_expr::math::sin_cos;
use std::f64::consts::PI;

/// States at a time: two AVX2 registers, and few enough for the terms to stay in the first-level cache.
const WIDTH: usize = 8;

type Lanes = [f64; WIDTH];

/// Values, and their derivatives along the directions.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Dual {
    value: Lanes,
    slope: Lanes,
}

impl Dual {
    const ONE: Self = Self { value: [1.0; WIDTH], slope: [0.0; WIDTH] };

    #[inline(always)]
    fn times(mut self, other: &Self) -> Self {
        for lane in 0..WIDTH {
            let crossed = self.value[lane] * other.slope[lane];
            self.slope[lane] = self.slope[lane].mul_add(other.value[lane], crossed);
            self.value[lane] *= other.value[lane];
        }
        self
    }
}

pub(super) struct Rows<'a> {
    basis: &'a Basis,
    /// The states that wait for their rows, each with its direction.
    waiting: Vec<Dual>,
    count: usize,
    factors: Vec<Dual>,
    /// The first is the constant. Its slope is the share, which the product rule hands on to every term.
    terms: Vec<Dual>,
    entries: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub fn new(basis: &'a Basis) -> Self {
        let dimension = basis.window.dimension();
        Self {
            basis,
            waiting: vec![Dual::ONE; dimension],
            count: 0,
            factors: vec![Dual::ONE; dimension * (basis.degree + 1)],
            terms: vec![Dual::ONE; basis.recipe.len()],
            entries: Vec::new(),
        }
    }

    /// Adds the derivative by each weight of `share * V + grad V . direction` at `state`.
    pub fn push(&mut self, state: &[f64], share: f64, direction: &[f64]) {
        for ((waiting, value), slope) in self.waiting.iter_mut().zip(state).zip(direction) {
            (waiting.value[self.count], waiting.slope[self.count]) = (*value, *slope);
        }
        self.terms[0].slope[self.count] = share;
        self.count += 1;
        if self.count == WIDTH {
            self.flush();
        }
    }

    /// The rows since the last [`Self::clear`], one after another.
    pub fn entries(&mut self) -> &[f64] {
        if self.count > 0 {
            self.flush();
        }
        &self.entries
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.entries.clear();
    }

    fn flush(&mut self) {
        roa_math::vectorised(
            #[inline(always)]
            || {
                self.fill_factors();
                for (index, &(parent, factor)) in self.basis.recipe.iter().enumerate().skip(1) {
                    self.terms[index] = self.terms[parent].times(&self.factors[factor]);
                }
                self.write_rows();
            },
        );
        self.count = 0;
    }

    /// Each axis's Chebyshev polynomials, or its waves if it is periodic.
    #[inline(always)]
    fn fill_factors(&mut self) {
        let all_factors = self.factors.chunks_exact_mut(self.basis.degree + 1);
        for ((axis, state), factors) in
            self.basis.window.axes().iter().zip(&self.waiting).zip(all_factors)
        {
            let (mut u, middle, unit) = (*state, axis.middle(), 2.0 / axis.width());
            for lane in 0..WIDTH {
                (u.value[lane], u.slope[lane]) =
                    ((u.value[lane] - middle) * unit, u.slope[lane] * unit);
            }
            if axis.periodic {
                for (index, pair) in factors[1..].chunks_mut(2).enumerate() {
                    let (frequency, mut waves) = (PI * (index + 1) as f64, [u; 2]);
                    for lane in 0..WIDTH {
                        let (sin, cos) = sin_cos(frequency * u.value[lane]);
                        let speed = frequency * u.slope[lane];
                        (waves[0].value[lane], waves[0].slope[lane]) = (sin, speed * cos);
                        (waves[1].value[lane], waves[1].slope[lane]) = (cos, -speed * sin);
                    }
                    pair.copy_from_slice(&waves[..pair.len()]);
                }
            } else {
                factors[1] = u;
                for k in 2..factors.len() {
                    let (mut next, before) = (factors[k - 1].times(&u), &factors[k - 2]);
                    for lane in 0..WIDTH {
                        next.value[lane] = next.value[lane].mul_add(2.0, -before.value[lane]);
                        next.slope[lane] = next.slope[lane].mul_add(2.0, -before.slope[lane]);
                    }
                    factors[k] = next;
                }
            }
        }
    }

    #[inline(always)]
    fn write_rows(&mut self) {
        let (anchored, free) = self.terms.split_at(self.basis.anchors.len());
        let first = self.entries.len();
        for lane in 0..self.count.min(WIDTH) {
            self.entries.extend(free.iter().map(|term| term.slope[lane]));
        }
        for (lane, row) in (0..WIDTH).zip(self.entries[first..].chunks_exact_mut(free.len())) {
            for (term, anchor) in anchored.iter().zip(&self.basis.anchors) {
                roa_math::add_scaled(row, term.slope[lane], anchor);
            }
        }
    }
}
