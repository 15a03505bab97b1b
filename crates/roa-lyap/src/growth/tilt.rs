//! A thin, tilted region, in coordinates in which boxes and polynomials can follow it.

use super::{Checked, Checker, System, sampled_level};
use crate::{Lyapunov, Tilted};
use roa_expr::Graph;
use roa_sim::{Axis, Domain, Ellipsoid, Plant};
use roa_verify::Frame;

/// An ellipsoid is thin if it has less than this share of the volume of the upright one with its reach.
const THIN: f64 = 0.1;
/// The share of the way to each face that growth keeps clear of. A proof spends its boxes
/// on a level set that only just misses one.
const CLEARANCE: f64 = 0.01;

/// The share of a quadratic's sampled level that is tried. The rest would take most of the boxes.
const BACK_OFF: f64 = 0.97;

/// Growth looks this many times as far as the quadratic holds. A thin region goes on as a curved
/// sheet, and a polynomial that is fitted to all of it covers none.
const REACH: f64 = 3.7;

/// Whether a region of this shape needs a frame.
pub fn is_thin(shape: &Ellipsoid) -> bool {
    let unit = shape.with_level(1.0);
    unit.volume() < THIN * Ellipsoid::ball(unit.centre(), &unit.reach(), 1.0).volume()
}

/// A system in the frame that makes its local quadratic round.
pub struct Tilt {
    frame: Frame,
    plant: Plant,
    /// The ranges less their clearance, in the user's coordinates.
    inner: Domain,
}

impl Tilt {
    /// `system`, whose field is that of `plant`, in `frame`. There is none if the rates are code.
    pub fn new(frame: Frame, plant: &Plant, system: &System, seed: u64) -> Option<Self> {
        let sides = system.domain.axes().iter().zip(system.local.centre()).map(|(axis, centre)| {
            let nearer = |end: f64| end + CLEARANCE * (centre - end);
            Axis::new(nearer(axis.low), nearer(axis.high))
        });
        let inner = Domain::new(sides.collect()).ok()?;
        let moved = frame.plant(&plant.within(inner.clone()))?.within(frame.around(system.domain)?);
        let mut tilt = Self { plant: moved, inner, frame };
        let round = tilt.system(system);
        let level = sampled_level(&round, &Lyapunov::quadratic(&round.local), seed);
        let graph = Graph::new(system.dimension());
        let beyond = graph.inner(&graph.inputs(), &graph.inputs()) - REACH * REACH * level;
        tilt.plant = tilt.plant.subject_to(&graph.function(&[beyond]));
        Some(tilt)
    }

    /// The plant in these coordinates, confined to where growth looks.
    pub fn plant(&self) -> &Plant {
        &self.plant
    }

    /// The volume in these coordinates of a unit volume of states.
    pub fn magnification(&self) -> f64 {
        self.frame.magnification()
    }

    /// A checker of functions of these coordinates, from one that takes functions of the states.
    pub fn checker<'a>(&'a self, checker: &'a dyn Checker) -> impl Checker + 'a {
        Lifting(self, checker)
    }

    /// `system` in these coordinates.
    pub fn system<'a>(&'a self, system: &System<'a>) -> System<'a> {
        let size = system.dimension();
        let local = Ellipsoid::ball(&vec![0.0; size], &vec![1.0; size], 0.0);
        System { field: &self.plant, domain: self.plant.domain(), local, ..system.clone() }
    }

    /// A V of these coordinates, as one of the states.
    pub fn lift(&self, lyapunov: Lyapunov) -> Lyapunov {
        Lyapunov::Tilted(
            Tilted::new(self.frame.clone(), lyapunov).expect("it was grown in this frame"),
        )
    }
}

struct Lifting<'a>(&'a Tilt, &'a dyn Checker);

impl Checker for Lifting<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let Self(tilt, checker) = self;
        let lifted = tilt.lift(lyapunov.clone());
        let within = lifted.ellipsoid().map_or(ceiling, |shape| shape.level_within(&tilt.inner));
        let share = if lyapunov.ellipsoid().is_some() { BACK_OFF } else { 1.0 };
        let checked = checker.check(&lifted, within.min(share * ceiling));
        Checked {
            counterexamples: tilt.frame.forward().values(&checked.counterexamples),
            ..checked
        }
    }
}
