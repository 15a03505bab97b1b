//! Closures among settings that are otherwise plain data.

use std::fmt;
use std::sync::Arc;

/// A closure of the user's. It is equal only to its own clones.
pub struct Custom<F: ?Sized>(pub(crate) Arc<F>);

impl<F: ?Sized> Clone for Custom<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> PartialEq for Custom<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: ?Sized> fmt::Debug for Custom<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<closure>")
    }
}
