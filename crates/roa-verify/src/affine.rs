//! Affine forms: enclosures `centre + slopes · ε ± rest` of functions of a point ε of a unit ball.
//!
//! Rounding is paid for in one place. [`Forms::finish`] pads each result by a fixed share of its
//! size. Half of that covers the operation's own last roundings, and the other half covers any
//! reader that perturbs each stored number by a few roundings, as a sum of products does.
//! Undefined values and overflow make `rest`, `low` and `high` NaN, and every operation passes
//! that on.

use roa_expr::Unary;

use crate::curve::Curve;
use crate::interval::{Interval, TINY};
use crate::lanes::{LANES, Lanes, lanes, vectorised};

/// The set in which ε lies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Cube,
    Ball,
}

/// A form apart from its slopes. The value also lies between `low` and `high`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Form {
    pub centre: Lanes,
    pub rest: Lanes,
    pub low: Lanes,
    pub high: Lanes,
    /// The largest value of `slopes · ε`.
    pub spread: Lanes,
}

impl Form {
    #[inline(always)]
    pub fn range(&self, lane: usize) -> Interval {
        Interval { low: self.low.0[lane], high: self.high.0[lane] }
    }

    /// A bound on the value and on each part of the form.
    #[inline(always)]
    pub fn size(&self) -> Lanes {
        self.centre.abs() + self.spread + self.rest
    }

    #[inline(always)]
    fn magnitude(&self) -> Lanes {
        self.low.abs().raised_to(self.high.abs())
    }
}

/// Registers of forms. An operation's target is never one of its operands.
pub(crate) struct Forms {
    pub forms: Vec<Form>,
    slopes: Vec<Lanes>,
    pub symbols: usize,
    shape: Shape,
    pad: f64,
}

impl Forms {
    pub fn new(registers: usize, symbols: usize, shape: Shape, pad: f64) -> Self {
        let slopes = vec![Lanes::ZERO; registers * symbols];
        Self { forms: vec![Form::default(); registers], slopes, symbols, shape, pad }
    }

    #[inline(always)]
    pub fn slopes(&self, register: usize) -> &[Lanes] {
        &self.slopes[register * self.symbols..][..self.symbols]
    }

    #[inline(always)]
    pub fn slopes_mut(&mut self, register: usize) -> &mut [Lanes] {
        &mut self.slopes[register * self.symbols..][..self.symbols]
    }

    /// Completes a form whose slopes are written and whose range is not otherwise known.
    #[inline(always)]
    pub fn set(&mut self, target: usize, centre: Lanes, rest: Lanes) {
        self.finish(target, centre, rest, Lanes::splat(-1e300), Lanes::splat(1e300));
    }

    #[inline(always)]
    fn finish(&mut self, target: usize, centre: Lanes, rest: Lanes, low: Lanes, high: Lanes) {
        let mut norm = Lanes::ZERO;
        if self.shape == Shape::Cube {
            for slope in self.slopes(target) {
                norm += slope.abs();
            }
        } else {
            for &slope in self.slopes(target) {
                norm = norm.plus(slope, slope);
            }
            norm = norm.sqrt() + TINY;
        }
        let (pad, form) = (self.pad, &mut self.forms[target]);
        for i in 0..LANES {
            let (centre, low, high) = (centre.0[i], low.0[i], high.0[i]);
            let spread = norm.0[i].mul_add(pad, norm.0[i]);
            let size = centre.abs() + spread + rest.0[i];
            // Zero, or NaN if anything is undefined or so large that a product could overflow.
            let poison = size.mul_add(size, high - low) * 0.0;
            let rest = size.mul_add(pad, rest.0[i]) + TINY + poison;
            let (least, most) = (centre - (spread + rest), centre + (spread + rest));
            let low = low - low.abs().mul_add(pad, TINY);
            let high = high + high.abs().mul_add(pad, TINY);
            form.centre.0[i] = centre;
            form.rest.0[i] = rest;
            form.spread.0[i] = spread;
            form.low.0[i] = if low > least { low } else { least };
            form.high.0[i] = if high < most { high } else { most };
        }
    }

