//! Tight forms of a Chebyshev series and its gradient, from its Taylor expansion on each box.

use std::collections::BTreeMap;

use roa_expr::Series;

use crate::form::Forms;
use crate::lanes::{Lanes, vectorised};

/// Above this total degree the monomials cancel so much that the general method is better.
const MAX_DEGREE: usize = 28;
/// Above this many monomials a sparse series is quicker by the general method.
const MAX_MONOMIALS: usize = 20_000;
/// A half-width is raised to this, so that dividing by it is safe on a face.
const LEAST_RADIUS: f64 = 1.0 / (1u64 << 60) as f64;
/// The error bound is taken no nearer the centre than this, where a rounding exceeds the above.
const LEAST_REACH: f64 = 0.01;

/// The weights of T₀, T₁ and T₂ in each low power. With the higher T's they add up to one, so
/// what the symbols take from a monomial leaves less for the remainder.
const SHARES: [[f64; 3]; 5] =
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 0.75, 0.0], [0.375, 0.0, 0.5]];

/// Each monomial's coefficient, and the sum of the absolute values that went into it.
type Monomials = BTreeMap<Vec<u8>, (f64, f64)>;

/// A series as monomials in u = (x - centre) / scale.
pub(crate) struct Polynomial {
    centre: Vec<f64>,
    scales: Vec<f64>,
    coefficients: Vec<f64>,
    /// For each axis, Horner's steps: the first monomial gains the shift times the second.
    shifts: Vec<Vec<(u32, u32)>>,
    /// For each monomial after the constant, an earlier one and the axis that multiplies it.
    parents: Vec<(usize, usize)>,
    /// The value and then each partial derivative.
    readings: Vec<Reading>,
    /// A polynomial in the largest |u| that bounds the rounding error of the value. Its
    /// derivative bounds that of each partial derivative.
    error: Vec<f64>,
}

/// The weighted monomials that make up each part of one form.
struct Reading {
    /// The centre, and then the slope of each symbol.
    parts: Vec<Vec<(f64, usize)>>,
    /// These count by their absolute values.
    rest: Vec<(f64, usize)>,
}

impl Polynomial {
    /// None if the series is periodic or too large.
    pub fn new(series: &Series) -> Option<Self> {
        let states = series.centre.len();
        let degree = series.degrees.iter().map(|powers| total(powers)).max()?;
        if degree > MAX_DEGREE || series.periodic.contains(&true) {
            return None;
        }
        let mut monomials = Monomials::new();
        for (degrees, &coefficient) in series.degrees.iter().zip(&series.coefficients) {
            let entry = monomials.entry(degrees.clone()).or_default();
            *entry = (entry.0 + coefficient, entry.1 + coefficient.abs());
        }
        let repeats = series.degrees.len() - monomials.len();
        for axis in 0..states {
            monomials = expand(&monomials, axis, degree)?;
        }

        let roundings = repeats + states * (3 * degree + states + 4) + 6 * degree + 8;
        let mut error = vec![0.0; degree + 1];
        for (powers, (_, size)) in &monomials {
            error[total(powers)] += roundings as f64 * f64::EPSILON * size;
        }
        let powers: Vec<&[u8]> = monomials.keys().map(Vec::as_slice).collect();
        let parents = (1..powers.len()).map(|index| {
            let axis = powers[index].iter().rposition(|&power| power > 0).unwrap_or(0);
            (below(&powers, index, axis), axis)
        });
        let axes = std::iter::once(None).chain((0..states).map(Some));
        Some(Self {
            centre: series.centre.clone(),
            scales: series.scales.clone(),
            coefficients: monomials.values().map(|entry| entry.0).collect(),
            shifts: (0..states).map(|axis| horner_steps(&powers, axis, degree)).collect(),
            parents: parents.collect(),
            readings: axes.map(|axis| Reading::new(&powers, axis)).collect(),
            error,
        })
    }

    /// Writes the value and the gradient on the boxes `middle ± radius` to the `targets`.
    pub fn enclose(
        &self,
        (middle, radius): (&[Lanes], &[Lanes]),
        scratch: &mut Vec<Lanes>,
        forms: &mut Forms,
        targets: &[usize],
    ) {
        let count = self.coefficients.len();
        scratch.resize(2 * count + middle.len(), Lanes::ZERO);
        let (taylor, rest) = scratch.split_at_mut(count);
        let (factors, widths) = rest.split_at_mut(count);
        vectorised!({
            for (slot, &coefficient) in taylor.iter_mut().zip(&self.coefficients) {
                *slot = Lanes::splat(coefficient);
            }
            let mut reach = Lanes::splat(LEAST_REACH);
            for (axis, steps) in self.shifts.iter().enumerate() {
                let shift = (middle[axis] - self.centre[axis]) / self.scales[axis];
                widths[axis] =
                    (radius[axis] / self.scales[axis]).raised_to(Lanes::splat(LEAST_RADIUS));
                reach = reach.raised_to(shift.abs() + widths[axis]);
                for &(to, from) in steps {
                    taylor[to as usize] = taylor[to as usize].plus(shift, taylor[from as usize]);
                }
            }
            factors[0] = Lanes::splat(1.0);
            for (index, &(parent, axis)) in (1..).zip(&self.parents) {
                factors[index] = factors[parent] * widths[axis];
                taylor[index] = taylor[index] * factors[index];
            }
            let (mut error, mut slope_error) = (Lanes::ZERO, Lanes::ZERO);
            for &coefficient in self.error.iter().rev() {
                slope_error = error.plus(slope_error, reach);
                error = Lanes::splat(coefficient).plus(error, reach);
            }
            for (index, (reading, &target)) in self.readings.iter().zip(targets).enumerate() {
                let (unit, error) = match index.checked_sub(1) {
                    None => (Lanes::splat(1.0), error),
                    Some(axis) => {
                        let scale = self.scales[axis];
                        (Lanes::splat(1.0) / (widths[axis] * scale), slope_error / scale)
                    }
                };
                reading.write(taylor, unit, error, forms, target);
            }
        })
    }
}

