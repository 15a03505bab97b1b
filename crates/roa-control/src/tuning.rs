//! With many states only the verifier's core can prove a region. This searches the regulators'
//! weights, by the cross-entropy method, for the largest volume that it proves.

use crate::Trim;
use crate::lqr::Regulator;
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use roa_math::Observer;
use roa_verify::Bound;

/// The trials in a generation, and how many of the best shape the next.
const TRIALS: usize = 32;
const ELITE: usize = 8;
/// The generations up to `CHEAP_STATES`. A trial's cost grows with the fourth power of the states.
const GENERATIONS: f64 = 40.0;
const CHEAP_STATES: f64 = 16.0;
/// The share of its spread that a weight keeps, so that the search does not close too soon.
const INERTIA: f64 = 0.7;

/// The regulator with the largest core that was found.
pub(crate) fn tune(trim: &Trim, rng: &mut StdRng, observer: &dyn Observer) -> Option<Regulator> {
    let states = trim.states();
    // The logarithms of a factor on each natural unit, and of one on the gain.
    let size = states + trim.inputs.len() + 1;
    let (mut centre, mut spreads) = (vec![0.0; size], vec![0.7; size]);
    let mut best = trial(trim, &centre);
    let generations = GENERATIONS * (CHEAP_STATES / states as f64).powi(4).min(1.0);
    for _ in (0..generations.ceil() as usize).take_while(|_| !observer.cancelled()) {
        let mut draw = |i: usize| centre[i] + spreads[i] * rng.sample::<f64, _>(StandardNormal);
        let draws: Vec<Vec<f64>> =
            (0..TRIALS).map(|_| (0..size).map(&mut draw).collect()).collect();
        let mut elite: Vec<_> =
            draws.par_iter().filter_map(|draw| Some((draw, trial(trim, draw)?))).collect();
        elite.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        elite.truncate(ELITE);
        let Some((_, leader)) = elite.first() else { continue };
        if best.as_ref().is_none_or(|best| leader.0 > best.0) {
            best = Some(leader.clone());
        }
        for i in 0..size {
            let steps = elite.iter().map(|(draw, _)| draw[i] - centre[i]);
            let spread =
                (steps.clone().map(|step| step * step).sum::<f64>() / elite.len() as f64).sqrt();
            centre[i] += steps.sum::<f64>() / elite.len() as f64;
            spreads[i] = INERTIA * spreads[i] + (1.0 - INERTIA) * spread;
        }
    }
    best.map(|(_, regulator)| regulator)
}

/// The volume that the core proves for these weights, and their regulator.
fn trial(trim: &Trim, weights: &[f64]) -> Option<(f64, Regulator)> {
    let natural = [trim.domain().scales(), trim.rooms.clone(), vec![1.0]].concat();
    let units: Vec<f64> = natural.iter().zip(weights).map(|(unit, log)| unit * log.exp()).collect();
    let (factor, units) = units.split_last()?;
    let (states, inputs) = units.split_at(trim.states());
    let mut regulator = Regulator::new(trim, states, inputs)?;
    // Any gain above half of the optimal one makes the same quadratic decrease.
    regulator.gain = regulator.gain.scaled(0.5 + 0.5 * factor);
    let closed = trim.closed(&trim.linear_policy(&regulator.gain));
    let (bounds, quadratic) = (Bound::of(closed.domain()), regulator.shape.quadratic());
    let level = roa_verify::core_level(closed.equations()?, &bounds, &quadratic).ok()?;
    Some((regulator.shape.with_level(level).volume(), regulator))
}
