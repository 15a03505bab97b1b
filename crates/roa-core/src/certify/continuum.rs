//! Equilibria that form a line, none of which can attract its neighbours, and what in the equations makes them.

use super::equilibrium::{place, short};
use crate::Space;
use roa_sim::linalg::{Matrix, add_scaled, dot};
use roa_sim::{Field, Linearisation, find_equilibrium, jacobian};

/// States of the ranges at which a relation must hold, for each state.
const PROBES: usize = 8;
/// What is left of a sum that is zero: of rates, and of their differences.
const ROUNDING: [f64; 2] = [1e-12, 1e-8];
/// The shares of the half-ranges at which further equilibria must lie for there to be a line of them.
const DISTANCES: [f64; 2] = [0.003, 0.03];

/// The symmetry or the conserved sum, with its remedy, if the field has one.
pub(super) fn of_the_form(field: &dyn Field, space: &Space) -> Option<String> {
    let (domain, dimension, names) = (space.domain(), space.dimension(), space.names());
    let probes = domain.quasi_random(PROBES * dimension, 0);
    let slopes = |probe| jacobian(field, probe, &domain.scales()).entries().to_vec();
    let slopes: Vec<f64> = probes.chunks_exact(dimension).flat_map(slopes).collect();
    if let Some(shift) = relation(&slopes, dimension, ROUNDING[1]) {
        return Some(symmetry(&names, &shift));
    }
    relation(&field.rates(&probes), dimension, ROUNDING[0]).map(|sum| conservation(&names, &sum))
}

/// Words for any other line of equilibria through `equilibrium`, such as a ring or a dead zone.
pub(super) fn through(field: &dyn Field, space: &Space, equilibrium: &[f64]) -> Option<String> {
    let domain = space.domain();
    let (scales, size) = (domain.scales(), space.dimension());
    let slopes = jacobian(field, equilibrium, &scales);
    // One step of inverse iteration finds the direction in which the rates change least.
    let nudge = ROUNDING[1] * Linearisation::new(field, domain, equilibrium)?.fastest_rate();
    let nudged = &slopes - &Matrix::identity(size).scaled(nudge.max(1e-100));
    let along = nudged.solve(&Matrix::from_fn(size, 1, |i, _| scales[i] / (1.5 + i as f64)))?;
    let along = along.entries();
    let length = along.iter().zip(&scales).map(|(part, scale)| (part / scale).powi(2));
    let length = length.sum::<f64>().sqrt();
    let other = |distance: f64| {
        let mut start = equilibrium.to_vec();
        add_scaled(&mut start, distance / length, along);
        let found = find_equilibrium(field, domain, &start)?;
        (domain.distance(&found, &start) < 0.5 * distance.abs()).then_some(found)
    };
    let on_side = |sign: f64| other(sign * DISTANCES[0]).and(other(sign * DISTANCES[1]));
    Some(format!(
        "The equilibria form a line, so none of them attracts its neighbours: there is another at {}, and more between. Remove the state that says where on the line the system is, or add what pulls it back.",
        place(space, &on_side(1.0).or_else(|| on_side(-1.0))?)
    ))
}

fn symmetry(names: &[&str], shift: &[f64]) -> String {
    let line = "so any equilibria form a line, and none of them attracts its neighbours";
    let moving: Vec<usize> = (0..names.len()).filter(|&state| shift[state] != 0.0).collect();
    let (reference, others) = (moving[0], &moving[1..]);
    let name = names[reference];
    if others.is_empty() {
        return format!("No rate depends on {name}, {line}. Leave {name} out of the states.");
    }
    let relative = |&state: &usize| {
        let terms = [(1.0, names[state]), (-shift[state] / shift[reference], name)];
        format!("{} in place of {}", sum(terms), names[state])
    };
    format!(
        "The rates stay the same when {name} and {} move together, {line}. Take {name} as the reference: leave it out of the states, and use {}.",
        others.iter().map(|&state| names[state]).collect::<Vec<_>>().join(" and "),
        others.iter().map(relative).collect::<Vec<_>>().join(", and "),
    )
}

fn conservation(names: &[&str], weights: &[f64]) -> String {
    let terms = weights.iter().copied().zip(names.iter().copied());
    let terms: Vec<(f64, &str)> = terms.filter(|(weight, _)| *weight != 0.0).collect();
    let ((_, last), others) = terms.split_last().expect("a relation has a term");
    let rest = others.iter().map(|&(weight, name)| (-weight, name));
    format!(
        "{} is conserved, so any equilibria form a line, one for each value of it, and none of them attracts its neighbours. Make that value a parameter `total`, leave {last} out of the states, and write {last} = \"{}\" under [definitions].",
        sum(terms.iter().copied()),
        sum([(1.0, "total")].into_iter().chain(rest)),
    )
}

fn sum<'a>(terms: impl IntoIterator<Item = (f64, &'a str)>) -> String {
    let term = |(weight, name): (f64, &str)| {
        let sign = if weight < 0.0 { '-' } else { '+' };
        match short(weight.abs()) {
            1.0 => format!(" {sign} {name}"),
            size => format!(" {sign} {size}*{name}"),
        }
    };
    let text: String = terms.into_iter().map(term).collect();
    text.trim_start_matches(" + ").trim_start().to_owned()
}

/// Weights with which the fewest leading columns of some rows sum to zero. The last that is not 0 is 1.
fn relation(rows: &[f64], dimension: usize, rounding: f64) -> Option<Vec<f64>> {
    let rows = rows.chunks_exact(dimension).filter(|row| row.iter().all(|entry| entry.is_finite()));
    let rows: Vec<&[f64]> = rows.collect();
    // Columns and rows are scaled alike, so that neither units nor a fast state hide a small term.
    let largest =
        |column| rows.iter().map(|row| f64::abs(row[column])).fold(f64::MIN_POSITIVE, f64::max);
    let units: Vec<f64> = (0..dimension).map(largest).collect();
    let columns = Matrix::from_fn(dimension, rows.len(), |column, row| {
        let size = rows[row].iter().zip(&units).map(|(entry, unit)| (entry / unit).abs());
        rows[row][column] / units[column] / size.fold(f64::MIN_POSITIVE, f64::max)
    });
    // Gram and Schmidt's method, with the weights that make each orthogonal column.
    let mut basis: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for column in (0..dimension).filter(|_| rows.len() >= dimension) {
        let (mut rest, mut weights) = (columns.row(column).to_vec(), vec![0.0; dimension]);
        weights[column] = 1.0;
        for (earlier, its_weights) in &basis {
            let share = dot(&rest, earlier) / dot(earlier, earlier);
            add_scaled(&mut rest, -share, earlier);
            add_scaled(&mut weights, -share, its_weights);
        }
        if dot(&rest, &rest) <= rounding * rounding * rows.len() as f64 {
            let weight = |(weight, unit): (&f64, &f64)| {
                if weight.abs() > 1e-6 { weight * (units[column] / unit) } else { 0.0 }
            };
            return Some(weights.iter().zip(&units).map(weight).collect());
        }
        basis.push((rest, weights));
    }
    None
}
