#![doc = include_str!("../README.md")]

mod audited;
mod dataset;
mod expansion;
mod fit;
mod identify;
pub mod matching;
mod omission;
mod prepare;
mod run;
mod setup;

pub use dataset::Dataset;
pub use expansion::{Expansion, Frame};
pub use fit::{Fit, SAME_EQUILIBRIUM, Span, learn};
pub use identify::{
    Audit, Doubt, ErrorBound, Identified, IdentifyError, Pattern, StartError, Stretch, Support,
    Unexcited, Variation, WarmStart, identify,
};
pub use matching::NetworkField;
pub use omission::{Omission, OmissionKind};
pub use prepare::Recording;
pub use run::{Run, rms_distance};
pub use setup::Setup;
