//! Finds sines, saturations and powers that may explain a rate, by projection pursuit on the slopes.
//!
//! These are only candidates: shooting tunes them, and evidence keeps or drops them.

use super::shortlist::{is_narrow, monomials};
use super::slopes::{INDEPENDENCE, Slopes};
use crate::expansion::{Feature, Frame, Shape, Unit, tabulate};
use rayon::prelude::*;
use roa_math::{Matrix, Observer, add_scaled, dot};

/// The most nonlinear terms tried for one rate.
const MOST_TERMS: usize = 4;
/// The most of them that are units.
const MOST_UNITS: usize = 3;
/// The log-likelihood that each further parameter must earn.
const PARAMETER_COST: f64 = 1.5;
/// Gauss-Newton steps on the units' directions.
const TUNING_STEPS: usize = 8;
/// Among many coordinates, a rate's units mix only this many: those with its largest linear weights.
const MOST_MIXED: usize = 4;
/// The most powers that are picked for one rate. Two cubic springs between masses make seven.
const MOST_POWERS: usize = 10;

/// The candidate features, best first, each with the state whose rate it may belong to. There are none if `observer` cancels.
pub(super) fn candidates(
    frame: &Frame,
    slopes: &Slopes,
    observer: &dyn Observer,
) -> Option<Vec<(usize, Feature)>> {
    let width = frame.width();
    let coordinates =
        tabulate(&frame.function(|_, coordinates| coordinates.to_vec()), &slopes.states)
            .transpose();
    let power_row = |powers: &Vec<u8>| -> Vec<f64> {
        (0..coordinates.columns())
            .map(|point| {
                (0..width)
                    .filter(|&at| powers[at] > 0)
                    .map(|at| coordinates[(at, point)].powi(powers[at].into()))
                    .product()
            })
            .collect()
    };
    let mut powers = monomials(width);
    let mut affine: Vec<Vec<f64>> = powers.iter().map(power_row).collect();
    let curved = stack(&affine.split_off(width + 1), coordinates.columns());
    powers.drain(..=width);
    let search = ProjectionPursuit { coordinates, affine, powers, curved, observer };
    let shared = is_narrow(width).then(|| search.trials((0..width).collect()));
    let of_state = |state: usize| {
        let targets =
            slopes.targets(frame.dimension(), state, slopes.typical_rate * frame.scales[state]);
        let features = match &shared {
            Some(trials) => search.units(&targets, trials),
            None => search.screen(&targets).unwrap_or_default(),
        };
        features.into_iter().map(move |feature| (state, feature))
    };
    let found = frame.unknown().into_par_iter().flat_map_iter(of_state).collect();
    (!observer.cancelled()).then_some(found)
}

fn stack(rows: &[Vec<f64>], length: usize) -> Matrix {
    Matrix::new(rows.len(), length, rows.concat())
}

/// Units along each coordinate and each pair of the `mixed` ones, of several widths and offsets.
fn trial_units(coordinates: &Matrix, mixed: &[usize]) -> Vec<Unit> {
    let width = coordinates.rows();
    let ratios: &[f64] = if width <= 4 { &[0.35, 0.6, 1.0, 1.7, 3.0] } else { &[1.0] };
    let axis = |at: usize| (0..width).map(|other| f64::from(other == at)).collect::<Vec<f64>>();
    let mut directions: Vec<Vec<f64>> = (0..width).map(axis).collect();
    for (first, second) in (0..mixed.len())
        .flat_map(|first| (0..first).map(move |second| (mixed[first], mixed[second])))
    {
        for ratio in ratios.iter().flat_map(|&ratio| [ratio, -ratio]) {
            let mut direction = axis(second);
            direction[first] = ratio;
            directions.push(direction);
        }
    }
    let (mut units, points) = (Vec::new(), coordinates.transpose());
    for direction in directions {
        let reach = points.apply(&direction).into_iter().map(f64::abs).fold(1e-12, f64::max);
        let mut add = |shape, span: f64, bias| {
            units.push(Unit {
                shape,
                direction: direction.iter().map(|part| part * span / reach).collect(),
                bias,
            })
        };
        for span in [1.5, 2.7, 4.5, 6.5, 9.0] {
            [0.0, 0.8, 1.6, 2.4].into_iter().for_each(|bias| add(Shape::Sine, span, bias));
        }
        for (span, bias) in
            [(2.0, 0.0), (2.0, 1.0), (2.0, -1.0), (5.0, 0.0), (5.0, 3.0), (5.0, -3.0), (15.0, 0.0)]
        {
            add(Shape::Tanh, span, bias);
        }
    }
    units
}

