//! MATLAB, Octave and NumPy files: their numeric arrays, and the tables that those make.

mod assemble;
mod cells;
mod element;
mod literal;
mod matlab;
mod numpy;
mod octave;
mod stack;
mod ticks;

use std::io::Read;

use self::element::Element;
use self::stack::{Stack, Stacking};
use super::error::{Cause, damaged, listed, quoted};
use super::layout::DataOptions;
use super::limits::{self, Limit};
use super::notes::Note;
use super::table::Table;

/// The length of a MATLAB header, the longest signature.
pub(super) const SIGNATURE_BYTES: u64 = 128;

const SPARSE: &str = "is sparse: save full(...) of it";
const COMPLEX: &str = "is complex: save its parts as two arrays";

#[derive(Clone, Copy)]
pub(super) enum Format {
    Matlab,
    Octave,
    Npy,
    Npz,
}

impl Format {
    /// The format of arrays that a file starts with, if any.
    pub fn of(start: &[u8]) -> Result<Option<Self>, Cause> {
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
        let arrays = cells::join_runs(arrays, options.dt.is_some());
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

fn unstack(entries: Vec<Entry>) -> Result<Vec<Array>, Cause> {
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
    /// The rows and columns of the cell array that holds it, if one does directly.
    grid: Option<[usize; 2]>,
}

impl Place {
    fn field(&self, name: &str) -> Result<Self, Cause> {
        let path =
            if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        limits::NAME_BYTES.check(path.len())?;
        Ok(Self { path, index: self.index.clone(), grid: None })
    }

    fn item(&self, position: usize, count: usize) -> Self {
        let mut place = Self { grid: None, ..self.clone() };
        place.index.extend((count > 1).then_some(position + 1));
        place
    }

    fn cell(&self, position: usize, count: usize, shape: &[usize]) -> Self {
        Self { grid: shape.try_into().ok().filter(|_| count > 1), ..self.item(position, count) }
    }
}

/// A matrix, as columns along its longer side.
#[derive(Clone)]
struct Array {
    place: Place,
    columns: Vec<Vec<f64>>,
    /// Whether its type is one of time, so that it holds seconds.
    is_time: bool,
}

enum Entry {
    Matrix(Array),
    Stack(Stack),
}

/// What a file has given so far.
struct Found {
    entries: Vec<Entry>,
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
            entries: Vec::new(),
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

    /// Allows for numbers that are about to be made.
    fn spend(&mut self, bytes: usize) -> Result<(), Cause> {
        self.spent[1] = self.spent[1].saturating_add(bytes);
        self.limit.check(self.spent[1])
    }

    /// Adds an array whose axes lie within `bytes`.
    fn add(
        &mut self,
        place: &Place,
        bytes: &[u8],
        element: Element,
        mut axes: Vec<Axis>,
        stacking: Stacking,
    ) -> Result<(), Cause> {
        if axes.iter().any(|&(length, _)| length == 0) {
            return Ok(());
        }
        limits::ARRAYS.check(self.entries.len() + 1)?;
        let count: usize = axes.iter().map(|&(length, _)| length).product();
        let longest = axes.iter().map(|&(length, _)| length).max().unwrap_or(1);
        self.spend(count * size_of::<f64>() + count / longest * size_of::<Vec<f64>>())?;
        let (place, is_time) = (place.clone(), element.ticks.is_some());
        let along =
            |start: usize, (length, stride): Axis| (0..length).map(move |at| start + at * stride);
        let number = |at: usize| element.read(&bytes[at..]);

        if let Some([pages, slow, fast]) = stacking.arrange(&axes) {
            let places =
                along(0, pages).flat_map(|at| along(at, slow)).flat_map(|at| along(at, fast));
            let (shape, values) = ([pages.0, slow.0, fast.0], places.map(number).collect());
            self.entries.push(Entry::Stack(Stack { place, stacking, is_time, shape, values }));
            return Ok(());
        }
        axes.retain(|&(length, _)| length != 1);
        let single = (1, 0);
        let (down, across) = match axes[..] {
            [] => (single, single),
            [down] => (down, single),
            [across, down] if down.0 > across.0 => (down, across),
            [down, across] => (down, across),
            _ => return self.skip(&place, "has more than three axes"),
        };
        let columns = along(0, across).map(|at| along(at, down).map(number).collect()).collect();
        self.entries.push(Entry::Matrix(Array { place, columns, is_time }));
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
