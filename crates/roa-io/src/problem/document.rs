//! TOML values that remember where they stand, so that every fault can name its place.

use super::ProblemError;
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

/// The text of a problem, and what to call it in messages.
#[derive(Debug, Clone)]
pub(super) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// A fault at the byte `offset`.
    pub fn fault(&self, offset: usize, cause: impl ToString) -> ProblemError {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        ProblemError {
            file: self.name.clone(),
            place: Some((before.matches('\n').count() + 1, line.chars().count() + 1)),
            cause: cause.to_string(),
        }
    }

    /// The whole text, as a table.
    pub fn parse(&self) -> Result<Spanned<DeValue<'_>>, ProblemError> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let offset = self.text.floor_char_boundary(error.span().map_or(0, |span| span.start));
            let start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
            let line = self.text[start..].lines().next().unwrap_or_default();
            let shown: String = line.chars().filter(|c| !c.is_control()).take(100).collect();
            // What a word processor or a web page leaves behind looks right on the screen.
            let cause = match line.chars().find(|c| "\r\u{a0}\u{200b}“”‘’−".contains(*c))
            {
                Some('\r') => "its lines must end in LF or CRLF, not CR alone".to_owned(),
                Some(c) => format!(
                    "type {c:?} (U+{:04X}) again as a plain space, quote or minus",
                    u32::from(c)
                ),
                None if has_unit(line) => {
                    "write a plain number with no unit or prefix, such as 1e-3 for 1 mH".to_owned()
                }
                None => error.message().to_owned(),
            };
            self.fault(offset, format!("this is not TOML: {cause}\n    {shown}"))
        })?;
        Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }
}

/// Whether a line's value has a number with a unit after it, as `L = 1mH` and `[0, 90 V]` do.
fn has_unit(line: &str) -> bool {
    let Some((_, value)) = line.split_once('=') else { return false };
    let unquoted = value.split(['#', '"', '\'']).next().unwrap_or_default();
    unquoted.split(['[', ',', ']']).map(str::trim).any(|item| {
        let number = item.trim_end_matches(|c: char| c.is_alphabetic() || "/%°".contains(c));
        number != item && number.trim_end().parse::<f64>().is_ok()
    })
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub source: &'a Source,
    pub key: &'a str,
    pub value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    pub fn span(self) -> Range<usize> {
        self.value.span()
    }

    pub fn fault(self, cause: impl ToString) -> ProblemError {
        self.source.fault(self.span().start, cause)
    }

    /// The fault of being something other than `wanted`.
    pub fn must_be(self, wanted: &str) -> ProblemError {
        let written = self.source.text.get(self.span()).unwrap_or_default();
        let short = written.len() <= 40 && !written.contains('\n') && !self.is_table();
        let found = if short { written } else { &format!("this {}", self.kind()) };
        self.fault(format!("`{}` must be {wanted}, not {found}", self.key))
    }

    fn kind(self) -> &'static str {
        self.value.get_ref().type_str()
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn get(self, key: &'a str) -> Option<Self> {
        self.value.get_ref().as_table()?.get(key).map(|value| Self { key, value, ..self })
    }

    /// The value under `key`, or this table if there is none: the best place to point at.
    pub fn near(self, key: &'a str) -> Self {
        self.get(key).unwrap_or(self)
    }

    pub fn require(self, key: &'a str, example: &str) -> Result<Self, ProblemError> {
        self.get(key).ok_or_else(|| {
            self.fault(format!("this `{}` needs `{key}`, as in {key} = {example}", self.key))
        })
    }

    /// The entries of a table.
    pub fn entries(self) -> Result<Vec<Self>, ProblemError> {
        let wanted = || self.must_be(&format!("a table headed [{}]", self.key));
        let table = self.value.get_ref().as_table().ok_or_else(wanted)?;
        Ok(table.iter().map(|(key, value)| Self { key: key.get_ref(), value, ..self }).collect())
    }

    /// Refuses anything but a table of `known` keys.
    pub fn allow(self, known: &[&str]) -> Result<Self, ProblemError> {
        self.entries()?;
        let keys = self.value.get_ref().as_table().into_iter().flat_map(|table| table.keys());
        match keys.filter(|key| !known.contains(&&**key.get_ref())).min_by_key(|k| k.span().start) {
            Some(key) => Err(self.source.fault(key.span().start, unknown(key.get_ref(), known))),
            None => Ok(self),
        }
    }

    pub fn list(self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|value| Self { value, ..self }).collect())
    }

    /// The tables headed `[[key]]`, each of `known` keys.
    pub fn tables(self, key: &'a str, known: &[&str]) -> Result<Vec<Self>, ProblemError> {
        let Some(item) = self.get(key) else { return Ok(Vec::new()) };
        let tables = item.list().filter(|list| list.iter().all(|item| item.is_table()));
        let wanted = || item.fault(format!("each {key} is headed [[{key}]], in double brackets"));
        tables.ok_or_else(wanted)?.into_iter().map(|table| table.allow(known)).collect()
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn text(self) -> Result<String, ProblemError> {
        self.as_text().map(str::to_owned).ok_or_else(|| self.must_be("text in quotes"))
    }

    /// The value as a type that serde knows.
    pub fn decode<T: serde::de::DeserializeOwned>(self) -> Result<T, ProblemError> {
        self.decode_without(&[])
    }

    /// The same, for a table whose `others` keys are read elsewhere.
    pub fn decode_without<T: serde::de::DeserializeOwned>(
        self,
        others: &[&str],
    ) -> Result<T, ProblemError> {
        let mut value = self.value.clone();
        if let DeValue::Table(table) = value.get_mut() {
            others.iter().for_each(|&key| drop(table.remove(key)));
        }
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| {
            // serde quotes the unknown word first, and then the known ones.
            let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
            let cause = match quoted.split_first() {
                Some((key, known)) if error.message().starts_with("unknown field") => {
                    unknown(key, &[known, others].concat())
                }
                _ => format!("in `{}`: {}", self.key, error.message()),
            };
            self.source.fault(error.span().unwrap_or(self.span()).start, cause)
        })
    }
}

/// The one of `known` that is spelled most like `word`, if any is close.
pub(crate) fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let likeness = |known: &str| {
        strsim::jaro_winkler(&word, known)
            .max(strsim::normalized_damerau_levenshtein(&word, known) + 0.2)
    };
    let scored = known.iter().map(|known| (likeness(known), *known));
    scored.filter(|(score, _)| *score >= 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

fn unknown(key: &str, known: &[&str]) -> String {
    let shown: String = key.escape_debug().take(64).collect();
    match nearest(key, known) {
        Some(nearest) => format!("unknown key `{shown}`; did you mean `{nearest}`?"),
        None => format!("unknown key `{shown}`; the keys here are {}", known.join(", ")),
    }
}
