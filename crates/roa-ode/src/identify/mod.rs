//! Learns a field and its uncertainty: gradient matching starts it, and multiple shooting finishes it.

mod audit;
mod dictionary;
mod fitting;
mod likelihood;
mod noise;
mod path;
mod plain;
mod posterior;
mod projection_pursuit;
mod segment;
mod select;
mod shooting;
mod shortlist;
mod slopes;
mod step;
mod subset;
mod terms;
mod widen;
mod window;

pub use audit::{Audit, ErrorBound, Pattern, StartError, Support, Unexcited, Variation};
pub use posterior::Doubt;
pub use window::Stretch;

use crate::Run;
use crate::expansion::{Expansion, Frame};
use fitting::Fitting;
use roa_math::Observer;
use serde::{Deserialize, Serialize};

/// Why runs give no field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum IdentifyError {
    /// The parts of a [`Setup`](crate::Setup) do not fit together.
    #[error(
        "a setup needs an entry for each state, a finite guess, a positive period for each full turn, and no state that is its own derivative"
    )]
    Setup,
    /// The recording with this index has other states than the setup.
    #[error("run {} needs a column for each state, except those that are derivatives of others", .0 + 1)]
    Recording(usize),
    /// The frame's parts do not fit together, or it leaves nothing to learn.
    #[error(
        "a frame needs a finite centre and a positive scale for each state, and a rate that is unknown"
    )]
    Frame,
    /// The guess of the noise has this many entries, which is not one for each state.
    #[error("the noise needs an entry for each state of the frame, not {0} entries")]
    Noise(usize),
    /// The run with this index has other states than the frame, or parts of different lengths.
    #[error("the parts of run {} do not fit each other and the frame's states", .0 + 1)]
    Run(usize),
    /// There is next to nothing to fit.
    #[error("the runs are too short, or show too little motion, to fit a field to")]
    NoMotion,
    /// The observer cancelled. A fit that has not settled says nothing sound of its own error, so none is given.
    #[error("the fit was stopped before its end")]
    Cancelled,
}

/// A field, and what was learned along with it.
#[derive(Debug, Clone)]
pub struct Identified {
    /// The most probable field.
    pub field: Expansion,
    /// The posterior of its error.
    pub doubt: Doubt,
    /// The standard deviation of each state's residuals: its noise, if the field is right.
    pub noise: Vec<f64>,
    /// The standard deviation of a start from its request, in each state.
    pub start_errors: Vec<f64>,
    /// For each run, the root mean square of its residuals in units of the noise, outliers capped.
    pub misfits: Vec<f64>,
    /// The fitted states, by run and time. The samples less these are the residuals.
    pub stretches: Vec<Stretch>,
    slopes: slopes::Slopes,
    overdispersion: f64,
    correlation_time: Vec<f64>,
    kernels: select::Kernels,
}

/// What a later fit takes over from an earlier one, to settle in fewer steps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WarmStart {
    /// The earlier field.
    pub field: Expansion,
    pub(crate) noise: Vec<f64>,
    start_errors: Vec<f64>,
    correlation_time: Vec<f64>,
    kernels: select::Kernels,
}

impl WarmStart {
    /// Whether all its parts are for this many states.
    pub fn suits(&self, dimension: usize) -> bool {
        let frame = &self.field.frame;
        [&frame.centre, &self.noise, &self.start_errors, &self.correlation_time].map(Vec::len)
            == [dimension; 4]
            && self.kernels.len() == frame.unknown().len()
    }
}

impl Identified {
    /// What a fit of more runs can start from.
    pub fn warm_start(&self) -> WarmStart {
        WarmStart {
            field: self.field.clone(),
            noise: self.noise.clone(),
            start_errors: self.start_errors.clone(),
            correlation_time: self.correlation_time.clone(),
            kernels: self.kernels.clone(),
        }
    }

    /// The field's [equations](Expansion::equations), with the terms' cancelling judged over the runs.
    pub fn equations(&self, names: &[&str]) -> Option<Vec<String>> {
        self.field.equations_at(names, &self.slopes.states)
    }

    /// The typical speed over the typical distance from the centre: the system's own unit of rate.
    pub fn typical_rate(&self) -> f64 {
        self.slopes.typical_rate
    }
}

/// Fits a field to `runs`, starting from `previous` if there is one and from gradient matching if not.
///
/// `noise` is a first guess of each state's standard deviation.
pub fn identify(
    frame: &Frame,
    runs: &[Run],
    noise: &[f64],
    previous: Option<&WarmStart>,
    observer: &dyn Observer,
) -> Result<Identified, IdentifyError> {
    let dimension = frame.dimension();
    if !frame.is_consistent() || frame.unknown().is_empty() {
        return Err(IdentifyError::Frame);
    }
    if noise.len() != dimension {
        return Err(IdentifyError::Noise(noise.len()));
    }
    if let Some(run) = runs.iter().position(|run| !run.is_consistent(dimension)) {
        return Err(IdentifyError::Run(run));
    }
    Fitting::new(
        frame,
        runs,
        noise,
        previous.filter(|previous| previous.suits(dimension)),
        observer,
    )
    .and_then(|fitting| fitting.run(runs.len()))
    .ok_or_else(|| {
        if observer.cancelled() { IdentifyError::Cancelled } else { IdentifyError::NoMotion }
    })
}
