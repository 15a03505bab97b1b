//! Which equilibrium is meant, or why there is none.

use super::continuum;
use crate::Space;
use crate::attraction::{self, Attraction};
use crate::field::linearise;
use rayon::prelude::*;
use roa_expr::Function;
use roa_sim::{Axis, Domain, Field, Linearisation, find_equilibrium};

/// The multiples of the ranges in which an equilibrium is sought when they hold none.
const WIDENINGS: [f64; 3] = [3.0, 10.0, 100.0];
/// A value below this share of its range is shown as zero.
const ZERO: f64 = 1e-6;

/// The starts of Newton's method in a search of the whole ranges.
const STARTS: usize = 64;
/// Equilibria within this share of the half-ranges are one.
const SAME: f64 = 1e-4;
/// The most equilibria that a message lists.
const LISTED: usize = 6;

/// An equilibrium with a note on its choice, or the nearest thing to one with the reason that it will not do.
type Choice = Result<(Vec<f64>, Option<String>), (Vec<f64>, String)>;

/// The equilibrium that Newton's method reaches from the guess. With no guess, the only stable one serves too.
pub(super) fn choose(field: &dyn Field, function: Option<&Function>, space: &Space) -> Choice {
    let (domain, guess) = (space.domain(), space.guess());
    let is_stable = |state: &[f64]| {
        linearise(field, function, domain, state).as_ref().is_some_and(Linearisation::is_stable)
    };
    let objection = |state: &[f64]| {
        let around = space.domain_around(state);
        let linear = linearise(field, function, &around, state);
        match attraction::judge(field, &around, state, linear.as_ref()) {
            Attraction::None(reason) => Some(reason),
            _ => None,
        }
    };
    let reached = match find_equilibrium(field, domain, &guess) {
        Some(state) => match objection(&state) {
            None => return Ok((state, None)),
            Some(reason) => Some((state, reason)),
        },
        None => None,
    };
    let all = search(field, domain, &guess);
    let stable: Vec<&Vec<f64>> = all.iter().filter(|state| is_stable(state)).collect();
    let list = |states: &[&Vec<f64>]| {
        let shown: Vec<String> = states.iter().take(LISTED).map(|at| place(space, at)).collect();
        shown.join("; ") + if states.len() > LISTED { "; and others" } else { "" }
    };
    let (state, reason) = match (reached, &stable[..], space.has_guess()) {
        (_, [only], false) => {
            let note = format!(
                "No `equilibrium` was given, so the only stable one that was found is taken: {}.",
                place(space, only)
            );
            return Ok((only.to_vec(), Some(note)));
        }
        (Some(reached), ..) => reached,
        (None, [nearest, others @ ..], false) => {
            let note = format!(
                "No `equilibrium` was given, so the stable one nearest the middle of the ranges is taken. There are others, at {}.",
                list(others)
            );
            return Ok((nearest.to_vec(), Some(note)));
        }
        (None, ..) => match all.first().map(|nearest| (nearest.clone(), objection(nearest))) {
            Some((nearest, None)) => return Ok((nearest, None)),
            Some((nearest, Some(reason))) => (nearest, reason),
            None => {
                let reason = continuum::of_the_form(field, space);
                return Err((
                    guess,
                    reason.unwrap_or_else(|| absence(field, space, function.is_some())),
                ));
            }
        },
    };
    let others: Vec<_> =
        stable.into_iter().filter(|other| domain.distance(other, &state) > SAME).collect();
    let line =
        continuum::of_the_form(field, space).or_else(|| continuum::through(field, space, &state));
    let reason = match (line, others.len()) {
        (Some(line), _) => line,
        (None, 0) => reason,
        (None, 1) => format!(
            "{reason} There is a stable one at {}: give those values as each state's `equilibrium`.",
            list(&others)
        ),
        (None, _) => format!(
            "{reason} There are stable ones at {}. Choose one, and give its values as each state's `equilibrium`.",
            list(&others)
        ),
    };
    Err((state, reason))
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

/// A state with its names, to five digits.
pub(super) fn place(space: &Space, state: &[f64]) -> String {
    let shown = |(axis, &value): (&Axis, &f64)| {
        if value.abs() < ZERO * axis.width() { 0.0 } else { short(value) }
    };
    space.describe(&space.domain().axes().iter().zip(state).map(shown).collect::<Vec<_>>())
}

/// `value` to five digits.
pub(super) fn short(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}

/// Why no equilibrium was found. Only equations are `searched_beyond` the ranges: code may not run there.
fn absence(field: &dyn Field, space: &Space, searched_beyond: bool) -> String {
    let found = WIDENINGS
        .iter()
        .filter(|_| searched_beyond)
        .find_map(|&factor| beyond(field, space.domain(), factor));
    let Some(found) = found else {
        let place = if searched_beyond { "in the ranges or near them" } else { "in the ranges" };
        return format!(
            "No equilibrium was found {place}, so there may be none with these equations and parameters. If you know of one, give it as each state's `equilibrium`."
        );
    };
    let parts = space.names().into_iter().zip(space.domain().axes()).zip(&found);
    let narrow = parts.filter(|((_, axis), value)| !axis.contains(**value));
    let narrow: Vec<&str> = narrow.map(|((name, _), _)| name).collect();
    format!(
        "No equilibrium was found in the ranges, but there is one outside them, at {}. If it is the one you mean, widen the range of {}.",
        place(space, &found),
        narrow.join(" and ")
    )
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
