#![doc = include_str!("../README.md")]

mod attraction;
mod certify;
mod coverage;
mod dynamics;
mod equations;
mod evidence;
mod field;
mod findings;
mod learn;
mod model;
mod observer;
mod periods;
mod policy;
mod proof;
mod space;
mod statistics;
mod validate;
mod verify;

pub use certify::{CertifyError, CertifySettings, certify, certify_field, certify_lqr};
pub use coverage::{Coverage, Limit};
pub use dynamics::Dynamics;
pub use equations::{EquationError, Equations, Input, Place};
pub use evidence::Evidence;
pub use field::FunctionField;
pub use findings::{Findings, HeldOut, Outcome, RunSummary, Stage, Stop, Verdict};
pub use learn::{
    LearnSettings, Learner, Method, Observation, ObservationError, PaperVariant, Proposal,
    Protocol, RunError, SettingError,
};
pub use model::{Extent, FORMAT, Model, PredictError};
pub use observer::{Observer, Progress};
pub use policy::Policy;
pub use roa_lyap::growth::Family;
pub use roa_lyap::{Lyapunov, Specification};
pub use space::{MAX_STATES, Space, SpaceError, State};
pub use validate::{CONFIDENCE, Tally, Trial, Validation};
pub use verify::Verification;
