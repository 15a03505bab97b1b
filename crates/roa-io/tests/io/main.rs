//! Tests of roa-io through its public API.

mod control;
mod folder;
mod logs;
mod plants;
mod problem;
