//! What a reader left out or decided.

use std::collections::HashMap;
use std::fmt;

use crate::error::printable;

/// Something that the user should know about how a file was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// The file.
    pub file: String,
    /// What was left out or decided, with counts and line numbers.
    pub text: String,
    /// Whether it is a way of reading that like files share, and no loss.
    is_routine: bool,
}

impl Note {
    pub(crate) fn new(file: &str, text: impl Into<String>) -> Self {
        Self { file: file.to_owned(), text: text.into(), is_routine: false }
    }

    pub(crate) fn routine(file: &str, text: String) -> Self {
        Self { is_routine: true, ..Self::new(file, text) }
    }

    /// Keeps each routine note once, with a count of the other files that it holds for.
    pub(crate) fn gather(notes: &mut Vec<Self>) {
        let mut counts = HashMap::new();
        notes.retain(|note| {
            !note.is_routine
                || *counts.entry(note.text.clone()).and_modify(|more| *more += 1).or_insert(0) == 0
        });
        for note in notes.iter_mut().filter(|note| note.is_routine && counts[&note.text] > 0) {
            note.file += &format!(" and {} more", counts[&note.text]);
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", printable(&self.file), self.text)
    }
}

/// A count of lines, which remembers where the first few stretches of them are.
#[derive(Default)]
pub(crate) struct LineCount {
    pub count: usize,
    stretches: Vec<(usize, usize)>,
}

impl LineCount {
    const SHOWN: usize = 6;

    pub fn add(&mut self, line: usize) {
        self.count += 1;
        let has_room = self.stretches.len() <= Self::SHOWN;
        match self.stretches.last_mut() {
            Some((_, last)) if *last + 1 == line => *last = line,
            _ if has_room => self.stretches.push((line, line)),
            _ => {}
        }
    }

    /// As in "skipped as empty: 3 lines (4, 7-8)", unless nothing was counted.
    pub fn note(&self, file: &str, what: &str, unit: &str) -> Option<Note> {
        let places = self.stretches.iter().enumerate().map(|stretch| match stretch {
            (Self::SHOWN, _) => "...".to_owned(),
            (_, (first, last)) if first == last => first.to_string(),
            (_, (first, last)) => format!("{first}-{last}"),
        });
        let places = places.collect::<Vec<_>>().join(", ");
        match self.count {
            0 => None,
            1 => Some(Note::new(file, format!("{what}: {unit} {places}"))),
            count => Some(Note::new(file, format!("{what}: {count} {unit}s ({places})"))),
        }
    }
}
