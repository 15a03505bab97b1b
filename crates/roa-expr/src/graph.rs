//! Builds functions, sharing common subexpressions and folding only what is exact.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use crate::{Binary, Function, Op, Term, Unary};

/// The operations from which [`Function`]s are taken.
#[derive(Debug)]
pub struct Graph {
    inputs: usize,
    nodes: RefCell<Nodes>,
}

#[derive(Debug, Default)]
struct Nodes {
    ops: Vec<Op<usize>>,
    /// Whether each node is defined for all inputs, so that zero times it is zero.
    total: Vec<bool>,
    known: HashMap<(Discriminant<Op<usize>>, Vec<u64>), usize>,
}

impl Graph {
    /// An empty graph with this many inputs.
    pub fn new(inputs: usize) -> Self {
        Self { inputs, nodes: RefCell::default() }
    }

    /// The inputs, in order.
    pub fn inputs(&self) -> Vec<Term<'_>> {
        (0..self.inputs).map(|index| self.insert(Op::Input(index))).collect()
    }

    /// Exactly this float.
    pub fn constant(&self, value: f64) -> Term<'_> {
        self.insert(Op::Constant { value, exact: true })
    }

    /// A number of which `value` is the nearest float.
    pub fn rounded(&self, value: f64) -> Term<'_> {
        self.insert(Op::Constant { value, exact: false })
    }

    /// A number that was read from decimal text. It is exact if the float's own decimal
    /// expansion is short, as those of 3 and 0.25 are, and otherwise [`rounded`](Self::rounded).
    pub fn decimal(&self, value: f64) -> Term<'_> {
        let whole = value.fract() == 0.0 && value.abs() < 1e15;
        let short = (value * 1024.0).fract() == 0.0 && value.abs() < 1e5;
        self.insert(Op::Constant { value, exact: whole || short })
    }

    /// `bias` plus the sum of each weight times its term, as one operation.
    ///
    /// # Panics
    /// If there is not one weight for each term.
    pub fn dot<'g>(&'g self, bias: f64, weights: &[f64], terms: &[Term<'g>]) -> Term<'g> {
        assert_eq!(weights.len(), terms.len(), "a dot product needs one weight for each term");
        self.apply(Op::Dot(bias, weights.iter().copied().zip(terms.iter().copied()).collect()))
    }

    /// The sum of the products of each of `left` with the same of `right`.
    pub fn inner<'g>(&'g self, left: &[Term<'g>], right: &[Term<'g>]) -> Term<'g> {
        let products: Vec<_> = left.iter().zip(right).map(|(&a, &b)| a * b).collect();
        self.dot(0.0, &vec![1.0; products.len()], &products)
    }

    /// The cosine and the sine of 2π times `term`, with the exact π.
    pub fn turns<'g>(&'g self, term: Term<'g>) -> (Term<'g>, Term<'g>) {
        (term.unary(Unary::CosTurns), term.unary(Unary::SinTurns))
    }

    /// The outputs of `function` at `arguments`.
    ///
    /// # Panics
    /// If there is not one argument for each input.
    pub fn call<'g>(&'g self, function: &Function, arguments: &[Term<'g>]) -> Vec<Term<'g>> {
        assert_eq!(arguments.len(), function.inputs(), "a call needs one argument for each input");
        function.evaluate_with(|op| match op {
            Op::Input(index) => arguments[index],
            op => self.apply(op),
        })
    }

    /// The function from the graph's inputs to `outputs`.
    pub fn function(&self, outputs: &[Term<'_>]) -> Function {
        let results: Vec<usize> = outputs.iter().map(|term| self.position(term)).collect();
        Function::new(self.inputs, &self.nodes.borrow().ops, &results)
    }

    /// The result of any operation.
    pub(crate) fn apply<'g>(&'g self, mut op: Op<Term<'g>>) -> Term<'g> {
        match &mut op {
            Op::Dot(_, terms) => terms.retain(|&(weight, term)| {
                !(weight == 0.0 && self.is_total(term)
                    || weight.is_finite() && term.exact_value() == Some(0.0))
            }),
            Op::Binary(Binary::Add | Binary::Mul, a, b) if a.position > b.position => {
                std::mem::swap(a, b);
            }
            _ => {}
        }
        self.fold(&op).unwrap_or_else(|| self.insert(op.map(|term| self.position(term))))
    }

    /// A simpler term with the same real value, and defined in the same places.
    fn fold<'g>(&'g self, op: &Op<Term<'g>>) -> Option<Term<'g>> {
        let exactly = |op, a: Term<'_>, b: Term<'_>| {
            exact_result(op, a.exact_value()?, b.exact_value()?).map(|value| self.constant(value))
        };
        match *op {
            Op::Unary(Unary::Neg, a) => match self.op(a) {
                Op::Constant { value, exact } => {
                    Some(self.insert(Op::Constant { value: -value, exact }))
                }
                Op::Unary(Unary::Neg, position) => Some(Term { graph: self, position }),
                _ => None,
            },
            Op::Unary(Unary::Square, a) => exactly(Binary::Mul, a, a),
            Op::Binary(Binary::Mul, a, b) if a.position == b.position => Some(a.square()),
            Op::Binary(op, a, b) => match (op, a.exact_value(), b.exact_value()) {
                (Binary::Add, Some(0.0), _) | (Binary::Mul, Some(1.0), _) => Some(b),
                (Binary::Add | Binary::Sub, _, Some(0.0)) => Some(a),
                (Binary::Mul | Binary::Div, _, Some(1.0)) => Some(a),
                (Binary::Sub, Some(0.0), _) => Some(-b),
                (Binary::Mul, Some(0.0), _) if self.is_total(b) => Some(a),
                (Binary::Mul, _, Some(0.0)) if self.is_total(a) => Some(b),
                _ => exactly(op, a, b),
            },
            Op::Dot(bias, ref terms) => match terms[..] {
                [] => Some(self.constant(bias)),
                [(1.0, term)] if bias == 0.0 => Some(term),
                _ => None,
            },
            _ => None,
        }
    }

    fn insert(&self, op: Op<usize>) -> Term<'_> {
        let mut words: Vec<u64> = op.operands().map(|&operand| operand as u64).collect();
        match &op {
            Op::Input(index) => words.push(*index as u64),
            Op::Constant { value, exact } => words.extend([value.to_bits(), u64::from(*exact)]),
            Op::Unary(op, _) => words.push(*op as u64),
            Op::Binary(op, ..) => words.push(*op as u64),
            Op::Select(..) => {}
            Op::Dot(bias, terms) => {
                words.extend(terms.iter().map(|term| term.0.to_bits()).chain([bias.to_bits()]));
            }
        }
        let Nodes { ops, total, known } = &mut *self.nodes.borrow_mut();
        let position = *known.entry((discriminant(&op), words)).or_insert_with(|| {
            total.push(is_total(&op) && op.operands().all(|&operand| total[operand]));
            ops.push(op);
            ops.len() - 1
        });
        Term { graph: self, position }
    }

    fn position(&self, term: &Term<'_>) -> usize {
        assert!(std::ptr::eq(self, term.graph), "the term belongs to another graph");
        term.position
    }

    pub(crate) fn op(&self, term: Term<'_>) -> Op<usize> {
        self.nodes.borrow().ops[self.position(&term)].clone()
    }

    fn is_total(&self, term: Term<'_>) -> bool {
        self.nodes.borrow().total[self.position(&term)]
    }

    pub(crate) fn exact_value(&self, position: usize) -> Option<f64> {
        match self.nodes.borrow().ops[position] {
            Op::Constant { value, exact: true } => Some(value),
            _ => None,
        }
    }
}

