//! Tests of roa-io through its public API.

mod logs;
mod problem;
