//! What the fit leaves of the samples, over time and from run to run.

use crate::plot::{BLACK, BLUE, GREY, Marker, Plot, Scale, Style, panels};
use crate::text::{label, shared_folder, time_label};
use roa_core::{Findings, Model};
use roa_sim::Trajectory;

/// The most states that get a panel.
const PANELS: usize = 5;
/// The most samples of all runs that are drawn in one panel, and of the worst run.
const SAMPLES: usize = 1500;
const SIZE: [f64; 2] = [290.0, 120.0];

/// The residuals of the first measured states over time, and their size in each run.
pub(crate) fn figure(model: &Model, findings: &Findings, in_seconds: bool) -> String {
    let measured = findings.noise.iter().enumerate();
    let measured: Vec<(usize, f64)> =
        measured.filter_map(|(state, noise)| Some((state, (*noise)?))).collect();
    let runs: Vec<_> = findings.residuals.chunk_by(|a, b| a.0 == b.0).collect();
    let sizes: Vec<[f64; 2]> =
        runs.iter().map(|run| [run[0].0 as f64 + 1.0, size(run, &measured)]).collect();
    let worst = runs.iter().zip(&sizes).max_by(|a, b| a.1[1].total_cmp(&b.1[1]));
    let worst = worst.map_or(&[][..], |(run, _)| run);
    let folder = shared_folder(findings.runs.iter().map(|run| &run.name));
    let name = worst.first().map_or("", |(run, _)| &findings.runs[*run].name[folder..]);

    let over_time = |&(state, _): &(usize, f64)| {
        let [all, worst] = [&findings.residuals[..], worst].map(|it| points(findings, it, state));
        let seen = || all.iter().chain(&worst);
        let time = Scale::fit(time_label(in_seconds), seen().map(|point| point[0]));
        let residual =
            Scale::fit(&label(&model.space().states()[state]), seen().map(|point| point[1]));
        let mut plot = Plot::with_size(time, residual, SIZE);
        if runs.len() > 1 {
            plot.points(
                all,
                Style::new(GREY).marker(Marker::Dot, 1.0).opacity(0.5).label("All runs"),
            );
        }
        plot.points(
            worst,
            Style::new(BLUE).marker(Marker::Dot, 1.2).label(&format!("Worst fit: {name}")),
        );
        plot.horizontal(0.0, Style::new(BLACK).width(0.5));
        plot
    };
    let mut plots: Vec<Plot> = measured.iter().take(PANELS).map(over_time).collect();
    if runs.len() > 1 {
        let numbers = Scale::fit("Run", sizes.iter().map(|point| point[0]));
        let sized = Scale::fit(
            "Size, in units of the noise",
            sizes.iter().map(|point| point[1]).chain([0.0]),
        );
        let mut plot = Plot::with_size(numbers, sized, SIZE);
        plot.points(sizes, Style::new(BLACK).marker(Marker::Dot, 2.0));
        plots.push(plot);
    }
    panels(&plots, 2)
}

/// The root mean square of some stretches, in the measured states, each over its noise.
fn size(stretches: &[(usize, Trajectory)], measured: &[(usize, f64)]) -> f64 {
    let samples = stretches.iter().flat_map(|(_, stretch)| stretch.samples());
    let squares = samples.flat_map(|(_, sample)| {
        measured.iter().map(move |&(state, noise)| (sample[state] / noise).powi(2))
    });
    let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
    f64::sqrt(sum / count)
}

/// An even choice of one state's residuals, each at its time since its run began.
fn points(findings: &Findings, stretches: &[(usize, Trajectory)], state: usize) -> Vec<[f64; 2]> {
    let count: usize = stretches.iter().map(|(_, stretch)| stretch.count()).sum();
    let all = stretches.iter().flat_map(|(run, stretch)| {
        let began = findings.runs[*run].trajectory.as_ref().map_or(0.0, |run| run.times()[0]);
        stretch.samples().map(move |(time, sample)| [time - began, sample[state]])
    });
    all.step_by(count.div_ceil(SAMPLES).max(1)).collect()
}
