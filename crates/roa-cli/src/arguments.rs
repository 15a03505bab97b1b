//! The command line, and its help.

use clap::{Args, Parser, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Finds the states from which a system returns to its equilibrium, from equations or from runs.
#[derive(Parser)]
#[command(
    name = "roa",
    version,
    after_help = "\
Examples:
  roa init --example van-der-pol            write problem.toml
  roa certify problem.toml --out proved     prove a region for its equations
  roa learn problem.toml --out learned      learn one from noisy experiments
  roa eval learned points.csv               ask which states are inside

Exit codes: 0 done, 1 no region or a failed check, 2 bad input, 130 interrupted."
)]
pub enum Invocation {
    /// Write a problem file, from logs or from an example
    #[command(after_help = "\
Examples:
  roa init logs/
  roa init --example van-der-pol --out van-der-pol.toml
  roa init --list")]
    Init(Init),

    /// Learn the dynamics and a region, from experiments or logs
    #[command(after_help = "\
Running it again resumes: no experiment in DIR is repeated.

Examples:
  roa learn problem.toml --out out                   on the built-in noisy simulator
  roa learn problem.toml --out out --data logs/      on logs, with no new experiments
  roa learn problem.toml --out out --data logs/ --failed logs/run-7.csv
  roa learn problem.toml --out out --jobs 4 --timeout 60 -- python3 simulator.py")]
    Learn(Learn),

    /// Find and prove a region for the problem's equations
    #[command(after_help = "\
Examples:
  roa certify problem.toml --out out
  roa certify problem.toml --out out --sampled --time-limit 60")]
    Certify(Certify),

    /// Prove a stored claim again, from model.json alone
    #[command(
        after_help = "Exits with 1 unless the claim is proved.\n\nExample:\n  roa verify out"
    )]
    Verify {
        /// The result folder, or its model.json
        dir: PathBuf,
    },

    /// Print V, whether it is inside, and the rates, for each of some states
    #[command(after_help = "\
Examples:
  roa eval out points.csv
  roa eval out fault-on.csv --clearing-time")]
    Eval {
        /// The result folder
        dir: PathBuf,
        /// A table with a column for each state, or - for standard input
        points: PathBuf,
        /// Print only the time of the last row before the first that is outside the region
        #[arg(long)]
        clearing_time: bool,
    },

    /// Print the model's trajectory from a start
    #[command(after_help = "Example:\n  roa predict out --from -1,0.5 --dt 0.01 --horizon 5")]
    Predict(Predict),

    /// Print the next starts to try on a rig, with the risk of each
    #[command(after_help = "\
The suggestions stay the same until runs are added or voided.

Examples:
  roa suggest rig --problem problem.toml    the first time
  roa suggest rig")]
    Suggest(Rig),

    /// Add runs to a folder, and learn again
    #[command(
        after_help = "Examples:\n  roa add rig monday-1.csv monday-2.csv\n  roa add rig --failed monday-3.csv"
    )]
    Add {
        #[command(flatten)]
        rig: Rig,
        /// Logs, or folders of them
        #[arg(required_unless_present = "failed", value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Logs of runs that did not return, whatever their samples show. They may be in DIR already
        #[arg(long, num_args = 1.., value_name = "FILE")]
        failed: Vec<PathBuf>,
    },

    /// Take botched runs out of the result, without deleting them
    #[command(
        after_help = "Examples:\n  roa void rig 7\n  roa void rig monday-2.csv\n  roa void rig 7 --undo"
    )]
    Void {
        /// The result folder
        dir: PathBuf,
        /// A run's number, or the file that it was added from
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
        /// Put voided runs back
        #[arg(long)]
        undo: bool,
    },

    /// Test the region on fresh runs or held-out logs
    #[command(after_help = "\
Exits with 1 if a run from the region was lost, or none returned.

Examples:
  roa validate out --runs 300
  roa validate out --data held-out/
  roa validate out --jobs 4 -- python3 simulator.py")]
    Validate(Validate),

    /// Write a safety monitor in C99 or no_std Rust, with test vectors
    #[command(after_help = "\
Examples:
  roa export out
  roa export out --language rust --precision single --name guard --out firmware/src")]
    Export(Export),

    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(roa completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("from").required(true))]
pub struct Init {
    /// Logs, or folders of them
    #[arg(group = "from", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A problem that ships with roa
    #[arg(long, group = "from", value_name = "NAME")]
    pub example: Option<String>,
    /// Print the examples' names
    #[arg(long, group = "from")]
    pub list: bool,
    /// The file to write, which must not exist, or - for standard output
    #[arg(long, short, default_value = "problem.toml", value_name = "FILE")]
    pub out: PathBuf,
}

/// What `learn` and `certify` share.
#[derive(Args)]
pub struct Target {
    /// The problem file
    pub problem: PathBuf,
    /// The result folder
    #[arg(long, short, value_name = "DIR")]
    pub out: PathBuf,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Move what DIR holds to DIR/earlier/, and start again
    #[arg(long)]
    pub fresh: bool,
}

