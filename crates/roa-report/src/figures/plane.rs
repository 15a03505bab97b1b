//! The region in the plane of two states, with any others at the equilibrium.

use super::runs::{self, Coordinate};
use super::{basin_style, equilibrium_style, inner_style, region_style};
use crate::plot::{BLACK, GREY, Outline, Plot, Scale, Style, Window, extremes, widen};
use crate::survey::{lift, reach, within};
use crate::text::label;
use roa_core::{Model, RunSummary};

/// The pixels between the field's arrows.
const ARROW_PITCH: f64 = 27.0;
/// An axis shows its whole range unless what is drawn would fill less than this share of it.
const ZOOM_BELOW: f64 = 0.4;
/// The simulations drawn where there are no runs.
const SIMULATIONS: usize = 4;
/// They start this share of the way to the edge, since runs from the edge itself may only trace it.
const SIMULATED_FROM: f64 = 0.8;
/// Each state of the basin costs a simulation, so its cells are this many of the region's wide,
const BASIN_CELL: usize = 3;
/// and are halved this often, which places its edge within a pixel.
const BASIN_BISECTIONS: usize = 4;
/// A window takes in the basin up to this many of the region's widths from it, so that both show.
const BASIN_ROOM: f64 = 6.0;

/// How much a figure may cost.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Detail {
    pub size: [f64; 2],
    /// The cells along each axis in which the border is sought.
    pub cells: usize,
    /// The samples of runs that are drawn.
    pub samples: usize,
    /// Whether the field's arrows and its basin are drawn.
    pub motion: bool,
}

impl Detail {
    pub const FULL: Self = Self { size: [560.0, 420.0], cells: 160, samples: 12_000, motion: true };
}

#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub model: &'a Model,
    pub states: [usize; 2],
}

