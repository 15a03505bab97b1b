#![doc = include_str!("../README.md")]

mod aliasing;
mod attraction;
mod cause;
mod certify;
mod coverage;
mod departure;
mod dynamics;
mod equations;
mod evidence;
mod findings;
mod flaw;
mod judge;
mod learn;
mod model;
mod periods;
mod prediction;
mod proof;
mod rig;
mod space;
mod starts;
mod validate;
mod verify;

pub use aliasing::{Aliasing, check_sampling};
pub use cause::{Cause, Jacobian, Obstacle};
pub use certify::{CertifyError, CertifySettings, certify, certify_field, certify_lqr};
pub use coverage::{Coverage, Limit};
pub use departure::Departure;
pub use dynamics::Dynamics;
pub use equations::{EquationError, Equations, Place};
pub use evidence::Evidence;
pub use findings::{Findings, HeldOut, Outcome, RunSummary, Stage, Stop, Verdict};
pub use flaw::{Flaw, Share};
pub use learn::{
    Checkpoint, LearnSettings, Learner, Method, Observation, ObservationError, PaperVariant,
    Proposal, Protocol, RunError, SettingError,
};
pub use model::{Extent, FORMAT, Model, PredictError};
pub use rig::RiskyTrials;
pub use roa_control::{Input, Policy};
pub use roa_lyap::growth::Family;
pub use roa_lyap::{Lyapunov, Specification};
pub use roa_math::{Observer, Progress};
pub use roa_ode::{Omission, OmissionKind, Unexcited};
pub use space::{MAX_STATES, Space, SpaceError, State};
pub use starts::{StartCheck, StartFault};
pub use validate::{CONFIDENCE, Tally, Trial, Validation};
pub use verify::{Unproved, Verification};
