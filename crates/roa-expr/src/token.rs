//! Splits an equation into numbers, names and signs.

use std::collections::HashSet;
use std::fmt;

use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, one_of, take_while};

/// The most bytes in one equation: enough for the output of a computer algebra system.
pub const MAX_LENGTH: usize = 1_000_000;
/// Characters shown on each side of a fault, so that the caret fits a terminal.
const CONTEXT: usize = 36;

/// Why a text is not an equation. It displays with a caret under the fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ParseError {
    /// The number of characters before the fault.
    pub position: usize,
    /// The fault, and where known its remedy.
    pub message: String,
    excerpt: String,
}

impl ParseError {
    /// A fault at the start of `place`, which is a slice of `text`.
    pub(crate) fn new(text: &str, place: &str, message: impl Into<String>) -> Self {
        let position = text[..place.as_ptr().addr() - text.as_ptr().addr()].chars().count();
        let shown = text.chars().skip(position.saturating_sub(CONTEXT)).take(2 * CONTEXT);
        let excerpt = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        Self { position, message: message.into(), excerpt }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, message, excerpt } = self;
        let indent = CONTEXT.min(*position);
        write!(f, "at character {}: {message}\n    {excerpt}\n    {:indent$}^", position + 1, "")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Name,
    /// Any other character, in its plain spelling.
    Sign(char),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
}

/// The tokens of `text`, the last of which is the end.
pub(crate) fn tokens(text: &str) -> Result<Vec<Token<'_>>, ParseError> {
    if text.len() > MAX_LENGTH {
        let message = format!("the equation is longer than {MAX_LENGTH} bytes");
        return Err(ParseError::new(text, text, message));
    }
    let mut rest = text.trim_start();
    let mut tokens = Vec::new();
    while let Ok((kind, text)) = token.with_taken().parse_next(&mut rest) {
        tokens.push(Token { kind, text });
        rest = rest.trim_start();
    }
    tokens.push(Token { kind: Kind::End, text: &text[text.trim_end().len()..] });
    Ok(tokens)
}

fn token(input: &mut &str) -> Result<Kind, EmptyError> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let sign = any.map(|sign| match sign {
        '−' | '–' => '-',
        '×' | '·' | '⋅' => '*',
        _ => sign,
    });
    alt((
        (digits, opt(exponent)).value(Kind::Number),
        name.value(Kind::Name),
        "**".value(Kind::Sign('^')),
        sign.map(Kind::Sign),
    ))
    .parse_next(input)
}

fn name(input: &mut &str) -> Result<(), EmptyError> {
    let first = |c: char| c.is_alphabetic() || c == '_';
    let accent = |c| ('\u{300}'..='\u{36f}').contains(&c);
    let later = |c: char| first(c) || accent(c) || c.is_numeric() && !matches!(c, '²' | '³');
    (one_of(first), take_while(0.., later)).void().parse_next(input)
}

/// Whether an equation can refer to `text` as a name.
pub fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

/// The names that `text` uses as values, once each, in order of appearance. Built-in constants
/// are among them, since a scope may redefine those.
///
/// # Errors
/// If the text is too long. Its grammar is not checked.
pub fn names(text: &str) -> Result<Vec<&str>, ParseError> {
    let mut seen = HashSet::new();
    Ok(tokens(text)?
        .windows(2)
        .filter(|pair| pair[0].kind == Kind::Name && pair[1].kind != Kind::Sign('('))
        .map(|pair| pair[0].text)
        .filter(|name| seen.insert(*name))
        .collect())
}