impl Plane<'_> {
    pub fn plot(&self, runs: &[RunSummary], detail: Detail) -> Plot {
        let model = self.model;
        let is_slice = model.equilibrium().len() > 2;
        let window = self.window(runs, !is_slice);
        let mut plot = self.axes(window, detail.size);
        let region = self.outline(window, detail.cells, model.level());

        if detail.motion {
            let basin = self.basin(window, detail.cells / BASIN_CELL, BASIN_BISECTIONS);
            plot.backdrop(&basin, &region, basin_style());
            let name = if is_slice { "Motion within the slice" } else { "Direction of motion" };
            plot.arrows(self.arrows(window, detail.size), Style::new(GREY).width(0.8).label(name));
        }
        if runs.is_empty() && !is_slice {
            let style = Style::new(BLACK).width(0.6).opacity(0.45).label("Simulated runs");
            plot.line(self.simulations(&region), style);
        }
        let axes = self.states.map(Coordinate::State);
        runs::draw_lines(&mut plot, model, runs, axes, detail.samples);
        // Over the runs, which would bury its border.
        let name = if is_slice { "Region, sliced through the equilibrium" } else { "Region" };
        plot.region(&region, region_style().label(name));
        runs::draw_starts(&mut plot, model, runs, axes);
        if let Some(level) = model.target_level() {
            plot.region(&self.outline(window, detail.cells, level), inner_style());
        }
        if model.has_equilibrium() {
            plot.points([self.states.map(|state| model.equilibrium()[state])], equilibrium_style());
        }
        plot
    }

    pub fn axes(&self, window: Window, size: [f64; 2]) -> Plot {
        let states = self.model.space().states();
        let [x, y] =
            [0, 1].map(|axis| Scale::new(&label(&states[self.states[axis]]), window[axis]));
        Plot::with_size(x, y, size)
    }

    /// The whole states at a batch of the plane's points.
    pub fn lift(&self, points: &[f64]) -> Vec<f64> {
        lift(self.model, &self.states, points)
    }

    pub fn outline(&self, window: Window, cells: usize, level: f64) -> Outline {
        Outline::trace(window, cells, |points| within(self.model, level, &self.lift(points)))
    }

    fn basin(&self, window: Window, cells: usize, bisections: usize) -> Outline {
        Outline::trace_to(window, cells, bisections, |points| {
            self.model.is_seen_to_return(&self.lift(points))
        })
    }

    /// The ranges, or as much of them as shows a small region, with the runs and perhaps the basin near it.
    pub fn window(&self, runs: &[RunSummary], with_basin: bool) -> Window {
        let region = self.bounds();
        let basin = region.filter(|_| with_basin).map(|region| self.widened(region, BASIN_ROOM));
        let basin = basin.map(|room| self.basin(room, 16, 2)).unwrap_or_default();
        [0, 1].map(|axis| {
            let state = self.states[axis];
            let (range, centre) =
                (self.model.domain().axes()[state], self.model.equilibrium()[state]);
            let samples = runs.iter().flat_map(|run| &run.trajectory).flat_map(|run| run.samples());
            let data = samples.map(|(_, sample)| centre + range.offset(sample[state], centre));
            let wanted = match region.map(|region| region[axis]) {
                Some(bounds) => {
                    let [low, high] = widen(bounds, 0.75);
                    let near = data.map(|value| value.clamp(low, high)).chain(widen(bounds, 0.15));
                    extremes(near.chain(basin.rings().flatten().map(|vertex| vertex[axis])))
                }
                None => extremes(data.chain([centre])),
            };
            match wanted.map(|wanted| widen(wanted, 0.05)) {
                Some([low, high]) if low < high && high - low < ZOOM_BELOW * range.width() => {
                    [low.max(range.low), high.min(range.high)]
                }
                _ => [range.low, range.high],
            }
        })
    }

    /// `window` with this share of its size added on each side, as far as the ranges go.
    fn widened(&self, window: Window, share: f64) -> Window {
        [0, 1].map(|axis| {
            let ([low, high], range) =
                (widen(window[axis], share), self.model.domain().axes()[self.states[axis]]);
            [low.max(range.low), high.min(range.high)]
        })
    }

    /// The box around the region in this plane, found by widening a window until it holds it.
    fn bounds(&self) -> Option<Window> {
        let model = self.model;
        let [x, y] = self.states.map(|state| reach(model, model.level(), state));
        let mut bounds = [x?, y?];
        for _ in 0..12 {
            let window = self.widened(bounds, 0.5);
            let vertices: Vec<_> =
                self.outline(window, 24, model.level()).rings().flatten().collect();
            let before = bounds;
            for (axis, ends) in bounds.iter_mut().enumerate() {
                *ends = extremes(vertices.iter().map(|vertex| vertex[axis]).chain(*ends))?;
            }
            let width = |[low, high]: [f64; 2]| high - low;
            if (0..2).all(|axis| width(bounds[axis]) <= 1.2 * width(before[axis])) {
                break;
            }
        }
        Some(bounds)
    }

    fn arrows(&self, window: Window, size: [f64; 2]) -> Vec<([f64; 2], [f64; 2])> {
        let [xs, ys] = [0, 1].map(|axis| {
            let ([low, high], count) = (window[axis], (size[axis] / ARROW_PITCH).round());
            (0..count as usize).map(move |index| low + (high - low) * (index as f64 + 0.5) / count)
        });
        let points: Vec<_> = ys.flat_map(|y| xs.clone().map(move |x| [x, y])).collect();
        let rates = self.model.rates(&self.lift(points.as_flattened()));
        let rates = rates.chunks_exact(self.model.equilibrium().len());
        points.into_iter().zip(rates.map(|rate| self.states.map(|state| rate[state]))).collect()
    }

    /// The model's runs from points spread around the region, a little within its edge.
    fn simulations(&self, region: &Outline) -> Vec<[f64; 2]> {
        let model = self.model;
        let Some(linear) = model.linearisation().filter(|linear| linear.is_stable()) else {
            return Vec::new();
        };
        // Until it has settled, unless that takes more swings than a picture shows or many stiff steps.
        let swing = linear.eigenvalues.iter().map(|value| value.1).fold(0.0, f64::max);
        let horizon =
            (8.0 / linear.decay_rate()).min(15.0 / swing).min(1e3 / linear.fastest_rate());
        let edge: Vec<_> = region.rings().flatten().collect();
        let starts = edge.iter().step_by(edge.len().div_ceil(SIMULATIONS).max(1));
        let centre = self.states.map(|state| model.equilibrium()[state]);
        let starts = starts.map(|edge| {
            self.lift(&[0, 1].map(|i| centre[i] + SIMULATED_FROM * (edge[i] - centre[i])))
        });
        let starts = starts.filter(|start| model.contains(start)[0]);
        let runs = starts.flat_map(|start| model.predict(&start, horizon / 600.0, horizon));
        let axes = self.states.map(Coordinate::State);
        runs.flat_map(|run| runs::trace(model, &run.trajectory, 0..run.trajectory.count(), axes))
            .collect()
    }
}

/// Every plane, the most telling first, and how many of them it takes to show each state once.
///
/// A plane is telling when one of its states drives the other, as a speed drives a position.
pub(crate) fn ranked(model: &Model) -> (Vec<[usize; 2]>, usize) {
    let (dimension, scales) = (model.equilibrium().len(), model.domain().scales());
    let jacobian = model.linearisation().map(|linear| linear.jacobian);
    let drives = |driven: usize, driver: usize| {
        let Some(row) = jacobian.as_ref().map(|jacobian| jacobian.row(driven)) else { return 0.0 };
        let pull = |state: usize| (row[state] * scales[state]).abs();
        pull(driver) / (0..dimension).map(pull).sum::<f64>().max(f64::MIN_POSITIVE)
    };
    let coupling = |&[i, j]: &[usize; 2]| drives(i, j).max(drives(j, i));
    let mut planes: Vec<_> =
        (0..dimension).flat_map(|i| (i + 1..dimension).map(move |j| [i, j])).collect();
    planes.sort_by(|a, b| coupling(b).total_cmp(&coupling(a)));
    let (mut unseen, mut first) = (vec![true; dimension], Vec::new());
    for new_states in [2, 1] {
        first.extend(planes.extract_if(.., |plane| {
            let is_new = plane.iter().filter(|state| unseen[**state]).count() == new_states;
            plane.iter().for_each(|state| unseen[*state] &= !is_new);
            is_new
        }));
    }
    first.sort_unstable();
    let count = first.len();
    ([first, planes].concat(), count)
}
