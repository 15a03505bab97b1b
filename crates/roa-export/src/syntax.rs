//! What differs between C and Rust in straight-line code. Expressions read the same in both.

use crate::{Language, Precision};
use roa_expr::{Binary, Function, Op, Unary};
use std::cell::Cell;

/// The terms of a sum on one line.
const TERMS_IN_LINE: usize = 3;

pub(crate) struct Syntax {
    pub language: Language,
    pub precision: Precision,
    /// The last number written that this precision cannot hold.
    pub overflow: Cell<Option<f64>>,
}

impl Syntax {
    pub fn pick<T>(&self, c: T, rust: T) -> T {
        if self.language == Language::C { c } else { rust }
    }

    /// The floating-point type.
    pub fn real(&self) -> &'static str {
        self.pick(self.precision.pick("double", "float"), self.precision.pick("f64", "f32"))
    }

    /// The shortest literal that reads back as the nearest number of the type.
    pub fn number(&self, value: f64) -> String {
        if !self.precision.round(value).is_finite() {
            self.overflow.set(Some(value));
        }
        let suffix = self.pick("f", "");
        self.precision.pick(format!("{value:?}"), format!("{:?}{suffix}", value as f32))
    }

    pub fn numbers(&self, values: &[f64]) -> String {
        let items = values.iter().map(|&value| self.number(value)).collect::<Vec<_>>().join(", ");
        self.pick(format!("{{{items}}}"), format!("[{items}]"))
    }

    /// A constant array of `rows`, each an expression of `width` numbers, or one number if `None`.
    pub fn table(&self, name: &str, width: Option<usize>, rows: Vec<String>) -> String {
        let (real, count) = (self.real(), rows.len());
        let rows = rows.iter().map(|row| format!("    {row},\n")).collect::<String>();
        let inner = width.map_or(String::new(), |width| format!("[{width}]"));
        let row = width.map_or(real.to_owned(), |width| format!("[{real}; {width}]"));
        self.pick(
            format!("static const {real} {name}[{count}]{inner} = {{\n{rows}}};\n"),
            format!("static {name}: [{row}; {count}] = [\n{rows}];\n"),
        )
    }

    /// In C the value has the template's type `rounded`, which keeps no excess precision.
    pub fn bind(&self, name: &str, value: &str) -> String {
        let real = self.real();
        self.pick(
            format!("    const rounded {name} = {value};\n"),
            format!("    let {name}: {real} = {value};\n"),
        )
    }

    /// A private function of numbers. `body` is made of [`Self::bind`]s.
    pub fn scalar(&self, name: &str, parameters: &str, body: &str, result: &str) -> String {
        let real = self.real();
        let declare = |name| self.pick(format!("{real} {name}"), format!("{name}: {real}"));
        let parameters = parameters.split(", ").map(declare).collect::<Vec<_>>().join(", ");
        self.pick(
            format!("static {real} {name}({parameters})\n{{\n{body}    return {result};\n}}\n"),
            format!("fn {name}({parameters}) -> {real} {{\n{body}    {result}\n}}\n"),
        )
    }

    /// A private function that reads the state `x` and fills the array `y`.
    pub fn vector(&self, name: &str, outputs: usize, body: &str) -> String {
        let real = self.real();
        self.pick(
            format!("static void {name}(const {real} *x, {real} *y)\n{{\n    (void)x;\n{body}}}\n"),
            format!("fn {name}(x: &[{real}; STATES], y: &mut [{real}; {outputs}]) {{\n{body}}}\n"),
        )
    }

    /// [`Self::vector`] for a lowered function: one statement for each of its operations, in order.
    pub fn function(&self, name: &str, function: &Function) -> String {
        let (mut body, mut count) = (String::new(), 0);
        let results = function.evaluate_with(|op: Op<String>| {
            let value = match op {
                Op::Input(index) => return format!("x[{index}]"),
                Op::Constant { value, .. } if value.is_sign_negative() => {
                    return format!("({})", self.number(value));
                }
                Op::Constant { value, .. } => return self.number(value),
                Op::Unary(op, a) => unary(op, &a),
                Op::Binary(op, a, b) => binary(op, &a, &b),
                Op::Select(sign, a, b) => format!("own_select({sign}, {a}, {b})"),
                Op::Dot(bias, terms) => self.sum(bias, &terms),
            };
            count += 1;
            body += &self.bind(&format!("t{count}"), &value);
            format!("t{count}")
        });
        for (index, result) in results.iter().enumerate() {
            body += &format!("    y[{index}] = {result};\n");
        }
        self.vector(name, results.len(), &body)
    }

    fn sum(&self, bias: f64, terms: &[(f64, String)]) -> String {
        let mut sum = if bias == 0.0 { String::new() } else { self.number(bias) };
        for (index, (weight, term)) in terms.iter().enumerate() {
            let gap = if index > 0 && index % TERMS_IN_LINE == 0 { "\n        " } else { " " };
            sum += &match (sum.is_empty(), *weight < 0.0) {
                (true, negative) => if negative { "-" } else { "" }.to_owned(),
                (false, negative) => format!("{gap}{} ", if negative { '-' } else { '+' }),
            };
            if weight.abs() != 1.0 {
                sum += &format!("{} * ", self.number(weight.abs()));
            }
            sum += term;
        }
        sum
    }
}

fn unary(op: Unary, a: &str) -> String {
    match op {
        Unary::Neg => format!("-{a}"),
        Unary::Square => format!("{a} * {a}"),
        Unary::SinTurns => format!("own_sin_turns({a})"),
        Unary::CosTurns => format!("own_cos_turns({a})"),
        _ => format!("own_{op:?}({a})").to_lowercase(),
    }
}

fn binary(op: Binary, a: &str, b: &str) -> String {
    match op {
        Binary::Add => format!("{a} + {b}"),
        Binary::Sub => format!("{a} - {b}"),
        Binary::Mul => format!("{a} * {b}"),
        Binary::Div => format!("{a} / {b}"),
        _ => format!("own_{op:?}({a}, {b})").to_lowercase(),
    }
}
