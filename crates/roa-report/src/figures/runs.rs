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

/// Draws the runs with about `budget` samples in all. Lost runs go on top, and each has its start.
pub(crate) fn draw(
    plot: &mut Plot,
    model: &Model,
    runs: &[RunSummary],
    axes: [Coordinate; 2],
    budget: usize,
) {
    let projected = if model.equilibrium().len() > 2 { ", projected" } else { "" };
    // A crowd of runs is drawn fainter, so that the region shows through.
    let faint = (2.0 / (runs.len() as f64).sqrt()).clamp(0.35, 0.7);
    let returned = Style::new(BLACK).width(0.6).opacity(faint).marker(Marker::Dot, 2.0);
    let undecided =
        Style::new(PURPLE.mix(BLACK, 0.4)).width(0.6).opacity(faint).marker(Marker::Ring, 2.5);
    let lost = Style::new(RED).width(1.1).dashed().marker(Marker::Cross, 3.2);
    let classes: [(&[Verdict], &str, Style, usize); 3] = [
        (&[Verdict::Returned], "Returned", returned, budget),
        (&[Verdict::Undecided], "Undecided", undecided, budget / 2),
        (&[Verdict::Escaped, Verdict::Settled], "Lost", lost, budget / 4),
    ];
    for (verdicts, name, style, budget) in classes {
        let members = runs.iter().filter(|run| verdicts.contains(&run.verdict));
        let members: Vec<_> = members.flat_map(|run| &run.trajectory).collect();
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
        plot.line(lines, style.clone().label(&format!("{name} runs{projected}{some}")));
        let starts = members.iter().map(|run| trace(model, run, 0..1, axes)[0]);
        let label = format!("{name} starts{projected}");
        plot.points(starts, style.opacity(1.0).width(1.4).label(&label));
    }
}

/// The parts of `run` between its gaps.
pub(crate) fn unbroken(run: &Trajectory) -> Vec<Range<usize>> {
    let mut steps: Vec<f64> = run.times().windows(2).map(|pair| pair[1] - pair[0]).collect();
    let middle = steps.len() / 2;
    let median =
        if middle > 0 { *steps.select_nth_unstable_by(middle, f64::total_cmp).1 } else { f64::MAX };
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
