//! The fitted field as a plant to find a region for, with its uncertainty and how far the data reach.

use super::allowance::OVERHANG;
use super::hull::Hull;
use super::swing;
use crate::learn::Context;
use crate::{Space, Verdict};
use roa_lyap::growth::{Candidate, System};
use roa_math::Matrix;
use roa_ode::{Audit, Fit, IdentifyError, Run, SAME_EQUILIBRIUM, Unexcited, rms_distance};
use roa_sim::condition::Uncertainty;
use roa_sim::{Domain, Field, Linearisation, Plant, find_equilibrium};
use std::sync::OnceLock;

/// A guess names another equilibrium if it is this many times nearer to it. One about midway names neither. Tuned.
const NEARER: f64 = 3.0;
/// With fewer logs than this for each state, those that do not come in are no part of the hull. Tuned.
const DENSE: usize = 10;
/// A run moves away if its last third is this many times as far out as its first.
const AWAY: f64 = 1.1;

pub(super) struct LearnedPlant {
    pub fit: Fit,
    pub plant: Plant,
    /// The ranges, with each full turn centred on the equilibrium.
    pub domain: Domain,
    pub hull: Hull,
    /// The sketch of its strongest claim, which a stage and the final region share.
    pub sketch: OnceLock<Option<Candidate>>,
}

impl LearnedPlant {
    /// `fit` is of the context's runs.
    pub fn new(context: &Context, fit: Fit) -> Self {
        let domain = context.space.domain().around(&fit.equilibrium);
        let runs = context.data.dataset().runs();
        let reached = |(&at, &skipped): (&usize, &f64)| {
            // What only settles at a start was visited all the same.
            let (run, skipped) =
                (&runs[at].smooth, if skipped > fit.settling { skipped } else { 0.0 });
            let first = run.times().partition_point(|time| time - run.times()[0] < skipped);
            &run.states()[first * run.dimension()..]
        };
        // Where the edge lies between a run that returned and one that did not, only many runs show.
        let is_sparse =
            context.settings.protocol.is_none() && runs.len() < DENSE * domain.dimension();
        let leaves = |(run, verdict): (&Run, Verdict)| {
            let (last, distance) =
                (run.tail(1.0 / 3.0), |states| rms_distance(&domain, states, &fit.equilibrium));
            let moves_away = distance(last) > AWAY * distance(&run.smooth.states()[..last.len()]);
            verdict == Verdict::Settled || !domain.contains(run.smooth.end()) || moves_away
        };
        let is_left: Vec<bool> = context.data.runs().map(|run| is_sparse && leaves(run)).collect();
        let spanning = fit.used.iter().zip(&fit.skipped).filter(|(at, _)| !is_left[**at]);
        let states: Vec<f64> = spanning.flat_map(reached).copied().collect();
        let hull = Hull::new(&domain, &fit.equilibrium, fit.scales(), &states);
        let plant = Plant::of_equations(domain.clone(), fit.identified.field.function());
        let mut learned = Self { fit, plant, domain, hull, sketch: OnceLock::new() };
        // As two modes ring down together, one's size follows from the other's, and so some cubic is always small.
        // Such terms are left to the posterior, whose errors are judged over whole swings.
        let rings =
            || learned.linearisation().is_some_and(|linear| swing::period(&linear).is_some());
        let is_cubic = |it: &Unexcited| it.support.is_some() && it.degree > 2;
        if learned.fit.audit.unexcited.as_ref().is_some_and(is_cubic) && rings() {
            learned.fit.audit.unexcited = None;
        }
        learned
    }

    /// The same once its fit is audited.
    pub fn audited(&self, context: &Context) -> Result<Self, IdentifyError> {
        let audited =
            Self::new(context, context.data.dataset().audited(&self.fit, context.observer)?);
        let Audit { unexcited, variation, rate_error, .. } = &audited.fit.audit;
        let adds = unexcited.is_some() || variation.is_some() || rate_error.is_some();
        Ok(match adds || audited.fit.settling > 0.0 {
            true => audited,
            false => Self { sketch: self.sketch.clone(), ..audited },
        })
    }

    /// The fit of the calmer half of this one's motion.
    pub fn calmer(&self, context: &Context) -> Option<Self> {
        let fit = context.data.dataset().calmer(&self.fit, context.observer).ok()?;
        Some(Self::new(context, fit))
    }

    /// Another equilibrium, within the data, that the user's guess is closer to.
    pub fn guessed_equilibrium(&self, space: &Space) -> Option<Vec<f64>> {
        let found = &self.fit.equilibrium;
        let pairs = space.states().iter().zip(found);
        let guess: Vec<f64> =
            pairs.map(|(state, &found)| state.equilibrium.unwrap_or(found)).collect();
        let distance = |a: &[f64], b: &[f64]| self.domain.distance(a, b);
        let is_meant = |other: &Vec<f64>| {
            distance(other, found) > SAME_EQUILIBRIUM
                && NEARER * distance(other, &guess) < distance(found, &guess)
        };
        find_equilibrium(&self.plant, &self.domain, &guess)
            .filter(|other| is_meant(other) && self.hull.holds(other, OVERHANG)[0])
    }

    /// The root-mean-square distance of a batch of states from the equilibrium, in half-ranges.
    pub fn distance(&self, states: &[f64]) -> f64 {
        roa_ode::rms_distance(&self.domain, states, &self.fit.equilibrium)
    }

    /// Whether the uncertainty at a batch of states is below `share` of the rates there.
    pub fn is_known_to(&self, share: f64, states: &[f64]) -> bool {
        let dimension = self.fit.scales().len();
        let (rates, spreads) =
            (self.plant.rates(states), self.fit.identified.doubt.spreads(states, 1.0));
        let scaled = |squares: &dyn Fn(usize) -> f64| {
            (0..states.len())
                .map(|at| squares(at) / self.fit.scales()[at % dimension].powi(2))
                .sum::<f64>()
        };
        scaled(&|at| spreads[at * dimension + at % dimension])
            < share.powi(2) * scaled(&|at| rates[at].powi(2))
    }

    /// The linear system at the equilibrium.
    pub fn linearisation(&self) -> Option<Linearisation> {
        self.plant.linearise(&self.fit.equilibrium).filter(|_| self.fit.is_stationary)
    }

    /// The linear system closest to the field at a batch of states. Unlike the Jacobian, it rests on data
    /// even when none lie near the equilibrium.
    pub fn linear_fit(&self, states: &[f64]) -> Option<Linearisation> {
        let dimension = self.fit.equilibrium.len();
        let offset = |at: usize, i: usize| {
            self.domain.axes()[i].offset(states[at * dimension + i], self.fit.equilibrium[i])
        };
        let offsets = Matrix::from_fn(states.len() / dimension, dimension, offset);
        let rates = Matrix::new(offsets.rows(), dimension, self.plant.rates(states));
        let inverse = offsets.transposed_times(&offsets).cholesky()?.inverse();
        Linearisation::from_jacobian(
            &self.domain,
            &self.fit.equilibrium,
            &rates.transposed_times(&offsets) * &inverse,
        )
    }

    /// The system whose level sets allow for `uncertainty`, and hold none of `excluded`.
    pub fn system<'a>(
        &'a self,
        linear: &Linearisation,
        uncertainty: &'a dyn Uncertainty,
        excluded: &'a [f64],
    ) -> Option<System<'a>> {
        let exact = System::new(&self.plant, &self.domain, linear)?;
        Some(System { uncertainty: Some(uncertainty), excluded, ..exact })
    }
}
