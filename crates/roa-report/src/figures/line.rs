//! The region of one state: V, dV/dt, the rate and the runs.

use super::plane::Detail;
use super::runs::{self, Coordinate};
use super::{basin_style, equilibrium_style, inner_style, region_style};
use crate::plot::{BLACK, BLUE, GREY, Plot, Scale, Style, extremes, panels, widen};
use crate::survey::reach;
use crate::text::{label, rate_of, time_label};
use roa_core::{Evidence, Model, RunSummary};

const POINTS: usize = 600;
/// The size of a panel in a row of two, and of three.
const SIZES: [[f64; 2]; 2] = [[290.0, 190.0], [172.0, 190.0]];

pub(crate) fn figure(model: &Model, runs: &[RunSummary], in_seconds: bool) -> String {
    let (state, axis) = (&model.space().states()[0], model.domain().axes()[0]);
    let region = reach(model, model.level(), 0);
    let columns = if runs.is_empty() && region.is_some() { 3 } else { 2 };
    let size = SIZES[columns - 2];
    let inner = model.target_level().and_then(|level| reach(model, level, 0));
    let around = region.filter(|[low, high]| low < high).map(|region| widen(region, 1.0));
    let [low, high] = around.unwrap_or([axis.low, axis.high]);
    let x = Scale::new(&label(state), [low.max(axis.low), high.min(axis.high)]);
    let [low, high] = x.range();
    let points: Vec<f64> =
        (0..=POINTS).map(|index| low + (high - low) * index as f64 / POINTS as f64).collect();

    let basin = missed(model, &points, region);

    // Beyond the region these curves soar, so the part over the region sets the scale.
    let near = region.map_or([low, high], |region| widen(region, 0.1));
    let curve = |name: &str, values: &[f64], mark: f64, mark_style: Style| {
        let pairs = || points.iter().zip(values).map(|(x, y)| [*x, *y]);
        let shown = pairs().filter(|[x, _]| (near[0]..=near[1]).contains(x)).map(|[_, y]| y);
        let within = pairs().filter(|[x, _]| region.is_none_or(|[a, b]| (a..=b).contains(x)));
        let limits = extremes(within.map(|[_, y]| y)).map_or([mark; 2], |ends| widen(ends, 0.7));
        let y = Scale::fit(name, shown.map(|y| y.clamp(limits[0], limits[1])).chain([mark]));
        // Once a curve has left the picture, V is far above the level and its shape means nothing.
        let [bottom, top] = y.range();
        let gone = || pairs().filter(|[_, y]| !(bottom..=top).contains(y)).map(|[x, _]| x);
        let [from, to] = region.map_or([low, high], |[a, b]| {
            [
                gone().filter(|x| *x < a).fold(low, f64::max),
                gone().filter(|x| *x > b).fold(high, f64::min),
            ]
        });
        let mut plot = Plot::with_size(x.clone(), y, size);
        for &span in &basin {
            plot.span(span, basin_style());
        }
        for (span, style) in [(region, region_style()), (inner, inner_style())] {
            span.map(|span| plot.span(span, style));
        }
        plot.horizontal(mark, mark_style);
        plot.line(pairs().filter(|[x, _]| (from..=to).contains(x)), Style::new(BLACK));
        let centre = model.equilibrium()[0];
        let nearest =
            pairs().min_by(|a, b| (a[0] - centre).abs().total_cmp(&(b[0] - centre).abs()));
        plot.points(nearest.filter(|_| model.has_equilibrium()), equilibrium_style());
        plot
    };
    let (zero, rates) = (Style::new(GREY).width(1.0), model.rates(&points));
    let mut plots = Vec::new();
    if model.evidence() != Evidence::None {
        let level = Style::new(BLUE).dashed().label("Level");
        plots.push(curve("V", &model.values(&points), model.level(), level));
        let slopes = model.value_function().jacobian().values(&points);
        let change: Vec<f64> =
            slopes.iter().zip(&rates).map(|(slope, rate)| slope * rate).collect();
        plots.push(curve("dV/dt", &change, 0.0, zero.clone()));
    }
    plots.push(curve(&rate_of(&state.name), &rates, 0.0, zero));
    let durations = runs.iter().flat_map(|run| &run.trajectory).map(|run| run.duration());
    if let Some([_, longest]) = extremes(durations) {
        let mut plot =
            Plot::with_size(Scale::fit(time_label(in_seconds), [0.0, longest]), x.clone(), size);
        for edge in region.into_iter().flatten() {
            plot.horizontal(edge, region_style().label("Edge of the region"));
        }
        let axes = [Coordinate::Time, Coordinate::State(0)];
        runs::draw_lines(&mut plot, model, runs, axes, Detail::FULL.samples / 2);
        runs::draw_starts(&mut plot, model, runs, axes);
        plots.push(plot);
    }
    panels(&plots, columns)
}

/// The stretches of `points` that return, less the region.
fn missed(model: &Model, points: &[f64], region: Option<[f64; 2]>) -> Vec<[f64; 2]> {
    let beyond = |x: f64| region.is_none_or(|[low, high]| x < low || x > high);
    let marked = points.iter().zip(model.is_seen_to_return(points));
    let marked: Vec<(f64, bool)> = marked.map(|(&x, returns)| (x, returns && beyond(x))).collect();
    let stretches = marked.chunk_by(|a, b| a.1 == b.1).filter(|stretch| stretch[0].1);
    stretches.map(|stretch| [stretch[0].0, stretch[stretch.len() - 1].0]).collect()
}
