//! What the reader of a format is asked for.

use crate::column::TableColumn;
use crate::layout::DataOptions;

/// How to read a file.
pub(crate) struct Request<'a> {
    pub options: &'a DataOptions,
    /// Given a text file's headers, the columns to store. `None` is all of them.
    pub needed: &'a (dyn Fn(&[TableColumn]) -> Option<Vec<usize>> + Sync),
}

impl<'a> Request<'a> {
    pub fn all(options: &'a DataOptions) -> Self {
        Self { options, needed: &|_| None }
    }
}
