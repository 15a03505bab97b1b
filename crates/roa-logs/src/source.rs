//! One file's tables and hash, by the format that its first bytes show.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{LogError, LogFault, listed, printable};
use crate::files::{self, LogFile};
use crate::hash::Hashing;
use crate::layout::DataOptions;
use crate::notes::Note;
use crate::request::Request;
use crate::table::Table;
use crate::{arrays, limits, text, workbook};

impl Table {
    /// Reads a file that holds one table, in any of the formats.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, LogError> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| files::at(path, error))?;
        Self::parse(&path.display().to_string(), file)
    }

    /// Reads the contents of such a file. Messages call it `name`.
    pub fn parse(name: &str, contents: impl Read) -> Result<Self, LogError> {
        read(name, contents, &Request::all(&DataOptions::default()))
            .and_then(Contents::only)
            .map_err(|cause| cause.of(name))
    }
}

#[derive(Default)]
pub(crate) struct Contents {
    /// At least one table, unless the file was skipped as someone's notes.
    pub tables: Vec<Table>,
    is_workbook: bool,
    /// Notes on the file as a whole.
    pub notes: Vec<Note>,
    pub sha256: String,
}

impl Contents {
    fn only(self) -> Result<Table, LogFault> {
        let [mut table] = <[Table; 1]>::try_from(self.tables).map_err(|tables| {
            let names = listed(tables.iter().map(|table| printable(&table.name)));
            LogFault::Ambiguous(format!(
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
pub(crate) fn open(
    file: &LogFile,
    request: &Request,
    likeness: impl Fn(&Table) -> usize,
) -> Result<Contents, LogError> {
    let name = file.path.display().to_string();
    let source = File::open(&file.path).map_err(LogFault::from);
    let skipped =
        || Contents { notes: vec![Note::new(&name, "skipped: not a log")], ..Contents::default() };
    let mut contents = match source.and_then(|source| read(&name, source, request)) {
        Err(LogFault::NoData(_) | LogFault::Missing { .. }) if file.may_be_notes => {
            return Ok(skipped());
        }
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

fn read(name: &str, source: impl Read, request: &Request) -> Result<Contents, LogFault> {
    let mut source = Hashing::new(source);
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
    let sha256 = source.finish();
    Ok(Contents { tables, is_workbook: workbook_format.is_some(), notes, sha256 })
}
