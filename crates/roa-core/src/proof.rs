//! The verifier, as the checker of growth.

use crate::evidence::Region;
use crate::{Observer, Obstacle};
use roa_expr::{Graph, Quadratic, Term};
use roa_lyap::Lyapunov;
use roa_lyap::growth::{Candidate, Checked, Checker};
use roa_math::Matrix;
use roa_sim::{Ellipsoid, Plant};
use roa_verify::{BOXED_STATES, Bottleneck, Bound, Claim, Goal, Largest, Limits, Precision};
use std::sync::{Mutex, MutexGuard};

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
    InnerSet(&'a InnerSet),
}

/// The states that decide where a claim ends.
#[derive(Debug)]
pub(crate) struct InnerSet {
    pub held: Vec<f64>,
    pub nearest: Vec<f64>,
}

impl InnerSet {
    /// The level of V at which the data end.
    pub fn level(&self, lyapunov: &Lyapunov) -> f64 {
        let value = lyapunov.function();
        let reached = value.values(&self.nearest).into_iter().fold(f64::INFINITY, f64::min);
        value.values(&self.held).into_iter().fold(reached, f64::max)
    }
}

/// Proves levels for one field, and remembers how each proof went.
pub(crate) struct Prover<'a> {
    plant: &'a Plant,
    ending: Ending<'a>,
    boxes: u64,
    observer: &'a dyn Observer,
    attempts: Mutex<Vec<Attempt>>,
}

struct Attempt {
    lyapunov: Lyapunov,
    ceiling: f64,
    largest: Largest,
}

impl<'a> Prover<'a> {
    pub fn new(plant: &'a Plant, ending: Ending<'a>, observer: &'a dyn Observer) -> Self {
        // Boxes settle four states. Up to eight they multiply the core's volume for as long as they
        // last, and beyond that they seldom add to it.
        let boxes = match plant.domain().dimension() {
            1 | 2 => 4_000_000,
            3 => 30_000_000,
            4 => 100_000_000,
            5..=BOXED_STATES => 20_000_000,
            7 | 8 => 10_000_000,
            _ => 1_000_000,
        };
        Self { plant, ending, boxes, observer, attempts: Mutex::default() }
    }

    /// The same with at most this many boxes in a check.
    pub fn within(self, boxes: Option<u64>) -> Self {
        Self { boxes: boxes.map_or(self.boxes, |most| most.min(self.boxes)), ..self }
    }

    /// The region of a candidate, if this prover accepted it.
    pub fn region(&self, candidate: Candidate) -> Option<Region> {
        let certificate =
            self.attempts().iter().find_map(|Attempt { lyapunov, largest, .. }| {
                let is_it =
                    *lyapunov == candidate.lyapunov && largest.level() == Some(candidate.level);
                largest.certificate.clone().filter(|_| is_it)
            });
        Some(Region::proved(candidate.lyapunov, certificate?))
    }

    /// Whether some proof ended well below the level that was offered, with no failure found there.
    pub fn fell_short(&self) -> bool {
        let power = 0.5 * self.plant.domain().dimension() as f64;
        self.attempts().iter().any(|Attempt { ceiling, largest, .. }| {
            matches!(largest.stop, Bottleneck::Unknown(_))
                && (largest.level().unwrap_or(0.0) / ceiling).powf(power) < SHORT
        })
    }

    /// What stood in the way of the first proof.
    pub fn obstacle(&self) -> Obstacle {
        match self.attempts().first().map(|attempt| attempt.largest.stop.clone()) {
            Some(Bottleneck::Unknown(reason)) => Obstacle::Undecided(reason),
            Some(Bottleneck::Counterexample(state)) => Obstacle::Counterexample(state),
            _ => Obstacle::NoDecrease,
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
            (Ending::InnerSet(inner), _) => Goal::InnerLevel(inner.level(lyapunov)),
            (Ending::Equilibrium(_), Lyapunov::Quadratic(own)) => Goal::Equilibrium(own.clone()),
            (Ending::Equilibrium(core), _) => Goal::Equilibrium(core.quadratic()),
        }
    }
}

impl Checker for Prover<'_> {
    fn check(&self, lyapunov: &Lyapunov, ceiling: f64) -> Checked {
        let Some(claim) = Claim::new(self.plant, lyapunov.claimed(), self.goal(lyapunov)) else {
            return Checked::default();
        };
        // The core alone is quick, so even a job that is cancelled at once has a region.
        let limits = Limits { boxes: self.boxes, observer: self.observer, ..Limits::default() };
        let mut largest = roa_verify::largest_region(&claim, ceiling, &limits);
        let (level, mut counterexamples) = (largest.level(), std::mem::take(&mut largest.failures));
        if level.is_none_or(|level| level < NEARLY_ALL * ceiling) && lyapunov.ellipsoid().is_none()
        {
            let limits = Limits { boxes: self.boxes / 20, ..limits };
            counterexamples.extend(roa_verify::failing_points(
                &claim,
                ceiling,
                COUNTEREXAMPLES,
                &limits,
            ));
        }
        self.attempts().push(Attempt { lyapunov: lyapunov.clone(), ceiling, largest });
        Checked { level, counterexamples }
    }
}

/// States at which `level` fails, which the verifier finds however narrow the place is. It needs no core for that.
pub(crate) fn suspects(plant: &Plant, lyapunov: &Lyapunov, level: f64) -> Vec<f64> {
    // Without a core, the boxes within a hundredth of the radius would never be settled.
    let claim = Claim::new(plant, lyapunov.claimed(), Goal::InnerLevel(1e-4 * level));
    let limits = Limits { boxes: SUSPECT_BOXES, ..Limits::default() };
    claim.map_or(Vec::new(), |claim| {
        roa_verify::failing_points(&claim, level, COUNTEREXAMPLES, &limits)
    })
}

/// Whether floats cannot compute some rate to a hundredth at most states, so that no simulation of it counts.
pub(crate) fn is_lost_in_rounding(plant: &Plant) -> bool {
    let Some(field) = plant.equations() else { return false };
    let (graph, probes) = (Graph::new(field.inputs()), plant.domain().quasi_random(5, 0));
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
