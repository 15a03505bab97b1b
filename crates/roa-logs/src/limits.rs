//! How much a reader takes before it refuses. `docs/logs.md` lists these.

use crate::error::LogFault;

/// A largest count of something.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: usize,
    what: &'static str,
}

impl Limit {
    pub fn check(self, count: usize) -> Result<(), LogFault> {
        if count > self.most {
            return Err(LogFault::TooLarge { most: self.most, what: self.what });
        }
        Ok(())
    }
}

pub(crate) const FILES: Limit = Limit { most: 100_000, what: "files" };
pub(crate) const FOLDER_DEPTH: Limit = Limit { most: 16, what: "levels of folders" };
pub(crate) const LINE_BYTES: Limit = Limit { most: 1 << 20, what: "bytes in one line" };
pub(crate) const COLUMNS: Limit = Limit { most: 4096, what: "columns" };
pub(crate) const CELLS: Limit = Limit { most: 250_000_000, what: "cells in one file" };
pub(crate) const SHEET_CELLS: Limit =
    Limit { most: 20_000_000, what: "cells in a workbook, with the empty ones between" };
pub(crate) const SHEETS: Limit = Limit { most: 4096, what: "sheets" };
pub(crate) const BINARY_BYTES: Limit = Limit { most: 1 << 31, what: "bytes in a binary file" };
pub(crate) const ARRAYS: Limit = Limit { most: 100_000, what: "arrays in one file" };
pub(crate) const NAME_BYTES: Limit = Limit { most: 1024, what: "bytes in an array's name" };
pub(crate) const SHARED_CLOCKS: Limit = Limit { most: 16, what: "time vectors beside cells" };
pub(crate) const AXES: Limit = Limit { most: 64, what: "axes in an array" };
pub(crate) const NESTING: Limit = Limit { most: 16, what: "levels of cells and structs" };

/// What a binary file may unpack to. Measurements shrink a few times, and bombs a thousand.
pub(crate) fn unpacked(file_bytes: usize) -> Limit {
    let most = file_bytes.saturating_mul(200).clamp(1 << 28, BINARY_BYTES.most);
    Limit { most, what: "bytes once unpacked" }
}
