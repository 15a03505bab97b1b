//! Turns functions into steps on forms, and runs them.

use roa_expr::{Binary, Function, Op, Unary};

use crate::curve::Curve;
use crate::form::{Forms, Shape};
use crate::interval::Interval;
use crate::lanes::vectorised;
use crate::surface::Surface;

/// A constant whose relative radius is below this acts as a weight, and padding covers the rest.
const SHARP: f64 = 1e-13;
/// More roundings than any step makes apart from its sums over terms and symbols.
const FIXED_ROUNDINGS: usize = 16;
const ZERO: Interval = Interval::point(0.0);

enum Step {
    Linear(Interval, Vec<(f64, usize)>),
    Product(usize, usize),
    Curve(Curve, usize),
    Surface(Surface, [usize; 2]),
    Larger([usize; 3]),
    Select(usize, [usize; 3]),
    Nonnegative,
}

/// Where a value is while a function is being appended.
#[derive(Clone, Copy)]
struct Place {
    register: usize,
    /// A constant is written to its register only when a step needs it there.
    constant: Option<Interval>,
    nonnegative: bool,
}

/// A value that varies.
fn at(register: usize) -> Place {
    Place { register, constant: None, nonnegative: false }
}

/// Steps, each with the register that it writes.
pub(crate) struct Program {
    steps: Vec<(usize, Step)>,
    registers: usize,
    longest_sum: usize,
    /// The largest relative error of a weight.
    doubt: f64,
}

impl Program {
    /// A program whose first registers hold its inputs. Any weight may be off by `doubt`.
    pub fn new(inputs: usize, doubt: f64) -> Self {
        Self { steps: Vec::new(), registers: inputs, longest_sum: 0, doubt }
    }

    /// Registers that no step uses.
    pub fn reserve(&mut self, count: usize) -> Vec<usize> {
        self.registers += count;
        (self.registers - count..self.registers).collect()
    }

    /// The number of steps so far, which marks a place for [`run`](Self::run).
    pub fn position(&self) -> usize {
        self.steps.len()
    }

    /// Adds the steps of `function` on the given registers, and gives those of its outputs.
    pub fn append(&mut self, function: &Function, inputs: &[usize]) -> Vec<usize> {
        let schedule = function.schedule();
        let (own, spare) = (self.reserve(schedule.registers), self.reserve(4));
        let mut places = vec![at(0); own.len()];
        for (slot, op) in &schedule.steps {
            let op = op.map(|&operand| places[operand]);
            let mut place = at(own[*slot]);
            if let Op::Input(index) = op {
                place.register = inputs[index];
            } else if op.operands().all(|operand| operand.constant.is_some()) {
                let value = Interval::of(&op.map(|a| a.constant.unwrap_or(Interval::UNDEFINED)));
                (place.constant, place.nonnegative) = (Some(value), value.low >= 0.0);
            } else {
                let step = self.lower(&op, &spare);
                self.push(place.register, step);
                place.nonnegative = is_nonnegative(&op);
                if place.nonnegative {
                    self.push(place.register, Step::Nonnegative);
                }
            }
            places[*slot] = place;
        }
        schedule.results.iter().map(|&result| self.load(places[result])).collect()
    }

    /// The last step of an operation. Any steps before it are pushed, and write to `spare`.
    fn lower(&mut self, op: &Op<Place>, spare: &[usize]) -> Step {
        match *op {
            Op::Input(_) | Op::Constant { .. } => Step::Linear(Interval::UNDEFINED, Vec::new()),
            Op::Dot(bias, ref terms) => linear(bias, terms),
            Op::Unary(Unary::Neg, a) => linear(0.0, &[(-1.0, a)]),
            Op::Unary(Unary::Abs, a) => {
                let negated = self.push(spare[1], linear(0.0, &[(-1.0, a)]));
                Step::Larger(self.compare(a, at(negated), spare[0]))
            }
            Op::Unary(op, a) => Step::Curve(Curve::Unary(op), a.register),
            Op::Binary(Binary::Add, a, b) => linear(0.0, &[(1.0, a), (1.0, b)]),
            Op::Binary(Binary::Sub, a, b) => linear(0.0, &[(1.0, a), (-1.0, b)]),
            Op::Binary(Binary::Mul, a, b) => self.product(a, b),
            Op::Binary(Binary::Div, a, b) => self.quotient(a, b, spare[0]),
            Op::Binary(Binary::Pow, a, Place { constant: Some(b), .. }) if b.low > 0.0 => {
                Step::Curve(Curve::Power(b), a.register)
            }
            Op::Binary(Binary::Pow, a, b) => {
                let log = Step::Curve(Curve::Unary(Unary::Log), self.load(a));
                let log = self.push(spare[0], log);
                let scaled = self.product(at(log), b);
                Step::Curve(Curve::Unary(Unary::Exp), self.push(spare[1], scaled))
            }
            Op::Binary(Binary::Max, a, b) => Step::Larger(self.compare(a, b, spare[0])),
            Op::Binary(Binary::Min, a, b) => {
                let a = self.push(spare[1], linear(0.0, &[(-1.0, a)]));
                let b = self.push(spare[2], linear(0.0, &[(-1.0, b)]));
                let larger = Step::Larger(self.compare(at(a), at(b), spare[0]));
                Step::Linear(ZERO, vec![(-1.0, self.push(spare[3], larger))])
            }
            Op::Binary(Binary::Atan2, y, x) => {
                for (a, b, target) in [(y, x, spare[2]), (x, y, spare[3])] {
                    let ratio = self.quotient(a, b, spare[0]);
                    let ratio = self.push(spare[1], ratio);
                    self.push(target, Step::Curve(Curve::Unary(Unary::Atan), ratio));
                }
                let steep = self.push(spare[0], linear(0.0, &[(-1.0, at(spare[3]))]));
                self.surface(Surface::Atan2([spare[2], steep]), y, x)
            }
            Op::Binary(Binary::Hypot, a, b) => {
                let length = self.length(a, b, spare);
                self.surface(Surface::Hypot(length), a, b)
            }
            Op::Binary(Binary::HypotSlope, a, b) => {
                let length = self.length(a, b, spare);
                let ratio = self.quotient(a, at(length), spare[0]);
                let ratio = self.push(spare[1], ratio);
                self.surface(Surface::HypotSlope(ratio), a, b)
            }
            Op::Select(sign, a, b) => Step::Select(self.load(sign), self.compare(a, b, spare[0])),
        }
    }

