//! The arrays that a file has given so far, within the limits on their size.

use std::io::Read;

use super::array::{Array, Axis, Place};
use super::element::Element;
use super::stack::{Stack, Stacking};
use crate::error::{LogFault, damaged, quoted};
use crate::limits::{self, Limit};

pub(super) const SPARSE: &str = "is sparse: save full(...) of it";
pub(super) const COMPLEX: &str = "is complex: save its parts as two arrays";

pub(super) enum Entry {
    Matrix(Array),
    Stack(Stack),
}

/// What a file has given so far.
pub(super) struct Found {
    pub entries: Vec<Entry>,
    /// The path of each variable that cannot be read, and why.
    pub unreadable: Vec<(String, String)>,
    pub limit: Limit,
    /// Bytes inflated, and bytes of numbers made.
    pub spent: [usize; 2],
}

impl Found {
    pub fn new(file_bytes: usize) -> Self {
        Self {
            entries: Vec::new(),
            unreadable: Vec::new(),
            limit: limits::unpacked(file_bytes),
            spent: [0; 2],
        }
    }

    /// Inflates as many bytes as were declared, which is refused at once if they are too many.
    pub fn inflate(&mut self, source: impl Read, declared: usize) -> Result<Vec<u8>, LogFault> {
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

    pub fn skip(&mut self, place: &Place, what: &str) -> Result<(), LogFault> {
        let name = if place.path.is_empty() { "the array".to_owned() } else { quoted(&place.path) };
        if self.unreadable.last().is_none_or(|(path, _)| *path != place.path) {
            self.unreadable.push((place.path.clone(), format!("{name} {what}")));
        }
        limits::ARRAYS.check(self.unreadable.len())
    }

    /// Allows for numbers that are about to be made.
    pub fn spend(&mut self, bytes: usize) -> Result<(), LogFault> {
        self.spent[1] = self.spent[1].saturating_add(bytes);
        self.limit.check(self.spent[1])
    }

    /// Adds an array whose axes lie within `bytes`.
    pub fn add(
        &mut self,
        place: &Place,
        bytes: &[u8],
        element: Element,
        mut axes: Vec<Axis>,
        stacking: Stacking,
    ) -> Result<(), LogFault> {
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
pub(super) fn packed(
    shape: impl Iterator<Item = usize>,
    item_bytes: usize,
    bytes: &[u8],
) -> Result<Vec<Axis>, LogFault> {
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
