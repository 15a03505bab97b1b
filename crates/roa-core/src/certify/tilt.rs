//! A thin, tilted region, in coordinates in which boxes and polynomials can follow it.

use crate::FunctionField;
use roa_expr::{Function, Graph};
use roa_lyap::growth::{Checked, Checker, System, sampled_level};
use roa_lyap::{Frame, Lyapunov, Tilted};
use roa_sim::{Axis, Domain, Ellipsoid};

/// An ellipsoid is thin if it has less than this share of the volume of the upright one with its reach.
const THIN: f64 = 0.1;
/// The share of the way to each face that growth keeps clear of. A proof cannot find these faces by
/// counterexamples, and would spend its boxes on them.
const CLEARANCE: f64 = 0.01;

/// The share of a quadratic's sampled level that is tried. The rest would take most of the boxes.
const BACK_OFF: f64 = 0.97;

/// Growth looks this many times as far as the quadratic holds. A thin region goes on as a curved
/// sheet, and a polynomial that is fitted to all of it covers none.
const REACH: f64 = 3.7;

pub(super) fn is_thin(shape: &Ellipsoid) -> bool {
    let unit = shape.with_level(1.0);
    unit.volume() < THIN * Ellipsoid::ball(unit.centre(), &unit.reach(), 1.0).volume()
}

/// `field`, undefined where |y|² is above `level`.
fn confined(field: &Function, level: f64) -> Function {
    let graph = Graph::new(field.inputs());
    let squares: Vec<_> = graph.inputs().iter().map(|part| part.square()).collect();
    let mut rates = graph.call(field, &graph.inputs());
    rates[0] = rates[0] + 0.0 * graph.dot(level, &vec![-1.0; squares.len()], &squares).sqrt();
    graph.function(&rates)
}

/// A system in the frame that makes its local quadratic round.
pub(super) struct Tilt {
    pub frame: Frame,
    field: FunctionField,
    domain: Domain,
    /// The ranges less their clearance, in the user's coordinates.
    inner: Domain,
}

impl Tilt {
    pub fn new(frame: Frame, function: &Function, system: &System, seed: u64) -> Option<Self> {
        let sides = system.domain.axes().iter().zip(system.local.centre()).map(|(axis, centre)| {
            let nearer = |end: f64| end + CLEARANCE * (centre - end);
            Axis::new(nearer(axis.low), nearer(axis.high))
        });
        let inner = Domain::new(sides.collect()).ok()?;
        let mut tilt = Self {
            field: FunctionField(frame.field(function, &inner)),
            domain: frame.around(system.domain)?,
            inner,
            frame,
        };
        let round = tilt.system(system);
        let level = sampled_level(&round, &Lyapunov::quadratic(&round.local), seed);
        tilt.field = FunctionField(confined(&tilt.field.0, REACH * REACH * level));
        Some(tilt)
    }

    /// `system` in these coordinates.
    pub fn system<'a>(&'a self, system: &System<'a>) -> System<'a> {
        let size = self.domain.dimension();
        let local = Ellipsoid::ball(&vec![0.0; size], &vec![1.0; size], 0.0);
        System { field: &self.field, domain: &self.domain, local, ..system.clone() }
    }

    /// A V of these coordinates, as one of the states.
    pub fn lift(&self, lyapunov: Lyapunov) -> Lyapunov {
        Lyapunov::Tilted(
            Tilted::new(self.frame.clone(), lyapunov).expect("it was grown in this frame"),
        )
    }
}

/// Hands each V of a tilt's coordinates to a checker that takes functions of the states.
pub(super) struct Lifting<'a>(pub &'a Tilt, pub &'a dyn Checker);

impl Checker for Lifting<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let Self(tilt, checker) = self;
        let lifted = tilt.lift(lyapunov.clone());
        let within = lifted.ellipsoid().map_or(ceiling, |shape| shape.level_within(&tilt.inner));
        let share = if lyapunov.ellipsoid().is_some() { BACK_OFF } else { 1.0 };
        checker.check(&lifted, within.min(share * ceiling))
    }
}
