//! Tests of the figures, the report and the exported monitor.

mod browser;
mod compiled;
mod export;
mod fixtures;
mod page;
mod plot;
