//! Restates a claim about a V with walls or a frame as a plain one, which implies it.

use roa_expr::math::max;
use roa_expr::{Graph, Op};
use roa_sim::{Axis, Domain, Plant};

use crate::ellipsoid::Core;
use crate::interval::Interval;
use crate::problem::check;
use crate::{Bound, Claim, Frame, Goal, Limits, Lyapunov, Reason, Verdict, WALL_LEVEL, prove};

/// An inner set lies deep in its window, so a few boxes show it clear of a ramp. These are plenty.
const RAMP_BOXES: u64 = 1 << 22;

/// A plain claim whose level sets, up to some level, hold those of another.
pub(crate) struct Reduction {
    pub claim: Claim,
    /// The coordinates that it is in, if they are not the states.
    frame: Option<Frame>,
    /// Only above this level does it imply the other's goal. It is NaN if none does.
    pub floor: f64,
}

impl Reduction {
    /// The reduction of `claim` for levels up to `ceiling`.
    pub fn new(claim: &Claim, ceiling: f64) -> Result<Self, Reason> {
        check(claim)?;
        match &claim.lyapunov {
            // Below its walls a level set lies in the window, and within that of the series, which has far tighter bounds.
            Lyapunov::Walled(walled) if ceiling < WALL_LEVEL => {
                let outside = || malformed("V's window lies outside the ranges");
                let bounds = Bound::of(&walled.window(plant(claim)?.domain()).ok_or_else(outside)?);
                let lyapunov = Lyapunov::Series(walled.series().clone());
                let plain = Claim { bounds, lyapunov, ..claim.clone() };
                // The goal must be clear of the ramps, on which V is above the series.
                let floor = match &claim.goal {
                    Goal::Equilibrium(core) => highest_value(claim, &core.centre),
                    &Goal::InnerLevel(inner)
                        if is_above(&plain, walled.ramps(&plain.bounds, inner), inner) =>
                    {
                        inner
                    }
                    &Goal::InnerLevel(_) => return Err(Reason::Level(ceiling)),
                };
                Ok(Self { claim: plain, frame: None, floor })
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
                let inner = Self::new(&moved, ceiling)?;
                Ok(Self { frame: Some(frame.clone()), floor: max(floor, inner.floor), ..inner })
            }
            _ => Ok(Self { claim: claim.clone(), frame: None, floor: f64::NEG_INFINITY }),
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
    let inside =
        claim.bounds.iter().zip(centre).all(|(bound, x)| (bound.low..=bound.high).contains(x));
    if inside { Ok(highest_value(claim, centre)) } else { Err(Reason::NoCore) }
}

/// A bound on V at a state, or NaN.
fn highest_value(claim: &Claim, state: &[f64]) -> f64 {
    let value = claim.lyapunov.function().evaluate_with(|op| match op {
        Op::Input(axis) => Interval::point(state[axis]),
        op => Interval::of(&op),
    });
    value[0].high
}

/// Whether a plain claim's V exceeds `level` on each of some boxes: only an empty set keeps the constraint 1 < 0.
fn is_above(claim: &Claim, boxes: Vec<Vec<Bound>>, level: f64) -> bool {
    let graph = Graph::new(claim.bounds.len());
    let constraints = Some(graph.function(&[graph.constant(1.0)]));
    let limits = Limits { boxes: RAMP_BOXES, ..Limits::default() };
    boxes.into_iter().all(|bounds| {
        let goal = Goal::InnerLevel(f64::MIN);
        let empty = Claim { bounds, constraints: constraints.clone(), goal, ..claim.clone() };
        matches!(prove(&empty, level, &limits), Verdict::Proved(_))
    })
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
