//! Equilibria that form a line, none of which can attract its neighbours, and what in the equations makes them.

use crate::Cause;
use roa_math::{Matrix, add_scaled, dot};
use roa_sim::{Field, Linearisation, Plant, find_equilibrium, jacobian};

/// States of the ranges at which a relation must hold, for each state.
const PROBES: usize = 8;
/// What is left of a sum that is zero: of rates, and of their differences.
const ROUNDING: [f64; 2] = [1e-12, 1e-8];
/// The shares of the half-ranges at which further equilibria must lie for there to be a line of them.
const DISTANCES: [f64; 2] = [0.003, 0.03];

/// The symmetry or the conserved sum, if the field has one.
pub(super) fn of_the_form(field: &Plant) -> Option<Cause> {
    let (domain, dimension) = (field.domain(), field.dimension());
    let probes = domain.quasi_random(PROBES * dimension, 0);
    let slopes = |probe| jacobian(field, probe, &domain.scales()).entries().to_vec();
    let slopes: Vec<f64> = probes.chunks_exact(dimension).flat_map(slopes).collect();
    let conserved =
        || relation(&field.rates(&probes), dimension, ROUNDING[0]).map(Cause::Conserved);
    relation(&slopes, dimension, ROUNDING[1]).map(Cause::Symmetry).or_else(conserved)
}

/// Any other line of equilibria through `equilibrium`, such as a ring or a dead zone.
pub(super) fn through(field: &Plant, equilibrium: &[f64]) -> Option<Cause> {
    let domain = field.domain();
    let (scales, size) = (domain.scales(), field.dimension());
    let slopes = jacobian(field, equilibrium, &scales);
    // One step of inverse iteration finds the direction in which the rates change least.
    let nudge = ROUNDING[1] * Linearisation::new(field, domain, equilibrium)?.fastest_rate();
    let nudged = &slopes - &Matrix::identity(size).scaled(nudge.max(1e-100));
    let along = nudged.solve(&Matrix::from_fn(size, 1, |i, _| scales[i] / (1.5 + i as f64)))?;
    let along = along.entries();
    let length = domain.length(along);
    let other = |distance: f64| {
        let mut start = equilibrium.to_vec();
        add_scaled(&mut start, distance / length, along);
        let found = find_equilibrium(field, domain, &start)?;
        (domain.distance(&found, &start) < 0.5 * distance.abs()).then_some(found)
    };
    let on_side = |sign: f64| other(sign * DISTANCES[0]).and(other(sign * DISTANCES[1]));
    on_side(1.0).or_else(|| on_side(-1.0)).map(Cause::LineOfEquilibria)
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
