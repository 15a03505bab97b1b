//! Tests of roa-io through its public API.

mod problem;
