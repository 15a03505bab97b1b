//! Compiles a function for a machine with one accumulator.
//!
//! The accumulator lives in the processor's registers, so a result that only the next operation
//! uses never touches memory. Every value rounds as it does in the graph.

use std::collections::HashMap;

use crate::op::select;
use crate::{Binary, Function, Op, Unary};

/// One step, which replaces the accumulator `a` unless it says otherwise. Operands are registers.
#[derive(Clone, Debug)]
pub(crate) enum Instruction {
    Input(usize),
    Constant(f64),
    Load(usize),
    /// Writes `a` to a register.
    Store(usize),
    /// Writes `a` to an output.
    Output(usize),
    /// `weight * a + bias`.
    Affine {
        weight: f64,
        bias: f64,
    },
    Square,
    Add(usize),
    Mul(usize),
    /// `a - operand`.
    Sub(usize),
    /// `operand - a`.
    SubFrom(usize),
    /// `a / operand`.
    Div(usize),
    /// A bias plus weights times operands.
    Dot(f64, Box<[(f64, usize)]>),
    /// `a` plus weights times operands.
    AddTerms(Box<[(f64, usize)]>),
    /// The operations below cost more than a trip through memory.
    Unary(Unary),
    Binary(Binary, usize),
    /// The sine of `a`, or its cosine if `cosine`, with the other in a register. Angles may be in `turns`.
    SinCos {
        cosine: bool,
        turns: bool,
        other: usize,
    },
    /// [`Op::Select`] on the sign of `a`.
    Select(usize, usize),
}

#[derive(Debug)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    /// With a spare one at the end, for the accumulator.
    pub registers: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl Code {
    pub fn new(function: &Function) -> Self {
        let function = merge_constants(function);
        let mut outputs = vec![Vec::new(); function.ops().len()];
        for (index, &result) in function.results().iter().enumerate() {
            outputs[result].push(Instruction::Output(index));
        }
        // Until registers are given out, an operand is the position of its operation.
        let mut instructions = Vec::new();
        let companions = companions(&function);
        for (position, (op, outputs)) in function.ops().iter().zip(outputs).enumerate() {
            match companions.get(&position) {
                Some(&other) if other < position => instructions.push(Instruction::Load(position)),
                other => translate(op, position.checked_sub(1), other.copied(), &mut instructions),
            }
            instructions.push(Instruction::Store(position));
            instructions.extend(outputs);
        }
        let registers = allocate(&mut instructions, function.ops().len()) + 1;
        Self { instructions, registers, inputs: function.inputs(), outputs: function.outputs() }
    }
}

/// Computes constants ahead and merges them into their uses.
fn merge_constants(function: &Function) -> Function {
    let mut ops: Vec<Op<usize>> = Vec::with_capacity(function.ops().len());
    for op in function.ops() {
        let constant = |&position: &usize| match ops[position] {
            Op::Constant { value, .. } => Some(value),
            _ => None,
        };
        let affine = |weight, term, bias| Op::Dot(bias, vec![(weight, term)]);
        // Adding -0 changes nothing, not even the sign of a zero.
        ops.push(match (op, op.map(constant)) {
            (_, known) if let Some(value) = constant_value(&known) => {
                Op::Constant { value, exact: false }
            }
            (&Op::Unary(Unary::Neg, a), _) => affine(-1.0, a, -0.0),
            (&Op::Binary(_, a, b), Op::Binary(kind, left, right)) => match (kind, left, right) {
                (Binary::Add, Some(c), _) => affine(1.0, b, c),
                (Binary::Add, _, Some(c)) => affine(1.0, a, c),
                (Binary::Sub, Some(c), _) => affine(-1.0, b, c),
                (Binary::Sub, _, Some(c)) => affine(1.0, a, -c),
                (Binary::Mul, Some(c), _) => affine(c, b, -0.0),
                (Binary::Mul, _, Some(c)) => affine(c, a, -0.0),
                _ => op.clone(),
            },
            _ => op.clone(),
        });
    }
    Function::new(function.inputs(), &ops, function.results())
}

/// The value of an operation whose operands are all known.
fn constant_value(op: &Op<Option<f64>>) -> Option<f64> {
    match *op {
        Op::Input(_) => None,
        Op::Constant { value, .. } => Some(value),
        Op::Unary(op, a) => Some(op.apply([a?])[0]),
        Op::Binary(op, a, b) => Some(op.apply([a?], &[b?])[0]),
        Op::Select(sign, a, b) => {
            let mut value = [sign?];
            select(&mut value, &[a?], &[b?]);
            Some(value[0])
        }
        Op::Dot(bias, ref terms) => {
            terms.iter().try_fold(bias, |sum, &(weight, term)| Some(weight.mul_add(term?, sum)))
        }
    }
}

