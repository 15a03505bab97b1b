//! One file's tables and hash, by the format that its first bytes show.

use std::fs::File;
use std::io::{self, Read};

use sha2::{Digest, Sha256};

use super::column::Column;
use super::error::{Cause, LogError, listed, printable};
use super::files::{self, LogFile};
use super::layout::DataOptions;
use super::notes::Note;
use super::table::Table;
use super::{arrays, limits, text, workbook};

/// How to read a file.
pub(super) struct Request<'a> {
    pub options: &'a DataOptions,
    /// Given a text file's headers, the columns to store. `None` is all of them.
    pub needed: &'a (dyn Fn(&[Column]) -> Option<Vec<usize>> + Sync),
}

impl<'a> Request<'a> {
    pub fn all(options: &'a DataOptions) -> Self {
        Self { options, needed: &|_| None }
    }
}

#[derive(Default)]
pub(super) struct Contents {
    /// At least one table, unless the file was skipped as someone's notes.
    pub tables: Vec<Table>,
    is_workbook: bool,
    /// Notes on the file as a whole.
    pub notes: Vec<Note>,
    pub sha256: String,
}

impl Contents {
    pub fn only(self) -> Result<Table, Cause> {
        let [mut table] = <[Table; 1]>::try_from(self.tables).map_err(|tables| {
            let names = listed(tables.iter().map(|table| printable(&table.name)));
            Cause::Ambiguous(format!(
                "it holds {} tables where one is needed ({names})",
                tables.len()
            ))
        })?;
        table.notes.extend(self.notes);
        Ok(table)
    }
}

/// Reads a log. Of a workbook's sheets, only those of the greatest `likeness` to a log are kept,
/// where 0 is none.
pub(super) fn open(
    file: &LogFile,
    request: &Request,
    likeness: impl Fn(&Table) -> usize,
) -> Result<Contents, LogError> {
    let name = file.path.display().to_string();
    let source = File::open(&file.path).map_err(Cause::from);
    let skipped =
        || Contents { notes: vec![Note::new(&name, "skipped: not a log")], ..Contents::default() };
    let mut contents = match source.and_then(|source| read(&name, source, request)) {
        Err(Cause::NoData(_) | Cause::Missing { .. }) if file.may_be_notes => return Ok(skipped()),
        contents => contents.map_err(|cause| files::at(&file.path, cause))?,
    };
    if contents.is_workbook && request.options.sheets.is_none() {
        let best = contents.tables.iter().map(&likeness).max().unwrap_or(0);
        if best == 0 && file.may_be_notes {
            return Ok(skipped());
        }
        let others = contents.tables.extract_if(.., |table| likeness(table) < best);
        contents.notes.extend(others.map(|table| Note::new(&table.name, "skipped: not a log")));
    }
    Ok(contents)
}

pub(super) fn read(name: &str, source: impl Read, request: &Request) -> Result<Contents, Cause> {
    let mut source = Hashing { source, hash: Sha256::new() };
    let (mut bytes, mut notes) = (Vec::new(), Vec::new());
    source.by_ref().take(arrays::SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    let array_format = arrays::Format::of(&bytes)?;
    // Only its directory, at the end, tells a zipped workbook from an archive of arrays.
    if array_format.is_some() || bytes.starts_with(workbook::XLS_SIGNATURE) {
        source.by_ref().take(limits::BINARY_BYTES.most as u64).read_to_end(&mut bytes)?;
        limits::BINARY_BYTES.check(bytes.len())?;
    }
    let workbook_format = workbook::Format::of(&bytes);
    let tables = if let Some(format) = workbook_format {
        workbook::read(name, format, &bytes, request, &mut notes)?
    } else if let Some(format) = array_format {
        arrays::read(name, format, bytes, request.options, &mut notes)?
    } else {
        vec![text::read(name, &mut bytes.chain(&mut source), request)?]
    };
    let sha256 = crate::files::hexadecimal(source.hash);
    Ok(Contents { tables, is_workbook: workbook_format.is_some(), notes, sha256 })
}

/// Hashes what passes through, so that a long text file is never whole in memory.
struct Hashing<R> {
    source: R,
    hash: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}
