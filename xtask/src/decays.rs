//! `cargo xtask decays`: the default method on measured decays that ring for a long time.

use anyhow::{Context, Result, ensure};
use roa_core::{Evidence, Learner, Observation, Outcome};
use roa_io::Problem;
use roa_io::logs::{LogRun, read_logs};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The share of the widest free swing that a region must reach.
const LEAST_REACH: f64 = 0.85;

/// A decay of one mode. Its problem has ranges about a fifth wider than the log, and no equilibrium.
struct Decay {
    file: &'static str,
    problem: &'static str,
    /// The rows of the first run before it swings freely. The learner is not told.
    driven_rows: usize,
}

const DECAYS: [Decay; 3] = [
    Decay {
        file: "decays/video-pendulum.txt",
        problem: r#"state = [
            { name = "x", column = 2, range = [-0.8, 0.75] },
            { name = "v", derivative_of = "x", range = [-2.4, 2.4] },
        ]"#,
        driven_rows: 0,
    },
    Decay {
        file: "decays/sloshing.mat",
        problem: r#"state = [
            { name = "x", column = 2, range = [-5.6, 5.8] },
            { name = "v", derivative_of = "x", range = [-44, 44] },
        ]"#,
        driven_rows: 0,
    },
    Decay {
        file: "decays/driven-then-free.csv",
        problem: r#"state = [
            { name = "angle", column = "Angle/rad", range = [-1.4, 1.4] },
            { name = "speed", column = "AngVel/rad/s", range = [-13.3, 13.3] },
        ]"#,
        driven_rows: 115,
    },
];

/// One free swing in 30 pieces, from Kaheman et al. (arXiv 2205.06231).
const DOUBLE_PENDULUM: &str = "pendulum/DoublePendulumDataForParameterEstimation.mat";
const DOUBLE_STATES: &str = r#"state = [
    { name = "upper", column = 2, range = [1.75, 4.55] },
    { name = "lower", column = 3, range = [1.0, 5.25] },
    { name = "upper_speed", column = 4, derivative_of = "upper", range = [-13.5, 13.5] },
    { name = "lower_speed", column = 5, derivative_of = "lower", range = [-18.5, 18.5] },
]"#;

/// The arguments of `decays`.
#[derive(clap::Args)]
pub struct Decays {
    /// The folder that holds decays/ and pendulum/.
    folder: PathBuf,
    /// Only the files with one of these in their paths.
    #[arg(long, num_args = 1..)]
    only: Vec<String>,
    /// Also print each answer.
    #[arg(long)]
    verbose: bool,
}

/// What was learned from one file, and the share that it is judged by.
struct Row {
    outcome: Outcome,
    seconds: f64,
    share: f64,
}

impl Decays {
    /// Prints a row for each file, and then fails if any missed its bound.
    pub fn run(&self) -> Result<()> {
        println!("| Data | Measure | Result | Target | Time |\n|---|---|---|---|---|");
        let mut passes = Vec::new();
        for decay in &DECAYS {
            let measure = "Reach, of the widest free swing";
            passes.extend(self.check(decay.file, measure, LEAST_REACH, |path| decay.row(path)));
        }
        let measure = "Samples of the last four pieces held";
        passes.extend(self.check(DOUBLE_PENDULUM, measure, 1.0, double_pendulum));
        ensure!(!passes.is_empty(), "no file has any of {:?} in its path", self.only);
        let misses = passes.iter().filter(|&&passed| !passed).count();
        ensure!(misses == 0, "{misses} of {} missed the target", passes.len());
        Ok(())
    }

    /// Prints the row of a file that is wanted, and says whether its share is at least `least`.
    fn check(
        &self,
        file: &str,
        measure: &str,
        least: f64,
        row: impl Fn(&Path) -> Result<Row>,
    ) -> Option<bool> {
        if !(self.only.is_empty() || self.only.iter().any(|part| file.contains(part))) {
            return None;
        }
        let target = 100.0 * least;
        let Row { outcome, seconds, share } = match row(&self.folder.join(file)) {
            Ok(row) => row,
            Err(error) => {
                println!("| {file} | {measure} | {error:#} | {target}% | |");
                return Some(false);
            }
        };
        let result = match (outcome.model.evidence(), &outcome.findings.cause) {
            (Evidence::None, Some(cause)) => format!("no region: {}", cause.code()),
            _ => format!("{:.1}%", 100.0 * share),
        };
        println!("| {file} | {measure} | {result} | {target}% | {seconds:.1} s |");
        if self.verbose {
            eprintln!("{}\n", roa_report::answer(&outcome));
        }
        Some(share >= least)
    }
}

impl Decay {
    /// On each side of the equilibrium, the region's reach in the first state is taken as a share of
    /// the widest free swing to that side. The lesser share counts.
    fn row(&self, path: &Path) -> Result<Row> {
        let problem = Problem::parse(self.problem, self.file)?;
        let runs = read_logs(&[path], problem.layout())?.runs;
        let (outcome, seconds) = learn(&problem, &runs)?;
        let free = runs.iter().flat_map(|run| run.trajectory.component(0)).skip(self.driven_rows);
        let swing = free.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
            [low.min(value), high.max(value)]
        });
        let rest = outcome.model.equilibrium()[0];
        let share = roa_report::spans(&outcome.model).map_or(0.0, |spans| {
            let [low, high] = [0, 1].map(|side| (spans[0][side] - rest) / (swing[side] - rest));
            low.min(high)
        });
        Ok(Row { outcome, seconds, share })
    }
}

/// Learns from the first 26 pieces, and counts the samples of the last four that the region holds.
fn double_pendulum(path: &Path) -> Result<Row> {
    let read = |part: &str, count: usize| {
        let text = format!("{DOUBLE_STATES}\n[data]\nvariables = ['Time_{part}', 'Y_{part}']");
        let problem = Problem::parse(&text, DOUBLE_PENDULUM)?;
        let runs = read_logs(&[path], problem.layout())?.runs;
        ensure!(runs.len() == count, "Y_{part} has {} pieces, not {count}", runs.len());
        ensure!(runs.iter().all(|run| run.absent.is_empty()), "Y_{part} lacks a speed");
        Ok((problem, runs))
    };
    let ((problem, first), (_, last)) = (read("id", 26)?, read("vad", 4)?);
    let (outcome, seconds) = learn(&problem, &first)?;
    let held: Vec<bool> =
        last.iter().flat_map(|run| outcome.model.contains(run.trajectory.states())).collect();
    let share = held.iter().filter(|&&held| held).count() as f64 / held.len() as f64;
    Ok(Row { outcome, seconds, share })
}

/// The result of the default method, and its seconds.
fn learn(problem: &Problem, runs: &[LogRun]) -> Result<(Outcome, f64)> {
    let clock = Instant::now();
    let mut learner = Learner::new(problem.space(), problem.learn_settings())?;
    for LogRun { name, trajectory, absent, .. } in runs.iter().cloned() {
        let log = Observation { absent, ..Observation::log(name, trajectory) };
        learner.tell(log).context("a log does not fit the states")?;
    }
    Ok((learner.conclude(&()), clock.elapsed().as_secs_f64()))
}
