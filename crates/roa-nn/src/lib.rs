#![doc = include_str!("../README.md")]

mod activation;
mod adam;
mod column;
mod embedding;
mod function;
mod kernel;
mod lbfgs;
mod network;
mod objective;
mod pass;
mod table;
mod tape;
mod train;

pub use adam::Adam;
pub use column::Column;
pub use embedding::{Embedding, EmbeddingError};
pub use network::{MAX_DEPTH, MAX_WIDTH, Network, NetworkError};
pub use objective::{Evaluation, Loss, evaluate, gradient_error};
pub use roa_math::Observer;
pub use tape::Tape;
pub use train::{History, Optimiser, Termination, UNOBSERVED, train};

/// Rows in one unit of work: enough to hide the tape's cost, few enough to share a batch among threads.
const CHUNK: usize = 512;
