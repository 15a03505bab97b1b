//! The grammar of equations.
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = factor {("*" | "/") factor}
//! factor  = ("+" | "-") factor | atom ["^" factor]
//! atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
//! ```

use std::collections::HashMap;
use std::f64::consts::{E, PI};

use crate::token::{Kind, Token, tokens};
use crate::{Graph, ParseError, Term, Unary};

/// The deepest nesting of brackets, signs and powers. It keeps the parser within a small stack.
pub const MAX_NESTING: usize = 200;

const CONSTANTS: [(&str, f64); 3] = [("pi", PI), ("π", PI), ("e", E)];

#[derive(Clone, Copy)]
enum Builtin {
    Unary(Unary),
    Min,
    Max,
    Pow,
    Clip,
}

const FUNCTIONS: [(&str, Builtin); 22] = [
    ("sin", Builtin::Unary(Unary::Sin)),
    ("cos", Builtin::Unary(Unary::Cos)),
    ("tan", Builtin::Unary(Unary::Tan)),
    ("asin", Builtin::Unary(Unary::Asin)),
    ("acos", Builtin::Unary(Unary::Acos)),
    ("atan", Builtin::Unary(Unary::Atan)),
    ("arcsin", Builtin::Unary(Unary::Asin)),
    ("arccos", Builtin::Unary(Unary::Acos)),
    ("arctan", Builtin::Unary(Unary::Atan)),
    ("sinh", Builtin::Unary(Unary::Sinh)),
    ("cosh", Builtin::Unary(Unary::Cosh)),
    ("tanh", Builtin::Unary(Unary::Tanh)),
    ("exp", Builtin::Unary(Unary::Exp)),
    ("log", Builtin::Unary(Unary::Log)),
    ("ln", Builtin::Unary(Unary::Log)),
    ("sqrt", Builtin::Unary(Unary::Sqrt)),
    ("abs", Builtin::Unary(Unary::Abs)),
    ("min", Builtin::Min),
    ("max", Builtin::Max),
    ("pow", Builtin::Pow),
    ("clip", Builtin::Clip),
    ("clamp", Builtin::Clip),
];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl Graph {
    /// Reads an equation. The names in `scope` win over the built-in constants.
    ///
    /// # Errors
    /// If the text breaks the grammar, uses an unknown name, or is too long or too deeply nested.
    pub fn parse<'g>(
        &'g self,
        text: &str,
        scope: &HashMap<String, Term<'g>>,
    ) -> Result<Term<'g>, ParseError> {
        let tokens = tokens(text)?;
        let mut parser = Parser { graph: self, scope, text, tokens, next: 0, depth: 0 };
        let term = parser.sum()?;
        if parser.peek().kind == Kind::End { Ok(term) } else { Err(parser.stray()) }
    }
}

struct Parser<'g, 't> {
    graph: &'g Graph,
    scope: &'t HashMap<String, Term<'g>>,
    text: &'t str,
    tokens: Vec<Token<'t>>,
    next: usize,
    depth: usize,
}

type Parsed<'g> = Result<Term<'g>, ParseError>;

