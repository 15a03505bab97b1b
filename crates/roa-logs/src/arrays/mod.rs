//! MATLAB, Octave and NumPy files: their numeric arrays, and the tables that those make.

mod array;
mod assemble;
mod cells;
mod element;
mod found;
mod literal;
mod matlab;
mod numpy;
mod octave;
mod stack;
mod ticks;

use self::array::Array;
use self::found::{Entry, Found};
use crate::error::{LogFault, listed, quoted};
use crate::layout::DataOptions;
use crate::notes::Note;
use crate::table::Table;

/// The length of the longest signature.
pub(crate) const SIGNATURE_BYTES: u64 = matlab::HEADER_BYTES;

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Matlab,
    Octave,
    Npy,
    Npz,
}

impl Format {
    /// The format of arrays that a file starts with, if any.
    pub fn of(start: &[u8]) -> Result<Option<Self>, LogFault> {
        let advice = if start.starts_with(b"MATLAB 7.3") || start.starts_with(b"\x89HDF") {
            "MATLAB v7.3 and HDF5 files are not read: in MATLAB, load it and save it again with \
             save('log.mat', '-v7'), or export CSV"
        } else if start.starts_with(b"Octave-1-") {
            "Octave's binary format is not read: in Octave, load it and save it again with \
             save('-v7', 'log.mat')"
        } else if start.starts_with(b"\x1f\x8b") {
            "the file is compressed with gzip: unpack it first"
        } else if start.starts_with(b"MATLAB 5.0")
            || matches!(start.get(124..), Some(b"\0\x01IM" | b"\x01\0MI"))
        {
            return Ok(Some(Self::Matlab));
        } else if octave::is_start(start) {
            return Ok(Some(Self::Octave));
        } else if start.starts_with(numpy::SIGNATURE) {
            return Ok(Some(Self::Npy));
        } else {
            return Ok((start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06"))
                .then_some(Self::Npz));
        };
        Err(LogFault::Unsupported(advice.to_owned()))
    }
}

pub(crate) fn read(
    name: &str,
    format: Format,
    bytes: Vec<u8>,
    options: &DataOptions,
    notes: &mut Vec<Note>,
) -> Result<Vec<Table>, LogFault> {
    let mut found = Found::new(bytes.len());
    let (format, outcome) = match format {
        Format::Matlab => ("MATLAB v5", matlab::read(&bytes, &mut found)),
        Format::Octave => ("Octave text", octave::read(&bytes, &mut found)),
        Format::Npy => ("NumPy array", numpy::read_array(&bytes, "", &mut found)),
        Format::Npz => ("NumPy archive", numpy::read_archive(&bytes, &mut found)),
    };
    outcome?;
    drop(bytes);
    let Found { entries, unreadable, .. } = found;
    let arrays = unstack(entries)?;
    let sets = match &options.variables {
        Some(variables) if arrays.iter().any(|array| !array.place.path.is_empty()) => variables
            .sets()
            .iter()
            .map(|names| choose(&arrays, names, &unreadable))
            .collect::<Result<_, _>>()?,
        _ if arrays.is_empty() && !unreadable.is_empty() => {
            return Err(LogFault::Unsupported(unreadable[0].1.clone()));
        }
        _ => {
            notes.extend(
                unreadable.into_iter().map(|(_, why)| Note::new(name, format!("skipped: {why}"))),
            );
            vec![arrays]
        }
    };
    let mut tables = Vec::new();
    for arrays in sets {
        let arrays = cells::join_runs(arrays, options.dt.is_some());
        tables.extend(assemble::tables(name, arrays, notes)?);
    }
    if tables.is_empty() {
        return Err(LogFault::NoData("the file holds no array of numbers".to_owned()));
    }
    for table in &mut tables {
        format.clone_into(&mut table.format);
    }
    Ok(tables)
}

fn unstack(entries: Vec<Entry>) -> Result<Vec<Array>, LogFault> {
    let clock = |entry: &Entry| match entry {
        Entry::Matrix(array) if array.is_clock() => Some(array.rows()),
        _ => None,
    };
    let clocks: Vec<usize> = entries.iter().filter_map(clock).collect();
    let mut arrays = Vec::new();
    for entry in entries {
        match entry {
            Entry::Matrix(array) => arrays.push(array),
            Entry::Stack(stack) => stack.unstack(&clocks, &mut arrays)?,
        }
    }
    Ok(arrays)
}

/// The arrays that some names stand for, in the order of the names.
fn choose(
    arrays: &[Array],
    names: &[String],
    unreadable: &[(String, String)],
) -> Result<Vec<Array>, LogFault> {
    let mut chosen = Vec::new();
    for name in names {
        let is_within = |path: &str| {
            path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let before = chosen.len();
        chosen.extend(arrays.iter().filter(|array| is_within(&array.place.path)).cloned());
        if chosen.len() > before {
            continue;
        }
        if let Some((_, why)) = unreadable.iter().find(|(path, _)| is_within(path)) {
            return Err(LogFault::Unsupported(why.clone()));
        }
        let paths: std::collections::BTreeSet<&str> =
            arrays.iter().map(|array| array.place.path.as_str()).collect();
        let found = format!(
            "the arrays are {}: correct `variables` under [data]",
            listed(paths.into_iter().map(quoted))
        );
        return Err(LogFault::Missing { wanted: format!("variable {}", quoted(name)), found });
    }
    Ok(chosen)
}
