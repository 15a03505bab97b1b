#![doc = include_str!("../README.md")]

mod attraction;
mod cause;
mod certify;
mod coverage;
mod dynamics;
mod equations;
mod evidence;
mod findings;
mod learn;
mod model;
mod periods;
mod proof;
mod space;
mod validate;
mod verify;

pub use cause::{Cause, Jacobian, Obstacle};
pub use certify::{CertifyError, CertifySettings, certify, certify_field, certify_lqr};
pub use coverage::{Coverage, Limit};
pub use dynamics::Dynamics;
pub use equations::{EquationError, Equations, Place};
pub use evidence::Evidence;
pub use findings::{Findings, HeldOut, Outcome, RunSummary, Stage, Stop, Verdict};
pub use learn::{
    LearnSettings, Learner, Method, Observation, ObservationError, PaperVariant, Proposal,
    Protocol, RunError, SettingError,
};
pub use model::{Extent, FORMAT, Model, PredictError};
pub use roa_control::{Input, Policy};
pub use roa_lyap::growth::Family;
pub use roa_lyap::{Lyapunov, Specification};
pub use roa_math::{Observer, Progress};
pub use space::{MAX_STATES, Space, SpaceError, State};
pub use validate::{CONFIDENCE, Tally, Trial, Validation};
pub use verify::{Unproved, Verification};