#[derive(Args)]
pub struct Learn {
    #[command(flatten)]
    pub target: Target,
    /// Go on with DIR's experiments although the command, seed or problem has changed
    #[arg(long, conflicts_with_all = ["fresh", "data"])]
    pub same_system: bool,
    /// The method
    #[arg(long, value_enum, default_value_t)]
    pub method: Method,
    /// The most experiments, in place of the problem's
    #[arg(long, value_name = "N", conflicts_with = "data")]
    pub budget: Option<usize>,
    /// The accepted chance of losing a run, in place of the problem's; more is faster
    #[arg(long, value_name = "CHANCE", conflicts_with = "data")]
    pub risk: Option<f64>,
    #[command(flatten)]
    pub source: Source,
}

/// Where runs come from, if not from the built-in simulator.
#[derive(Args)]
pub struct Source {
    /// Logs, or folders of them, in place of experiments
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with = "command")]
    pub data: Vec<PathBuf>,
    /// Logs of runs that did not return, whatever their samples show. They need not be under --data
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "data", conflicts_with = "command")]
    pub failed: Vec<PathBuf>,
    /// How many copies of COMMAND run at once
    #[arg(long, short, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: u16,
    /// The time limit of each run of COMMAND, in place of the problem's
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Your simulator: it reads one request as JSON, and prints the run as CSV
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Method {
    /// Few and safe experiments, and a proof for the learned dynamics
    #[default]
    Cautious,
    /// The method as published, whose region is an estimate
    Paper,
}

#[derive(Args)]
pub struct Certify {
    #[command(flatten)]
    pub target: Target,
    /// Take the largest region that sampling supports, even where a smaller one can be proved
    #[arg(long)]
    pub sampled: bool,
    /// Stop after this long, with the best region so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
}

#[derive(Args)]
pub struct Predict {
    /// The result folder
    pub dir: PathBuf,
    /// The start: a value for each state, with commas between
    #[arg(long, required = true, allow_hyphen_values = true, value_delimiter = ',', value_name = "X,Y,...", value_parser = number)]
    pub from: Vec<f64>,
    /// The time between rows. It has no bearing on accuracy [default: the problem's, or one that suits the model]
    #[arg(long, allow_negative_numbers = true)]
    pub dt: Option<f64>,
    /// The last time [default: the problem's, or long enough to settle]
    #[arg(long, allow_negative_numbers = true)]
    pub horizon: Option<f64>,
}

#[derive(Args)]
pub struct Rig {
    /// The result folder
    pub dir: PathBuf,
    /// The problem file, to start a new folder
    #[arg(long, value_name = "FILE")]
    pub problem: Option<PathBuf>,
}

#[derive(Args)]
pub struct Validate {
    /// The result folder
    pub dir: PathBuf,
    /// The fresh runs from inside the region
    #[arg(long, default_value_t = 100, value_name = "N", conflicts_with = "data")]
    pub runs: usize,
    /// The fresh runs from outside it [default: half as many on the built-in simulator, none on COMMAND]
    #[arg(long, value_name = "N", conflicts_with = "data")]
    pub outside: Option<usize>,
    /// Further runs, aimed at the weakest places of its edge [default: a few dozen on the built-in simulator, none on COMMAND]
    #[arg(long, value_name = "N", conflicts_with = "data")]
    pub edge: Option<usize>,
    /// The seed of the starts and their noise
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Export {
    /// The result folder
    pub dir: PathBuf,
    /// The language
    #[arg(long, value_enum, default_value = "c", ignore_case = true)]
    pub language: Language,
    /// The floating-point type
    #[arg(long, value_enum, default_value = "double")]
    pub precision: Precision,
    /// The stem of the files' names, and the prefix of the C functions
    #[arg(long, default_value = "roa_monitor")]
    pub name: String,
    /// The folder to write to [default: DIR/monitor]
    #[arg(long, short, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    C,
    Rust,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Precision {
    Double,
    Single,
}

fn number(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or("it must be a finite number")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = number(text).ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a positive number of seconds")
}

#[cfg(test)]
mod tests {
    use super::Invocation;
    use clap::{CommandFactory, Parser};

    #[test]
    fn every_example_in_the_help_parses() {
        let program = Invocation::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().unwrap().to_string();
            // Two spaces set an example apart from its explanation.
            let lines = help.lines().filter_map(|line| line.strip_prefix("  ")?.split("  ").next());
            let examples: Vec<&str> = lines.collect();
            assert!(!examples.is_empty(), "{help}");
            for example in examples {
                let words = example.trim_start_matches("source <(").trim_end_matches(')');
                assert!(Invocation::try_parse_from(words.split(' ')).is_ok(), "{example}");
            }
        }
    }
}
