//! Tests of roa-io through its public API.

mod folder;
mod logs;
mod problem;
