//! Runs compiled code in floating point, each instruction on a column of points.

use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use crate::code::{Code, Instruction};
use crate::op::{select, sin_cos};

/// The points in a block. Eight AVX2 registers are enough independent sums to keep the multipliers busy.
pub const LANES: usize = 32;
/// For the last few points, which cost little more than a single point would.
const NARROW: usize = 8;
/// In floats. A column that straddles cache lines is slower to read.
const CACHE_LINE: usize = 8;

thread_local! {
    static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
fn with_scratch(columns: usize, job: impl FnOnce(&mut [f64])) {
    SCRATCH.with_borrow_mut(|scratch| {
        let needed = columns * LANES + CACHE_LINE;
        if scratch.len() < needed {
            scratch.resize(needed, 0.0);
        }
        let aligned = scratch.as_ptr().align_offset(CACHE_LINE * size_of::<f64>()).min(CACHE_LINE);
        job(&mut scratch[aligned..]);
    });
}

/// Evaluates points that stand one after another.
pub(crate) fn rows(code: &Code, points: &[f64], out: &mut [f64]) {
    with_scratch(code.registers + code.inputs + code.outputs, |scratch| {
        let count = out.len() / code.outputs;
        let wide = if count % LANES > NARROW { count } else { count - count % LANES };
        let (points, last_points) = points.split_at(wide * code.inputs);
        let (out, last_out) = out.split_at_mut(wide * code.outputs);
        if wide > 0 {
            Arch::new().dispatch(Rows::<LANES> { code, points, out, scratch });
        }
        if wide < count {
            let (points, out) = (last_points, last_out);
            Arch::new().dispatch(Rows::<NARROW> { code, points, out, scratch });
        }
    });
}

/// Evaluates blocks of points that hold a column for each input.
pub(crate) fn blocks(code: &Code, columns: &[[f64; LANES]], out: &mut [[f64; LANES]]) {
    with_scratch(code.registers, |scratch| {
        Arch::new().dispatch(Blocks { code, columns, out, registers: scratch.as_chunks_mut().0 });
    });
}

struct Rows<'a, const WIDTH: usize> {
    code: &'a Code,
    points: &'a [f64],
    out: &'a mut [f64],
    scratch: &'a mut [f64],
}

impl<const WIDTH: usize> WithSimd for Rows<'_, WIDTH> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { code, mut points, out, scratch } = self;
        let (inputs, rest) = scratch.as_chunks_mut::<WIDTH>().0.split_at_mut(code.inputs);
        let (outputs, registers) = rest.split_at_mut(code.outputs);
        for out in out.chunks_mut(WIDTH * code.outputs) {
            let block;
            (block, points) = points.split_at(points.len().min(WIDTH * code.inputs));
            gather(block, inputs);
            execute(simd, code, inputs, outputs, registers);
            scatter(outputs, out);
        }
    }
}

struct Blocks<'a> {
    code: &'a Code,
    columns: &'a [[f64; LANES]],
    out: &'a mut [[f64; LANES]],
    registers: &'a mut [[f64; LANES]],
}

impl WithSimd for Blocks<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { code, mut columns, mut out, registers } = self;
        while !out.is_empty() {
            execute(simd, code, columns, out, registers);
            (columns, out) = (&columns[code.inputs..], &mut out[code.outputs..]);
        }
    }
}

/// Calls `$transpose` with a row length that is a constant where it is small, since only then can
/// the compiler move whole vectors.
macro_rules! with_constant_length {
    ($transpose:ident($length:expr, $($argument:expr),*)) => {
        match $length {
            1 => $transpose(1, $($argument),*),
            2 => $transpose(2, $($argument),*),
            3 => $transpose(3, $($argument),*),
            4 => $transpose(4, $($argument),*),
            length => $transpose(length, $($argument),*),
        }
    };
}

/// Copies up to `WIDTH` rows into columns. The lanes after them keep what they held.
#[inline(always)]
fn gather<const WIDTH: usize>(rows: &[f64], columns: &mut [[f64; WIDTH]]) {
    #[inline(always)]
    fn transpose<const WIDTH: usize>(length: usize, rows: &[f64], columns: &mut [[f64; WIDTH]]) {
        let columns = &mut columns[..length];
        for (lane, row) in (0..WIDTH).zip(rows.chunks_exact(length.max(1))) {
            for index in 0..length {
                columns[index][lane] = row[index];
            }
        }
    }
    with_constant_length!(transpose(columns.len(), rows, columns));
}

