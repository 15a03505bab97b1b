//! Enclosures `centre + slopes · symbols ± rest` of functions of a point ε.
//!
//! On a ball the symbols are the coordinates of ε. On a cube they go on to the second degree, with
//! ε_i ε_j for j < i and 2ε_i² - 1, so that all lie between -1 and 1 and `rest` is of third order.
//!
//! Rounding is paid for in one place. [`Forms::finish`] pads each result by a fixed share of its
//! size. Half of that covers the operation's own last roundings, and the other half covers any
//! reader that perturbs each stored number by a few roundings, as a sum of products does.
//! Undefined values and overflow make `rest`, `low` and `high` NaN, and every operation passes
//! that on.

use crate::curve::Curve;
use crate::fit::fit;
use crate::interval::{Interval, TINY};
use crate::lanes::{LANES, Lanes, lanes};

/// The set in which ε lies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Cube,
    Ball,
}

impl Shape {
    pub fn symbols(self, axes: usize) -> usize {
        if self == Self::Cube { pair(axes, axes, 0) } else { axes }
    }
}

/// The symbol of second degree in the axes `i` and `j`, where `j ≤ i`.
#[inline(always)]
pub(crate) fn pair(axes: usize, i: usize, j: usize) -> usize {
    axes + i * (i + 1) / 2 + j
}

/// A form apart from its slopes. The value also lies between `low` and `high`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Form {
    pub centre: Lanes,
    pub rest: Lanes,
    pub low: Lanes,
    pub high: Lanes,
    /// A bound on `slopes · symbols`, and the part of it that is of second degree.
    pub spread: Lanes,
    pub curved: Lanes,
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
    axes: usize,
    pub symbols: usize,
    shape: Shape,
    pad: f64,
}

impl Forms {
    pub fn new(registers: usize, axes: usize, shape: Shape, pad: f64) -> Self {
        let symbols = shape.symbols(axes);
        let slopes = vec![Lanes::ZERO; registers * symbols];
        Self { forms: vec![Form::default(); registers], slopes, axes, symbols, shape, pad }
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
        let (mut norm, mut curved) = (Lanes::ZERO, Lanes::ZERO);
        if self.shape == Shape::Cube {
            for slope in &self.slopes(target)[self.axes..] {
                curved += slope.abs();
            }
            norm = curved;
            for slope in &self.slopes(target)[..self.axes] {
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
            form.curved.0[i] = curved.0[i].mul_add(pad, curved.0[i]);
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
        let (a_centre, b_centre) = (self.forms[first].centre, self.forms[second].centre);
        for symbol in 0..self.symbols {
            self.slopes_mut(target)[symbol] =
                (self.slopes(first)[symbol] * b_centre).plus(self.slopes(second)[symbol], a_centre);
        }
        let mean = self.multiply_linear(target, Lanes::splat(1.0), first, second);
        let (a, b) = (&self.forms[first], &self.forms[second]);
        let dropped = match self.shape {
            Shape::Cube => (a.curved * b.spread).plus(a.spread - a.curved, b.curved),
            Shape::Ball => a.spread * b.spread * 0.5,
        };
        let centre = mean.plus(a.centre, b.centre);
        let rest = dropped.plus(a.rest, b.magnitude()).plus(a.centre.abs() + a.spread, b.rest);
        let corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
        let low = corners[0].lowered_to(corners[1]).lowered_to(corners[2]).lowered_to(corners[3]);
        let high = corners[0].raised_to(corners[1]).raised_to(corners[2]).raised_to(corners[3]);
        self.finish(target, centre, rest, low, high);
    }

    /// Adds `factor` times the product of two linear parts to the slopes of `target`, where it
    /// has symbols for that, and gives the constant that goes with them.
    #[inline(always)]
    fn multiply_linear(
        &mut self,
        target: usize,
        factor: Lanes,
        first: usize,
        second: usize,
    ) -> Lanes {
        let (axes, mut mean) = (self.axes, Lanes::ZERO);
        for i in 0..axes {
            let (a, b) = (self.slopes(first)[i] * factor, self.slopes(second)[i] * factor);
            let half = a * self.slopes(second)[i] * 0.5;
            mean += half;
            if self.shape == Shape::Cube {
                self.slopes_mut(target)[pair(axes, i, i)] += half;
                for j in 0..i {
                    let mixed = (a * self.slopes(second)[j]).plus(b, self.slopes(first)[j]);
                    self.slopes_mut(target)[pair(axes, i, j)] += mixed;
                }
            }
        }
        mean
    }

    #[inline(always)]
    pub fn curve(&mut self, target: usize, curve: Curve, operand: usize) {
        let fit = fit(curve, &self.forms[operand], self.shape == Shape::Cube);
        for symbol in 0..self.symbols {
            self.slopes_mut(target)[symbol] = self.slopes(operand)[symbol] * fit.slope;
        }
        let mean = self.multiply_linear(target, fit.bow, operand, operand);
        self.finish(target, fit.centre + mean, fit.rest, fit.low, fit.high);
    }

    /// A value that lies in `ranges`, and equals each of `formulas` plus its rounded offset wherever
    /// both are defined. In each lane it takes the tightest of them.
    pub fn tightest(
        &mut self,
        target: usize,
        ranges: [Interval; LANES],
        formulas: &[(usize, Lanes)],
    ) {
        let (mut centre, mut rest) =
            (lanes!(|i| ranges[i].middle()), lanes!(|i| ranges[i].radius()));
        self.slopes_mut(target).fill(Lanes::ZERO);
        for &(formula, offset) in formulas {
            let form = self.forms[formula];
            let own = form.rest.plus_scaled(f64::EPSILON, offset.abs());
            let best = rest;
            let pick = |new: Lanes, old: Lanes| {
                lanes!(|i| if own.0[i] < best.0[i] { new.0[i] } else { old.0[i] })
            };
            for symbol in 0..self.symbols {
                self.slopes_mut(target)[symbol] =
                    pick(self.slopes(formula)[symbol], self.slopes(target)[symbol]);
            }
            (centre, rest) = (pick(form.centre + offset, centre), pick(own, rest));
        }
        self.finish(target, centre, rest, lanes!(|i| ranges[i].low), lanes!(|i| ranges[i].high));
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