    /// Notes that a value cannot be negative, which padding would otherwise hide from a root.
    #[inline(always)]
    pub fn nonnegative(&mut self, target: usize) {
        self.forms[target].low = self.forms[target].low.raised_to(Lanes::ZERO);
    }

    #[inline(always)]
    pub fn linear(&mut self, target: usize, bias: Interval, terms: &[(f64, usize)]) {
        let bias = Interval::around(bias.middle(), bias.radius() + self.pad * bias.size());
        let (mut centre, mut rest) = (Lanes::splat(bias.middle()), Lanes::splat(bias.radius()));
        for &(weight, term) in terms {
            centre = centre.plus_scaled(weight, self.forms[term].centre);
            rest = rest.plus_scaled(weight.abs(), self.forms[term].rest);
        }
        let (mut low, mut high) = (Lanes::splat(bias.low), Lanes::splat(bias.high));
        for &(weight, term) in terms {
            let ends = [&self.forms[term].low, &self.forms[term].high];
            low = low.plus_scaled(weight, *ends[usize::from(weight < 0.0)]);
            high = high.plus_scaled(weight, *ends[usize::from(!(weight < 0.0))]);
        }
        for symbol in 0..self.symbols {
            let mut slope = Lanes::ZERO;
            for &(weight, term) in terms {
                slope = slope.plus_scaled(weight, self.slopes[term * self.symbols + symbol]);
            }
            self.slopes_mut(target)[symbol] = slope;
        }
        self.finish(target, centre, rest, low, high);
    }

    #[inline(always)]
    pub fn product(&mut self, target: usize, first: usize, second: usize) {
        let (mut diagonal, mut diagonal_size) = (Lanes::ZERO, Lanes::ZERO);
        for symbol in 0..self.symbols {
            let (a, b) = (self.slopes(first)[symbol], self.slopes(second)[symbol]);
            diagonal += a * b;
            diagonal_size += (a * b).abs();
            self.slopes_mut(target)[symbol] =
                (a * self.forms[second].centre).plus(b, self.forms[first].centre);
        }
        let (a, b) = (&self.forms[first], &self.forms[second]);
        // The product of the two linear parts lies within this of half the diagonal.
        let curved = match self.shape {
            Shape::Cube => (a.spread * b.spread).plus_scaled(-0.5, diagonal_size),
            Shape::Ball => a.spread * b.spread * 0.5,
        };
        let centre = (a.centre * b.centre).plus_scaled(0.5, diagonal);
        let rest = curved.plus(a.rest, b.magnitude()).plus(a.centre.abs() + a.spread, b.rest);
        let corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
        let low = corners[0].lowered_to(corners[1]).lowered_to(corners[2]).lowered_to(corners[3]);
        let high = corners[0].raised_to(corners[1]).raised_to(corners[2]).raised_to(corners[3]);
        self.finish(target, centre, rest, low, high);
    }

    #[inline(always)]
    pub fn curve(&mut self, target: usize, curve: Curve, operand: usize) {
        let mut line = Form::default();
        let slope = linearise(curve, &self.forms[operand], &mut line);
        for symbol in 0..self.symbols {
            self.slopes_mut(target)[symbol] = self.slopes(operand)[symbol] * slope;
        }
        self.finish(target, line.centre, line.rest, line.low, line.high);
    }

