//! The user's simulator: a program that reads one request as JSON, and prints the run as CSV.

use crate::process::{self, Ending, Limits};
use crate::{Batch, Executor, Failure, Identity, Problem, Samples};
use roa_logs::{Layout, LogError, Table};
use roa_sim::Experiment;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// The output that any run may have, and the most that a long one may.
const OUTPUT_BYTES: [f64; 2] = [128e6, 2e9];
/// Room for each number of a long run, with columns to spare.
const BYTES_PER_NUMBER: f64 = 100.0;

/// A run this many times as long as was asked for is on another clock.
const LONGEST_OVERRUN: f64 = 20.0;

/// A program that is started without a shell, once for each experiment.
#[derive(Debug, Clone)]
pub struct Command {
    program: OsString,
    arguments: Vec<OsString>,
    layout: Layout,
    /// How many copies run at once: one, unless it is set.
    pub jobs: usize,
    /// The time limit of each: the problem's, unless it is set.
    pub timeout: Option<Duration>,
}

impl Command {
    /// How long after a job is cancelled its programs may still be running.
    pub const STOPS_WITHIN: Duration = process::GRACE.saturating_add(Duration::from_millis(200));

    /// A program that simulates the problem's states.
    pub fn new(problem: &Problem, program: impl Into<OsString>, arguments: &[OsString]) -> Self {
        let layout = problem.layout().clone();
        let (program, arguments) = (program.into(), arguments.to_vec());
        Self { program, arguments, layout, jobs: 1, timeout: problem.timeout() }
    }

    fn answer(&self, experiment: &Experiment, batch: &Batch) -> Option<Result<Samples, Failure>> {
        let Experiment { start, dt, horizon, seed } = experiment;
        let names = self.layout.states.iter().map(|state| state.name.clone());
        let start: serde_json::Map<_, _> = names.zip(start.iter().map(|&x| x.into())).collect();
        let numbers = horizon / dt * (start.len() + 1) as f64;
        let bytes = (BYTES_PER_NUMBER * numbers).clamp(OUTPUT_BYTES[0], OUTPUT_BYTES[1]) as usize;
        let request =
            serde_json::json!({"start": start, "dt": dt, "horizon": horizon, "seed": seed});
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.arguments);
        let limits = Limits { time: self.timeout, bytes, observer: batch.observer };
        let fatal = |cause: String| Some(Err(Failure::Fatal(cause.into())));
        let output = match process::run(command, format!("{request}\n"), &limits) {
            Ok(output) => output,
            Err(error) => {
                let is_here = std::path::Path::new(&self.program).is_file();
                let is_quoted = error.kind() == std::io::ErrorKind::NotFound
                    && self.program.to_string_lossy().contains(' ');
                let hint = match (is_here, is_quoted) {
                    (true, _) => "; put its interpreter, such as python3, before it",
                    (_, true) => {
                        "; if that is a program and its arguments, drop the quotes around them"
                    }
                    _ => "",
                };
                return fatal(format!("cannot run `{}`: {error}{hint}", self.program.display()));
            }
        };
        let explain = |cause: String| {
            let stderr = output.stderr.replace(|c: char| c.is_control() && c != '\n', " ");
            let said = if stderr.is_empty() { "" } else { "\nIts standard error:\n" };
            format!("{cause}\nIts input: {request}{said}{stderr}")
        };
        let failed = |cause| Some(Err(Failure::Failed(explain(cause))));
        match output.ending {
            Ending::Cancelled => None,
            Ending::TimedOut => {
                let seconds = self.timeout.unwrap_or_default().as_secs_f64();
                failed(format!("the simulator was stopped at the time limit of {seconds} s"))
            }
            Ending::TooMuchOutput => {
                fatal(explain(format!("the simulator printed more than {} MB", bytes / 1_000_000)))
            }
            Ending::WantsTerminal => fatal(explain(
                "the simulator stopped to ask at the terminal, where it cannot be answered. Run it once by hand to see the question, and make it unnecessary: ssh needs a key and a known host, and sudo a rule without a password".into(),
            )),
            Ending::Unstoppable(error) => {
                fatal(explain(format!("the simulator cannot be stopped, and is still running: {error}")))
            }
            Ending::Exited(status) if !status.success() => {
                failed(format!("the simulator ended with {status}"))
            }
            Ending::Exited(_) => match self.read(&output.stdout, *horizon + *dt) {
                Ok(samples) => Some(Ok(samples)),
                Err(error) => fatal(explain(error)),
            },
        }
    }

    /// The run in `output`, which was asked to end by `end`.
    fn read(&self, output: &[u8], end: f64) -> Result<Samples, String> {
        let expected = |error: LogError| {
            let names: Vec<&str> = self.layout.states.iter().map(|state| &state.name[..]).collect();
            format!("{error}\nIt should print CSV under the header t,{}", names.join(","))
        };
        let table = Table::parse("the simulator's output", output).map_err(expected)?;
        let samples = Samples::from_table(&table, &self.layout).map_err(expected)?;
        let duration = samples.trajectory.duration();
        if duration > LONGEST_OVERRUN * end {
            return Err(format!(
                "the simulator's times span {duration}, far past the horizon: are they in the unit of `dt`?"
            ));
        }
        Ok(samples)
    }
}

impl Executor for Command {
    fn identity(&self) -> Identity {
        let words = || std::iter::once(&self.program).chain(&self.arguments);
        let shown = words().map(|word| match word.to_string_lossy() {
            word if word.is_empty() || word.contains([' ', '"']) => format!("{word:?}"),
            word => word.into_owned(),
        });
        Identity {
            name: shown.collect::<Vec<_>>().join(" "),
            files: words().map(PathBuf::from).filter(|path| path.is_file()).collect(),
            values: Vec::new(),
        }
    }

    fn run(&self, batch: &Batch<'_>) {
        batch.each(self.jobs, |experiment| self.answer(experiment, batch));
    }
}
