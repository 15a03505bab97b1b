//! What training asks of a policy and its region.

use crate::Trim;

/// What a design must achieve everywhere in its region.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demands {
    /// The slope at which the flow crosses each level set and each face inwards. It is what a proof lives on.
    pub slack: f64,
    /// The least rate at which |z| falls.
    pub decay: f64,
    /// A speed, over |z|, below which the slack is not relaxed any further.
    pub pace: f64,
    /// No input saturates within the radius that is the inverse of this.
    pub steepness: f64,
    /// Whether the ranges may cut the region off where the flow enters them.
    pub leans: bool,
}

/// One kind of demand. Each has its own critics, since the nearest to failing would hide the others.
pub(crate) enum Task {
    Decrease,
    /// The flow enters through one end of one range.
    Face {
        state: usize,
        upper: bool,
    },
    /// The gain and the region's reach.
    Bounds,
}

impl Task {
    /// As inputs of the violation: a weight on each kind, and the gradient of the way to the face.
    pub fn encoded(&self, trim: &Trim) -> Vec<f64> {
        let mut numbers = vec![0.0; 3 + trim.states()];
        match *self {
            Self::Decrease => numbers[0] = 1.0,
            Self::Bounds => numbers[1] = 1.0,
            Self::Face { state, upper } => {
                let axis = trim.domain().axes()[state];
                let end = if upper { axis.high } else { axis.low };
                (numbers[2], numbers[3 + state]) = (1.0, (end - trim.equilibrium[state]).recip());
            }
        }
        numbers
    }
}
