//! What an audited fit says of its runs: their flaws, and the cause when there is no region.

use super::learned::LearnedPlant;
use crate::learn::Context;
use crate::{Cause, Flaw, Share};
use roa_ode::{Audit, Fit, Pattern, Variation};
use roa_sim::Field;

/// A field that explains less than this share of the slopes' squares is not of the system's whole state.
const EXPLAINED: f64 = 0.5;
/// An error below this share of the rates costs next to none of the region, and is not worth a line.
const NOTABLE: f64 = 0.01;

/// The flaws that the audit found.
pub(super) fn flaws(context: &Context, fit: &Fit) -> Vec<Flaw> {
    let Audit { unexcited, variation, start_error, rate_error, .. } = &fit.audit;
    let name = |run: usize| context.data.name(run).to_owned();
    let fitted = |place: usize| name(fit.used[place]);
    let differs = |Variation { pattern, size, state, .. }: &Variation| {
        let share = Share { state: *state, size: *size };
        match pattern {
            Pattern::Drift => Flaw::Drift([0, fit.used.len() - 1].map(fitted), share),
            Pattern::Step(first) => Flaw::Step(fitted(*first), share),
            Pattern::Scatter(runs) => {
                Flaw::RigsDiffer(runs.iter().copied().map(fitted).collect(), share)
            }
        }
    };
    let error = rate_error.as_ref().map(|bound| bound.worst()).filter(|(_, size)| *size > NOTABLE);
    let found = [
        unexcited.clone().map(Flaw::Unexcited),
        (!fit.outliers.is_empty())
            .then(|| Flaw::Outliers(fit.outliers.iter().copied().map(name).collect())),
        variation.as_ref().filter(|it| it.size > NOTABLE).map(differs),
        start_error.as_ref().map(|it| Flaw::HiddenState {
            state: it.state,
            size: it.size,
            settling: fit.settling,
        }),
        error.map(|(state, size)| {
            Flaw::ModelError(worst_fitted(context, fit), Share { state, size })
        }),
    ];
    found.into_iter().flatten().collect()
}

/// The runs of which a calmer fit left out more than what settles.
pub(super) fn too_wide(context: &Context, fit: &Fit) -> Flaw {
    let is_whole = |run: usize| {
        let place = fit.used.iter().position(|&used| used == run);
        place.map_or(fit.outliers.contains(&run), |place| fit.skipped[place] <= fit.settling)
    };
    let runs = (0..context.data.runs().count()).filter(|&run| !is_whole(run));
    Flaw::TooWide(runs.map(|run| context.data.name(run).to_owned()).collect())
}

/// The deeper cause behind the one that the search for a region met, if `flaws` or the fit show one.
pub(super) fn deepen(
    cause: Cause,
    context: &Context,
    learned: &LearnedPlant,
    flaws: &mut Vec<Flaw>,
) -> Cause {
    let explained = explained(context, learned);
    if explained < EXPLAINED && crosses_itself(context, learned) {
        // All else that the audit found follows from this.
        flaws.retain(|flaw| !flaw.is_systematic());
        flaws.push(Flaw::NoState(explained));
        return Cause::NoState;
    }
    let blames_noise = matches!(cause, Cause::TooUncertain | Cause::LostInNoise(_));
    if blames_noise && flaws.iter().any(Flaw::is_systematic) { Cause::Flawed } else { cause }
}

/// The name of the run to look at first.
pub(super) fn worst_fitted(context: &Context, fit: &Fit) -> String {
    let worst = fit.used.iter().zip(&fit.identified.misfits).max_by(|a, b| a.1.total_cmp(b.1));
    worst.map(|(&run, _)| context.data.name(run).to_owned()).unwrap_or_default()
}

/// The share of the squares of the slopes that the field explains, in the state where that is least.
///
/// A state that moves by little more than its noise has no slopes to explain.
fn explained(context: &Context, LearnedPlant { fit, plant, .. }: &LearnedPlant) -> f64 {
    /// A state moves if its variance is this many times that of its noise.
    const MOVES: f64 = 25.0;
    let (dimension, noise) = (fit.equilibrium.len(), context.data.noise());
    let (mut errors, mut slopes, mut motion) =
        (vec![0.0; dimension], vec![0.0; dimension], vec![0.0; dimension]);
    for run in fit.used.iter().map(|&at| &context.data.dataset().runs()[at]) {
        let states = run.smooth.states();
        for (at, (rate, slope)) in plant.rates(states).into_iter().zip(&run.rates).enumerate() {
            let i = at % dimension;
            errors[i] += (rate - slope).powi(2);
            slopes[i] += slope.powi(2);
            motion[i] += (states[at] - fit.equilibrium[i]).powi(2) - MOVES * noise[i].powi(2);
        }
    }
    let shares = (0..dimension).filter(|&i| motion[i] > 0.0).map(|i| 1.0 - errors[i] / slopes[i]);
    shares.fold(1.0, f64::min).max(0.0)
}

/// Whether runs pass about the same state in opposite directions, which no field allows. A fit that merely failed does not show that.
fn crosses_itself(context: &Context, LearnedPlant { fit, domain, .. }: &LearnedPlant) -> bool {
    /// The samples that are compared, each with every other.
    const SAMPLES: usize = 1500;
    /// Under a field no neighbours are opposed, and at positions without their speeds half are.
    const OPPOSED: f64 = 0.2;
    let dimension = domain.dimension();
    let runs = || fit.used.iter().map(|&at| &context.data.dataset().runs()[at]);
    let count: usize = runs().map(|run| run.smooth.count()).sum();
    let samples = runs().flat_map(|run| {
        run.smooth.states().chunks_exact(dimension).zip(run.rates.chunks_exact(dimension))
    });
    let samples: Vec<_> = samples.step_by(count.div_ceil(SAMPLES)).collect();
    let product = |a: &[f64], b: &[f64]| {
        (0..dimension).map(|i| a[i] * b[i] / fit.scales()[i].powi(2)).sum::<f64>()
    };
    let (mut opposed, mut all) = (0.0, 0.0);
    for (at, (state, rate)) in samples.iter().enumerate() {
        let others = samples.iter().enumerate().filter(|(other, _)| other.abs_diff(at) > 1);
        let others = others.map(|(_, (other, rate))| (domain.distance(state, other), rate));
        let nearest = others.min_by(|a, b| a.0.total_cmp(&b.0));
        // Fast samples count most, since the slopes at rest are noise.
        let weight = nearest.map_or(0.0, |(_, other)| product(rate, other));
        (opposed, all) = (opposed + (-weight).max(0.0), all + weight.abs());
    }
    opposed > OPPOSED * all
}
