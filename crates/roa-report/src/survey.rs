//! Measurements of a model's region, which the words and the figures share.

use crate::text::{decade, percent, significant, to_place};
use roa_core::{Evidence, Extent, Model};

/// Halvings of the way to a face, down to the smallest region that floats resolve.
const HALVINGS: i32 = 48;
/// Probes in one scan towards the edge. Three scans place it to a ten-millionth.
const PROBES: usize = 256;

/// Which of `states` are in the part of the region where V <= `level`.
pub(crate) fn within(model: &Model, level: f64, states: &[f64]) -> Vec<bool> {
    let mut inside = model.contains(states);
    if level < model.level() {
        let pairs = inside.iter_mut().zip(model.values(states));
        pairs.for_each(|(inside, value)| *inside &= value <= level);
    }
    inside
}

/// The equilibrium with the `varied` states set to each of a batch of `points`.
pub(crate) fn lift(model: &Model, varied: &[usize], points: &[f64]) -> Vec<f64> {
    let mut states = model.equilibrium().repeat(points.len() / varied.len());
    let lifted = states.chunks_exact_mut(model.equilibrium().len());
    for (state, point) in lifted.zip(points.chunks_exact(varied.len())) {
        varied.iter().zip(point).for_each(|(&index, &value)| state[index] = value);
    }
    states
}

/// How far one state can move from the equilibrium, the others staying there, with V <= `level`.
pub(crate) fn reach(model: &Model, level: f64, state: usize) -> Option<[f64; 2]> {
    let (centre, axis) = (model.equilibrium()[state], model.domain().axes()[state]);
    // The last of `values` before the first that is outside, and that one.
    let bracket = |values: Vec<f64>| {
        let inside = within(model, level, &lift(model, &[state], &values));
        let first_outside = inside.iter().position(|inside| !inside).unwrap_or(values.len());
        [values[first_outside.max(1) - 1], values[first_outside.min(values.len() - 1)]]
    };
    let edge = |face: f64| {
        let ladder = (1..=HALVINGS).rev().map(|k| centre + (face - centre) * 0.5f64.powi(k));
        let mut ends = [centre, bracket(ladder.chain([face]).collect())[1]];
        for _ in 0..3 {
            let step = (ends[1] - ends[0]) / PROBES as f64;
            let scan = (0..PROBES).map(|index| ends[0] + step * index as f64);
            ends = bracket(scan.chain([ends[1]]).collect());
        }
        ends[0]
    };
    within(model, level, model.equilibrium())[0].then(|| [edge(axis.low), edge(axis.high)])
}

/// The size of one level set.
pub(crate) struct Size {
    pub level: f64,
    pub volume: f64,
    /// The lowest and highest value found of each state. Empty if the set is.
    pub spans: Vec<[f64; 2]>,
    /// Each state's [`reach`].
    pub reaches: Vec<Option<[f64; 2]>>,
}

impl Size {
    fn new(model: &Model, level: f64) -> Self {
        let states = 0..model.equilibrium().len();
        let reaches: Vec<_> = states.map(|state| reach(model, level, state)).collect();
        let Extent { volume, bounds: mut spans } = model.extent_below(level);
        for (span, reach) in spans.iter_mut().zip(&reaches) {
            *span = reach.map_or(*span, |[low, high]| [low.min(span[0]), high.max(span[1])]);
        }
        Self { level, volume, spans, reaches }
    }
}

/// A model with the sizes of its region and inner set.
pub(crate) struct Survey<'a> {
    pub model: &'a Model,
    pub region: Option<Size>,
    pub inner: Option<Size>,
}

impl<'a> Survey<'a> {
    pub fn new(model: &'a Model) -> Self {
        let level = (model.evidence() != Evidence::None).then(|| model.level());
        let size = |level: Option<f64>| level.map(|level| Size::new(model, level));
        Self { model, region: size(level), inner: size(level.and(model.target_level())) }
    }

    /// A value of one state, to a thousandth or so of the region's width.
    pub fn value(&self, state: usize, value: f64) -> String {
        let span = self.region.as_ref().and_then(|region| region.spans.get(state));
        let width = span.map(|[low, high]| high - low).filter(|width| *width > 0.0);
        to_place(value, decade(width.unwrap_or(self.model.domain().axes()[state].width())) - 3)
    }

    /// What a size is called in this many dimensions.
    pub fn measure(&self) -> &'static str {
        ["length", "area"].get(self.model.equilibrium().len() - 1).unwrap_or(&"volume")
    }

    /// A volume, and its share of the ranges.
    pub fn volume(&self, volume: f64) -> String {
        let share = percent(volume / self.model.domain().volume());
        format!("{} about {} ({share} of the ranges)", self.measure(), significant(volume, 3))
    }
}

/// An interval with its ends rounded inwards, for values that are all in a set.
pub(crate) fn inwards(ends: [f64; 2]) -> String {
    interval(ends, |low, high| [(low - 1e-9).ceil(), (high + 1e-9).floor()])
}

/// An interval with its ends rounded outwards, for values that a set stays between.
pub(crate) fn outwards(ends: [f64; 2]) -> String {
    interval(ends, |low, high| [(low + 1e-9).floor(), (high - 1e-9).ceil()])
}

fn interval([low, high]: [f64; 2], round: fn(f64, f64) -> [f64; 2]) -> String {
    let place = decade(if high > low { high - low } else { 1e-9 * low }) - 3;
    let unit = 10f64.powi(place);
    let ends = round(low / unit, high / unit);
    format!("{} to {}", to_place(ends[0] * unit, place), to_place(ends[1] * unit, place))
}
