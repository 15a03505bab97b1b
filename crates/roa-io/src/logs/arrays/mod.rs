//! MATLAB and NumPy files: their numeric arrays, and the tables that those make.

mod assemble;
mod element;
mod matlab;
mod numpy;

use std::io::Read;

use self::element::Element;
use super::error::{Cause, listed, quoted};
use super::layout::DataOptions;
use super::limits::{self, Limit};
use super::notes::Note;
use super::table::Table;

/// The length of a MATLAB header, the longest signature.
pub(super) const SIGNATURE_BYTES: u64 = 128;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Matlab,
    Npy,
    Npz,
}

impl Format {
    /// The binary format that a file starts with, if any.
    pub fn of(start: &[u8]) -> Result<Option<Self>, Cause> {
        let advice = if start.starts_with(b"MATLAB 7.3") || start.starts_with(b"\x89HDF") {
            "MATLAB v7.3 and HDF5 files are not read: in MATLAB, load it and save it again with \
             save('log.mat', '-v7'), or export CSV"
        } else if start.starts_with(b"\xd0\xcf\x11\xe0") {
            "Excel workbooks are not read: save the sheet as CSV"
        } else if start.starts_with(b"\x1f\x8b") {
            "the file is compressed with gzip: unpack it first"
        } else if start.starts_with(b"MATLAB 5.0")
            || matches!(start.get(124..), Some(b"\0\x01IM" | b"\x01\0MI"))
        {
            return Ok(Some(Self::Matlab));
        } else if start.starts_with(numpy::SIGNATURE) {
            return Ok(Some(Self::Npy));
        } else {
            return Ok((start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06"))
                .then_some(Self::Npz));
        };
        Err(Cause::Unsupported(advice.to_owned()))
    }
}

pub(super) fn read(
    name: &str,
    format: Format,
    bytes: Vec<u8>,
    options: &DataOptions,
    notes: &mut Vec<Note>,
) -> Result<Vec<Table>, Cause> {
    let mut found = Found::new(bytes.len());
    let (format, outcome) = match format {
        Format::Matlab => ("MATLAB v5", matlab::read(&bytes, &mut found)),
        Format::Npy => ("NumPy array", numpy::read_array(&bytes, "", &mut found)),
        Format::Npz => ("NumPy archive", numpy::read_archive(&bytes, &mut found)),
    };
    outcome?;
    drop(bytes);
    let Found { arrays, unreadable, .. } = found;
    let sets = match &options.variables {
        Some(variables) if arrays.iter().any(|array| !array.place.path.is_empty()) => variables
            .sets()
            .iter()
            .map(|names| choose(&arrays, names, &unreadable))
            .collect::<Result<_, _>>()?,
        _ if arrays.is_empty() && !unreadable.is_empty() => {
            return Err(Cause::Unsupported(unreadable[0].1.clone()));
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
        tables.extend(assemble::tables(name, arrays, notes)?);
    }
    if tables.is_empty() {
        return Err(Cause::NoData("the file holds no array of numbers".to_owned()));
    }
    for table in &mut tables {
        format.clone_into(&mut table.format);
    }
    Ok(tables)
}

/// The arrays that some names stand for, in the order of the names.
fn choose(
    arrays: &[Array],
    names: &[String],
    unreadable: &[(String, String)],
) -> Result<Vec<Array>, Cause> {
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
            return Err(Cause::Unsupported(why.clone()));
        }
        let paths: std::collections::BTreeSet<&str> =
            arrays.iter().map(|array| array.place.path.as_str()).collect();
        let found = format!(
            "the arrays are {}: correct `variables` under [data]",
            listed(paths.into_iter().map(quoted))
        );
        return Err(Cause::Missing { wanted: format!("variable {}", quoted(name)), found });
    }
    Ok(chosen)
}

/// Where an array is in its file.
#[derive(Clone, Default)]
struct Place {
    /// The variable and the fields within it, as in `log.angle`.
    path: String,
    /// Its position in each cell or struct array on the way, from 1. Each position is a run.
    index: Vec<usize>,
}

impl Place {
    fn field(&self, name: &str) -> Result<Self, Cause> {
        let path =
            if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        limits::NAME_BYTES.check(path.len())?;
        Ok(Self { path, index: self.index.clone() })
    }

