//! Bounds on the functions of two numbers for which no one formula holds everywhere.
//!
//! Each has a range on a rectangle, which alone says where it is defined, and formulas that are
//! tighter wherever they can be enclosed.

use std::f64::consts::{FRAC_PI_2, PI};

use roa_expr::math::{self, max, min};

use crate::curve::elementary;
use crate::form::Forms;
use crate::interval::Interval;
use crate::lanes::lanes;

/// A function, with the registers of its formulas in its operands a and b.
#[derive(Clone, Copy)]
pub(crate) enum Surface {
    /// atan(a/b) and -atan(b/a).
    Atan2([usize; 2]),
    /// √(a² + b²).
    Hypot(usize),
    /// a/√(a² + b²).
    HypotSlope(usize),
}

impl Surface {
    #[inline(never)]
    pub fn enclose(self, forms: &mut Forms, target: usize, operands: [usize; 2]) {
        let [a, b] = operands.map(|operand| forms.forms[operand]);
        let ranges = |range: fn(_, _) -> _| std::array::from_fn(|i| range(a.range(i), b.range(i)));
        let unshifted = |formula| [(formula, lanes!(|i| 0.0))];
        match self {
            Self::Hypot(root) => forms.tightest(target, ranges(hypot), &unshifted(root)),
            Self::HypotSlope(ratio) => {
                forms.tightest(target, ranges(hypot_slope), &unshifted(ratio));
            }
            Self::Atan2([flat, steep]) => {
                // A formula is defined only where its divisor has one sign. Left of the origin, the
                // range is defined only where a has one sign too.
                let half = lanes!(|i| if b.low.0[i] > 0.0 { 0.0 } else { PI.copysign(a.low.0[i]) });
                let quarter = lanes!(|i| FRAC_PI_2.copysign(a.low.0[i]));
                forms.tightest(target, ranges(atan2), &[(flat, half), (steep, quarter)]);
            }
        }
    }
}

/// Undefined if the rectangle touches the origin or the cut, where the angle jumps. Otherwise the
/// extreme angles are at corners.
pub(crate) fn atan2(y: Interval, x: Interval) -> Interval {
    let side = |x| elementary(math::atan2(y.low, x)).hull(elementary(math::atan2(y.high, x)));
    side(x.low).hull(side(x.high)).only_if(x.low > 0.0 || y.low > 0.0 || y.high < 0.0)
}

pub(crate) fn hypot(a: Interval, b: Interval) -> Interval {
    let (a, b) = (a.abs(), b.abs());
    let low = max(elementary(math::hypot(a.low, b.low)).low, 0.0);
    Interval { low, high: elementary(math::hypot(a.high, b.high)).high }
}

/// At the origin this holds the slope in every direction.
pub(crate) fn hypot_slope(a: Interval, b: Interval) -> Interval {
    let length = hypot(a, b);
    let ratio = if length.low > 0.0 { a / length } else { Interval { low: -1.0, high: 1.0 } };
    Interval { low: max(ratio.low, -1.0), high: min(ratio.high, 1.0) }
        .only_if(length.size().is_finite())
}
