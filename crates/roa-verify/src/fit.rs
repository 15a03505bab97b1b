//! Stands a line or a parabola in for a curve of a form.

use roa_expr::Unary;

use crate::curve::Curve;
use crate::form::Form;
use crate::lanes::{LANES, Lanes, vectorised};

/// Above the few roundings that move a parabola's origin to the centre of the form.
const SHIFTING: f64 = 16.0 * f64::EPSILON;

/// With w the operand less its centre and l its linear part, the curve lies within `rest` of
/// `centre + slope * w + bow * l²`, and between `low` and `high`.
#[derive(Default)]
pub(crate) struct Fit {
    pub centre: Lanes,
    pub slope: Lanes,
    pub bow: Lanes,
    pub rest: Lanes,
    pub low: Lanes,
    pub high: Lanes,
}

/// The tightest of a constant, a chord and, if it may be `bowed`, a parabola.
#[inline(never)]
pub(crate) fn fit(curve: Curve, x: &Form, bowed: bool) -> Fit {
    // A loop vectorises only if its curve is fixed, so each common one gets its own.
    macro_rules! specialised {
        ($($op:ident)*) => {
            match curve {
                $(Curve::Unary(Unary::$op) => vectorised!(each(Curve::Unary(Unary::$op), x, bowed)),)*
                Curve::Reciprocal => vectorised!(each(Curve::Reciprocal, x, bowed)),
                _ => vectorised!(each(curve, x, bowed)),
            }
        };
    }
    specialised!(Square Exp Log Sin Cos Tanh SinTurns CosTurns)
}

#[inline(always)]
fn each(curve: Curve, x: &Form, bowed: bool) -> Fit {
    let mut fit = Fit::default();
    for i in 0..LANES {
        let (span, rest) = (x.range(i), x.rest.0[i]);
        let (range, chord, parabola) = curve.approximations(span);
        // On a wide interval, or beside a singularity, the plain range is the best form.
        let mut best = [range.middle(), 0.0, 0.0, range.radius()];
        for (guess, allowed) in [(chord, true), (parabola, bowed)] {
            let shift = x.centre.0[i] - span.middle();
            let slope = (2.0 * guess.bow).mul_add(shift, guess.slope);
            let centre =
                guess.bow.mul_add(shift, guess.slope).mul_add(shift, guess.offset.middle());
            let (small, reach) = (x.curved.0[i] + rest, x.spread.0[i] + rest + shift.abs());
            let beyond_linear = small * 2.0f64.mul_add(x.spread.0[i], small);
            let rounding = SHIFTING * reach * guess.bow.abs().mul_add(reach, guess.slope.abs());
            let rest = slope.abs().mul_add(rest, guess.offset.radius())
                + guess.bow.abs().mul_add(beyond_linear, rounding);
            let better = allowed & (rest < best[3]);
            for (part, own) in best.iter_mut().zip([centre, slope, guess.bow, rest]) {
                *part = if better { own } else { *part };
            }
        }
        [fit.centre.0[i], fit.slope.0[i], fit.bow.0[i], fit.rest.0[i]] = best;
        (fit.low.0[i], fit.high.0[i]) = (range.low, range.high);
    }
    fit
}
