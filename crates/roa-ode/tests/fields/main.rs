//! Learned fields, against the fields that made their data.

mod clean;
mod flawed;
mod identify;
mod matching;
mod raw;
mod rig;
