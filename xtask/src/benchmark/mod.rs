//! `cargo xtask benchmark`: the tables of docs/performance.md.

mod control;
mod flaws;
mod known;
mod learned;
mod peer;
mod rig;
mod rollouts;
mod speed;
mod states;

use anyhow::Result;
use roa_core::{Model, Verification};
use roa_io::{Problem, catalogue};
use std::time::Instant;

/// The arguments of `benchmark`.
#[derive(clap::Args)]
pub struct Benchmark {
    /// One table only.
    #[arg(value_enum)]
    table: Option<Table>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    flaws: flaws::Options,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    /// `roa certify` on known equations.
    Known,
    /// The default `roa learn` on noisy experiments.
    Learned,
    /// The time of each entry point from the crate, the shell and Python.
    Speed,
    /// Batched rollouts.
    Rollouts,
    /// `roa certify` on plants with inputs.
    Control,
    /// The default `roa learn` on logs with the flaws of real rigs.
    Flaws,
    /// The time and memory of `roa learn` on logs of 6 to 32 states.
    States,
}

#[derive(clap::Args)]
struct Selection {
    /// Catalogue names or problem files to run instead of the table's own. For `flaws` and `states`, parts of jobs' names, such as `network/32/40/`.
    #[arg(long, num_args = 1..)]
    only: Vec<String>,
    /// The first seed, and the only one for `flaws`.
    #[arg(long, default_value_t = 100)]
    first_seed: u64,
    /// The number of seeds for each learning protocol.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// Another budget for every learning protocol.
    #[arg(long)]
    budget: Option<usize>,
    /// Also print each seed's measures and equations, or each flawed rig's answer.
    #[arg(long)]
    verbose: bool,
    /// Leave out what needs Python: the rivals of xtask/peers/requirements.txt, and the roa package.
    #[arg(long)]
    no_peers: bool,
    /// The rigs to learn from.
    #[arg(long, value_enum, num_args = 1.., default_value = "none")]
    faults: Vec<rig::Fault>,
}

impl Selection {
    fn problems(&self, usual: &[&str]) -> Result<Vec<(String, Problem)>> {
        let names: Vec<&str> = if self.only.is_empty() {
            usual.to_vec()
        } else {
            self.only.iter().map(String::as_str).collect()
        };
        let load = |name: &str| {
            if name.ends_with(".toml") { Problem::load(name) } else { catalogue::problem(name) }
        };
        names.into_iter().map(|name| Ok((name.to_owned(), load(name)?))).collect()
    }
}

impl Benchmark {
    pub fn run(&self) -> Result<()> {
        let wanted = |table| self.table.is_none_or(|chosen| chosen == table);
        if wanted(Table::Known) {
            known::run(&self.selection)?;
        }
        if wanted(Table::Learned) {
            learned::run(&self.selection)?;
        }
        if wanted(Table::Speed) {
            speed::run(&self.selection)?;
        }
        if wanted(Table::Rollouts) {
            rollouts::run(&self.selection)?;
        }
        if wanted(Table::Control) {
            control::run(&self.selection)?;
        }
        // Problems that are named for every table are no jobs of this one.
        if wanted(Table::Flaws) && (self.table.is_some() || self.selection.only.is_empty()) {
            flaws::run(&self.selection, &self.flaws)?;
        }
        // It takes about an hour, so it runs only when it is named.
        if self.table == Some(Table::States) {
            states::run(&self.selection)?;
        }
        Ok(())
    }
}

/// The result of a job, and its seconds.
fn timed<T>(job: impl FnOnce() -> T) -> (T, f64) {
    let clock = Instant::now();
    (job(), clock.elapsed().as_secs_f64())
}

/// The fewest seconds of a job that is repeated 30 times, or for a second.
fn fastest<T>(job: impl Fn() -> T) -> f64 {
    let clock = Instant::now();
    let rounds = (0..30).take_while(|&round| round == 0 || clock.elapsed().as_secs() < 1);
    rounds.map(|_| timed(&job).1).fold(f64::INFINITY, f64::min)
}

/// How long the second proof takes, or what became of it.
fn time_to_verify(model: &Model) -> String {
    let (verification, seconds) = timed(|| model.verify(&()));
    match verification {
        Verification::Proved { .. } => format!("{seconds:.2} s"),
        Verification::Refuted { .. } => "refuted".to_owned(),
        Verification::Unknown { .. } => "no proof".to_owned(),
    }
}
