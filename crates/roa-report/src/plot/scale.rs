//! An axis: its range, label and ticks.

use crate::text::{decade, to_place};

/// Ticks with more digits than this are written from an offset.
const MAX_DIGITS: i32 = 6;

/// The range and label of one axis.
#[derive(Debug, Clone, PartialEq)]
pub struct Scale {
    label: String,
    range: [f64; 2],
    logarithmic: bool,
    least_step: f64,
}

impl Scale {
    /// A linear axis. A range that is empty or not finite is replaced by one that can be drawn.
    pub fn new(label: &str, [low, high]: [f64; 2]) -> Self {
        let size = low.abs().max(high.abs());
        let range = if !(high - low).is_finite() || size > 1e300 {
            [0.0, 1.0]
        } else if high - low > (1e-13 * size).max(1e-290) {
            [low, high]
        } else {
            let reach = if size > 1e-280 { 0.1 * size } else { 1.0 };
            [low - reach, low + reach]
        };
        Self { label: label.to_owned(), range, logarithmic: false, least_step: 0.0 }
    }

    /// A linear axis that holds the finite ones among `values`, with a little room.
    pub fn fit(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(label, widen(extremes(values).unwrap_or([0.0, 1.0]), 0.05))
    }

    /// A logarithmic axis over the whole decades that hold the positive ones among `values`.
    pub fn log(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extremes(values.into_iter().map(f64::log10)).unwrap_or([0.0, 1.0]);
        let decades = [low.floor(), high.ceil().max(low.floor() + 1.0)];
        let range = decades.map(|power| 10f64.powf(power.clamp(-300.0, 300.0)));
        Self { label: label.to_owned(), range, logarithmic: true, least_step: 0.0 }
    }

    /// Puts ticks on whole numbers only.
    pub fn whole(self) -> Self {
        Self { least_step: 1.0, ..self }
    }

    /// The lower and upper end.
    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// How far along the axis `value` is, from 0 to 1.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        if self.logarithmic {
            (value.ln() - low.ln()) / (high.ln() - low.ln())
        } else {
            (value - low) / (high - low)
        }
    }

    /// The derivative of [`Self::fraction`].
    pub(super) fn slope(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        1.0 / if self.logarithmic { value * (high.ln() - low.ln()) } else { high - low }
    }

    /// The axis's label and its ticks. The label names the offset, if the ticks need one.
    pub(super) fn ticks(&self, count: f64) -> (String, Vec<(f64, String)>) {
        let [low, high] = self.range;
        if self.logarithmic {
            let (first, last) = (decade(low), decade(high));
            let stride = (f64::from(last - first) / count).ceil().max(1.0) as usize;
            let tick = |power| (10f64.powi(power), to_place(10f64.powi(power), power));
            return (self.label.clone(), (first..=last).step_by(stride).map(tick).collect());
        }
        if decade(low.abs().max(high.abs())) - decade(self.step(count)) < MAX_DIGITS {
            return (self.label.clone(), self.levels_from(0.0, count));
        }
        let place = decade(high - low) + 1;
        let offset = (0.5 * (low + high) / 10f64.powi(place)).round() * 10f64.powi(place);
        let label = format!("{}, offset from {}", self.label, to_place(offset, place));
        (label, self.levels_from(offset, count))
    }

    fn step(&self, count: f64) -> f64 {
        let least = ((self.range[1] - self.range[0]) / count.max(2.5)).max(self.least_step);
        let power = 10f64.powi(decade(least));
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        steps.into_iter().find(|step| *step >= 0.999 * least).unwrap_or(10.0 * power)
    }

    /// At most about `count` round distances from `offset` in the range, as values, each with its text.
    pub(super) fn levels_from(&self, offset: f64, count: f64) -> Vec<(f64, String)> {
        let step = self.step(count);
        let [low, high] = self.range.map(|end| (end - offset) / step);
        let multiples = (low - 1e-6).ceil() as i64..=(high + 1e-6).floor() as i64;
        let text = |value| to_place(value, decade(step)).replace('-', "−");
        multiples.map(|index| index as f64 * step).map(|at| (offset + at, text(at))).collect()
    }
}

/// The least and greatest of the finite values.
pub(crate) fn extremes(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

/// An interval with `share` of its width added on each side.
pub(crate) fn widen([low, high]: [f64; 2], share: f64) -> [f64; 2] {
    [low - share * (high - low), high + share * (high - low)]
}
