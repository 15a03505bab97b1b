//! Learned fields, against the fields that made their data.

mod identify;
mod matching;
mod raw;
