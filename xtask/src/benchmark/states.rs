//! Many states: the time and memory that `roa learn` takes on logs, and what it gets.

use super::{Selection, timed};
use anyhow::{Context, Result, ensure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use roa_core::{Evidence, Model};
use roa_io::{Folder, Problem};
use roa_math::dot;
use roa_sim::{Experiment, Oracle};
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The systems by name: the rate of each state among so many, and the length of a run.
/// The names of those that declare their speeds as `derivative_of` end in "speeds".
type System = (&'static str, fn(usize, usize) -> String, f64);
const SYSTEMS: [System; 4] = [
    ("cubic", cubic_chain, 15.0),
    ("cubic-speeds", cubic_chain, 15.0),
    ("sine-speeds", sine_chain, 15.0),
    ("network", network, 6.0),
];
const STATES: [usize; 6] = [6, 10, 14, 16, 24, 32];
const RUNS: [usize; 3] = [2, 40, 200];
/// The fields are compared at this many states, drawn as the starts are.
const PROBES: usize = 1000;
/// The peak is read this often. It never falls, so only the last moments can be missed.
const POLL: Duration = Duration::from_millis(20);

/// Masses that springs join to their neighbours, and `spring` to the ground.
fn chain(state: usize, states: usize, spring: &str) -> String {
    if state.is_multiple_of(2) {
        return format!("x{}", state + 1);
    }
    let neighbours = [state.checked_sub(3), Some(state + 1).filter(|&next| next < states)];
    let pulls: String = neighbours.iter().flatten().map(|at| format!(" + 0.4*x{at}")).collect();
    format!("-0.5*x{state} - 0.8*@ - {spring}{pulls}").replace('@', &format!("x{}", state - 1))
}

fn cubic_chain(state: usize, states: usize) -> String {
    chain(state, states, "@ - 0.5*@^3")
}

fn sine_chain(state: usize, states: usize) -> String {
    chain(state, states, "sin(1.5*@)")
}

/// A ring of lags, each driven by the three before it.
fn network(state: usize, states: usize) -> String {
    let [a, b, c] = [1, 2, 3].map(|back| (state + states - back) % states);
    format!("-x{state} + 0.5*x{a} + 0.3*x{state}*x{b} - 0.4*x{c}")
}

pub fn run(selection: &Selection) -> Result<()> {
    let program =
        std::env::current_exe()?.with_file_name(format!("roa{}", std::env::consts::EXE_SUFFIX));
    ensure!(program.exists(), "there is no {}: run `cargo build --release`", program.display());
    println!("| System | States | Runs | Time | Peak memory | Field error | Evidence |");
    println!("|---|---|---|---|---|---|---|");
    for system in SYSTEMS {
        for (states, runs) in STATES.into_iter().flat_map(|states| RUNS.map(|runs| (states, runs)))
        {
            let name = format!("{}/{states}/{runs}/", system.0);
            if selection.only.is_empty() || selection.only.iter().any(|part| name.contains(part)) {
                let cells = job(&program, system, states, runs, selection.first_seed)?;
                println!("| {} | {states} | {runs} | {cells} |", system.0);
            }
        }
    }
    Ok(())
}

/// The last four cells of a row.
fn job(
    program: &Path,
    (name, rate, horizon): System,
    states: usize,
    runs: usize,
    seed: u64,
) -> Result<String> {
    let (mut known, mut given) = (String::new(), String::new());
    for state in 0..states {
        let head = format!("[[state]]\nname = 'x{state}'\nrange = [-2.5, 2.5]\n");
        writeln!(known, "{head}rate = '{}'", rate(state, states))?;
        given += &head;
        if name.ends_with("speeds") && state % 2 == 1 {
            writeln!(given, "derivative_of = 'x{}'", state - 1)?;
        }
    }
    writeln!(known, "[experiments]\nbudget = {runs}\ndt = 0.1\nhorizon = {horizon}\nnoise = 0.01")?;
    let (truth, folder) = (Problem::parse(&known, name)?, tempfile::tempdir()?);
    std::fs::write(folder.path().join("problem.toml"), given)?;
    let rng = &mut StdRng::seed_from_u64(seed);
    write_logs(&truth, runs, horizon, rng, &folder.path().join("logs"))?;

    let mut command = Command::new(program);
    command
        .args(["learn", "problem.toml", "--data", "logs", "--out", "result"])
        .current_dir(&folder);
    let (peak, seconds) = timed(|| peak_memory(command));
    let peak = peak?.map_or(String::new(), |kilobytes| format!("{} MB", kilobytes / 1024));
    let result = Folder::new(folder.path().join("result"));
    let model = result.model().context("roa saved no result")?;
    let error = field_error(&model, &truth, rng)?;
    let summary = result.summary()?;
    let mut evidence = summary["evidence"].as_str().unwrap_or_default().to_owned();
    if model.evidence() == Evidence::None {
        write!(evidence, " ({})", summary["cause"].as_str().unwrap_or_default())?;
    }
    Ok(format!("{seconds:.0} s | {peak} | {:.2}% | {evidence}", 100.0 * error))
}

/// A batch of states from the cube that the runs start in.
fn starts(count: usize, states: usize, rng: &mut StdRng) -> Vec<f64> {
    (0..count * states).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn write_logs(
    truth: &Problem,
    runs: usize,
    horizon: f64,
    rng: &mut StdRng,
    folder: &Path,
) -> Result<()> {
    std::fs::create_dir(folder)?;
    let (rig, space) = (truth.simulator()?, truth.space());
    for run in 0..runs {
        let start = starts(1, space.dimension(), rng);
        let mut text = format!("t,{}", space.names().join(","));
        for (time, state) in
            rig.run(&Experiment { start, dt: 0.1, horizon, seed: rng.random() })?.samples()
        {
            write!(text, "\n{time:.1}")?;
            state.iter().try_for_each(|value| write!(text, ",{value:.5}"))?;
        }
        std::fs::write(folder.join(format!("run-{run}.csv")), text + "\n")?;
    }
    Ok(())
}

/// Runs a command to its end, and returns its peak resident memory in kilobytes, which only Linux tells.
fn peak_memory(mut command: Command) -> Result<Option<u64>> {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let (path, mut peak) = (format!("/proc/{}/status", child.id()), None);
    while child.try_wait()?.is_none() {
        let status = std::fs::read_to_string(&path).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = line.and_then(|line| line.split_whitespace().next()?.parse().ok()).or(peak);
        std::thread::sleep(POLL);
    }
    Ok(peak)
}

/// The root mean square error of the learned rates, as a share of the true ones.
fn field_error(model: &Model, truth: &Problem, rng: &mut StdRng) -> Result<f64> {
    let probes = starts(PROBES, truth.space().dimension(), rng);
    let rates = truth.equations()?.function(truth.space())?.values(&probes);
    let mut errors = model.rates(&probes);
    roa_math::add_scaled(&mut errors, -1.0, &rates);
    Ok((dot(&errors, &errors) / dot(&rates, &rates)).sqrt())
}
