//! Which equilibrium is meant, or why there is none.

use super::continuum;
use crate::{Cause, Space, attraction};
use rayon::prelude::*;
use roa_sim::{Axis, Domain, Field, Plant, find_equilibrium};

/// The multiples of the ranges in which an equilibrium is sought when they hold none.
const WIDENINGS: [f64; 3] = [3.0, 10.0, 100.0];
/// The starts of Newton's method in a search of the whole ranges.
const STARTS: usize = 64;
/// Equilibria within this share of the half-ranges are one.
const SAME: f64 = 1e-4;

/// The equilibrium to work on, or the nearest thing to one.
#[derive(Default)]
pub(super) struct Choice {
    pub state: Vec<f64>,
    /// Why it will not do.
    pub cause: Option<Cause>,
    /// As in [`Findings`](crate::Findings).
    pub others: Vec<Vec<f64>>,
    pub searched: bool,
}

/// The equilibrium that Newton's method reaches from the guess. With no guess, the only stable one serves too.
pub(super) fn choose(plant: &Plant, space: &Space) -> Choice {
    let (domain, guess) = (plant.domain(), space.guess());
    let judged = |state: Vec<f64>| {
        let cause = attraction::judge(&plant.within(domain.around(&state)), &state).err();
        Choice { state, cause, ..Choice::default() }
    };
    let reached = match find_equilibrium(plant, domain, &guess).map(judged) {
        Some(choice) if choice.cause.is_none() => return choice,
        reached => reached,
    };
    let all = search(plant, domain, &guess);
    let mut stable = all.clone();
    stable.retain(|state| plant.linearise(state).is_some_and(|linear| linear.is_stable()));
    if !space.has_guess() && (stable.len() == 1 || reached.is_none() && !stable.is_empty()) {
        return Choice { state: stable.remove(0), cause: None, others: stable, searched: true };
    }
    let Some(mut choice) = reached.or_else(|| all.into_iter().next().map(judged)) else {
        let cause = continuum::of_the_form(plant).unwrap_or_else(|| absence(plant));
        return Choice { state: guess, cause: Some(cause), ..Choice::default() };
    };
    if choice.cause.is_some() {
        stable.retain(|other| domain.distance(other, &choice.state) > SAME);
        match continuum::of_the_form(plant).or_else(|| continuum::through(plant, &choice.state)) {
            Some(line) => choice.cause = Some(line),
            None => choice.others = stable,
        }
    }
    choice
}

/// The equilibria that Newton's method reaches from all over the ranges, the nearest to `guess` first.
fn search(field: &dyn Field, domain: &Domain, guess: &[f64]) -> Vec<Vec<f64>> {
    let starts = domain.quasi_random(STARTS, 0);
    let reach = |start| find_equilibrium(field, domain, start);
    let mut found: Vec<Vec<f64>> = starts.par_chunks(guess.len()).filter_map(reach).collect();
    found.sort_by(|a, b| domain.distance(a, guess).total_cmp(&domain.distance(b, guess)));
    let mut distinct: Vec<Vec<f64>> = Vec::new();
    for state in found {
        if distinct.iter().all(|other| domain.distance(other, &state) > SAME) {
            distinct.push(state);
        }
    }
    distinct
}

/// Why no equilibrium was found. Only equations are searched beyond the ranges: code may not run there.
fn absence(plant: &Plant) -> Cause {
    let mut widenings = WIDENINGS.iter().filter(|_| plant.equations().is_some());
    let found = widenings.find_map(|&factor| beyond(plant, plant.domain(), factor));
    found.map_or(Cause::NoEquilibrium, Cause::EquilibriumOutside)
}

/// The nearest equilibrium outside `domain`, within ranges that are `factor` times as wide.
fn beyond(field: &dyn Field, domain: &Domain, factor: f64) -> Option<Vec<f64>> {
    let around = |centre: &[f64], factor: f64| {
        let axes = domain.axes().iter().zip(centre).map(|(axis, at)| {
            let reach = 0.5 * factor * axis.width();
            if axis.periodic { *axis } else { Axis::new(at - reach, at + reach) }
        });
        Domain::new(axes.collect()).ok()
    };
    let middle = domain.middle();
    let wide = around(&middle, factor)?;
    let starts = wide.quasi_random(32, 0);
    let found = starts.chunks_exact(middle.len()).filter_map(|start| {
        let far = find_equilibrium(field, &wide, start)?;
        // Rates that only fade with distance pass for zero in wide ranges, but not beside their neighbours.
        find_equilibrium(field, &around(&far, 0.01)?, &far)
    });
    let distance = |state: &[f64]| domain.distance(state, &middle);
    found.filter(|state| !domain.contains(state)).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
