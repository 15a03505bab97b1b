//! Derivatives, as transformations of the graph.

use std::f64::consts::TAU;

use crate::{Binary, Function, Graph, Op, Term, Unary};

impl Function {
    /// The function from (x, v) to (f(x), Df(x) v).
    pub fn tangent(&self) -> Function {
        let graph = Graph::new(2 * self.inputs());
        let inputs = graph.inputs();
        let (point, direction) = inputs.split_at(self.inputs());
        let (values, rates) = graph.call_tangent(self, point, direction);
        graph.function(&[values, rates].concat())
    }

    /// The function from x to Df(x), one row after another.
    pub fn jacobian(&self) -> Function {
        let graph = Graph::new(self.inputs());
        let point = graph.inputs();
        let columns: Vec<_> = (0..point.len())
            .map(|column| {
                let unit = (0..point.len()).map(|i| graph.constant(f64::from(i == column)));
                graph.call_tangent(self, &point, &unit.collect::<Vec<_>>()).1
            })
            .collect();
        let rows = (0..self.outputs()).flat_map(|row| columns.iter().map(move |c| c[row]));
        graph.function(&rows.collect::<Vec<_>>())
    }

    /// For a function with one output, the function from x to its value and then its gradient.
    /// It works backwards, so its cost does not grow with the number of inputs.
    ///
    /// # Panics
    /// If there is not exactly one output.
    pub fn with_gradient(&self) -> Function {
        assert_eq!(self.outputs(), 1, "only a function with one output has a gradient");
        let graph = Graph::new(self.inputs());
        let zero = graph.constant(0.0);
        let mut values: Vec<Term<'_>> = Vec::new();
        for op in self.ops() {
            values.push(graph.apply(op.map(|&operand| values[operand])));
        }
        let mut outputs = vec![zero; 1 + self.inputs()];
        outputs[0] = values[self.results()[0]];
        let mut shares = vec![Vec::new(); values.len()];
        shares[self.results()[0]].push((1.0, graph.constant(1.0)));
        for (position, op) in self.ops().iter().enumerate().rev() {
            let adjoint = graph.apply(Op::Dot(0.0, std::mem::take(&mut shares[position])));
            match op {
                Op::Input(index) => outputs[1 + index] = adjoint,
                Op::Dot(_, terms) => terms.iter().for_each(|&(w, a)| shares[a].push((w, adjoint))),
                // Each rule is linear in each operand's rate, so it is its own transpose.
                _ => op.operands().enumerate().for_each(|(moving, &operand)| {
                    let mut rates = (0..).map(|i| if i == moving { adjoint } else { zero });
                    let op = op.map(|&a| (values[a], rates.next().unwrap_or(zero)));
                    shares[operand].push((1.0, rate(&op, values[position])));
                }),
            }
        }
        graph.function(&outputs)
    }
}

impl Graph {
    /// The outputs of `function` at `point`, and their derivatives along `direction`. A derivative
    /// has meaning only where the outputs are defined.
    ///
    /// # Panics
    /// If `point` or `direction` does not have one term for each input.
    pub fn call_tangent<'g>(
        &'g self,
        function: &Function,
        point: &[Term<'g>],
        direction: &[Term<'g>],
    ) -> (Vec<Term<'g>>, Vec<Term<'g>>) {
        assert!(point.len() == function.inputs() && direction.len() == function.inputs());
        let pairs = function.evaluate_with(|op: Op<Pair<'g>>| match op {
            Op::Input(index) => (point[index], direction[index]),
            op => {
                let value = self.apply(op.map(|pair| pair.0));
                let still = op.operands().all(|pair| is_zero(pair.1));
                (value, if still { self.constant(0.0) } else { rate(&op, value) })
            }
        });
        pairs.into_iter().unzip()
    }
}

/// A value and its derivative.
type Pair<'g> = (Term<'g>, Term<'g>);

fn is_zero(term: Term<'_>) -> bool {
    term.exact_value() == Some(0.0)
}

/// An operand that does not move adds nothing, even where its `factor` is undefined.
fn times<'g>(factor: Term<'g>, rate: Term<'g>) -> Term<'g> {
    if is_zero(rate) { rate } else { factor * rate }
}

fn hypot_slope<'g>(by: Term<'g>, other: Term<'g>) -> Term<'g> {
    by.binary(Binary::HypotSlope, other)
}

/// The rate of the angle of the point (x, y), without the squares that could overflow.
fn turning<'g>((y, dy): Pair<'g>, (x, dx): Pair<'g>) -> Term<'g> {
    (times(hypot_slope(x, y), dy) - times(hypot_slope(y, x), dx)) / x.hypot(y)
}

fn rate<'g>(op: &Op<Pair<'g>>, value: Term<'g>) -> Term<'g> {
    let graph = value.graph;
    let select = |sign, a, b| graph.apply(Op::Select(sign, a, b));
    match *op {
        Op::Input(_) | Op::Constant { .. } => graph.constant(0.0),
        Op::Unary(op, (a, da)) => match op {
            Unary::Neg => -da,
            Unary::Square => 2.0 * a * da,
            Unary::Sqrt => da / (2.0 * value),
            Unary::Abs => select(a, da, -da),
            Unary::Exp => value * da,
            Unary::Log => da / a,
            Unary::Sin => a.cos() * da,
            Unary::Cos => -a.sin() * da,
            Unary::Tan => (1.0 + value.square()) * da,
            Unary::Asin => da / (1.0 - a.square()).sqrt(),
            Unary::Acos => -da / (1.0 - a.square()).sqrt(),
            Unary::Atan => da / (1.0 + a.square()),
            Unary::Sinh => a.cosh() * da,
            Unary::Cosh => a.sinh() * da,
            Unary::Tanh => graph.dot(1.0, &[-1.0], &[value.square()]) * da,
            Unary::SinTurns => a.unary(Unary::CosTurns) * (graph.rounded(TAU) * da),
            Unary::CosTurns => a.unary(Unary::SinTurns) * (graph.rounded(-TAU) * da),
            Unary::Asinh => da / a.hypot(graph.constant(1.0)),
            Unary::Acosh => da / ((a - 1.0).sqrt() * (a + 1.0).sqrt()),
            Unary::Atanh => da / ((1.0 - a) * (1.0 + a)),
            Unary::Cbrt => da / (3.0 * value.square()),
            Unary::Sigmoid => value * (-a).sigmoid() * da,
        },
        Op::Binary(op, (a, da), (b, db)) => match op {
            Binary::Add => da + db,
            Binary::Sub => da - db,
            Binary::Mul => times(b, da) + times(a, db),
            Binary::Div => (da - times(value, db)) / b,
            Binary::Pow => times(b * a.pow(b - 1.0), da) + times(value * a.log(), db),
            Binary::Min => select(b - a, da, db),
            Binary::Max => select(a - b, da, db),
            Binary::Atan2 => turning((a, da), (b, db)),
            Binary::Hypot => times(hypot_slope(a, b), da) + times(hypot_slope(b, a), db),
            Binary::HypotSlope => hypot_slope(b, a) * turning((a, da), (b, db)),
        },
        Op::Select((sign, _), (_, da), (_, db)) => select(sign, da, db),
        Op::Dot(_, ref terms) => graph
            .apply(Op::Dot(0.0, terms.iter().map(|&(weight, pair)| (weight, pair.1)).collect())),
    }
}
