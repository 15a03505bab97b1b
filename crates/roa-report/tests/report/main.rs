//! Tests of the figures and the report.

mod browser;
mod fixtures;
mod page;
mod plot;
