#![doc = include_str!("../README.md")]

mod domain;
mod ellipsoid;
mod equilibrium;
mod field;
mod integrate;
pub mod linalg;
mod oracle;
mod rays;
mod rollout;
mod trajectory;

pub use domain::{Axis, Domain, DomainError};
pub use ellipsoid::Ellipsoid;
pub use equilibrium::{Linearisation, find_equilibrium, jacobian};
pub use field::{Column, Field, batch_field, field};
pub use integrate::{AtFace, Ending, Run, integrate, regular_times};
pub use oracle::{Experiment, Oracle, Simulator};
pub use rays::Rays;
pub use rollout::{Fate, Rollout, Rollouts};
pub use trajectory::{Trajectory, TrajectoryError};
