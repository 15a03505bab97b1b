//! A polynomial V that speaks for a window of the ranges only.

use crate::Bound;
use roa_expr::{Function, Graph, Series, ShapeError};
use roa_sim::{Axis, Domain};
use serde::{Deserialize, Serialize};

/// V is at least this on a wall and beyond, so lower level sets stay inside the window.
pub const WALL_LEVEL: f64 = 1.0;
/// How fast V rises through a wall, for each half-width: so steep that it cuts off next to nothing.
const WALL_SLOPE: f64 = 100.0;

/// A series on the window `centre ± scales`, with walls where the window ends before the ranges do.
///
/// A polynomial fitted to a small region is wild far from it. Walls keep that out of every level set
/// below [`WALL_LEVEL`]: V is the larger of the series and the walls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Walled {
    series: Series,
    walls: Vec<[bool; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    series: Series,
    walls: Vec<[bool; 2]>,
}

impl TryFrom<Parts> for Walled {
    type Error = ShapeError;

    fn try_from(Parts { series, walls }: Parts) -> Result<Self, ShapeError> {
        let (found, expected) = (walls.len(), series.centre.len());
        (found == expected).then_some(Self { series, walls }).ok_or(ShapeError::Length {
            part: "walls",
            found,
            expected,
        })
    }
}

impl Walled {
    /// `series`, walled in on the sides where `window` ends before `domain` does.
    pub fn new(series: Series, window: &Domain, domain: &Domain) -> Self {
        let sides = window.axes().iter().zip(domain.axes());
        Self {
            series,
            walls: sides
                .map(|(inner, outer)| [inner.low > outer.low, inner.high < outer.high])
                .collect(),
        }
    }

    /// The series, which V is never below within the window.
    pub fn series(&self) -> &Series {
        &self.series
    }

    /// The part of `domain` that is inside the walls, if there is any.
    pub fn window(&self, domain: &Domain) -> Option<Domain> {
        let clipped = domain.axes().iter().enumerate().map(|(state, axis)| {
            match self.wall_positions(state) {
                [None, None] => *axis,
                [low, high] => Axis::new(
                    low.map_or(axis.low, |low| low.max(axis.low)),
                    high.map_or(axis.high, |high| high.min(axis.high)),
                ),
            }
        });
        Domain::new(clipped.collect()).ok()
    }

    /// Boxes that hold the parts of `window` in which a ramp is above `level`.
    pub(crate) fn ramps(&self, window: &[Bound], level: f64) -> Vec<Vec<Bound>> {
        let mut ramps = Vec::new();
        for (state, Bound { low, high, .. }) in window.iter().copied().enumerate() {
            // The extra hundredth is far above the rounding here and in the ramp.
            let depth = (WALL_LEVEL - level + 0.01) * self.series.scales[state] / WALL_SLOPE;
            let [lower, upper] = self.wall_positions(state);
            let spans = [
                lower.map(|at| [low, high.min(at + depth)]),
                upper.map(|at| [low.max(at - depth), high]),
            ];
            for [low, high] in spans.into_iter().flatten().filter(|[low, high]| low <= high) {
                let ramp = ramps.push_mut(window.to_vec());
                ramp[state] = Bound { low: low.next_down(), high: high.next_up(), periodic: false };
            }
        }
        ramps
    }

    /// The function from a state to V.
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.walls.len());
        let (mut inside, mut walls) = (graph.inputs(), Vec::new());
        for (state, value) in graph.inputs().into_iter().enumerate() {
            let slope = WALL_SLOPE / self.series.scales[state];
            let [low, high] = self.wall_positions(state);
            if let Some(low) = low {
                inside[state] = inside[state].max(graph.constant(low));
                walls.push((low - value) * slope + WALL_LEVEL);
            }
            if let Some(high) = high {
                inside[state] = inside[state].min(graph.constant(high));
                walls.push((value - high) * slope + WALL_LEVEL);
            }
        }
        let series = graph.call(&self.series.function(), &inside)[0];
        graph.function(&[walls.into_iter().fold(series, |value, wall| value.max(wall))])
    }

    fn wall_positions(&self, state: usize) -> [Option<f64>; 2] {
        let (centre, scale) = (self.series.centre[state], self.series.scales[state]);
        [
            self.walls[state][0].then_some(centre - scale),
            self.walls[state][1].then_some(centre + scale),
        ]
    }
}
