//! Single sines that may stand for all of a rate's terms in one state.
//!
//! A line and a wide tanh imitate gravity well, with large weights that nearly cancel. The slopes are too
//! rough to propose the sine closely enough to replace them, so it is read off the fitted field.

use crate::expansion::{Expansion, Feature, Shape, Unit};
use roa_math::{Matrix, dot};

/// The points along an axis at which a sine is matched: many for each of its three parameters.
const POINTS: usize = 24;
/// The angles, in radians, that the sine may turn through from the centre to the farthest run.
/// Below the first it is a line and a cube, and past the second no line imitates it.
const ANGLES: [f64; 2] = [0.3, 4.0];
/// Each grid of angles has this many steps, and spans two steps of the one before.
const GRID: usize = 12;
/// Four grids place the angle to a thousandth of a radian.
const GRIDS: usize = 4;
/// A sine is offered if it misses by less than this share of what a line does.
const CLOSE: f64 = 0.2;

/// The sines, each with its state, that match `field` along an axis on which it has a line and more.
/// `probes` are a batch of states that span the runs.
pub(super) fn sines(field: &Expansion, probes: &[f64]) -> Vec<(usize, Feature)> {
    let (frame, function) = (&field.frame, field.function());
    let dimension = frame.dimension();
    let mut found = Vec::new();
    for axis in (0..dimension).filter(|&axis| !frame.periodic[axis]) {
        let coordinate = axis + frame.periodic[..axis].iter().filter(|&&it| it).count();
        let offsets =
            probes.chunks_exact(dimension).map(|it| frame.offset(it, axis) / frame.scales[axis]);
        let (low, high) = offsets.fold((0.0, 0.0), |(low, high), at| (at.min(low), at.max(high)));
        let points: Vec<f64> =
            (0..POINTS).map(|at| low + (high - low) * at as f64 / (POINTS - 1) as f64).collect();
        let mut states = frame.centre.repeat(POINTS + 1);
        for (state, point) in states.chunks_exact_mut(dimension).zip(&points) {
            state[axis] += point * frame.scales[axis];
        }
        let rates = function.values(&states);
        for state in frame.unknown().into_iter().filter(|&it| is_compound(field, it, coordinate)) {
            let rate =
                |at: usize| rates[at * dimension + state] - rates[POINTS * dimension + state];
            let values: Vec<f64> = (0..POINTS).map(rate).collect();
            if let Some((frequency, bias)) = matching_sine(&points, &values) {
                let mut direction = vec![0.0; frame.width()];
                direction[coordinate] = frequency;
                found.push((state, Feature::Unit(Unit { shape: Shape::Sine, direction, bias })));
            }
        }
    }
    found
}

/// Whether a state's rate has both a linear term in a coordinate, and a unit or a power of it.
fn is_compound(field: &Expansion, state: usize, coordinate: usize) -> bool {
    let has = |linear: bool| {
        let own = field.summands.iter().filter(|it| it.state == state).map(|it| &it.feature);
        let mut terms = own.filter(|feature| !matches!(feature, Feature::Wave(_)));
        terms.any(|it| (it.degree() == Some(1)) == linear && it.support().contains(&coordinate))
    };
    has(true) && has(false)
}

/// The frequency and bias of the sine through the origin that is closest to `values` at `points`, if it is close.
fn matching_sine(points: &[f64], values: &[f64]) -> Option<(f64, f64)> {
    let reach = points[0].abs().max(points[POINTS - 1]);
    let fit = |angle: f64| {
        let wave = |part: usize, at: usize| {
            let (sin, cos) = (angle / reach * points[at]).sin_cos();
            [sin, cos - 1.0][part]
        };
        let design = Matrix::from_fn(2, POINTS, wave);
        let pull = design.apply(values);
        let weights = design.times_transposed(&design).cholesky()?.solve(&pull);
        Some((dot(values, values) - dot(&weights, &pull), angle, (weights[1] / weights[0]).atan()))
    };
    let ([mut low, mut high], mut best) = (ANGLES, (f64::INFINITY, 0.0, 0.0));
    for _ in 0..GRIDS {
        let step = (high - low) / GRID as f64;
        let fits = (0..=GRID).filter_map(|at| fit(low + step * at as f64));
        best = fits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (low, high) = ((best.1 - step).max(ANGLES[0]), best.1 + step);
    }
    let (missed, angle, bias) = best;
    let by_line = dot(values, values) - dot(points, values).powi(2) / dot(points, points);
    (missed < CLOSE.powi(2) * by_line).then_some((angle / reach, bias))
}