impl<'g, 't> Parser<'g, 't> {
    fn peek(&self) -> Token<'t> {
        self.tokens[self.next]
    }

    fn take(&mut self, sign: char) -> bool {
        let found = self.peek().kind == Kind::Sign(sign);
        self.next += usize::from(found);
        found
    }

    fn fault(&self, token: Token<'_>, message: impl Into<String>) -> ParseError {
        ParseError::new(self.text, token.text, message)
    }

    fn sum(&mut self) -> Parsed<'g> {
        let mut sum = self.product()?;
        loop {
            if self.take('+') {
                sum = sum + self.product()?;
            } else if self.take('-') {
                sum = sum - self.product()?;
            } else {
                return Ok(sum);
            }
        }
    }

    fn product(&mut self) -> Parsed<'g> {
        let mut product = self.factor()?;
        loop {
            if self.take('*') {
                product = product * self.factor()?;
            } else if self.take('/') {
                product = product / self.factor()?;
            } else {
                return Ok(product);
            }
        }
    }

    fn factor(&mut self) -> Parsed<'g> {
        if self.depth > MAX_NESTING {
            let message = format!("the equation is nested more than {MAX_NESTING} deep");
            return Err(self.fault(self.peek(), message));
        }
        self.depth += 1;
        let factor = if self.take('-') {
            -self.factor()?
        } else if self.take('+') {
            self.factor()?
        } else {
            let base = self.atom()?;
            if self.take('^') { base.pow(self.factor()?) } else { base }
        };
        self.depth -= 1;
        Ok(factor)
    }

    fn atom(&mut self) -> Parsed<'g> {
        let token = self.peek();
        self.next += 1;
        match token.kind {
            Kind::Number => self.number(token),
            Kind::Name if self.take('(') => self.call(token),
            Kind::Name => self.value(token),
            Kind::Sign('(') => {
                let inner = self.sum()?;
                self.close(token)?;
                Ok(inner)
            }
            Kind::End if self.next == 1 => Err(self.fault(token, "the equation is empty")),
            Kind::End => Err(self.fault(token, "the equation ends where a value should follow")),
            Kind::Sign(_) => {
                let found = token.text.escape_debug();
                Err(self.fault(token, format!("expected a number, a name or `(`, not `{found}`")))
            }
        }
    }

    fn close(&mut self, open: Token<'_>) -> Result<(), ParseError> {
        if self.take(')') {
            Ok(())
        } else if self.peek().kind == Kind::End {
            Err(self.fault(open, "this `(` is never closed"))
        } else {
            Err(self.stray())
        }
    }

    fn number(&self, token: Token<'_>) -> Parsed<'g> {
        let Some(value) = token.text.parse().ok().filter(|value: &f64| value.is_finite()) else {
            return Err(self.fault(token, "this number is too large"));
        };
        let mantissa = token.text.split(['e', 'E']).next().unwrap_or_default().replace('.', "");
        let digits = mantissa.trim_matches('0').len();
        // Two decimals this short never share a float, unless one underflows.
        let short = digits <= f64::DIGITS as usize && (value != 0.0 || digits == 0);
        Ok(if short { self.graph.decimal(value) } else { self.graph.rounded(value) })
    }

    fn value(&self, token: Token<'_>) -> Parsed<'g> {
        let name = token.text;
        let builtin = || find(&CONSTANTS, name).map(|value| self.graph.rounded(value));
        self.scope.get(name).copied().or_else(builtin).ok_or_else(|| {
            if find(&FUNCTIONS, name).is_some() {
                return self.fault(token, format!("`{name}` is a function: write `{name}(...)`"));
            }
            if matches!(name, "t" | "time") {
                return self
                    .fault(token, format!("unknown name `{name}`: a rate cannot depend on time"));
            }
            let known = self.scope.keys().map(String::as_str).chain(["pi"]);
            self.fault(token, format!("unknown name `{name}`{}", suggestion(name, known)))
        })
    }

    fn call(&mut self, token: Token<'_>) -> Parsed<'g> {
        let (name, open) = (token.text, self.tokens[self.next - 1]);
        let Some(function) = find(&FUNCTIONS, name) else {
            let message = if self.value(token).is_ok() {
                format!("`{name}` is not a function; to multiply, write `{name}*(...)`")
            } else if matches!(name, "sign" | "sgn") {
                format!(
                    "`{name}` jumps, and a rate must be continuous: use a steep tanh, such as `tanh(v/0.01)`"
                )
            } else {
                let known = FUNCTIONS.iter().map(|entry| entry.0);
                format!("unknown function `{name}`{}", suggestion(name, known))
            };
            return Err(self.fault(token, message));
        };
        let mut arguments = Vec::new();
        while self.peek().kind != Kind::Sign(')') && (arguments.is_empty() || self.take(',')) {
            arguments.push(self.sum()?);
        }
        self.close(open)?;
        let wanted = match (function, &arguments[..]) {
            (Builtin::Unary(op), &[a]) => return Ok(a.unary(op)),
            (Builtin::Min, &[a, b]) => return Ok(a.min(b)),
            (Builtin::Max, &[a, b]) => return Ok(a.max(b)),
            (Builtin::Pow, &[a, b]) => return Ok(a.pow(b)),
            (Builtin::Clip, &[a, low, high]) => return Ok(a.clip(low, high)),
            (Builtin::Unary(_), _) => "1 argument",
            (Builtin::Clip, _) => "3 arguments (value, low, high)",
            _ => "2 arguments",
        };
        Err(self.fault(token, format!("`{name}` takes {wanted}, not {}", arguments.len())))
    }

    /// Explains a token that follows a complete value.
    fn stray(&self) -> ParseError {
        let (before, token) = (self.tokens[self.next - 1], self.peek());
        let after = self.tokens.get(self.next + 1).map(|token| token.kind);
        let message = match (before.kind, token.kind, after) {
            (Kind::Number, Kind::Sign(','), Some(Kind::Number)) => {
                "write decimals with a point, not a comma".to_owned()
            }
            (_, Kind::Number | Kind::Name | Kind::Sign('('), _) => format!(
                "an operator is missing; to multiply, write `{}*{}`",
                before.text, token.text
            ),
            (_, Kind::Sign(')'), _) => "this `)` closes nothing".to_owned(),
            (_, Kind::Sign('²' | '³'), _) => "write powers with `^`, as in `x^2`".to_owned(),
            (_, Kind::Sign('='), _) => "write only the right-hand side, without `=`".to_owned(),
            _ => format!("unexpected `{}`", token.text.escape_debug()),
        };
        self.fault(token, message)
    }
}

/// Offers the nearest known name, if it is near enough to be what was meant.
fn suggestion<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let lower = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    known
        .filter(|other| other.len().abs_diff(name.len()) <= 2 * allowed && other.len() <= 100)
        .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map_or_else(String::new, |(_, other)| format!("; did you mean `{other}`?"))
}
