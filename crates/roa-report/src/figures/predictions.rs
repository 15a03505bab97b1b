//! Runs beside what the model and its linearisation predict from their starts.

use super::runs::unbroken;
use crate::plot::{BLUE, GREY, ORANGE, Plot, Scale, Style, extremes, panels, widen};
use crate::text::{label, shared_folder, time_label};
use roa_core::{HeldOut, Model, RunSummary, Verdict};
use roa_sim::Trajectory;

/// The most samples of one run that are drawn, or predicted here.
const SAMPLES: usize = 1200;
/// The runs predicted here, for want of held-out ones.
const RUNS: usize = 3;
/// The most panels in the figure: they fit on a page with their table.
const PANELS: usize = 6;
const SIZE: [f64; 2] = [290.0, 120.0];

/// Predictions of the runs that start farthest out, by the model that was fitted to them.
pub(crate) fn of_fitted_runs(model: &Model, runs: &[RunSummary]) -> Vec<HeldOut> {
    let Some(linear) = model.linearisation() else { return Vec::new() };
    let (domain, equilibrium) = (model.domain(), model.equilibrium());
    let usable = runs.iter().filter(|run| !run.verdict.is_lost());
    let mut usable: Vec<_> = usable
        .filter_map(|run| Some((run, run.trajectory.as_ref().filter(|run| run.count() > 2)?)))
        .collect();
    let merit = |(run, samples): &(&RunSummary, &Trajectory)| {
        (run.verdict == Verdict::Returned, domain.distance(samples.start(), equilibrium))
    };
    usable.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).unwrap_or(std::cmp::Ordering::Equal));

    let dimension = equilibrium.len();
    let predict = |(run, samples): (&RunSummary, &Trajectory)| {
        let count = unbroken(samples)[0].end.min(SAMPLES);
        let mut start = samples.start().to_vec();
        model.space().wrap_near(equilibrium, &mut start);
        let turns: Vec<f64> = start.iter().zip(samples.start()).map(|(to, x)| to - x).collect();
        let states = samples.states()[..count * dimension].iter().zip(turns.iter().cycle());
        let times = &samples.times()[..count];
        let measured =
            Trajectory::new(times.to_vec(), states.map(|(x, by)| x + by).collect()).ok()?;
        HeldOut::predict(&run.name, measured, &start, model, &linear, domain)
    };
    usable.into_iter().take(RUNS).filter_map(predict).collect()
}

/// The root-mean-square error of `prediction` in one state, unless it blew up before the run ended.
pub(crate) fn error(
    model: &Model,
    measured: &Trajectory,
    prediction: &Trajectory,
    state: usize,
) -> Option<f64> {
    let axis = model.domain().axes()[state];
    let pairs = measured.samples().zip(prediction.samples());
    let squares = pairs.map(|((_, seen), (_, said))| axis.offset(said[state], seen[state]).powi(2));
    (prediction.count() >= measured.count())
        .then(|| (squares.sum::<f64>() / measured.count() as f64).sqrt())
}

/// The first states of the first runs over time.
pub(crate) fn figure(model: &Model, runs: &[HeldOut], in_seconds: bool) -> String {
    let states = model.space().states();
    let folder = shared_folder(runs.iter().map(|run| &run.name));
    let cells = runs.iter().flat_map(|run| (0..states.len()).map(move |state| (run, state)));
    let plots = cells.take(PANELS).map(|(run, state)| {
        let series = |trajectory: &Trajectory| -> Vec<[f64; 2]> {
            let samples = trajectory.samples().take(SAMPLES);
            samples.map(|(time, sample)| [time - trajectory.times()[0], sample[state]]).collect()
        };
        let [measured, predicted, linear] =
            [&run.measured, &run.predicted, &run.linear].map(series);
        // A prediction that runs away leaves the picture, rather than flattening it.
        let seen = extremes(measured.iter().map(|point| point[1])).unwrap_or_default();
        let [low, high] = widen(seen, 0.3);
        let values = [&measured, &predicted, &linear].into_iter().flatten();
        let y = Scale::fit(&label(&states[state]), values.map(|point| point[1].clamp(low, high)));
        let time = Scale::new(time_label(in_seconds), [0.0, measured[measured.len() - 1][0]]);
        let mut plot = Plot::with_size(time, y, SIZE);
        plot.title(&run.name[folder..]);
        plot.line(measured, Style::new(GREY).width(3.0).opacity(0.6).label("Measured"));
        plot.line(linear, Style::new(ORANGE).width(1.1).dashed().label("Linear model"));
        plot.line(predicted, Style::new(BLUE).width(1.1).label("Learned model"));
        plot
    });
    panels(&plots.collect::<Vec<_>>(), 2)
}
