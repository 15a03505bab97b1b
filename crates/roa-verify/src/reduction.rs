//! Restates a claim about a V with walls or a frame as a plain one, which implies it.

use roa_expr::Op;
use roa_sim::{Axis, Domain, Plant};

use crate::ellipsoid::Core;
use crate::interval::Interval;
use crate::problem::check;
use crate::{Bound, Claim, Frame, Goal, Lyapunov, Reason, WALL_LEVEL};

/// A plain claim whose level sets, up to some level, hold those of another.
pub(crate) struct Reduction {
    pub claim: Claim,
    /// The coordinates that it is in, if they are not the states.
    frame: Option<Frame>,
    /// Only above this level does it imply the other's goal.
    pub floor: f64,
}

impl Reduction {
    /// The reduction of `claim` for levels up to `ceiling`.
    pub fn new(claim: &Claim, ceiling: f64) -> Result<Self, Reason> {
        check(claim)?;
        let plain = |claim| Ok(Self { claim, frame: None, floor: f64::NEG_INFINITY });
        match &claim.lyapunov {
            // Below its walls a level set lies in the window, and within that of the series, which has far tighter bounds.
            Lyapunov::Walled(walled) if ceiling < WALL_LEVEL => {
                let outside = || malformed("V's window lies outside the ranges");
                let bounds = Bound::of(&walled.window(plant(claim)?.domain()).ok_or_else(outside)?);
                let lyapunov = Lyapunov::Series(walled.series().clone());
                plain(Claim { bounds, lyapunov, ..claim.clone() })
            }
            Lyapunov::Framed(_, inner) if matches!(**inner, Lyapunov::Framed(..)) => {
                Err(malformed("V has a frame within a frame"))
            }
            Lyapunov::Framed(frame, inner) => {
                let (mut goal, mut floor) = (claim.goal.clone(), f64::NEG_INFINITY);
                if let Goal::Equilibrium(core) = &mut goal {
                    floor = anchor(claim, &core.centre)?;
                    core.centre = frame.forward().values(&core.centre);
                }
                let moved = frame.plant(&plant(claim)?);
                let moved = moved.and_then(|plant| Claim::new(&plant, (**inner).clone(), goal));
                let moved = moved.ok_or_else(|| malformed("the ranges overflow in V's frame"))?;
                Ok(Self { frame: Some(frame.clone()), floor, ..Self::new(&moved, ceiling)? })
            }
            _ => plain(claim.clone()),
        }
    }

    /// The states at a batch of the plain claim's places.
    pub fn states(&self, places: Vec<f64>) -> Vec<f64> {
        self.frame.as_ref().map(|frame| frame.backward().values(&places)).unwrap_or(places)
    }
}

/// A bound on V at `centre`, if there is a core around it in the states' own coordinates.
///
/// A frame can make any distance look small. But above that bound the run from `centre` is in the
/// region, so its limit is the equilibrium of both cores.
fn anchor(claim: &Claim, centre: &[f64]) -> Result<f64, Reason> {
    let shape = plant(claim)?.linearise(centre).and_then(|linear| linear.natural_matrix());
    let matrix = shape.ok_or(Reason::NoCore)?.entries().to_vec();
    let bounds = claim.bounds.iter().map(|bound| Bound { periodic: false, ..*bound });
    let quadratic = roa_expr::Quadratic { centre: centre.to_vec(), matrix };
    Core::new(&claim.field, &bounds.collect::<Vec<_>>(), &quadratic)?;
    let value = claim.lyapunov.function().evaluate_with(|op| match op {
        Op::Input(axis) => Interval::point(centre[axis]),
        op => Interval::of(&op),
    });
    let inside =
        claim.bounds.iter().zip(centre).all(|(bound, x)| (bound.low..=bound.high).contains(x));
    if inside && value[0].high.is_finite() { Ok(value[0].high) } else { Err(Reason::NoCore) }
}

fn plant(claim: &Claim) -> Result<Plant, Reason> {
    let axes =
        claim.bounds.iter().map(|&Bound { low, high, periodic }| Axis { low, high, periodic });
    let domain = Domain::new(axes.collect()).map_err(|error| malformed(&error.to_string()))?;
    let plant = Plant::of_equations(domain, claim.field.clone());
    Ok(claim.constraints.iter().fold(plant, |plant, constraints| plant.subject_to(constraints)))
}

fn malformed(fault: &str) -> Reason {
    Reason::Malformed(fault.to_owned())
}
