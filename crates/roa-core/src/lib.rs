#![doc = include_str!("../README.md")]

mod certify;
mod dynamics;
mod equations;
mod evidence;
mod extent;
mod findings;
mod learn;
mod model;
mod observer;
mod policy;
mod proof;
mod space;
mod statistics;
mod validate;

pub use certify::{CertifyError, CertifySettings, certify, certify_field, certify_lqr};
pub use dynamics::Dynamics;
pub use equations::{EquationError, Equations, FunctionField, Input, Place};
pub use evidence::Evidence;
pub use extent::Extent;
pub use findings::{Findings, HeldOut, Outcome, RunSummary, Stage, Stop, Verdict};
pub use learn::{
    LearnSettings, Learner, Method, Observation, ObservationError, PaperVariant, Proposal,
    Protocol, RunError, SettingError,
};
pub use model::{FORMAT, Model, ModelError};
pub use observer::{Observer, Progress};
pub use policy::Policy;
pub use proof::Verification;
pub use roa_lyap::growth::Family;
pub use roa_lyap::{Lyapunov, Specification};
pub use space::{MAX_STATES, Space, SpaceError, State};
pub use validate::{CONFIDENCE, Tally, Trial, Validation};
