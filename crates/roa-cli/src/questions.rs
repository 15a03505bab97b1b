//! The commands that ask about a result.

use crate::Passed;
use crate::arguments::{Export, Language, Precision, Predict, Validate};
use crate::signals::Stop;
use crate::terminal::{output, print, tell, watch};
use anyhow::ensure;
use roa_core::{Model, Verification};
use roa_io::logs::Table;
use roa_io::{Departure, Executor, Folder, Trials};
use roa_report::export;
use roa_sim::{Ending, Linearisation, Trajectory, TrajectoryError};
use std::path::Path;

fn open(dir: &Path) -> anyhow::Result<(Folder, Model)> {
    let folder = Folder::new(dir);
    let model = folder.model()?;
    if folder.is_outdated() {
        tell(
            "The folder's problem.toml was edited after this result was made; the answer is for the earlier problem.",
        );
    }
    Ok((folder, model))
}

pub fn verify(dir: &Path) -> Passed {
    let (_, model) = open(dir)?;
    let verification = watch(Stop::AtOnce, |observer| model.verify(observer));
    print(match &verification {
        Verification::Proved { boxes } => {
            format!("Proved: {} The proof took {boxes} boxes.", roa_report::claim(&model))
        }
        Verification::Refuted { state } => {
            format!("Refuted: the conditions fail at {}.", model.space().describe(state))
        }
        Verification::Unknown { reason } => format!("Not proved. {reason}"),
    })?;
    Ok(matches!(verification, Verification::Proved { .. }))
}

pub fn eval(dir: &Path, points: &Path, clearing_time: bool) -> Passed {
    let (folder, model) = open(dir)?;
    let table = if points.as_os_str() == "-" {
        Table::parse("standard input", std::io::stdin())?
    } else {
        Table::read(points)?
    };
    table.notes().iter().for_each(tell);
    let layout = folder.layout(&model);
    if clearing_time {
        let departure = Departure::find(&model, &table, &layout)?;
        tell(roa_report::evidence(&model));
        if !matches!(departure, Departure::Leaves { .. }) {
            tell(departure);
        }
        departure.last_inside().map(print).transpose()?;
        return Ok(departure != Departure::StartsOutside);
    }
    let states = table.points(&layout)?;
    output(|out| roa_io::write_evaluation(out, &model, &states))?;
    tell(roa_report::evidence(&model));
    Departure::if_timed(&model, &table, &layout).into_iter().for_each(tell);
    Ok(true)
}

pub fn predict(Predict { dir, from, dt, horizon }: Predict) -> Passed {
    let (folder, model) = open(&dir)?;
    let names = model.space().names();
    let (given, listed) = (from.len(), names.join(", "));
    ensure!(given == names.len(), "--from has {given} values, and needs one for each of {listed}");
    let protocol = folder.problem().ok().and_then(|problem| problem.learn_settings().protocol);
    let linear = model.linearisation();
    let horizon = horizon.or(protocol.map(|protocol| protocol.horizon));
    let horizon = horizon.unwrap_or_else(|| settling_time(linear.as_ref()));
    let dt = dt.or(protocol.map(|protocol| protocol.dt));
    let dt = dt.unwrap_or_else(|| interval(linear.as_ref(), horizon));
    let mut run = model.predict(&from, dt, horizon)?;
    let times = run.trajectory.times().iter().copied().map(decimal).collect();
    run.trajectory = Trajectory::new(times, run.trajectory.states().to_vec())?;
    output(|out| roa_io::write_trajectory(out, &names, &run.trajectory))?;
    if model.rate_function().is_none() {
        tell("The model has no dynamics: its runs were too few to fit any.");
    } else if run.ending == Ending::Diverged {
        let last = run.trajectory.duration();
        tell(format_args!(
            "The prediction blows up, or its rates are undefined, between t = {last} and t = {}.",
            decimal(last + dt)
        ));
    } else if run.ending == Ending::Stalled {
        tell(TrajectoryError::Stalled { time: run.trajectory.duration() });
        return Ok(false);
    } else if let Some((time, _)) =
        run.trajectory.samples().find(|(_, state)| !model.domain().contains(state))
        && model.dynamics().is_learned()
    {
        tell(format_args!(
            "At t = {time} the prediction is outside the ranges, where nothing was learned."
        ));
    }
    Ok(true)
}

/// Eight of the longest time constant, or a few swings if nothing decays, rounded up to one digit.
fn settling_time(linear: Option<&Linearisation>) -> f64 {
    let time = linear.map(|linear| {
        if linear.is_stable() { 8.0 / linear.decay_rate() } else { 20.0 / linear.fastest_rate() }
    });
    let time = time.filter(|time| time.is_normal()).unwrap_or(10.0);
    let unit = power_below(time);
    decimal((time / unit).ceil() * unit)
}

/// A round step that gives hundreds of rows, or up to a million if the swings need them.
fn interval(linear: Option<&Linearisation>, horizon: f64) -> f64 {
    let modes = linear.into_iter().flat_map(|linear| &linear.eigenvalues);
    let swing = modes.map(|mode| mode.1.abs()).fold(0.0, f64::max);
    let step = (horizon / 200.0).min(0.5 / swing).max(horizon / 1e5);
    if step > 0.0 { power_below(step) } else { 1.0 }
}

fn power_below(value: f64) -> f64 {
    decimal(10f64.powf(value.log10().floor()))
}

/// `time` to 14 digits, which makes 35 steps of 0.01 the 0.35 that is meant.
fn decimal(time: f64) -> f64 {
    let scale = 10f64.powf(13.0 - time.log10().floor());
    if scale.is_normal() { (time * scale).round() / scale } else { time }
}

pub fn validate(Validate { dir, runs, outside, edge, seed, source }: Validate) -> Passed {
    let (folder, model) = open(&dir)?;
    let command = source.simulator(&folder.problem()?);
    // A command may drive a rig, where a lost run is a crash.
    let outside = outside.unwrap_or(if command.is_some() { 0 } else { runs / 2 });
    let trials = Trials { inside: runs, outside, seed };
    let validated = watch(Stop::AtOnce, |observer| match &source.data[..] {
        [] => folder.validate_aimed(
            trials,
            edge,
            command.as_ref().map(|c| c as &dyn Executor),
            observer,
        ),
        logs => folder.validate_logs(logs, observer),
    })?;
    validated.messages.iter().for_each(tell);
    print(validated.describe(&model))?;
    Ok(validated.validation.passed())
}

pub fn export(Export { dir, language, precision, name, out }: Export) -> Passed {
    let language = match language {
        Language::C => export::Language::C,
        Language::Rust => export::Language::Rust,
    };
    let precision = match precision {
        Precision::Double => export::Precision::Double,
        Precision::Single => export::Precision::Single,
    };
    let settings = export::Settings { language, precision, name };
    let (folder, _) = open(&dir)?;
    let (monitor, paths) =
        watch(Stop::AtOnce, |observer| folder.export(&settings, out.as_deref(), observer))?;
    monitor.notes.iter().for_each(tell);
    paths.iter().try_for_each(|path| print(path.display()))?;
    Ok(monitor.level.is_some())
}