impl Reading {
    /// The value, or the derivative along `axis`.
    fn new(monomials: &[&[u8]], axis: Option<usize>) -> Self {
        let axes = monomials[0].len();
        let mut symbols = vec![Vec::new()];
        symbols.extend((0..axes).map(|i| vec![i]));
        symbols.extend((0..axes).flat_map(|i| (0..=i).map(move |j| vec![i, j])));

        let (mut parts, mut rest) = (vec![Vec::new(); symbols.len()], Vec::new());
        for (index, powers) in monomials.iter().enumerate() {
            let (mut powers, mut weight) = (powers.to_vec(), 1.0);
            if let Some(axis) = axis {
                let Some(lower) = powers[axis].checked_sub(1) else { continue };
                (weight, powers[axis]) = (powers[axis].into(), lower);
            }
            let mut left = 1.0;
            if total(&powers) < SHARES.len() {
                for (part, symbol) in parts.iter_mut().zip(&symbols) {
                    let degree = |axis| symbol.iter().filter(|&&own| own == axis).count();
                    let shares = (0..axes).map(|i| SHARES[usize::from(powers[i])][degree(i)]);
                    let share: f64 = shares.product();
                    part.extend((share > 0.0).then_some((weight * share, index)));
                    left -= share;
                }
            }
            rest.extend((left > 0.0).then_some((weight * left, index)));
        }
        Self { parts, rest }
    }

    #[inline(always)]
    fn write(&self, taylor: &[Lanes], unit: Lanes, error: Lanes, forms: &mut Forms, target: usize) {
        let (mut centre, mut rest) = (Lanes::ZERO, Lanes::ZERO);
        for (part, terms) in self.parts.iter().enumerate() {
            let mut sum = Lanes::ZERO;
            for &(weight, index) in terms {
                sum = sum.plus_scaled(weight, taylor[index]);
            }
            match part.checked_sub(1) {
                None => centre = sum * unit,
                Some(symbol) => forms.slopes_mut(target)[symbol] = sum * unit,
            }
        }
        for &(weight, index) in &self.rest {
            rest = rest.plus_scaled(weight, taylor[index].abs());
        }
        let summing = 1.0 + f64::EPSILON * taylor.len() as f64;
        forms.set(target, centre, error.plus(rest * summing, unit));
    }
}

fn total(powers: &[u8]) -> usize {
    powers.iter().map(|&power| usize::from(power)).sum()
}

/// The monomial with one power less on `axis`. Every such monomial is in the sorted list.
fn below(monomials: &[&[u8]], index: usize, axis: usize) -> usize {
    let mut powers = monomials[index].to_vec();
    powers[axis] -= 1;
    monomials.partition_point(|other| **other < *powers)
}

/// Rewrites Chebyshev polynomials on one axis as powers, listing all lower powers too.
fn expand(terms: &Monomials, axis: usize, degree: usize) -> Option<Monomials> {
    // These integers are below 2^53, and so exact.
    let mut chebyshev = vec![vec![1.0], vec![0.0, 1.0]];
    for k in 2..=degree {
        let mut next = vec![0.0];
        next.extend(chebyshev[k - 1].iter().map(|c| 2.0 * c));
        next.iter_mut().zip(&chebyshev[k - 2]).for_each(|(next, c)| *next -= c);
        chebyshev.push(next);
    }
    let mut expanded = Monomials::new();
    for (degrees, &(coefficient, size)) in terms {
        for (power, weight) in (0..).zip(&chebyshev[usize::from(degrees[axis])]) {
            let mut powers = degrees.clone();
            powers[axis] = power;
            let entry = expanded.entry(powers).or_default();
            *entry = (entry.0 + weight * coefficient, entry.1 + f64::abs(*weight) * size);
        }
        if expanded.len() > MAX_MONOMIALS {
            return None;
        }
    }
    Some(expanded)
}

/// Repeated synthetic division along `axis`, ordered so that neighbouring steps are independent.
fn horner_steps(monomials: &[&[u8]], axis: usize, degree: usize) -> Vec<(u32, u32)> {
    let mut by_power = vec![Vec::new(); degree + 1];
    for (index, powers) in monomials.iter().enumerate().filter(|(_, powers)| powers[axis] > 0) {
        by_power[usize::from(powers[axis])]
            .push((below(monomials, index, axis) as u32, index as u32));
    }
    (1..=degree).rev().flat_map(|lowest| by_power[lowest..].concat()).collect()
}
