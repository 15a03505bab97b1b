//! Which equilibrium is meant, or why there is none.

use crate::Space;
use roa_sim::{Axis, Domain, Field, Linearisation, find_equilibrium};

/// The multiples of the ranges in which an equilibrium is sought when they hold none.
const WIDENINGS: [f64; 3] = [3.0, 10.0, 100.0];
/// A value below this share of its range is shown as zero.
const ZERO: f64 = 1e-6;

/// The equilibrium that Newton's method reaches from the guess. Failing that, the nearest that it
/// reaches from anywhere, with a stable one first if there was no guess.
pub(super) fn settle(field: &dyn Field, space: &Space) -> Option<Vec<f64>> {
    let (domain, guess) = (space.domain(), space.guess());
    find_equilibrium(field, domain, &guess).or_else(|| {
        let guided = space.has_guess();
        let starts = domain.quasi_random(64, 0);
        let found = starts
            .chunks_exact(guess.len())
            .filter_map(|start| find_equilibrium(field, domain, start));
        let rank = |state: &Vec<f64>| {
            let stable =
                Linearisation::new(field, domain, state).is_some_and(|linear| linear.is_stable());
            domain.distance(state, &guess) + if guided || stable { 0.0 } else { 1e3 }
        };
        found.min_by(|a, b| rank(a).total_cmp(&rank(b)))
    })
}

/// Why [`settle`] found nothing. Only equations are `searched_beyond` the ranges: code may not run there.
pub(super) fn absence(field: &dyn Field, space: &Space, searched_beyond: bool) -> String {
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
    let (mut values, mut short) = (Vec::new(), Vec::new());
    for ((name, axis), value) in space.names().into_iter().zip(space.domain().axes()).zip(found) {
        let shown = if value.abs() < ZERO * axis.width() { 0.0 } else { value };
        values.push(format!("{name} = {}", format!("{shown:.4e}").parse().unwrap_or(shown)));
        short.extend((!axis.contains(value)).then_some(name));
    }
    format!(
        "No equilibrium was found in the ranges, but there is one outside them, at {}. If it is the one you mean, widen the range of {}.",
        values.join(", "),
        short.join(" and ")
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
