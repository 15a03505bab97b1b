#![doc = include_str!("../README.md")]

pub mod condition;
mod domain;
mod ellipsoid;
mod equilibrium;
mod field;
mod integrate;
mod oracle;
mod plant;
mod rays;
mod rollout;
mod trajectory;

pub use domain::{Axis, Domain, DomainError};
pub use ellipsoid::Ellipsoid;
pub use equilibrium::{Linearisation, find_equilibrium, jacobian};
pub use field::{Field, Lanes, batch_field, field};
pub use integrate::{AtFace, Ending, Solution, integrate, regular_times};
pub use oracle::{Experiment, Oracle, Simulator};
pub use plant::Plant;
pub use rays::Rays;
pub use roa_math::Matrix;
pub use rollout::{Fate, Rollout, Rollouts};
pub use trajectory::{Trajectory, TrajectoryError};
