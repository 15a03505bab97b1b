//! Vector fields, integration, batched rollouts and noisy experiments.

mod domain;
mod field;
mod trajectory;

pub use domain::{Axis, Domain, DomainError};
pub use field::{Field, batch_field, field};
pub use trajectory::{Trajectory, TrajectoryError};
