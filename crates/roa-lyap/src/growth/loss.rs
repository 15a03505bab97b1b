//! The loss of a polynomial V, which is a sum of squares over the points:
//!
//! - a state that returned pays for being near or above the level, which pushes the set outwards;
//! - a state that did not pays for being below it;
//! - every other state pays for a rise of V, less and less as it leaves the set.

use super::points::Points;
use roa_sim::condition::Role;

/// The further fall asked for at the bottom of the set, where it costs no volume and speeds the proof.
const DEPTH_MARGIN: f64 = 0.12;
/// A rise is half forgiven at a depth below the level of this many times its size.
const FORGIVENESS: f64 = 0.3;

/// The shape of the loss.
#[derive(Debug, Clone, Copy)]
pub(super) struct Loss {
    /// How far below the level the outward push begins.
    pub band: f64,
    /// The slack asked for at the level, in V and in its fall. It pays for the gaps between points and for the proof.
    pub margin: f64,
    /// The weight of the conditions against the push.
    pub strictness: f64,
    /// Asks for every state that returned, whether or not it can be had. The loss is then convex,
    /// so it finds the rough shape from any start.
    pub convex: bool,
}

/// One term of the loss, with its derivatives by V and by dV/dt.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    pub size: f64,
    pub by_value: f64,
    pub by_rise: f64,
}

impl Loss {
    /// Calls `take` with each non-zero residual of a point, given V and its gradient there.
    #[inline(always)]
    pub fn residuals(
        &self,
        points: &Points,
        index: usize,
        slope: &[f64],
        mut take: impl FnMut(Residual),
    ) {
        let (value, share) = (slope[0], points.shares[index]);
        let height = (value - 1.0 + self.band) / self.band;
        if share > 0.0 && height > 0.0 {
            // It levels off, so that states which cannot be had stop pulling.
            let flattening = if self.convex { 1.0 } else { (1.0 + height * height).sqrt().recip() };
            let weight = share.sqrt();
            take(Residual {
                size: weight * height * flattening,
                by_value: weight * flattening.powi(3) / self.band,
                by_rise: 0.0,
            });
        }
        let depth = 1.0 + self.margin - value;
        if depth <= 0.0 && !self.convex {
            return;
        }
        let weight = || (self.strictness * points.unit * points.boosts[index]).sqrt();
        match points.samples.roles[index] {
            Role::Arrived => {}
            Role::Outside if depth <= 0.0 => {}
            Role::Outside => {
                take(Residual { size: weight() * depth, by_value: -weight(), by_rise: 0.0 })
            }
            Role::Moving { pace } => {
                let excess = points.samples.rise(index, &slope[1..]) / pace
                    + self.margin
                    + DEPTH_MARGIN * (depth - self.margin);
                if !(excess > 0.0) {
                    return;
                }
                let weight = weight();
                if self.convex {
                    // Only linear in a large excess, which an uncertain field can make unavoidable.
                    let size = (2.0 * ((1.0 + excess * excess).sqrt() - 1.0)).sqrt().max(1e-9);
                    let slope = weight * (excess / size).max(1.0) / (1.0 + excess * excess).sqrt();
                    take(Residual {
                        size: weight * size,
                        by_value: -slope * DEPTH_MARGIN,
                        by_rise: slope / pace,
                    });
                } else {
                    // A smooth minimum of the two ways out: make V fall, or lift it above the level.
                    let lift = depth / FORGIVENESS;
                    let length = (excess * excess + lift * lift).sqrt();
                    let (by_excess, by_lift) = ((lift / length).powi(3), (excess / length).powi(3));
                    take(Residual {
                        size: weight * excess * lift / length,
                        by_value: -weight * (by_excess * DEPTH_MARGIN + by_lift / FORGIVENESS),
                        by_rise: weight * by_excess / pace,
                    });
                }
            }
        }
    }
}
