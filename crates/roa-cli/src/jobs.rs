//! The commands that make or change a result.

use crate::Passed;
use crate::arguments::{Certify, Init, Learn, Method, Rig, Source, Target};
use crate::signals::OnSignal;
use crate::terminal::{output, print, tell, watch};
use roa_core::{CertifySettings, Evidence, Observer};
use roa_io::{Command, Error, Executor, Finished, Folder, Problem, Reuse, catalogue, logs};
use std::path::{Path, PathBuf};

pub fn init(Init { files, example, list, out }: Init) -> Passed {
    if list {
        return print(catalogue::names().join("\n")).map(|()| true);
    }
    let to_output = out.as_os_str() == "-";
    let (text, next) = match example {
        Some(name) => (catalogue::problem(&name)?.text().to_owned(), "roa certify"),
        None => {
            let survey = logs::survey(&files)?;
            if to_output {
                tell(&survey)
            } else {
                print(&survey)?
            }
            (survey.problem_file()?, "roa learn")
        }
    };
    if to_output {
        return output(|out| out.write_all(text.as_bytes())).map(|()| true);
    }
    roa_io::create_file(&out, &text)?;
    let (out, data) = (out.display(), if files.is_empty() { "" } else { " --data FILE..." });
    tell(format_args!("Wrote {out}. Read it, and then run: {next} {out} --out out{data}"));
    Ok(true)
}

pub fn learn(Learn { target, same_system, method, budget, risk, source }: Learn) -> Passed {
    let problem = Problem::load(&target.problem)?;
    let mut settings = problem.learn_settings();
    settings.seed = target.seed;
    settings.risk = risk.unwrap_or(settings.risk);
    if let Some((protocol, budget)) = settings.protocol.as_mut().zip(budget) {
        protocol.budget = budget;
    }
    settings.method = match method {
        Method::Cautious => roa_core::Method::Cautious,
        Method::Paper => roa_core::Method::PAPER,
    };
    let folder =
        if same_system { target.folder().with_reuse(Reuse::SameSystem) } else { target.folder() };
    let command = source.simulator(&problem);
    show(&folder, |observer| match &source.data[..] {
        [] => folder.learn(&problem, &settings, command.as_deref(), observer),
        paths => {
            let data = logs::Data::paths(paths, &source.failed);
            folder.learn_from_data(&problem, &settings, data, observer)
        }
    })
}

pub fn certify(Certify { target, sampled, time_limit }: Certify) -> Passed {
    let (problem, folder) = (Problem::load(&target.problem)?, target.folder());
    let settings = CertifySettings { seed: target.seed, sampled, ..problem.certify_settings() };
    show(&folder, |observer| folder.certify(&problem, &settings, time_limit, observer))
}

pub fn suggest(Rig { dir, problem }: Rig) -> Passed {
    let problem = problem.map(Problem::load).transpose()?;
    let suggestions =
        watch(OnSignal::Quit, |observer| Folder::new(dir).suggest(problem.as_ref(), observer))?;
    suggestions.messages.iter().for_each(tell);
    if suggestions.proposals.iter().any(|proposal| proposal.risk.is_none()) {
        tell("A risk of NaN is unknown: the runs so far cannot judge that start.");
    }
    output(|out| suggestions.write(out)).map(|()| true)
}

/// Adding and voiding have done their job whether or not there is a region yet.
pub fn add(Rig { dir, problem }: Rig, files: &[PathBuf], failed: &[PathBuf]) -> Passed {
    let (problem, folder) = (problem.map(Problem::load).transpose()?, Folder::new(dir));
    let data = logs::Data::paths(files, failed);
    show(&folder, |observer| folder.add_data(problem.as_ref(), data, observer)).map(|_| true)
}

pub fn void(dir: &Path, runs: &[String], undo: bool) -> Passed {
    let folder = Folder::new(dir);
    show(&folder, |observer| folder.void(runs, undo, observer)).map(|_| true)
}

/// Runs a job that saves a result in `folder`, and shows that.
fn show(folder: &Folder, job: impl FnOnce(&dyn Observer) -> Result<Finished, Error>) -> Passed {
    let Finished { outcome, messages, .. } = watch(OnSignal::Finish, job)?;
    messages.iter().chain(&outcome.findings.notes).for_each(tell);
    print(roa_report::answer(&outcome))?;
    print(format_args!("Report: {}", folder.report_path().display()))?;
    Ok(outcome.model.evidence() != Evidence::None)
}

impl Target {
    fn folder(&self) -> Folder {
        Folder::new(&self.out).with_reuse(if self.fresh { Reuse::Fresh } else { Reuse::Check })
    }
}

impl Source {
    /// The user's simulator, if one was given.
    pub fn simulator(&self, problem: &Problem) -> Option<Box<dyn Executor>> {
        let (program, arguments) = self.command.split_first()?;
        let mut command = Command::new(problem, program, arguments);
        (command.jobs, command.timeout) = (self.jobs.into(), self.timeout.or(command.timeout));
        Some(Box::new(command))
    }
}
