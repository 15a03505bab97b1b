//! The Python literal in a .npy header: `{'descr': '<f8', 'fortran_order': False, 'shape': (9,)}`.

use crate::limits;

pub(super) enum Literal<'a> {
    /// A string, with any escapes as they were written.
    Text(&'a str),
    /// A number, `True` or `False`.
    Word(&'a str),
    /// A list, a tuple, or a dictionary's keys and values in turn.
    Items(Vec<Self>),
}

impl<'a> Literal<'a> {
    pub fn parse(mut text: &'a str) -> Option<Self> {
        Self::take(&mut text, 0)
    }

    fn take(rest: &mut &'a str, depth: usize) -> Option<Self> {
        // Each level of records is a list of tuples.
        limits::NESTING.check(depth / 2).ok()?;
        let mut letters = rest.trim_start().chars();
        let (text, first) = (letters.as_str(), letters.next()?);
        *rest = letters.as_str();
        if let Some(kind) = "([{".find(first) {
            let mut items = Vec::new();
            loop {
                *rest = rest.trim_start_matches([' ', ',', ':']);
                if let Some(after) = rest.strip_prefix([')', ']', '}'][kind]) {
                    *rest = after;
                    return Some(Self::Items(items));
                }
                items.push(Self::take(rest, depth + 1)?);
            }
        } else if first == '\'' || first == '"' {
            let mut is_escaped = false;
            let (string, after) = rest.split_once(|letter| {
                let ends = letter == first && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                ends
            })?;
            *rest = after;
            Some(Self::Text(string))
        } else {
            let end =
                text.find(|letter: char| !letter.is_ascii_alphanumeric()).filter(|&end| end > 0)?;
            *rest = &text[end..];
            Some(Self::Word(&text[..end]))
        }
    }

    /// A dictionary's value.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Items(items) = self else { return None };
        let mut pairs = items.chunks_exact(2);
        pairs.find(|pair| matches!(pair[0], Self::Text(name) if name == key)).map(|pair| &pair[1])
    }

    pub fn shape(&self) -> Option<Vec<usize>> {
        let Self::Items(lengths) = self else { return None };
        let length = |length: &Self| match length {
            Self::Word(digits) => digits.trim_end_matches('L').parse().ok(),
            _ => None,
        };
        lengths.iter().map(length).collect()
    }
}
