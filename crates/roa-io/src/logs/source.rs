//! One file's tables and hash, by the format that its first bytes show.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::column::Column;
use super::error::Cause;
use super::layout::DataOptions;
use super::notes::Note;
use super::table::Table;
use super::{arrays, limits, text};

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

pub(super) struct Contents {
    /// At least one table.
    pub tables: Vec<Table>,
    /// Notes on the file as a whole.
    pub notes: Vec<Note>,
    pub sha256: String,
}

impl Contents {
    pub fn only(self) -> Result<Table, Cause> {
        let [mut table] = <[Table; 1]>::try_from(self.tables).map_err(|tables| {
            Cause::Ambiguous(format!("it holds {} tables where one is needed", tables.len()))
        })?;
        table.notes.extend(self.notes);
        Ok(table)
    }
}

pub(super) fn open(path: &Path, request: &Request) -> Result<Contents, Cause> {
    read(&path.display().to_string(), File::open(path)?, request)
}

pub(super) fn read(name: &str, source: impl Read, request: &Request) -> Result<Contents, Cause> {
    let mut source = Hashing { source, hash: Sha256::new() };
    let (mut bytes, mut notes) = (Vec::new(), Vec::new());
    source.by_ref().take(arrays::SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    let tables = if let Some(format) = arrays::Format::of(&bytes)? {
        source.by_ref().take(limits::BINARY_BYTES.most as u64).read_to_end(&mut bytes)?;
        limits::BINARY_BYTES.check(bytes.len())?;
        arrays::read(name, format, bytes, request.options, &mut notes)?
    } else {
        vec![text::read(name, &mut bytes.chain(&mut source), request)?]
    };
    let sha256 = crate::files::hexadecimal(source.hash);
    Ok(Contents { tables, notes, sha256 })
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
