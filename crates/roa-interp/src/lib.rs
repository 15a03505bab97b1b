#![doc = include_str!("../README.md")]

mod basis;
mod evidence;
mod excerpts;
mod glitch;
mod interpolant;
mod kernel;
mod layout;
mod series;
mod window;

pub use interpolant::Interpolant;
pub use kernel::Kernel;
pub use series::InterpError;
