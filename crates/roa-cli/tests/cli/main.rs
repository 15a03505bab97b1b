//! The `roa` program, used as people use it.

mod bench;
mod by_hand;
mod docs;
mod examples;
mod folder;
mod questions;
mod simulator;