    fn surface(&mut self, surface: Surface, a: Place, b: Place) -> Step {
        Step::Surface(surface, [self.load(a), self.load(b)])
    }

    /// The register of √(a² + b²), which is the last of `spare`.
    fn length(&mut self, a: Place, b: Place, spare: &[usize]) -> usize {
        let squares = [(a, spare[0]), (b, spare[1])].map(|(side, target)| {
            let constant = side.constant.map(Interval::square);
            if constant.is_none() {
                self.push(target, Step::Curve(Curve::Unary(Unary::Square), side.register));
            }
            (1.0, Place { constant, ..at(target) })
        });
        let sum = self.push(spare[2], linear(0.0, &squares));
        self.push(sum, Step::Nonnegative);
        self.push(spare[3], Step::Curve(Curve::Unary(Unary::Sqrt), sum))
    }

    fn quotient(&mut self, a: Place, b: Place, spare: usize) -> Step {
        let constant = b.constant.map(Interval::reciprocal);
        if constant.is_none() {
            self.push(spare, Step::Curve(Curve::Reciprocal, b.register));
        }
        self.product(a, Place { constant, ..at(spare) })
    }

    fn product(&mut self, a: Place, b: Place) -> Step {
        for (factor, other) in [(a, b), (b, a)] {
            let Some(constant) = factor.constant else { continue };
            let (weight, doubt) = (constant.middle(), constant.radius() / constant.middle().abs());
            if doubt < SHARP {
                self.doubt = self.doubt.max(doubt);
                return linear(0.0, &[(weight, other)]);
            }
        }
        Step::Product(self.load(a), self.load(b))
    }

    /// The registers of two values and of their difference.
    fn compare(&mut self, a: Place, b: Place, spare: usize) -> [usize; 3] {
        [self.load(a), self.load(b), self.push(spare, linear(0.0, &[(1.0, a), (-1.0, b)]))]
    }

    fn load(&mut self, place: Place) -> usize {
        if let Some(constant) = place.constant {
            self.push(place.register, Step::Linear(constant, Vec::new()));
        }
        place.register
    }

    fn push(&mut self, target: usize, step: Step) -> usize {
        if let Step::Linear(_, terms) = &step {
            self.longest_sum = self.longest_sum.max(terms.len());
        }
        self.steps.push((target, step));
        target
    }

    /// Registers for this program, padded for its longest sum.
    pub fn forms(&self, axes: usize, shape: Shape) -> Forms {
        let roundings = self.longest_sum + 2 * shape.symbols(axes) + FIXED_ROUNDINGS;
        let pad = 2.0 * roundings as f64 * f64::EPSILON + 4.0 * self.doubt;
        Forms::new(self.registers, axes, shape, pad)
    }

    /// Runs the steps between two positions.
    pub fn run(&self, steps: std::ops::Range<usize>, forms: &mut Forms) {
        vectorised!(for &(target, ref step) in &self.steps[steps] {
            match *step {
                Step::Linear(bias, ref terms) => forms.linear(target, bias, terms),
                Step::Product(a, b) => forms.product(target, a, b),
                Step::Curve(curve, a) => forms.curve(target, curve, a),
                Step::Surface(surface, operands) => surface.enclose(forms, target, operands),
                Step::Larger(operands) => forms.larger(target, operands),
                Step::Select(sign, operands) => forms.select(target, sign, operands),
                Step::Nonnegative => forms.nonnegative(target),
            }
        })
    }
}

fn linear(bias: f64, terms: &[(f64, Place)]) -> Step {
    let mut bias = Interval::point(bias);
    let mut varying = Vec::new();
    for &(weight, term) in terms {
        match term.constant {
            Some(constant) => bias = bias + constant * weight,
            None => varying.push((weight, term.register)),
        }
    }
    Step::Linear(bias, varying)
}

fn is_nonnegative(op: &Op<Place>) -> bool {
    match op {
        Op::Unary(Unary::Square | Unary::Sqrt | Unary::Abs | Unary::Exp | Unary::Sigmoid, _)
        | Op::Binary(Binary::Pow | Binary::Hypot, ..) => true,
        Op::Binary(Binary::Max, a, b) => a.nonnegative || b.nonnegative,
        Op::Binary(Binary::Add | Binary::Mul | Binary::Div | Binary::Min, a, b) => {
            a.nonnegative && b.nonnegative
        }
        _ => false,
    }
}
