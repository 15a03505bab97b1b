//! A V in coordinates that make a thin, tilted region round.

use crate::Lyapunov;
use roa_expr::ShapeError;
use roa_verify::Frame;
use serde::{Deserialize, Serialize};

/// A V of a frame's coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Tilted {
    frame: Frame,
    inner: Box<Lyapunov>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    frame: Frame,
    inner: Lyapunov,
}

impl TryFrom<Parts> for Tilted {
    type Error = ShapeError;

    fn try_from(Parts { frame, inner }: Parts) -> Result<Self, ShapeError> {
        Self::new(frame, inner)
    }
}

impl Tilted {
    /// `inner`, as a function of the coordinates of `frame`.
    ///
    /// # Errors
    /// If they differ in their number of states, or `inner` has a frame already.
    pub fn new(frame: Frame, inner: Lyapunov) -> Result<Self, ShapeError> {
        let (found, expected) = (inner.function().inputs(), frame.centre().len());
        if let Lyapunov::Tilted(_) = inner {
            Err(ShapeError::Length { part: "frame", found: 2, expected: 1 })
        } else if found != expected {
            Err(ShapeError::Length { part: "inner", found, expected })
        } else {
            Ok(Self { frame, inner: Box::new(inner) })
        }
    }

    /// The coordinates.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// V as a function of them.
    pub fn inner(&self) -> &Lyapunov {
        &self.inner
    }
}
