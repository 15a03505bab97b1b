//! The verifier, as the checker of growth.

use crate::evidence::Region;
use crate::{Evidence, Observer};
use roa_expr::{Function, Graph, Quadratic, Term};
use roa_lyap::growth::{Checked, Checker};
use roa_lyap::{Lyapunov, WALL_LEVEL};
use roa_sim::linalg::Matrix;
use roa_sim::{Domain, Ellipsoid};
use roa_verify::{Bound, Claim, Goal, Limits, Precision, Stop};
use std::sync::{Mutex, MutexGuard};

/// With more states than this, boxes are too many for any V but a quadratic.
pub(crate) const MAX_BOXED_STATES: usize = 6;
/// The share of a level that is always given up for rounding in V. More is, if the bound on it asks.
const LEAST_MARGIN: f64 = 1e-9;
/// Failing states handed back to the trainer.
const COUNTEREXAMPLES: usize = 256;
/// A proof of this share of the level that was offered leaves the trainer nothing to mend.
const NEARLY_ALL: f64 = 0.995;
/// A proof of less than this share of the volume that was offered is what limits the region.
const SHORT: f64 = 0.7;
/// The boxes in a search for failures that sampling steps over: about a tenth of a second.
const SUSPECT_BOXES: u64 = 200_000;

/// Where a claim ends.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Ending<'a> {
    /// At the equilibrium, around which this quadratic decreases.
    Equilibrium(&'a Ellipsoid),
    /// At the level of V that this gives.
    InnerSet(&'a dyn InnerLevel),
}

/// The level of V at which the data end.
pub(crate) trait InnerLevel: std::fmt::Debug {
    fn of(&self, lyapunov: &Lyapunov) -> f64;
}

/// Proves levels for one field, and remembers how each proof went.
pub(crate) struct Prover<'a> {
    field: &'a Function,
    domain: &'a Domain,
    ending: Ending<'a>,
    boxes: u64,
    observer: &'a dyn Observer,
    attempts: Mutex<Vec<Attempt>>,
}

struct Attempt {
    ceiling: f64,
    level: Option<f64>,
    boxes: u64,
    stop: Stop,
}

impl<'a> Prover<'a> {
    pub fn new(
        field: &'a Function,
        domain: &'a Domain,
        ending: Ending<'a>,
        observer: &'a dyn Observer,
    ) -> Self {
        // Boxes settle four states. Up to eight they multiply the core's volume for as long as they
        // last, and beyond that they seldom add to it.
        let boxes = match domain.dimension() {
            1 | 2 => 4_000_000,
            3 => 30_000_000,
            4 => 100_000_000,
            5..=MAX_BOXED_STATES => 20_000_000,
            7 | 8 => 10_000_000,
            _ => 1_000_000,
        };
        Self { field, domain, ending, boxes, observer, attempts: Mutex::default() }
    }

    /// The same with at most this many boxes in a check.
    pub fn within(self, boxes: Option<u64>) -> Self {
        Self { boxes: boxes.map_or(self.boxes, |most| most.min(self.boxes)), ..self }
    }

    /// The region of a level that this prover accepted.
    pub fn region(&self, lyapunov: Lyapunov, level: f64, evidence: Evidence) -> Region {
        let (target_level, core) = match self.goal(&lyapunov) {
            Goal::Equilibrium(core) => (None, Some(core.matrix)),
            Goal::InnerLevel(inner) => (Some(inner), None),
        };
        Region { evidence, lyapunov, level, target_level, core }
    }

    /// The boxes that the proof of `level` took.
    pub fn boxes_for(&self, level: f64) -> u64 {
        self.attempts()
            .iter()
            .find(|attempt| attempt.level == Some(level))
            .map_or(0, |attempt| attempt.boxes)
    }

    /// Whether some proof ended well below the level that was offered, with no failure found there.
    pub fn fell_short(&self) -> bool {
        let power = 0.5 * self.domain.dimension() as f64;
        self.attempts().iter().any(|Attempt { ceiling, level, stop, .. }| {
            matches!(stop, Stop::Unknown(_)) && (level.unwrap_or(0.0) / ceiling).powf(power) < SHORT
        })
    }

    /// What stood in the way of the first proof, as the end of a sentence.
    pub fn obstacle(&self) -> String {
        match self.attempts().first().map(|attempt| &attempt.stop) {
            Some(Stop::Unknown(reason)) => reason.to_string(),
            Some(Stop::Counterexample(state)) => format!("the conditions fail at {state:?}"),
            _ => "V fails to decrease arbitrarily close to the equilibrium".to_owned(),
        }
    }

    fn attempts(&self) -> MutexGuard<'_, Vec<Attempt>> {
        self.attempts.lock().expect("no thread panics with the lock")
    }

    fn goal(&self, lyapunov: &Lyapunov) -> Goal {
        match (self.ending, lyapunov) {
            // The frame was made to give the core this shape.
            (Ending::Equilibrium(core), Lyapunov::Tilted(tilted)) => {
                let round = Matrix::identity(core.centre().len());
                let shape = tilted.inner().ellipsoid().map_or(round, |own| own.matrix().clone());
                let (centre, matrix) = (core.centre().to_vec(), shape.entries().to_vec());
                Goal::Equilibrium(Quadratic { centre, matrix })
            }
            (Ending::InnerSet(inner), _) => Goal::InnerLevel(inner.of(lyapunov)),
            (Ending::Equilibrium(_), Lyapunov::Quadratic(own)) => Goal::Equilibrium(own.clone()),
            (Ending::Equilibrium(core), _) => Goal::Equilibrium(quadratic(core)),
        }
    }
}