/// A unit's value and slope at every point.
fn profile(unit: &Unit, coordinates: &Matrix) -> (Vec<f64>, Vec<f64>) {
    let mut values = vec![unit.bias; coordinates.columns()];
    let mut slopes = values.clone();
    unit.support().for_each(|at| add_scaled(&mut values, unit.direction[at], coordinates.row(at)));
    roa_math::vectorised(
        #[inline(always)]
        || {
            for (value, slope) in values.iter_mut().zip(&mut slopes) {
                (*value, *slope) = unit.shape.at(*value);
            }
        },
    );
    (values, slopes)
}

struct ProjectionPursuit<'a> {
    /// Each coordinate at every point. The other tables also have a row for each feature.
    coordinates: Matrix,
    affine: Vec<Vec<f64>>,
    /// The powers of each row of `curved`.
    powers: Vec<Vec<u8>>,
    curved: Matrix,
    observer: &'a dyn Observer,
}

/// The units that a search starts from.
struct Trials {
    /// The coordinates that one unit may mix.
    mixed: Vec<usize>,
    units: Vec<Unit>,
    profiles: Matrix,
}

/// A least-squares fit of some fixed rows and some units.
#[derive(Clone)]
struct Regression {
    fixed: Vec<Vec<f64>>,
    units: Vec<Unit>,
    design: Matrix,
    weights: Vec<f64>,
    errors: Vec<f64>,
}

impl Regression {
    /// An information criterion: lower is better.
    fn criterion(&self) -> f64 {
        let parameters = self.fixed.len()
            + self.units.iter().map(|unit| 2 + unit.support().count()).sum::<usize>();
        let count = self.errors.len() as f64;
        0.5 * INDEPENDENCE * count * (dot(&self.errors, &self.errors) / count + 1e-8).ln()
            + PARAMETER_COST * parameters as f64
    }

    /// The row of `table` that would remove the most error, among those that `allowed` accepts.
    fn best_row(&self, table: &Matrix, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let root = regularised_gram(&self.design).cholesky()?.inverse_root();
        let shared = &table.times_transposed(&self.design) * &root;
        let gain = |row: usize| {
            let [length, pull] = roa_math::vectorised(
                #[inline(always)]
                || [dot(table.row(row), table.row(row)), dot(table.row(row), &self.errors)],
            );
            pull.powi(2) / (length * (1.0 + 1e-9) - dot(shared.row(row), shared.row(row)))
        };
        let gains = (0..table.rows()).filter(|&row| allowed(row)).map(|row| (row, gain(row)));
        gains
            .filter(|(_, gain)| gain.is_finite())
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(row, _)| row)
    }
}

/// The ridge keeps a slow sine from imitating a power through an enormous weight.
fn regularised_gram(design: &Matrix) -> Matrix {
    &design.times_transposed(design) + &Matrix::identity(design.rows()).scaled(1e-4)
}

