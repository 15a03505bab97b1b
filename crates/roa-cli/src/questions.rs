//! The commands that ask about a result.

use crate::Passed;
use crate::arguments::{Export, Language, Precision, Predict, Validate};
use crate::signals::OnSignal;
use crate::terminal::{output, print, tell, watch};
use anyhow::ensure;
use roa_core::{Departure, Model, RiskyTrials, Verification};
use roa_io::logs::Data;
use roa_io::logs::Table;
use roa_io::{Folder, Trials};
use roa_sim::{Ending, TrajectoryError};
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
    let verification = watch(OnSignal::Quit, |observer| model.verify(observer));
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
    let layout = roa_io::layout(&model, folder.problem_of(&model).as_ref());
    let states = table.points(&layout)?;
    table.case_notes(&layout).iter().for_each(tell);
    if clearing_time {
        let departure = Departure::find(&model, &table.times(&layout)?, &states);
        tell(roa_report::evidence(&model));
        if !matches!(departure, Departure::Leaves { .. }) {
            tell(departure);
        }
        departure.last_inside().map(print).transpose()?;
        return Ok(departure != Departure::StartsOutside);
    }
    output(|out| roa_io::write_evaluation(out, &model, &states))?;
    tell(roa_report::evidence(&model));
    if table.is_timed(&layout)
        && let Ok(times) = table.times(&layout)
    {
        tell(Departure::find(&model, &times, &states));
    }
    Ok(true)
}

pub fn predict(Predict { dir, from, dt, horizon }: Predict) -> Passed {
    let (folder, model) = open(&dir)?;
    let names = model.space().names();
    let (given, listed) = (from.len(), names.join(", "));
    ensure!(given == names.len(), "--from has {given} values, and needs one for each of {listed}");
    let protocol = folder.problem_of(&model).and_then(|problem| problem.learn_settings().protocol);
    let (run, next) = model.predict_with_defaults(&from, dt, horizon, protocol)?;
    output(|out| roa_io::write_trajectory(out, &names, &run.trajectory))?;
    if model.rate_function().is_none() {
        tell("The model has no dynamics: its runs were too few to fit any.");
    } else if run.ending == Ending::Diverged {
        let last = run.trajectory.duration();
        tell(format_args!(
            "The prediction blows up, or its rates are undefined, between t = {last} and t = {next}."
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

pub fn validate(Validate { dir, runs, outside, edge, seed, source }: Validate) -> Passed {
    let (folder, model) = open(&dir)?;
    let command = source.simulator(&folder.problem()?);
    let outside = outside.unwrap_or(RiskyTrials::usual(&model, runs, command.is_some()).outside);
    let trials = Trials { inside: runs, outside, seed };
    let validated = watch(OnSignal::Quit, |observer| match &source.data[..] {
        [] => folder.validate_aimed(trials, edge, command.as_deref(), observer),
        logs => folder.validate_data(Data::paths(logs, &source.failed), observer),
    })?;
    validated.messages.iter().for_each(tell);
    print(validated.describe(&model))?;
    Ok(validated.validation.passed())
}

pub fn export(Export { dir, language, precision, name, out }: Export) -> Passed {
    let language = match language {
        Language::C => roa_export::Language::C,
        Language::Rust => roa_export::Language::Rust,
    };
    let precision = match precision {
        Precision::Double => roa_export::Precision::Double,
        Precision::Single => roa_export::Precision::Single,
    };
    let settings = roa_export::Settings { language, precision, name };
    let (folder, _) = open(&dir)?;
    let (monitor, paths) =
        watch(OnSignal::Quit, |observer| folder.export(&settings, out.as_deref(), observer))?;
    monitor.notes.iter().for_each(tell);
    paths.iter().try_for_each(|path| print(path.display()))?;
    Ok(monitor.level.is_some())
}
