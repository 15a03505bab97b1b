//! Boxes, as exact dyadic parts of the ranges.

use crate::Bound;
use crate::claim::MAX_BOX_STATES;

const WHOLE: f64 = (1u64 << 32) as f64;

/// One end of one state's range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Face {
    pub axis: u8,
    pub upper: bool,
}

/// What must be negative in a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Demand {
    /// The change of V.
    Decrease,
    /// The outward rate, on this face.
    Face(Face),
    /// The constraint with this index.
    Constraint(u16),
}

/// A box within the ranges or on one of their faces, and what is known of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    /// The middle on each axis, in units of 2⁻³² of the range. The lowest set bit is the half-width.
    position: [u32; MAX_BOX_STATES],
    pub demand: Demand,
    /// The axis to halve next.
    pub axis: u8,
    /// Whether the box lies in the core.
    pub in_core: bool,
    /// V is between these at every point of the box where the condition may fail.
    pub least: f64,
    pub most: f64,
}

impl Cell {
    /// All of the ranges, or all of one face.
    pub fn root(demand: Demand, least: f64) -> Self {
        let position = [1 << 31; MAX_BOX_STATES];
        Self { position, demand, axis: 0, in_core: false, least, most: f64::INFINITY }
    }

    /// How many more times `axis` can be halved.
    pub fn halvings(&self, axis: usize) -> u32 {
        let flat = matches!(self.demand, Demand::Face(face) if usize::from(face.axis) == axis);
        if flat { 0 } else { self.position[axis].trailing_zeros() }
    }

    /// The two halves, which inherit what is known. None if the box is too small.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let axis = usize::from(self.axis);
        let quarter = 1 << self.halvings(axis).checked_sub(1)?;
        let mut halves = [*self; 2];
        halves[0].position[axis] -= quarter;
        halves[1].position[axis] += quarter;
        Some(halves)
    }

    /// A middle and a half-width that cover the box on `axis`, rounding included.
    #[inline(always)]
    pub fn span(&self, axis: usize, bound: &Bound) -> (f64, f64) {
        match self.demand {
            Demand::Face(face) if usize::from(face.axis) == axis => (face.value(bound), 0.0),
            _ => {
                let (position, unit) = (self.position[axis], (bound.high - bound.low) / WHOLE);
                let rounding = 4.0 * f64::EPSILON * (bound.low.abs() + bound.high.abs());
                let half = f64::from(position & position.wrapping_neg());
                (bound.low + unit * f64::from(position), unit * half + rounding)
            }
        }
    }

    pub fn middle(&self, bounds: &[Bound]) -> Vec<f64> {
        bounds.iter().enumerate().map(|(axis, bound)| self.span(axis, bound).0).collect()
    }
}

impl Face {
    pub fn value(self, bound: &Bound) -> f64 {
        if self.upper { bound.high } else { bound.low }
    }
}