impl Checker for Prover<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let Some(claim) = claim(self.field, self.domain, lyapunov, ceiling, self.goal(lyapunov))
        else {
            return Checked::default();
        };
        // The core alone is quick, so even a job that is cancelled at once has a region.
        let cancel = || self.observer.cancelled();
        let largest = roa_verify::largest_level(
            &claim,
            ceiling,
            &Limits { boxes: self.boxes, cancel: Some(&cancel), ..Limits::default() },
        );
        let level = largest.level().and_then(|proved| {
            let level = proved - 4.0 * margin(lyapunov, self.domain, proved).ok()?;
            let holds_goal = !matches!(claim.goal, Goal::InnerLevel(inner) if level <= inner);
            (level > 0.0 && holds_goal).then_some(level)
        });
        let mut counterexamples = largest.failures;
        if level.is_none_or(|level| level < NEARLY_ALL * ceiling)
            && !matches!(claim.lyapunov, roa_verify::Lyapunov::Quadratic(_))
        {
            let limits =
                Limits { boxes: self.boxes / 20, cancel: Some(&cancel), ..Limits::default() };
            counterexamples.extend(roa_verify::failing_points(
                &claim,
                ceiling,
                COUNTEREXAMPLES,
                &limits,
            ));
        }
        let attempt = Attempt { ceiling, level, boxes: largest.boxes, stop: largest.stop };
        self.attempts().push(attempt);
        Checked { level, counterexamples }
    }
}

/// States at which `level` fails, which the verifier finds however narrow the place is. It needs no core for that.
pub(crate) fn suspects(
    field: &Function,
    domain: &Domain,
    lyapunov: &Lyapunov,
    level: f64,
) -> Vec<f64> {
    // Without a core, the boxes within a hundredth of the radius would never be settled.
    let claim = claim(field, domain, lyapunov, level, Goal::InnerLevel(1e-4 * level));
    let limits = Limits { boxes: SUSPECT_BOXES, ..Limits::default() };
    claim.map_or(Vec::new(), |claim| {
        roa_verify::failing_points(&claim, level, COUNTEREXAMPLES, &limits)
    })
}

/// Whether floats cannot compute some rate to a hundredth at most states, so that no simulation of it counts.
pub(crate) fn is_lost_in_rounding(field: &Function, domain: &Domain) -> bool {
    let (graph, probes) = (Graph::new(field.inputs()), domain.quasi_random(5, 0));
    let is_lost = |rate: &Term| {
        let rate = graph.function(&[*rate]);
        let is_lost_at = |probe: &&[f64]| {
            let point =
                |&at: &f64| Bound { low: at.next_down(), high: at.next_up(), periodic: false };
            let (value, bounds) = (rate.values(probe)[0], Vec::from_iter(probe.iter().map(point)));
            let rate = roa_verify::Lyapunov::Function(rate.clone());
            let error = roa_verify::rounding_margin(&rate, &bounds, value, Precision::Double);
            // Every bound allows this much for underflow and for the elementary functions.
            value != 0.0 && error.is_ok_and(|error| error > 0.01 * value.abs() + 1e-30)
        };
        probes.chunks_exact(field.inputs()).filter(is_lost_at).count() > 3
    };
    graph.call(field, &graph.inputs()).iter().any(is_lost)
}

/// The claim whose level sets up to `level` hold those of `lyapunov`.
///
/// Below its walls a polynomial's level set lies in its window, and within that of its series, which
/// has far tighter bounds. A tilted V is proved in its frame, which its core and its failures are in too.
pub(crate) fn claim(
    field: &Function,
    domain: &Domain,
    lyapunov: &Lyapunov,
    level: f64,
    goal: Goal,
) -> Option<Claim> {
    let (domain, lyapunov) = match lyapunov {
        Lyapunov::Tilted(tilted) => {
            let (frame, mut goal) = (tilted.frame(), goal);
            if let Goal::Equilibrium(core) = &mut goal {
                core.centre = frame.forward().values(&core.centre);
            }
            let field = frame.field(field, domain);
            return claim(&field, &frame.around(domain)?, tilted.inner(), level, goal);
        }
        Lyapunov::Quadratic(quadratic) => {
            (domain.clone(), roa_verify::Lyapunov::Quadratic(quadratic.clone()))
        }
        Lyapunov::Polynomial(polynomial) if level < WALL_LEVEL => {
            (polynomial.window(domain)?, roa_verify::Lyapunov::Series(polynomial.series().clone()))
        }
        _ => (domain.clone(), roa_verify::Lyapunov::Function(lyapunov.function())),
    };
    Some(Claim { field: field.clone(), bounds: bounds(&domain), lyapunov, goal })
}

pub(crate) fn quadratic(shape: &Ellipsoid) -> Quadratic {
    Quadratic { centre: shape.centre().to_vec(), matrix: shape.matrix().entries().to_vec() }
}

pub(crate) fn bounds(domain: &Domain) -> Vec<Bound> {
    domain
        .axes()
        .iter()
        .map(|axis| Bound { low: axis.low, high: axis.high, periodic: axis.periodic })
        .collect()
}

/// How far the true V may be above `level` where the computed one is not.
pub(crate) fn margin(
    lyapunov: &Lyapunov,
    domain: &Domain,
    level: f64,
) -> Result<f64, roa_verify::Reason> {
    let function = roa_verify::Lyapunov::Function(lyapunov.function());
    Ok(roa_verify::rounding_margin(&function, &bounds(domain), level, Precision::Double)?
        .max(LEAST_MARGIN * level))
}
