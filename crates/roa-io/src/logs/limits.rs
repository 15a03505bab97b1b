//! How much a reader takes before it refuses. `docs/logs.md` lists these.

use super::error::Cause;

/// A largest count of something.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: usize,
    what: &'static str,
}

impl Limit {
    pub fn check(self, count: usize) -> Result<(), Cause> {
        if count > self.most {
            return Err(Cause::TooLarge { most: self.most, what: self.what });
        }
        Ok(())
    }
}

pub(super) const FILES: Limit = Limit { most: 100_000, what: "files" };
pub(super) const FOLDER_DEPTH: Limit = Limit { most: 16, what: "levels of folders" };
pub(super) const LINE_BYTES: Limit = Limit { most: 1 << 20, what: "bytes in one line" };
pub(super) const COLUMNS: Limit = Limit { most: 4096, what: "columns" };
pub(super) const CELLS: Limit = Limit { most: 250_000_000, what: "cells in one file" };
pub(super) const SHEET_CELLS: Limit =
    Limit { most: 20_000_000, what: "cells in a workbook, with the empty ones between" };
pub(super) const SHEETS: Limit = Limit { most: 4096, what: "sheets" };
pub(super) const BINARY_BYTES: Limit = Limit { most: 1 << 31, what: "bytes in a binary file" };
pub(super) const ARRAYS: Limit = Limit { most: 100_000, what: "arrays in one file" };
pub(super) const NAME_BYTES: Limit = Limit { most: 1024, what: "bytes in an array's name" };
pub(super) const SHARED_CLOCKS: Limit = Limit { most: 16, what: "time vectors beside cells" };
pub(super) const AXES: Limit = Limit { most: 64, what: "axes in an array" };
pub(super) const NESTING: Limit = Limit { most: 16, what: "levels of cells and structs" };

/// What a binary file may unpack to. Measurements shrink a few times, and bombs a thousand.
pub(super) fn unpacked(file_bytes: usize) -> Limit {
    let most = file_bytes.saturating_mul(200).clamp(1 << 28, BINARY_BYTES.most);
    Limit { most, what: "bytes once unpacked" }
}
