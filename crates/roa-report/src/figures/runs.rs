//! Runs as lines: few enough to keep a figure small, and wrapped without streaks.

use crate::plot::{BLACK, BREAK, Marker, PURPLE, Plot, RED, Style};
use roa_core::{Model, RunSummary, Verdict};
use roa_sim::Trajectory;
use std::ops::Range;

/// The samples in one stretch of a run that is too long to draw whole: several swings.
const STRETCH: usize = 200;
/// A step this many times the median is a gap in the record, which no line bridges.
const GAP: f64 = 20.0;

/// What one axis of a figure shows of a run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Coordinate {
    Time,
    State(usize),
}

/// The runs of each kind, with its name, its style and the divisor of its budget. Lost runs come last.
fn classes(runs: &[RunSummary]) -> [(Vec<&Trajectory>, &'static str, Style, usize); 3] {
    let of = |verdicts: &[Verdict]| {
        let members = runs.iter().filter(|run| verdicts.contains(&run.verdict));
        members.flat_map(|run| &run.trajectory).collect()
    };
    // A crowd of runs is drawn fainter, so that the region and the starts stand out.
    let faint = (1.0 / (runs.len() as f64).sqrt()).clamp(0.22, 0.6);
    let thin = |colour| Style::new(colour).width(0.6).opacity(faint);
    let undecided = thin(PURPLE.mix(BLACK, 0.4)).marker(Marker::Ring, 2.5);
    let lost = Style::new(RED).width(1.1).dashed().marker(Marker::Cross, 3.2);
    [
        (of(&[Verdict::Returned]), "Returned", thin(BLACK).marker(Marker::Dot, 2.6), 1),
        (of(&[Verdict::Undecided]), "Undecided", undecided, 2),
        (of(&[Verdict::Escaped, Verdict::Settled]), "Lost", lost, 4),
    ]
}

fn projected(model: &Model) -> &'static str {
    if model.equilibrium().len() > 2 { ", projected" } else { "" }
}

/// Marks where each run starts.
pub(crate) fn draw_starts(
    plot: &mut Plot,
    model: &Model,
    runs: &[RunSummary],
    axes: [Coordinate; 2],
) {
    for (members, name, style, _) in classes(runs) {
        let starts = members.iter().map(|run| trace(model, run, 0..1, axes)[0]);
        let label = format!("{name} starts{}", projected(model));
        plot.points(starts, style.darker().opacity(1.0).width(1.8).label(&label));
    }
}

/// Draws the runs with about `budget` samples in all.
pub(crate) fn draw_lines(
    plot: &mut Plot,
    model: &Model,
    runs: &[RunSummary],
    axes: [Coordinate; 2],
    budget: usize,
) {
    for (members, name, style, divisor) in classes(runs) {
        let budget = budget / divisor;
        let share = (budget / members.len().max(1)).max(2 * STRETCH);
        let samples: usize = members.iter().map(|run| run.count().min(share)).sum();
        let stride = samples.div_ceil(budget.max(1)).max(1);
        let drawn = members.iter().step_by(stride).filter(|_| budget > 0);
        let lines = drawn.flat_map(|run| {
            stretches(run, share).into_iter().flat_map(move |part| trace(model, run, part, axes))
        });
        let some = match stride {
            1 if members.iter().all(|run| run.count() <= share) => String::new(),
            1 => ", in stretches".to_owned(),
            _ => format!(", one in {stride}"),
        };
        plot.line(lines, style.label(&format!("{name} runs{}{some}", projected(model))));
    }
}

/// The parts of `run` between its gaps.
pub(crate) fn unbroken(run: &Trajectory) -> Vec<Range<usize>> {
    let steps = run.times().windows(2).map(|pair| pair[1] - pair[0]);
    let median = roa_math::median(steps).unwrap_or(0.0);
    let parts = run.times().chunk_by(|earlier, later| later - earlier <= GAP * median);
    parts.scan(0, |end, part| Some(std::mem::replace(end, *end + part.len())..*end)).collect()
}

/// About `budget` of a run's samples, in evenly spread stretches. Skipping samples would cut corners.
fn stretches(run: &Trajectory, budget: usize) -> Vec<Range<usize>> {
    let parts = unbroken(run);
    if run.count() <= budget {
        return parts;
    }
    let split = |part: Range<usize>| {
        part.clone().step_by(STRETCH).map(move |start| start..part.end.min(start + STRETCH))
    };
    parts.into_iter().flat_map(split).step_by(run.count().div_ceil(budget)).collect()
}

/// Some samples of `run` as a line that ends in a break. Where a periodic state wraps, the line
/// runs out through one side and comes in through the other.
pub(crate) fn trace(
    model: &Model,
    run: &Trajectory,
    samples: Range<usize>,
    axes: [Coordinate; 2],
) -> Vec<[f64; 2]> {
    let dimension = run.dimension();
    let raw = &run.states()[samples.start * dimension..samples.end * dimension];
    let mut wrapped = raw.to_vec();
    model.space().wrap_near(&model.domain().middle(), &mut wrapped);
    let point = |states: &[f64], index: usize| {
        axes.map(|axis| match axis {
            Coordinate::Time => run.times()[samples.start + index] - run.times()[0],
            Coordinate::State(state) => states[index * dimension + state],
        })
    };
    let periods = axes.map(|axis| match axis {
        Coordinate::Time => None,
        Coordinate::State(state) => model.space().states()[state].period,
    });
    let mut line = vec![point(&wrapped, 0)];
    for index in 1..samples.len() {
        let (from, to) = (point(&wrapped, index - 1), point(&wrapped, index));
        let turn = |axis: usize, period: f64| period * ((to[axis] - from[axis]) / period).round();
        let jump = [0, 1].map(|axis| periods[axis].map_or(0.0, |period| turn(axis, period)));
        if jump != [0.0; 2] {
            let (out, back) = ([0, 1].map(|i| to[i] - jump[i]), [0, 1].map(|i| from[i] + jump[i]));
            line.extend([out, BREAK, back]);
        }
        line.push(to);
    }
    line.push(BREAK);
    line
}