/// For each sine or cosine, the position of the other of the same angle. One evaluation gives both.
fn companions(function: &Function) -> HashMap<usize, usize> {
    let (mut waves, mut pairs) = (HashMap::new(), HashMap::new());
    for (position, op) in function.ops().iter().enumerate() {
        if let Op::Unary(op, angle) = *op
            && let Some((cosine, turns)) = wave(op)
        {
            match waves.remove(&(!cosine, turns, angle)) {
                Some(other) => pairs.extend([(position, other), (other, position)]),
                None => drop(waves.insert((cosine, turns, angle), position)),
            }
        }
    }
    pairs
}

/// Whether a sine or cosine is the latter, and whether its angle is in turns.
fn wave(op: Unary) -> Option<(bool, bool)> {
    match op {
        Unary::Sin => Some((false, false)),
        Unary::Cos => Some((true, false)),
        Unary::SinTurns => Some((false, true)),
        Unary::CosTurns => Some((true, true)),
        _ => None,
    }
}

/// Adds the instructions that leave `op` in the accumulator, which holds the operation at `held`.
fn translate(
    op: &Op<usize>,
    held: Option<usize>,
    companion: Option<usize>,
    instructions: &mut Vec<Instruction>,
) {
    let is_held = |position| held == Some(position);
    let mut on = |operand, instruction| {
        if !is_held(operand) {
            instructions.push(Instruction::Load(operand));
        }
        instructions.push(instruction);
    };
    match *op {
        Op::Input(index) => instructions.push(Instruction::Input(index)),
        Op::Constant { value, .. } => instructions.push(Instruction::Constant(value)),
        Op::Unary(Unary::Square, a) => on(a, Instruction::Square),
        Op::Unary(op, a) => match wave(op).zip(companion) {
            Some(((cosine, turns), other)) => on(a, Instruction::SinCos { cosine, turns, other }),
            None => on(a, Instruction::Unary(op)),
        },
        Op::Binary(Binary::Add, a, b) if is_held(b) => on(b, Instruction::Add(a)),
        Op::Binary(Binary::Mul, a, b) if is_held(b) => on(b, Instruction::Mul(a)),
        Op::Binary(Binary::Sub, a, b) if is_held(b) => on(b, Instruction::SubFrom(a)),
        Op::Binary(Binary::Add, a, b) => on(a, Instruction::Add(b)),
        Op::Binary(Binary::Mul, a, b) => on(a, Instruction::Mul(b)),
        Op::Binary(Binary::Sub, a, b) => on(a, Instruction::Sub(b)),
        Op::Binary(Binary::Div, a, b) => on(a, Instruction::Div(b)),
        Op::Binary(op, a, b) => on(a, Instruction::Binary(op, b)),
        Op::Select(sign, a, b) => on(sign, Instruction::Select(a, b)),
        Op::Dot(bias, ref terms) => match terms[..] {
            [(weight, first), ref rest @ ..] if is_held(first) => {
                instructions.push(Instruction::Affine { weight, bias });
                if !rest.is_empty() {
                    instructions.push(Instruction::AddTerms(rest.into()));
                }
            }
            _ => instructions.push(Instruction::Dot(bias, terms[..].into())),
        },
    }
}

/// Turns positions into registers, drops the stores that nothing reads, and counts the registers.
///
/// It works backwards: a value takes a register at its last use, and frees it where it is stored.
fn allocate(instructions: &mut Vec<Instruction>, positions: usize) -> usize {
    let mut places: Vec<Option<usize>> = vec![None; positions];
    let (mut free, mut registers) = (Vec::new(), 0);
    instructions.reverse();
    instructions.retain_mut(|instruction| {
        let mut place = |operand: &mut usize| {
            *operand = *places[*operand].get_or_insert_with(|| {
                let register = free.pop().unwrap_or(registers);
                registers = registers.max(register + 1);
                register
            });
        };
        use Instruction::*;
        match instruction {
            Input(_) | Constant(_) | Output(_) | Affine { .. } | Square | Unary(_) => {}
            Load(a) | Add(a) | Mul(a) | Sub(a) | SubFrom(a) | Div(a) | Binary(_, a) => place(a),
            Select(a, b) => [a, b].into_iter().for_each(place),
            Dot(_, terms) | AddTerms(terms) => terms.iter_mut().for_each(|term| place(&mut term.1)),
            Store(target) | SinCos { other: target, .. } => {
                let Some(register) = places[*target].take() else { return false };
                *target = register;
                free.push(register);
            }
        }
        true
    });
    instructions.reverse();
    registers
}
