//! A finished function, and the order and registers in which it is computed.

use std::sync::{Arc, OnceLock};

use crate::code::Code;
use crate::{LANES, Op, evaluate};

/// A map from some real numbers to others. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Function(Arc<Body>);

#[derive(Debug)]
struct Body {
    inputs: usize,
    ops: Vec<Op<usize>>,
    results: Vec<usize>,
    code: OnceLock<Code>,
}

impl Function {
    /// Keeps the operations that `results` depend on.
    pub(crate) fn new(inputs: usize, ops: &[Op<usize>], results: &[usize]) -> Self {
        let mut needed = vec![false; ops.len()];
        results.iter().for_each(|&result| needed[result] = true);
        for (position, op) in ops.iter().enumerate().rev() {
            if needed[position] {
                op.operands().for_each(|&operand| needed[operand] = true);
            }
        }
        let mut moved = vec![0; ops.len()];
        let mut kept = Vec::new();
        for (position, op) in ops.iter().enumerate().filter(|(position, _)| needed[*position]) {
            moved[position] = kept.len();
            kept.push(op.map(|&operand| moved[operand]));
        }
        let results = results.iter().map(|&result| moved[result]).collect();
        Self(Arc::new(Body { inputs, ops: kept, results, code: OnceLock::new() }))
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.0.inputs
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.0.results.len()
    }

    /// The operations in order. Each operand is the position of an earlier one.
    pub fn ops(&self) -> &[Op<usize>] {
        &self.0.ops
    }

    /// The position among [`ops`](Self::ops) of each output.
    pub fn results(&self) -> &[usize] {
        &self.0.results
    }

    /// Writes the outputs at each point, one point after another. Where the function is
    /// undefined they are NaN or infinite. A point's result does not depend on its batch.
    ///
    /// # Panics
    /// If the lengths are not those of one number of points.
    pub fn evaluate(&self, points: &[f64], out: &mut [f64]) {
        let Some(count) = out.len().checked_div(self.outputs()) else { return };
        assert!(
            points.len() == count * self.inputs() && out.len() == count * self.outputs(),
            "{} inputs and {} outputs do not make whole points",
            points.len(),
            out.len()
        );
        evaluate::rows(self.code(), points, out);
    }

    /// [`evaluate`](Self::evaluate) for blocks of [`LANES`] points, one block after another. A block
    /// holds a column for each input, and its result a column for each output.
    ///
    /// # Panics
    /// If the lengths are not those of one number of blocks.
    pub fn evaluate_blocks(&self, columns: &[[f64; LANES]], out: &mut [[f64; LANES]]) {
        assert_eq!(columns.len() * self.outputs(), out.len() * self.inputs(), "unequal blocks");
        evaluate::blocks(self.code(), columns, out);
    }

    fn code(&self) -> &Code {
        self.0.code.get_or_init(|| Code::new(self))
    }

    /// The outputs at each point. A function without inputs is evaluated once.
    pub fn values(&self, points: &[f64]) -> Vec<f64> {
        let count = points.len().checked_div(self.inputs()).unwrap_or(1);
        let mut out = vec![0.0; count * self.outputs()];
        self.evaluate(points, &mut out);
        out
    }

    /// The outputs in any kind of number: `apply` is given each operation in turn, on the
    /// values that it returned for the operands.
    ///
    /// ```
    /// use roa_expr::{Graph, Op};
    ///
    /// let graph = Graph::new(1);
    /// let function = graph.function(&[graph.inputs()[0].sin().exp()]);
    /// let text = function.evaluate_with(|op| match op {
    ///     Op::Unary(name, operand) => format!("{name:?}({operand})"),
    ///     _ => "x".to_owned(),
    /// });
    /// assert_eq!(text, ["Exp(Sin(x))"]);
    /// ```
    pub fn evaluate_with<N: Clone>(&self, mut apply: impl FnMut(Op<N>) -> N) -> Vec<N> {
        let mut values: Vec<N> = Vec::with_capacity(self.ops().len());
        for op in self.ops() {
            values.push(apply(op.map(|&operand| values[operand].clone())));
        }
        self.results().iter().map(|&result| values[result].clone()).collect()
    }

    /// The operations on few registers, for evaluators whose values are large.
    pub fn schedule(&self) -> Schedule {
        const NEVER: usize = usize::MAX;
        let mut last_use = vec![NEVER; self.ops().len()];
        for (position, op) in self.ops().iter().enumerate() {
            op.operands().for_each(|&operand| last_use[operand] = position);
        }
        self.results().iter().for_each(|&result| last_use[result] = NEVER);

        let mut steps: Vec<(usize, Op<usize>)> = Vec::with_capacity(self.ops().len());
        let (mut free, mut registers) = (Vec::new(), 0);
        for (position, op) in self.ops().iter().enumerate() {
            let target = free.pop().unwrap_or(registers);
            registers = registers.max(target + 1);
            steps.push((target, op.map(|&operand| steps[operand].0)));
            for &operand in op.operands() {
                if last_use[operand] == position {
                    last_use[operand] = NEVER;
                    free.push(steps[operand].0);
                }
            }
        }
        let results = self.results().iter().map(|&result| steps[result].0).collect();
        Schedule { steps, registers, results }
    }
}

/// A function as steps on registers.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The register that each step writes, and its operation on other registers.
    pub steps: Vec<(usize, Op<usize>)>,
    /// The number of registers.
    pub registers: usize,
    /// The register that holds each output at the end.
    pub results: Vec<usize>,
}
