//! Splitting a line into cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// Stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';
/// The separators, in the order that settles a tie.
pub(super) const SEPARATORS: [(u8, &str); 5] =
    [(b'\t', "tabs"), (b';', "semicolons"), (b',', "commas"), (b'|', "bars"), (SPACES, "spaces")];

/// What a spreadsheet or a logger writes where it has no number.
const PLACEHOLDERS: [&str; 7] = ["#N/A", "#NAME?", "N/A", "NA", "NULL", "NONE", "ERROR"];

pub(super) fn is_placeholder(cell: &str) -> bool {
    let is_hidden = cell.len() > 2 && cell.bytes().all(|byte| byte == b'#');
    // #DIV/0!, #SPILL! and the like.
    let code = cell.strip_prefix('#').and_then(|rest| rest.strip_suffix('!'));
    let is_error = code.is_some_and(|code| {
        code.bytes().all(|byte| byte.is_ascii_uppercase() || b"/0_".contains(&byte))
    });
    is_hidden
        || is_error
        || PLACEHOLDERS.iter().any(|placeholder| cell.eq_ignore_ascii_case(placeholder))
}

/// The text of a comment line.
pub(super) fn comment(line: &str, separator: u8) -> Option<&str> {
    let line = line.trim_start();
    if !(line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("```")) {
        return None;
    }
    let is_row = line.split_once(char::from(separator)).is_some_and(|(first, _)| {
        is_placeholder(first.trim()) && (separator != SPACES || !first.ends_with('#'))
    });
    let is_cell = is_placeholder(line) && !line.ends_with('#');
    (!is_row && !is_cell)
        .then(|| line.trim_start_matches(['#', '%', '/', '`']).trim_start_matches(' '))
}

/// The cells of the last line that was split.
pub(super) struct Cells {
    pub separator: u8,
    reader: Reader,
    text: String,
    bounds: Vec<(usize, usize)>,
    unquoted: Vec<u8>,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { separator, reader, text: String::new(), bounds: Vec::new(), unquoted: Vec::new() }
    }

    /// Splits a line, and tells whether every quote in it was closed.
    pub fn split(&mut self, line: &str) -> bool {
        self.text.clear();
        self.bounds.clear();
        if line.contains('"') {
            return self.split_quoted(line);
        }
        self.text.push_str(line);
        let separates =
            |byte| byte == self.separator || (self.separator == SPACES && byte == b'\t');
        let mut start = 0;
        for (at, _) in line.bytes().enumerate().filter(|&(_, byte)| separates(byte)) {
            self.bounds.push((start, at));
            start = at + 1;
        }
        self.bounds.push((start, line.len()));
        if self.separator == SPACES {
            self.bounds.retain(|(start, end)| start < end);
        }
        true
    }

    fn split_quoted(&mut self, line: &str) -> bool {
        self.reader.reset();
        self.unquoted.resize(line.len() + 1, 0);
        let mut rest = line.as_bytes();
        loop {
            // A quote still opens a cell after the space in `1, "a, b"`.
            let padding =
                |byte: &&u8| **byte == b' ' || (self.separator == SPACES && **byte == b'\t');
            rest = &rest[rest.iter().take_while(padding).count()..];
            if rest.is_empty() {
                return true;
            }
            let (result, read, written) = self.reader.read_field(rest, &mut self.unquoted);
            let start = self.text.len();
            self.text.push_str(&String::from_utf8_lossy(&self.unquoted[..written]));
            self.bounds.push((start, self.text.len()));
            rest = &rest[read..];
            if !matches!(result, ReadFieldResult::Field { .. }) {
                // A line end finishes the last cell unless a quote is open.
                return self.reader.read_field(b"\n", &mut self.unquoted).0
                    != ReadFieldResult::InputEmpty;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.bounds.len()
    }

    /// A cell, which is empty past the end of the line.
    pub fn get(&self, index: usize) -> &str {
        self.bounds.get(index).map_or("", |&(start, end)| self.text[start..end].trim())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.count()).map(|index| self.get(index))
    }
}
