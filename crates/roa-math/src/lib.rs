#![doc = include_str!("../README.md")]

mod matrix;
mod observer;
mod statistics;
mod vector;

pub use matrix::{Cholesky, Matrix, add_product};
pub use observer::{Observer, Progress};
pub use statistics::{median, quantile, robust_deviation, white_noise};
pub use vector::{add_scaled, dot, vectorised};
