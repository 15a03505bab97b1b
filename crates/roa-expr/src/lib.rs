//! Equations from text, evaluated on numbers, derivatives or enclosures.
//!
//! A [`Graph`] collects operations, from text or from Rust arithmetic on [`Term`]s, and turns
//! them into a [`Function`]. The same function is simulated, differentiated, proved and exported.
//!
//! ```
//! use std::collections::HashMap;
//! use roa_expr::Graph;
//!
//! let graph = Graph::new(2);
//! let x = graph.inputs();
//! let scope = HashMap::from([("x".to_owned(), x[0]), ("y".to_owned(), x[1])]);
//! let field = graph.function(&[-x[1], graph.parse("x + 3*(x^2 - 1)*y", &scope)?]);
//!
//! assert_eq!(field.values(&[2.0, 1.0]), [-1.0, 11.0]);
//! assert_eq!(field.jacobian().values(&[0.0, 0.0]), [0.0, -1.0, 1.0, -3.0]);
//! # Ok::<(), roa_expr::ParseError>(())
//! ```

mod derivative;
mod evaluate;
mod function;
mod graph;
pub mod math;
mod op;
mod parse;
mod series;
mod term;
mod token;

pub use function::{Function, Schedule};
pub use graph::Graph;
pub use op::{Binary, Op, Unary};
pub use parse::{MAX_NESTING, is_builtin_constant};
pub use series::{Quadratic, Series, ShapeError};
pub use term::Term;
pub use token::{MAX_LENGTH, ParseError, is_name, names};
