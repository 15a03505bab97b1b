//! The `roa` program: arguments in, progress and exit codes out. The jobs are in `roa-io`.

mod arguments;
mod jobs;
mod questions;
mod signals;
mod terminal;

use arguments::Invocation;
use clap::{CommandFactory, Parser};
use roa_io::Error;
use std::process::ExitCode;

/// Whether a job that ran to its end found its region, or passed its check.
type Passed = anyhow::Result<bool>;

fn main() -> ExitCode {
    signals::outlive_hangups();
    let code = match run(Invocation::parse()) {
        Ok(passed) => u8::from(!passed),
        Err(error) => {
            let remedy = error.downcast_ref().map_or("", remedy);
            terminal::tell(format_args!("error: {error}{remedy}"));
            if matches!(error.downcast_ref(), Some(Error::NoRegion(_))) { 1 } else { 2 }
        }
    };
    ExitCode::from(if signals::cancelled() { signals::INTERRUPTED } else { code })
}

/// The options that overcome an error, as the rest of its message.
fn remedy(error: &Error) -> &'static str {
    match error {
        Error::NothingToSimulate(_) => {
            ". Give logs with --data FILE, or a simulator with -- COMMAND"
        }
        Error::NoProblem(_) | Error::Certified(_) => {
            "; to start on a rig, give the problem with --problem"
        }
        Error::OtherExperiments { can_go_on: false, .. } => {
            ". Choose another folder, or give --fresh to move them to earlier/"
        }
        Error::OtherExperiments { can_go_on: true, .. } => {
            ". Choose another folder, or give --fresh to move them to earlier/, or --same-system to go on with them"
        }
        _ => "",
    }
}

fn run(invocation: Invocation) -> Passed {
    match invocation {
        Invocation::Init(init) => jobs::init(init),
        Invocation::Learn(learn) => jobs::learn(learn),
        Invocation::Certify(certify) => jobs::certify(certify),
        Invocation::Suggest(rig) => jobs::suggest(rig),
        Invocation::Add { rig, files, failed } => jobs::add(rig, &files, &failed),
        Invocation::Void { dir, runs, undo } => jobs::void(&dir, &runs, undo),
        Invocation::Verify { dir } => questions::verify(&dir),
        Invocation::Eval { dir, points, clearing_time } => {
            questions::eval(&dir, &points, clearing_time)
        }
        Invocation::Predict(predict) => questions::predict(predict),
        Invocation::Validate(validate) => questions::validate(validate),
        Invocation::Export(export) => questions::export(export),
        Invocation::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Invocation::command(), "roa", &mut script);
            terminal::output(|out| out.write_all(&script)).map(|()| true)
        }
    }
}
