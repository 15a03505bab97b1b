//! The `roa` program: arguments in, progress and exit codes out. The jobs are in `roa-io`.

mod arguments;
mod jobs;
mod questions;
mod signals;
mod terminal;

use arguments::Job;
use clap::{CommandFactory, Parser};
use roa_io::Error;
use std::process::ExitCode;

/// Whether a job that ran to its end found its region, or passed its check.
type Passed = anyhow::Result<bool>;

fn main() -> ExitCode {
    signals::outlive_hangups();
    let code = match run(Job::parse()) {
        Ok(passed) => u8::from(!passed),
        Err(error) => {
            terminal::tell(format_args!("error: {error}"));
            if matches!(error.downcast_ref(), Some(Error::NoRegion(_))) { 1 } else { 2 }
        }
    };
    ExitCode::from(if signals::cancelled() { signals::INTERRUPTED } else { code })
}

fn run(job: Job) -> Passed {
    match job {
        Job::Init(init) => jobs::init(init),
        Job::Learn(learn) => jobs::learn(learn),
        Job::Certify(certify) => jobs::certify(certify),
        Job::Suggest(rig) => jobs::suggest(rig),
        Job::Add { rig, files } => jobs::add(rig, &files),
        Job::Void { dir, runs, undo } => jobs::void(&dir, &runs, undo),
        Job::Verify { dir } => questions::verify(&dir),
        Job::Eval { dir, points, clearing_time } => questions::eval(&dir, &points, clearing_time),
        Job::Predict(predict) => questions::predict(predict),
        Job::Validate(validate) => questions::validate(validate),
        Job::Export(export) => questions::export(export),
        Job::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Job::command(), "roa", &mut script);
            terminal::output(|out| out.write_all(&script)).map(|()| true)
        }
    }
}