    fn item(&self, position: usize, count: usize) -> Self {
        let mut place = self.clone();
        place.index.extend((count > 1).then_some(position + 1));
        place
    }
}

/// A matrix, as columns along its longer side.
#[derive(Clone)]
struct Array {
    place: Place,
    columns: Vec<Vec<f64>>,
}

/// What a file has given so far.
struct Found {
    arrays: Vec<Array>,
    /// The path of each variable that cannot be read, and why.
    unreadable: Vec<(String, String)>,
    limit: Limit,
    /// Bytes inflated, and bytes of numbers made.
    spent: [usize; 2],
}

/// An axis's length, and the bytes from one element to the next along it.
type Axis = (usize, usize);

impl Found {
    fn new(file_bytes: usize) -> Self {
        Self {
            arrays: Vec::new(),
            unreadable: Vec::new(),
            limit: limits::unpacked(file_bytes),
            spent: [0; 2],
        }
    }

    /// Inflates as many bytes as were declared, which is refused at once if they are too many.
    fn inflate(&mut self, source: impl Read, declared: usize) -> Result<Vec<u8>, Cause> {
        self.spent[0] = self.spent[0].saturating_add(declared);
        self.limit.check(self.spent[0])?;
        let mut bytes = Vec::with_capacity(declared);
        // Reading to the end is what verifies the checksum.
        source.take(declared as u64 + 8).read_to_end(&mut bytes).map_err(damaged)?;
        if !(declared..declared + 8).contains(&bytes.len()) {
            return Err(damaged("compressed data have another length than they declare"));
        }
        Ok(bytes)
    }

    fn skip(&mut self, place: &Place, what: &str) -> Result<(), Cause> {
        let name = if place.path.is_empty() { "the array".to_owned() } else { quoted(&place.path) };
        if self.unreadable.last().is_none_or(|(path, _)| *path != place.path) {
            self.unreadable.push((place.path.clone(), format!("{name} {what}")));
        }
        limits::ARRAYS.check(self.unreadable.len())
    }

    /// Adds an array whose axes lie within `bytes`. Of three axes, the first counts runs.
    fn add(
        &mut self,
        place: &Place,
        bytes: &[u8],
        element: Element,
        mut axes: Vec<Axis>,
    ) -> Result<(), Cause> {
        axes.retain(|&(length, _)| length != 1);
        if axes.iter().any(|&(length, _)| length == 0) {
            return Ok(());
        }
        let single = (1, 0);
        let (runs, down, across) = match axes[..] {
            [] => (single, single, single),
            [down] => (single, down, single),
            [down, across] => (single, down, across),
            [runs, down, across] => (runs, down, across),
            _ => return self.skip(place, "has more than three axes"),
        };
        let (down, across) = if across.0 > down.0 { (across, down) } else { (down, across) };
        self.spent[1] += runs.0 * across.0 * (down.0 * size_of::<f64>() + size_of::<Vec<f64>>());
        self.limit.check(self.spent[1])?;
        limits::ARRAYS.check(self.arrays.len() + runs.0)?;
        for run in 0..runs.0 {
            let column = |column| {
                let start = run * runs.1 + column * across.1;
                (0..down.0).map(|row| element.read(&bytes[start + row * down.1..])).collect()
            };
            let columns = (0..across.0).map(column).collect();
            self.arrays.push(Array { place: place.item(run, runs.0), columns });
        }
        Ok(())
    }
}

/// The axes of a packed array whose first axis varies fastest, if it fits in `bytes`.
fn packed(
    shape: impl Iterator<Item = usize>,
    item_bytes: usize,
    bytes: &[u8],
) -> Result<Vec<Axis>, Cause> {
    let mut stride = item_bytes;
    let axis = |length: usize| {
        let next = stride.saturating_mul(length);
        (length, std::mem::replace(&mut stride, next))
    };
    let axes = shape.map(axis).collect();
    if stride > bytes.len() {
        return Err(damaged("an array has fewer numbers than its shape needs"));
    }
    Ok(axes)
}

fn damaged(why: impl ToString) -> Cause {
    Cause::Damaged(why.to_string())
}
