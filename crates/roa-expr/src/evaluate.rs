//! Evaluates a function in floating point, each operation on a column of points.

use std::cell::RefCell;

use pulp::{Arch, Simd, WithSimd};

use crate::{Binary, Function, Op, Schedule};

/// Eight AVX2 registers: enough independent sums to keep a dot product's multipliers busy.
const WIDE: usize = 32;
/// One AVX2 register, for the last few points, which costs no more than a single point would.
const NARROW: usize = 4;
const CACHE_LINE: usize = 64;

thread_local! {
    static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// Computes constants ahead and merges them into their uses, with the same rounding.
pub(crate) fn specialise(function: &Function) -> Function {
    let mut ops: Vec<Op<usize>> = Vec::with_capacity(function.ops().len());
    let mut known: Vec<[f64; 1]> = Vec::with_capacity(function.ops().len());
    for op in function.ops() {
        let constant = |position: usize| match ops[position] {
            Op::Constant { value, .. } => Some(value),
            _ => None,
        };
        let [value] = compute(op, &known, |_| [f64::NAN]);
        let scaled = |bias, weight, term| Op::Dot(bias, vec![(weight, term)]);
        let op = match *op {
            Op::Input(_) => op.clone(),
            _ if op.operands().all(|&a| constant(a).is_some()) => {
                Op::Constant { value, exact: false }
            }
            Op::Binary(kind, a, b) => match (kind, constant(a), constant(b)) {
                (Binary::Add, Some(c), _) => scaled(c, 1.0, b),
                (Binary::Add, _, Some(c)) => scaled(c, 1.0, a),
                (Binary::Sub, Some(c), _) => scaled(c, -1.0, b),
                (Binary::Sub, _, Some(c)) => scaled(-c, 1.0, a),
                (Binary::Mul, Some(c), _) => scaled(-0.0, c, b),
                (Binary::Mul, _, Some(c)) => scaled(-0.0, c, a),
                _ => op.clone(),
            },
            _ => op.clone(),
        };
        ops.push(op);
        known.push([value]);
    }
    Function::new(function.inputs(), &ops, function.results())
}

pub(crate) fn run(schedule: &Schedule, inputs: usize, points: &[f64], out: &mut [f64]) {
    SCRATCH.with_borrow_mut(|scratch| {
        let needed = schedule.registers * WIDE + CACHE_LINE;
        if scratch.len() < needed {
            scratch.resize(needed, 0.0);
        }
        let aligned = scratch.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let scratch = &mut scratch[aligned..];

        let outputs = schedule.results.len();
        let count = out.len() / outputs;
        let wide = if count % WIDE > 2 * NARROW { count } else { count - count % WIDE };
        let (points, last_points) = points.split_at(wide * inputs);
        let (out, last_out) = out.split_at_mut(wide * outputs);
        let arch = Arch::new();
        if wide > 0 {
            arch.dispatch(Batch::<WIDE> { schedule, inputs, points, out, scratch });
        }
        let (points, out) = (last_points, last_out);
        arch.dispatch(Batch::<NARROW> { schedule, inputs, points, out, scratch });
    });
}

struct Batch<'a, const LANES: usize> {
    schedule: &'a Schedule,
    inputs: usize,
    points: &'a [f64],
    out: &'a mut [f64],
    scratch: &'a mut [f64],
}

impl<const LANES: usize> WithSimd for Batch<'_, LANES> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { schedule, inputs, points, out, scratch } = self;
        let registers = scratch.as_chunks_mut::<LANES>().0;
        let outputs = schedule.results.len();
        for (chunk, out) in out.chunks_mut(LANES * outputs).enumerate() {
            let points = &points[chunk * LANES * inputs..];
            let column = |index: usize| {
                let mut column = [0.0; LANES];
                for (lane, point) in column.iter_mut().zip(points.chunks_exact(inputs)) {
                    *lane = point[index];
                }
                column
            };
            for (target, op) in &schedule.steps {
                registers[*target] = compute(op, registers, column);
            }
            for (index, &result) in schedule.results.iter().enumerate() {
                for (row, &value) in out.chunks_exact_mut(outputs).zip(&registers[result]) {
                    row[index] = value;
                }
            }
        }
    }
}

#[inline(always)]
fn compute<const LANES: usize>(
    op: &Op<usize>,
    registers: &[[f64; LANES]],
    input: impl Fn(usize) -> [f64; LANES],
) -> [f64; LANES] {
    match *op {
        Op::Input(index) => input(index),
        Op::Constant { value, .. } => [value; LANES],
        Op::Unary(op, a) => op.apply(registers[a]),
        Op::Binary(op, a, b) => op.apply(registers[a], &registers[b]),
        Op::Select(sign, a, b) => {
            let mut lanes = registers[sign];
            for ((lane, &a), &b) in lanes.iter_mut().zip(&registers[a]).zip(&registers[b]) {
                let tie = if *lane == 0.0 { 0.5 * (a + b) } else { f64::NAN };
                let otherwise = if *lane < 0.0 { b } else { tie };
                *lane = if *lane > 0.0 { a } else { otherwise };
            }
            lanes
        }
        Op::Dot(bias, ref terms) => {
            let mut sums = [bias; LANES];
            for &(weight, term) in terms {
                let term = &registers[term];
                for lane in 0..LANES {
                    sums[lane] = weight.mul_add(term[lane], sums[lane]);
                }
            }
            sums
        }
    }
}