/// Copies the first lanes of columns into rows.
#[inline(always)]
fn scatter<const WIDTH: usize>(columns: &[[f64; WIDTH]], rows: &mut [f64]) {
    #[inline(always)]
    fn transpose<const WIDTH: usize>(length: usize, columns: &[[f64; WIDTH]], rows: &mut [f64]) {
        let columns = &columns[..length];
        for (lane, row) in (0..WIDTH).zip(rows.chunks_exact_mut(length)) {
            for index in 0..length {
                row[index] = columns[index][lane];
            }
        }
    }
    with_constant_length!(transpose(columns.len(), columns, rows));
}

/// Runs the code on one block.
#[inline(always)]
fn execute<S: Simd, const WIDTH: usize>(
    simd: S,
    code: &Code,
    inputs: &[[f64; WIDTH]],
    outputs: &mut [[f64; WIDTH]],
    registers: &mut [[f64; WIDTH]],
) {
    let Some((spare, registers)) = registers[..code.registers].split_last_mut() else { return };
    // Only the first `vectors` are used, and the compiler drops the rest.
    let mut accumulator = [simd.splat_f64s(0.0); WIDTH];
    let vectors = WIDTH / S::F64_LANES;
    // Macros, since a closure may be compiled outside the chosen instruction set.
    macro_rules! update {
        (|$a:pat_param| $value:expr) => {
            for index in 0..vectors {
                let $a = accumulator[index];
                accumulator[index] = $value;
            }
        };
        ($column:expr, |$a:pat_param, $b:ident| $value:expr) => {{
            let column: &[S::f64s] = cast_slice($column.as_slice());
            for index in 0..vectors {
                let ($a, $b) = (accumulator[index], column[index]);
                accumulator[index] = $value;
            }
        }};
    }
    macro_rules! write_to {
        ($column:expr) => {{
            let column: &mut [S::f64s] = cast_slice_mut($column.as_mut_slice());
            for index in 0..vectors {
                column[index] = accumulator[index];
            }
        }};
    }
    macro_rules! add_terms {
        ($terms:expr) => {
            for &(weight, term) in $terms {
                let weight = simd.splat_f64s(weight);
                update!(registers[term], |a, b| simd.mul_add_f64s(weight, b, a));
            }
        };
    }
    macro_rules! in_spare {
        ($replace:expr) => {{
            write_to!(spare);
            $replace;
            update!(spare, |_, b| b);
        }};
    }
    for instruction in &code.instructions {
        match *instruction {
            Instruction::Input(index) => update!(inputs[index], |_, b| b),
            Instruction::Constant(value) => update!(|_| simd.splat_f64s(value)),
            Instruction::Load(source) => update!(registers[source], |_, b| b),
            Instruction::Store(target) => write_to!(registers[target]),
            Instruction::Output(index) => write_to!(outputs[index]),
            Instruction::Affine { weight, bias } => {
                let (weight, bias) = (simd.splat_f64s(weight), simd.splat_f64s(bias));
                update!(|a| simd.mul_add_f64s(weight, a, bias));
            }
            Instruction::Square => update!(|a| simd.mul_f64s(a, a)),
            Instruction::Add(other) => update!(registers[other], |a, b| simd.add_f64s(a, b)),
            Instruction::Mul(other) => update!(registers[other], |a, b| simd.mul_f64s(a, b)),
            Instruction::Sub(other) => update!(registers[other], |a, b| simd.sub_f64s(a, b)),
            Instruction::SubFrom(other) => update!(registers[other], |a, b| simd.sub_f64s(b, a)),
            Instruction::Div(other) => update!(registers[other], |a, b| simd.div_f64s(a, b)),
            Instruction::Dot(bias, ref terms) => {
                update!(|_| simd.splat_f64s(bias));
                add_terms!(terms);
            }
            Instruction::AddTerms(ref terms) => add_terms!(terms),
            Instruction::Unary(op) => in_spare!(op.replace(spare)),
            Instruction::Binary(op, other) => in_spare!(op.replace(spare, &registers[other])),
            Instruction::SinCos { cosine, turns, other } => {
                in_spare!(sin_cos(spare, &mut registers[other], turns));
                if cosine {
                    update!(registers[other], |_, b| b);
                    registers[other] = *spare;
                }
            }
            Instruction::Select(a, b) => {
                in_spare!(select(spare, &registers[a], &registers[b]));
            }
        }
    }
}
