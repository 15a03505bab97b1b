//! Learns a field and its uncertainty: gradient matching starts it, and multiple shooting finishes it.

mod doubt;
mod fitting;
mod likelihood;
mod noise;
mod path;
mod pool;
mod pursuit;
mod run;
mod segment;
mod select;
mod shooting;
mod slopes;
mod window;

pub use doubt::Doubt;
pub use run::Run;

use crate::expansion::{Expansion, Frame};
use fitting::Fitting;

/// Why runs give no field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum IdentifyError {
    /// The parts of the frame or of a run are for different numbers of states.
    #[error("the frame and the runs do not have the same states")]
    Shape,
    /// There is next to nothing to fit.
    #[error("the runs are too short, or show too little motion, to fit a field to")]
    NoMotion,
}

/// A field, and what was learned along with it.
#[derive(Debug, Clone)]
pub struct Identified {
    /// The most probable field.
    pub field: Expansion,
    /// How wrong it may be.
    pub doubt: Doubt,
    /// The standard deviation of each state's residuals: its noise, if the field is right.
    pub noise: Vec<f64>,
    /// The standard deviation with which starts may miss their requests, in each state.
    pub misses: Vec<f64>,
    /// For each run, the root mean square of its residuals in units of the noise, outliers capped.
    pub misfits: Vec<f64>,
    redundancy: Vec<f64>,
    kernels: Vec<Option<(pool::Spectrum, f64)>>,
}

/// Fits a field to `runs`, starting from `previous` if there is one and from gradient matching if not.
///
/// `noise` is a first guess of each state's standard deviation.
pub fn identify(
    frame: &Frame,
    runs: &[Run],
    noise: &[f64],
    previous: Option<&Identified>,
) -> Result<Identified, IdentifyError> {
    let dimension = frame.dimension();
    if !(frame.is_consistent()
        && noise.len() == dimension
        && runs.iter().all(|run| run.is_consistent(dimension)))
    {
        return Err(IdentifyError::Shape);
    }
    Fitting::new(frame, runs, noise, previous)
        .and_then(|fitting| fitting.run(runs.len()))
        .ok_or(IdentifyError::NoMotion)
}
