//! How wrong the learned field is taken to be, and where nothing is claimed at all.

use super::hull::Hull;
use super::learned::LearnedPlant;
use roa_expr::Function;
use roa_lyap::growth::Candidate;
use roa_math::add_scaled;
use roa_ode::{Audit, Doubt, Run, Unexcited};
use roa_sim::condition::Uncertainty;

/// V must fall under every field within this many standard deviations, at each state separately.
///
/// A Gaussian error is that far to one side once in 4,300. That holds for one state, and only if the
/// posterior is right, so it is no confidence level for the region: the value is tuned. More cost
/// volume: 60 runs of Van der Pol cover 99% of its basin at 1, 97% at 3.5 and 94% at 10. Fewer gave no
/// false state there, so the margin is for systems whose posterior is too narrow.
pub(super) const DEVIATIONS: f64 = 3.5;
/// How far past the hull of the data a region may reach, as a share of the frame. A smooth level set
/// needs some room around a hull of few runs, and nothing out there was seen. Tuned.
pub(super) const OVERHANG: f64 = 0.02;
/// Runs that lie on a few lines leave no state within this share of the frame more than the overhang from them.
const UNEXCITED_REACH: f64 = 2.0 * OVERHANG;

/// V must fall under the posterior, and under the errors that the audit found.
impl LearnedPlant {
    /// `posterior`, and the difference between the runs.
    pub fn doubts<'a>(&'a self, posterior: &'a Doubt) -> impl Iterator<Item = &'a Doubt> {
        std::iter::once(posterior).chain(self.fit.audit.variation.as_ref().map(|it| &it.doubt))
    }

    /// Whether each of a batch of states is near enough to the runs of `hull` to be claimed.
    fn supports_within(&self, hull: &Hull, states: &[f64]) -> Vec<bool> {
        let mut supported = hull.holds(states, OVERHANG);
        if let Some(Unexcited { support, .. }) = &self.fit.audit.unexcited {
            let near =
                hull.distances(states).into_iter().map(|distance| distance <= UNEXCITED_REACH);
            let shown = support
                .as_ref()
                .map_or_else(|| vec![false; supported.len()], |it| it.holds(states));
            for ((is, is_near), is_shown) in supported.iter_mut().zip(near).zip(shown) {
                *is &= is_near || is_shown;
            }
        }
        supported
    }

    /// For each of a batch of states, how far off each component may be at a run's start. With `swinging` it
    /// adds how far runs stray from the field, and what their differences do in one unit of the system's own time.
    fn offsets(&self, states: &[f64], swinging: bool) -> Vec<f64> {
        let start_error = self.fit.audit.start_error.as_ref();
        let mut offsets =
            start_error.map_or_else(|| vec![0.0; states.len()], |it| it.scatter(states));
        if swinging {
            let Audit { strays, variation, .. } = &self.fit.audit;
            let (dimension, rate) = (strays.len(), self.fit.identified.typical_rate());
            let spreads = variation.as_ref().map(|it| it.doubt.spreads(states, DEVIATIONS));
            for (at, offset) in offsets.iter_mut().enumerate() {
                let spread = spreads.as_ref().map_or(0.0, |it| it[at * dimension + at % dimension]);
                *offset += strays[at % dimension] + spread.sqrt() / rate;
            }
        }
        offsets
    }
}

impl Uncertainty for LearnedPlant {
    fn spreads(&self, states: &[f64]) -> Vec<f64> {
        let dimension = self.domain.dimension();
        let mut spreads = vec![0.0; states.len() * dimension];
        for doubt in self.doubts(&self.fit.identified.doubt) {
            add_scaled(&mut spreads, 1.0, &doubt.spreads(states, DEVIATIONS));
        }
        let errors = self.fit.audit.rate_error.iter().flat_map(|bound| bound.at(states));
        for (at, error) in errors.enumerate() {
            spreads[at * dimension + at % dimension] += error * error;
        }
        spreads
    }

    fn supports(&self, states: &[f64]) -> Vec<bool> {
        self.supports_within(&self.hull, states)
    }
}

/// The states among the runs that came in, under a field that is taken as exact. Its errors are then judged over whole swings.
pub(super) struct Exact<'a> {
    learned: &'a LearnedPlant,
    hull: Hull,
}

impl<'a> Exact<'a> {
    pub fn new(learned: &'a LearnedPlant, runs: &[&Run]) -> Self {
        let states: Vec<f64> = runs.iter().flat_map(|run| run.smooth.states()).copied().collect();
        let LearnedPlant { domain, fit, hull, .. } = learned;
        let fitted = states.chunks_exact(domain.dimension()).zip(hull.holds(&states, OVERHANG));
        let states: Vec<f64> =
            fitted.filter(|(_, is)| *is).flat_map(|(state, _)| state).copied().collect();
        Self { learned, hull: Hull::new(domain, &fit.equilibrium, fit.scales(), &states) }
    }
}

impl Uncertainty for Exact<'_> {
    fn spreads(&self, _states: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    fn supports(&self, states: &[f64]) -> Vec<bool> {
        self.learned.supports_within(&self.hull, states)
    }

    fn vouches(&self) -> bool {
        true
    }
}

/// The states that stay in a safe set when they are off by the allowance's offsets.
pub(super) struct Eroded<'a> {
    learned: &'a LearnedPlant,
    swinging: bool,
    value: Function,
    slopes: Function,
    level: f64,
}

impl<'a> Eroded<'a> {
    pub fn new(learned: &'a LearnedPlant, swinging: bool, safe: &Candidate) -> Self {
        let value = safe.lyapunov.function();
        Self { learned, swinging, slopes: value.with_gradient(), value, level: safe.level }
    }
}

impl Uncertainty for Eroded<'_> {
    fn spreads(&self, _states: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    fn supports(&self, states: &[f64]) -> Vec<bool> {
        let LearnedPlant { domain, fit, .. } = self.learned;
        let (dimension, offsets) =
            (domain.dimension(), self.learned.offsets(states, self.swinging));
        let own = self.learned.supports(states).into_iter().zip(self.value.values(states));
        let mut supported: Vec<bool> = own.map(|(is, value)| is && value <= self.level).collect();
        let mut worst = states.to_vec();
        fit.audit
            .start_error
            .iter()
            .for_each(|it| add_scaled(&mut worst, 1.0, &it.offsets(states)));
        domain.wrap(&mut worst);
        // The corner of the offsets' box where V is highest, to first order.
        let slopes = self.slopes.values(&worst);
        for (at, (value, offset)) in worst.iter_mut().zip(offsets).enumerate() {
            let (index, i) = (at / dimension, at % dimension);
            let axis = domain.axes()[i];
            // A face that the equilibrium itself is that near to is one that the system keeps to.
            let clears =
                |room: f64, face: f64| room >= offset || (fit.equilibrium[i] - face).abs() < offset;
            supported[index] &= axis.periodic
                || clears(*value - axis.low, axis.low) && clears(axis.high - *value, axis.high);
            *value += offset.copysign(slopes[index * (dimension + 1) + 1 + i]);
            *value =
                if axis.periodic { axis.wrap(*value) } else { value.clamp(axis.low, axis.high) };
        }
        let pairs = supported.into_iter().zip(self.value.values(&worst));
        pairs.map(|(is, value)| is && value <= self.level).collect()
    }

    fn vouches(&self) -> bool {
        true
    }
}