impl ProjectionPursuit<'_> {
    fn trials(&self, mixed: Vec<usize>) -> Trials {
        let units = trial_units(&self.coordinates, &mixed);
        let profiles: Vec<Vec<f64>> =
            units.par_iter().map(|unit| profile(unit, &self.coordinates).0).collect();
        Trials { mixed, units, profiles: stack(&profiles, self.coordinates.columns()) }
    }

    /// The powers and units for a rate of many coordinates, in turns, since there is room for few.
    fn screen(&self, targets: &[f64]) -> Option<Vec<Feature>> {
        if self.observer.cancelled() {
            return None;
        }
        let linear = self.fit(self.affine.clone(), Vec::new(), targets)?;
        let size = |at: &usize| linear.weights[1 + at].abs();
        let mut mixed: Vec<usize> = (0..self.coordinates.rows()).collect();
        mixed.sort_by(|a, b| size(b).total_cmp(&size(a)));
        mixed.truncate(MOST_MIXED);
        let units = self.units(targets, &self.trials(mixed));
        let powers = self.best_powers(linear, targets);
        let turn = |turn: usize| powers.get(turn).into_iter().chain(units.get(turn)).cloned();
        Some((0..powers.len().max(units.len())).flat_map(turn).collect())
    }

    /// The powers that a greedy fit adds to `now`.
    fn best_powers(&self, mut now: Regression, targets: &[f64]) -> Vec<Feature> {
        let mut found = Vec::new();
        while found.len() < MOST_POWERS
            && let Some(row) = now.best_row(&self.curved, |_| true)
            && let Some(next) = self.with_power(&now, row, targets)
            && next.criterion() < now.criterion()
        {
            found.push(Feature::Monomial(self.powers[row].clone()));
            now = next;
        }
        found
    }

    fn with_power(&self, now: &Regression, row: usize, targets: &[f64]) -> Option<Regression> {
        let fixed = [now.fixed.clone(), vec![self.curved.row(row).to_vec()]].concat();
        self.tune(self.fit(fixed, now.units.clone(), targets)?, targets)
    }

    /// Slopes are too rough to tell a sine from a saturation and a power, so sines get a search of their own.
    fn units(&self, targets: &[f64], trials: &Trials) -> Vec<Feature> {
        let units =
            [true, false].map(|sines| self.explain(targets, trials, sines).unwrap_or_default());
        let with_twin = |unit: Unit| unit.twin().into_iter().chain([unit]);
        units.into_iter().flatten().flat_map(with_twin).map(Feature::Unit).collect()
    }

    /// The units of a greedy fit by sines alone, or else by saturations and powers.
    fn explain(&self, targets: &[f64], trials: &Trials, sines: bool) -> Option<Vec<Unit>> {
        let mut now = self.fit(self.affine.clone(), Vec::new(), targets)?;
        for _ in (0..MOST_TERMS).take_while(|_| !self.observer.cancelled()) {
            let power = (!sines).then(|| now.best_row(&self.curved, |_| true)).flatten();
            let with_power = power.and_then(|row| self.with_power(&now, row, targets));
            let with_unit = |unit: Unit| {
                self.tune(
                    self.fit(now.fixed.clone(), [now.units.clone(), vec![unit]].concat(), targets)?,
                    targets,
                )
            };
            let mut options = vec![with_power];
            if now.units.len() < MOST_UNITS {
                let trial = |shape| {
                    now.best_row(&trials.profiles, |row| trials.units[row].shape == shape)
                        .map(|row| trials.units[row].clone())
                };
                options.push(sines.then(|| trial(Shape::Sine)).flatten().and_then(with_unit));
                if !sines && let Some(soft) = trial(Shape::Tanh) {
                    // A controller's saturation takes in every state.
                    let mut dense = soft.clone();
                    trials.mixed.iter().for_each(|&at| dense.direction[at] += 1e-9);
                    let hard = |unit: &Unit| Unit { shape: Shape::Clip, ..unit.clone() };
                    options.extend([hard(&soft), hard(&dense), soft, dense].map(with_unit));
                }
            }
            match options
                .into_iter()
                .flatten()
                .min_by(|a, b| a.criterion().total_cmp(&b.criterion()))
            {
                Some(better) if better.criterion() < now.criterion() => now = better,
                _ => break,
            }
        }
        Some(now.units)
    }

    fn fit(&self, fixed: Vec<Vec<f64>>, units: Vec<Unit>, targets: &[f64]) -> Option<Regression> {
        let rows: Vec<Vec<f64>> = fixed
            .iter()
            .cloned()
            .chain(units.iter().map(|unit| profile(unit, &self.coordinates).0))
            .collect();
        let design = stack(&rows, targets.len());
        let weights = regularised_gram(&design).cholesky()?.solve(&design.apply(targets));
        let mut errors = targets.to_vec();
        rows.iter().zip(&weights).for_each(|(row, weight)| add_scaled(&mut errors, -weight, row));
        Some(Regression { fixed, units, design, weights, errors })
    }

    /// Moves the units' directions and biases while the fit improves.
    fn tune(&self, mut now: Regression, targets: &[f64]) -> Option<Regression> {
        for _ in 0..if now.units.is_empty() { 0 } else { TUNING_STEPS } {
            let mut rows = now.design.entries().to_vec();
            for (unit, weight) in now.units.iter().zip(&now.weights[now.fixed.len()..]) {
                let slopes = profile(unit, &self.coordinates).1;
                rows.extend(slopes.iter().map(|slope| weight * slope));
                for at in unit.support() {
                    rows.extend(
                        slopes
                            .iter()
                            .zip(self.coordinates.row(at))
                            .map(|(slope, coordinate)| weight * slope * coordinate),
                    );
                }
            }
            let jacobian = Matrix::new(rows.len() / targets.len(), targets.len(), rows);
            let step = regularised_gram(&jacobian).cholesky()?.solve(&jacobian.apply(&now.errors));
            let moved = |length: f64| {
                let mut shifts = step[now.design.rows()..].iter().map(|shift| length * shift);
                let units = now.units.iter().map(|unit| {
                    unit.shifted(
                        &shifts.by_ref().take(1 + unit.support().count()).collect::<Vec<_>>(),
                    )
                });
                self.fit(now.fixed.clone(), units.collect(), targets)
                    .filter(|trial| trial.criterion() < now.criterion() - 0.05)
            };
            let Some(better) = [1.0, 0.3, 0.1].into_iter().find_map(moved) else { break };
            now = better;
        }
        Some(now)
    }
}
