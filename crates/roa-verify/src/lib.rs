//! Proves regions of attraction by branch and bound with outward rounding.
//!
//! A [`Claim`] names a field, its ranges, a function V and a goal. A [`Certificate`] for a level
//! says that every state in the ranges with V at most that level stays in that set and reaches
//! the goal. Only this crate can make one. `docs/proof.md` has the theorem and its assumptions.
//!
//! ```
//! use roa_expr::{Graph, Quadratic};
//! use roa_verify::{Bound, Claim, Goal, Limits, Lyapunov, Verdict, largest_level, prove};
//!
//! // x' = -x + x³ attracts (-1, 1).
//! let graph = Graph::new(1);
//! let x = graph.inputs()[0];
//! let square = Quadratic { centre: vec![0.0], matrix: vec![1.0] };
//! let claim = Claim {
//!     field: graph.function(&[x.powi(3) - x]),
//!     bounds: vec![Bound { low: -2.0, high: 2.0, periodic: false }],
//!     lyapunov: Lyapunov::Quadratic(square.clone()),
//!     goal: Goal::Equilibrium(square),
//! };
//!
//! let level = largest_level(&claim, f64::INFINITY, &Limits::default()).level().unwrap();
//! assert!(0.999 < level && level < 1.0);
//! assert!(matches!(prove(&claim, 1.1, &Limits::default()), Verdict::Refuted(_)));
//! ```

mod barrier;
mod cell;
mod claim;
mod curve;
mod ellipsoid;
#[cfg(test)]
mod enclosure_tests;
mod examine;
mod fit;
mod form;
mod interval;
mod lanes;
mod margin;
mod matrix;
mod outcome;
mod period;
mod polynomial;
mod problem;
mod program;
mod proof;
mod search;
mod swing;

pub use claim::{Bound, Claim, Goal, Limits, Lyapunov, MAX_BOX_STATES, MAX_STATES};
pub use margin::{Precision, rounding_margin};
pub use outcome::{Certificate, Largest, Reason, Stop, Verdict};
pub use period::is_periodic;
pub use proof::{core_level, failing_points, largest_level, prove};
