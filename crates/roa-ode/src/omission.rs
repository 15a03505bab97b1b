//! The parts of a recording that are not free motion.

/// A stretch of a recording that was left out of its run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Omission {
    /// Why.
    pub kind: OmissionKind,
    /// The time of the first sample that was left out.
    pub first: f64,
    /// The time of the last.
    pub last: f64,
}

/// Why some samples do not show the system's own motion.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OmissionKind {
    /// The rest before a jump, with which a capture begins.
    Trigger,
    /// Constant readings up to the end, which began with a jump or in mid-motion.
    Padding,
    /// An oscillation that was built up or held, before it decayed freely.
    Drive,
    /// A throw away from rest, after which the run came back.
    Push,
    /// Readings at the end of a sensor's range.
    Clipped {
        /// The state that the sensor measures.
        state: usize,
        /// The reading that it did not get past.
        limit: f64,
    },
}

impl OmissionKind {
    /// Whether something acted on the system, so that what follows says nothing of the states before.
    pub fn is_forced(self) -> bool {
        matches!(self, Self::Trigger | Self::Drive | Self::Push)
    }
}
