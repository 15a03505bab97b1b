//! The `roa` program, used as people use it.

mod bench;
mod by_hand;
mod disk;
mod docs;
mod examples;
mod folder;
mod marks;
mod processes;
mod questions;
mod simulator;
