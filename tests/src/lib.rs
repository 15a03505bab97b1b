//! Tests that cross the crates. The Rust snippets of the docs run as this crate's doc tests.

pub mod models;

#[doc = include_str!("../../docs/specifications.md")]
#[cfg(doctest)]
mod specifications {}
