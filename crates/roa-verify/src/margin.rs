//! How far V, computed in floating point, can fall below its true value.

use crate::form::Shape;
use crate::interval::{Interval, down, up};
use crate::lanes::{LANES, Lanes};
use crate::program::Program;
use crate::rounding::{Arithmetic, Precision};
use crate::{Bound, Lyapunov, Reason};

/// Batches of boxes to examine. Single precision is coarse enough to be worth a tighter bound.
const DOUBLE_BATCHES: usize = 8;
const SINGLE_BATCHES: usize = 256;
/// A margin is finite only if V is bounded on every box, which may take this many batches.
const MAX_BATCHES: usize = 2048;

/// A margin such that a state in the ranges has V ≤ `level` whenever its computed V is at most
/// `level - margin`, even if that threshold is rounded to the same precision.
///
/// # Errors
/// If the parts do not fit together, or V may be undefined or overflow in the ranges.
pub fn rounding_margin(
    lyapunov: &Lyapunov,
    bounds: &[Bound],
    level: f64,
    precision: Precision,
) -> Result<f64, Reason> {
    let function = lyapunov.checked(bounds)?;
    let (n, arithmetic) = (bounds.len(), Arithmetic::new(precision));
    let batches = if precision == Precision::Single { SINGLE_BATCHES } else { DOUBLE_BATCHES };
    let polynomial = lyapunov.polynomial();
    let mut program = Program::new(n, 0.0);
    let result = match polynomial {
        Some(_) => program.reserve(1),
        None => program.append(&function, &(0..n).collect::<Vec<_>>()),
    };
    let (mut forms, mut scratch) = (program.forms(n, Shape::Cube), Vec::new());
    let (mut middle, mut radius) = (vec![Lanes::ZERO; n], vec![Lanes::ZERO; n]);

    let whole = bounds.iter().map(Bound::interval).collect();
    let mut parts = vec![Part { spans: whole, depth: 0, margin: f64::INFINITY }];
    for batch in 0..MAX_BATCHES {
        if batch >= batches && parts[parts.len() - 1].margin.is_finite() {
            break;
        }
        let worst = parts.split_off(parts.len().saturating_sub(LANES / 2));
        let mut halves: Vec<Part> = worst.iter().flat_map(Part::halves).collect();
        for axis in 0..n {
            for (lane, part) in halves.iter().enumerate() {
                middle[axis].0[lane] = part.spans[axis].middle();
                radius[axis].0[lane] = part.spans[axis].radius();
            }
            forms.slopes_mut(axis)[axis] = radius[axis];
            forms.set(axis, middle[axis], Lanes::ZERO);
        }
        if let Some(polynomial) = &polynomial {
            polynomial.enclose((&middle, &radius), &mut scratch, &mut forms, &result);
        }
        program.run(0..program.position(), &mut forms);
        for (lane, mut part) in halves.drain(..).enumerate() {
            // Where V is well above the level, a large error does no harm.
            let height = down(forms.forms[result[0]].low.0[lane] - level).max(0.0);
            let error = arithmetic.error(&function, bounds, &part.spans);
            part.margin = part.margin.min(up(error - height));
            parts.insert(parts.partition_point(|other| other.margin <= part.margin), part);
        }
    }
    let worst = &parts[parts.len() - 1];
    let margin = worst.margin.max(0.0);
    let margin = up(margin + 4.0 * arithmetic.unit * (level.abs() + margin) + arithmetic.least);
    let place = || worst.spans.iter().map(|span| span.middle()).collect();
    if margin.is_finite() { Ok(margin) } else { Err(Reason::Undecided(place())) }
}

/// A box, and a margin that is enough in it.
#[derive(Clone)]
struct Part {
    spans: Vec<Interval>,
    depth: usize,
    margin: f64,
}

impl Part {
    fn halves(&self) -> [Self; 2] {
        let axis = self.depth % self.spans.len();
        let half = Self { depth: self.depth + 1, ..self.clone() };
        let mut halves = [half.clone(), half];
        halves[0].spans[axis].high = self.spans[axis].middle();
        halves[1].spans[axis].low = self.spans[axis].middle();
        halves
    }
}