    /// The larger of two forms, given their `difference`.
    #[inline(always)]
    pub fn larger(&mut self, target: usize, [first, second, difference]: [usize; 3]) {
        let Form { low, high, .. } = self.forms[difference];
        let share = (high / (high - low)).raised_to(Lanes::ZERO).lowered_to(Lanes::splat(1.0));
        // The larger exceeds the blend by at most twice this.
        let gap = ((-share + 1.0) * high).raised_to(-share * low).raised_to(Lanes::ZERO) * 0.5;
        let (centre, rest) = self.blend(target, share, first, second);
        let (a, b) = (&self.forms[first], &self.forms[second]);
        self.finish(
            target,
            centre + gap,
            rest + gap,
            a.low.raised_to(b.low),
            a.high.raised_to(b.high),
        );
    }

    /// One of two forms by the sign of a third, or their hull where that is not known.
    #[inline(always)]
    pub fn select(&mut self, target: usize, sign: usize, [first, second, difference]: [usize; 3]) {
        let Form { low, high, rest: poison, .. } = self.forms[sign];
        let share =
            lanes!(|i| 0.5 + 0.5 * (f64::from(low.0[i] > 0.0) - f64::from(high.0[i] < 0.0)));
        let gap = share * (-share + 1.0) * self.forms[difference].magnitude() * 2.0;
        let (centre, rest) = self.blend(target, share, first, second);
        let (a, b) = (self.forms[first], self.forms[second]);
        let (mut low, mut high) = (a.low.lowered_to(b.low), a.high.raised_to(b.high));
        for (chosen, form) in [(1.0, &a), (0.0, &b)] {
            low = lanes!(|i| if share.0[i] == chosen { form.low.0[i] } else { low.0[i] });
            high = lanes!(|i| if share.0[i] == chosen { form.high.0[i] } else { high.0[i] });
        }
        self.finish(target, centre, rest + gap + poison * 0.0, low, high);
    }

    /// Writes the slopes of `share * first + (1 - share) * second`, and gives its centre and rest.
    #[inline(always)]
    fn blend(
        &mut self,
        target: usize,
        share: Lanes,
        first: usize,
        second: usize,
    ) -> (Lanes, Lanes) {
        let other = -share + 1.0;
        for symbol in 0..self.symbols {
            self.slopes_mut(target)[symbol] =
                (share * self.slopes(first)[symbol]).plus(other, self.slopes(second)[symbol]);
        }
        let (a, b) = (&self.forms[first], &self.forms[second]);
        ((share * a.centre).plus(other, b.centre), (share * a.rest).plus(other, b.rest))
    }
}

/// Fills in `line` for a curve of `x`, and gives the factor on the slopes.
#[inline(never)]
fn linearise(curve: Curve, x: &Form, line: &mut Form) -> Lanes {
    // A loop vectorises only if its curve is fixed, so each common one gets its own.
    macro_rules! specialised {
        ($($op:ident)*) => {
            match curve {
                $(Curve::Unary(Unary::$op) => vectorised!(chords(Curve::Unary(Unary::$op), x, line)),)*
                Curve::Reciprocal => vectorised!(chords(Curve::Reciprocal, x, line)),
                _ => vectorised!(chords(curve, x, line)),
            }
        };
    }
    specialised!(Square Exp Log Sin Cos Tanh SinTurns CosTurns)
}

#[inline(always)]
fn chords(curve: Curve, x: &Form, out: &mut Form) -> Lanes {
    let (mut line, mut slopes) = (Form::default(), Lanes::ZERO);
    for i in 0..LANES {
        let chord = curve.chord(x.range(i));
        let rest = chord.slope.abs().mul_add(x.rest.0[i], chord.offset.radius());
        let centre = chord.slope.mul_add(x.centre.0[i] - x.low.0[i], chord.offset.middle());
        // On a wide interval, or beside a singularity, the plain range is the better form.
        let useful = rest < chord.range.radius();
        slopes.0[i] = if useful { chord.slope } else { 0.0 };
        line.centre.0[i] = if useful { centre } else { chord.range.middle() };
        line.rest.0[i] = if useful { rest } else { chord.range.radius() };
        line.low.0[i] = chord.range.low;
        line.high.0[i] = chord.range.high;
    }
    *out = line;
    slopes
}
