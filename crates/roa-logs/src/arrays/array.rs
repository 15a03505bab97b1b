//! One array of a file, and its place there.

use crate::error::LogFault;
use crate::limits;

/// An axis's length, and the bytes from one element to the next along it.
pub(super) type Axis = (usize, usize);

/// Where an array is in its file.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The variable and the fields within it, as in `log.angle`.
    pub path: String,
    /// Its position in each cell or struct array on the way, from 1. Each position is a run.
    pub index: Vec<usize>,
    /// The rows and columns of the cell array that holds it, if one does directly.
    pub grid: Option<[usize; 2]>,
}

impl Place {
    pub fn field(&self, name: &str) -> Result<Self, LogFault> {
        let path =
            if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        limits::NAME_BYTES.check(path.len())?;
        Ok(Self { path, index: self.index.clone(), grid: None })
    }

    pub fn item(&self, position: usize, count: usize) -> Self {
        let mut place = Self { grid: None, ..self.clone() };
        place.index.extend((count > 1).then_some(position + 1));
        place
    }

    pub fn cell(&self, position: usize, count: usize, shape: &[usize]) -> Self {
        Self { grid: shape.try_into().ok().filter(|_| count > 1), ..self.item(position, count) }
    }
}

/// A matrix, as columns along its longer side.
#[derive(Clone)]
pub(super) struct Array {
    pub place: Place,
    pub columns: Vec<Vec<f64>>,
    /// Whether its type is one of time, so that it holds seconds.
    pub is_time: bool,
}
