//! The grammar of equations.
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = factor {("*" | "/") factor}
//! factor  = ("+" | "-") factor | atom ["^" factor]
//! atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
//! ```

use std::collections::HashMap;

use crate::builtin::{self, Builtin};
use crate::hint::{CONDITION, Hints};
use crate::token::{Kind, Token, tokens};
use crate::{Graph, ParseError, Term};

/// The deepest nesting of brackets, signs and powers. It keeps the parser within a small stack.
pub const MAX_NESTING: usize = 200;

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

    /// The kind of the token that is `distance` after the next.
    fn ahead(&self, distance: usize) -> Kind {
        self.tokens.get(self.next + distance).map_or(Kind::End, |token| token.kind)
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
            Kind::Sign('[' | '{') => Err(self.fault(token, "only round brackets group terms")),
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

    fn lookup(&self, name: &str) -> Option<Term<'g>> {
        let builtin = || builtin::constant(name).map(|value| self.graph.rounded(value));
        self.scope.get(name).copied().or_else(builtin)
    }

    fn value(&self, token: Token<'_>) -> Parsed<'g> {
        let (name, hints) = (token.text, Hints(self.scope));
        self.lookup(name).ok_or_else(|| {
            let is_indexed = self.ahead(0) == Kind::Sign('[') && Builtin::named(name).is_none();
            let message = self.qualified(name).or_else(|| is_indexed.then(|| hints.index()));
            self.fault(token, message.unwrap_or_else(|| hints.unknown_value(name)))
        })
    }

    fn call(&mut self, token: Token<'_>) -> Parsed<'g> {
        let (name, open) = (token.text, self.tokens[self.next - 1]);
        let function =
            Builtin::named(name).ok_or_else(|| self.fault(token, self.not_a_function(name)))?;
        let mut arguments = Vec::new();
        while self.peek().kind != Kind::Sign(')') && (arguments.is_empty() || self.take(',')) {
            arguments.push(self.sum()?);
        }
        self.close(open)?;
        function.call(&arguments).map_err(|fault| self.fault(token, format!("`{name}` {fault}")))
    }

    /// Explains a `name` and `(` that have just been read.
    fn not_a_function(&self, name: &str) -> String {
        let (hints, first) = (Hints(self.scope), self.peek().text);
        let is_index = self.ahead(0) == Kind::Number
            && first.bytes().all(|letter| letter.is_ascii_digit())
            && matches!(self.ahead(1), Kind::Sign(')' | ',' | ':'));
        let is_time = first == "t" && self.lookup(first).is_none();
        let indexed = || format!("`{name}` is not a function, and {}", hints.index());
        match self.lookup(name) {
            Some(_) if is_index => indexed(),
            Some(_) if is_time => {
                format!("a rate depends only on the present values: write `{name}` without `(t)`")
            }
            Some(_) => format!("`{name}` is not a function; to multiply, write `{name}*(...)`"),
            None if is_index => hints.foreign_function(name).unwrap_or_else(indexed),
            None => hints.unknown_function(name),
        }
    }

    /// Explains a name such as `np.sin` or `std::sin`, if the `first` part of one has just been read.
    fn qualified(&self, first: &str) -> Option<String> {
        let (mut prefix, mut name, mut length) = (String::new(), first, 0);
        loop {
            let separator = match [0, 1, 2].map(|distance| self.ahead(length + distance)) {
                [Kind::Sign('.'), Kind::Name, _] => ".",
                [Kind::Sign(':'), Kind::Sign(':'), Kind::Name] => "::",
                _ => break,
            };
            prefix.extend([name, separator]);
            length += separator.len() + 1;
            name = self.tokens[self.next + length - 1].text;
        }
        let called = self.ahead(length) == Kind::Sign('(');
        (length > 0).then(|| Hints(self.scope).qualified(&prefix, name, called))
    }

    /// Explains a token that follows a complete value.
    fn stray(&self) -> ParseError {
        let (before, token) = (self.tokens[self.next - 1], self.peek());
        let message = match (before.kind, token.kind, self.ahead(1)) {
            (Kind::Number, Kind::Sign(','), Kind::Number) => {
                "write decimals with a point, not a comma".to_owned()
            }
            (_, Kind::Name, _) if self.tokens.iter().any(|token| token.text == "else") => {
                CONDITION.to_owned()
            }
            (_, Kind::Sign('<' | '>' | '≤' | '≥' | '≠' | '?'), _)
            | (_, Kind::Sign('=' | '!' | '~'), Kind::Sign('=')) => CONDITION.to_owned(),
            (_, Kind::Number | Kind::Name | Kind::Sign('('), _) => format!(
                "an operator is missing; to multiply, write `{}*{}`",
                before.text, token.text
            ),
            (_, Kind::Sign('.'), Kind::Sign(sign @ ('^' | '*' | '/'))) => {
                format!("write `{sign}` in place of `.{sign}`: every value is a single number")
            }
            (_, Kind::Sign('.'), Kind::Name) if self.ahead(2) == Kind::Sign('(') => {
                "write a function before its argument, as in `sin(x)`".to_owned()
            }
            (_, Kind::Sign('.'), Kind::Name) => "a name cannot hold a point".to_owned(),
            (Kind::Name, Kind::Sign('['), _) => Hints(self.scope).index(),
            (_, Kind::Sign(')'), _) => "this `)` closes nothing".to_owned(),
            (_, Kind::Sign('²' | '³'), _) => "write powers with `^`, as in `x^2`".to_owned(),
            (_, Kind::Sign('='), _) => "write only the right-hand side, without `=`".to_owned(),
            _ => format!("unexpected `{}`", token.text.escape_debug()),
        };
        self.fault(token, message)
    }
}