fn is_total(op: &Op<usize>) -> bool {
    match op {
        Op::Constant { value, .. } => value.is_finite(),
        Op::Unary(Unary::Sqrt | Unary::Log | Unary::Tan | Unary::Asin | Unary::Acos, _)
        | Op::Unary(Unary::Acosh | Unary::Atanh, _)
        | Op::Binary(Binary::Div | Binary::Pow | Binary::Atan2, ..) => false,
        Op::Dot(bias, terms) => bias.is_finite() && terms.iter().all(|term| term.0.is_finite()),
        _ => true,
    }
}

/// The result, if no rounding occurs.
fn exact_result(op: Binary, a: f64, b: f64) -> Option<f64> {
    // At these sizes the residuals below neither overflow nor underflow.
    let moderate = |x: f64| x == 0.0 || (1e-100..1e100).contains(&x.abs());
    let [result] = op.apply([a], &[b]);
    let exact = match op {
        Binary::Add => result - a == b && result - b == a,
        Binary::Sub => a - result == b && result + b == a,
        Binary::Mul => a.mul_add(b, -result) == 0.0,
        Binary::Div => result.mul_add(b, -a) == 0.0,
        Binary::Min | Binary::Max => true,
        Binary::Pow | Binary::Atan2 | Binary::Hypot | Binary::HypotSlope => false,
    };
    (exact && moderate(a) && moderate(b)).then_some(result)
}
