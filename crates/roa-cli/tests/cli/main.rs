//! The `roa` program, used as people use it.

mod bench;
mod by_hand;
mod examples;
mod folder;
mod questions;
mod simulator;
