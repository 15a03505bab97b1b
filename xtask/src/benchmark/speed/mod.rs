//! The time of each entry point through each interface, at small, usual and ten times the usual size.
//!
//! The systems are chains of springs, which no default was tuned on.

mod table;

use super::{Selection, fastest, timed};
use anyhow::Result;
use roa_core::{LearnSettings, Learner, Model, Observation, Outcome, Protocol, certify};
use roa_io::Problem;
use roa_report::Provenance;
use roa_sim::{Experiment, Oracle, Trajectory};
use std::fs::File;
use std::io::{BufWriter, Write};
use table::{Row, Table};

pub fn run(selection: &Selection) -> Result<()> {
    let table = Table::new(!selection.no_peers)?;
    for states in [1, 3, 30] {
        proving(&table, states)?;
    }
    let planar = chain(&table, 2)?;
    experiments(&table, &planar, 7)?;
    let model = experiments(&table, &planar, 70)?.model;
    experiments(&table, &planar, 700)?;
    for (runs, rows) in
        [(10, 200), (100, 200), (1000, 200), (1, 100_000), (1, 1_000_000), (1, 10_000_000)]
    {
        logs(&table, &planar, runs, rows)?;
    }
    for count in [1, 100_000, 1_000_000] {
        questions(&table, &model, count)?;
    }
    for rows in [100, 10_000, 100_000] {
        prediction(&table, &model, rows)?;
    }
    for runs in [10, 100, 1000] {
        validation(&table, &planar, &model, runs)?;
    }
    threads(&chain(&table, 4)?)
}

/// A chain of softening springs, with a first-order lag at its end if the number of states is odd.
/// It is also written to `chain-N.toml`.
fn chain(table: &Table, states: usize) -> Result<Problem> {
    let state = |i: usize| {
        let pull = if i >= 2 { format!(" + 0.3*x{}", (i - 2) / 2 * 2) } else { String::new() };
        let rate = match (i % 2, i + 1 < states) {
            (0, true) => format!("x{}", i + 1),
            (0, false) => format!("-x{i} + 0.4*x{i}^3{pull}"),
            _ => format!("-0.7*x{i} - x{0} + 0.3*x{0}^2 + 0.1*x{0}^3{pull}", i - 1),
        };
        format!("[[state]]\nname = 'x{i}'\nrange = [-2.5, 2.5]\nrate = '{rate}'\n")
    };
    let text: String = (0..states).map(state).collect();
    let path = table.path(&format!("chain-{states}.toml"));
    std::fs::write(
        &path,
        text + "[experiments]\nbudget = 70\ndt = 0.1\nhorizon = 20\nnoise = 0.02\n",
    )?;
    Ok(Problem::load(path)?)
}

fn prove(problem: &Problem) -> Result<Outcome> {
    Ok(certify(problem.space(), problem.equations()?, &problem.certify_settings(), &())?)
}

fn proving(table: &Table, states: usize) -> Result<()> {
    let problem = chain(table, states)?;
    let (outcome, seconds) = timed(|| prove(&problem));
    let (outcome, size) = (outcome?, &format!("States: {states}"));
    table.print(Row {
        job: "`certify`",
        size,
        library: Some(seconds),
        shell: &format!("certify chain-{states}.toml --out proved-{states}"),
        python: ["", &format!("roa.certify('chain-{states}.toml', progress=False)")],
        repeats: false,
    })?;
    let (model, load) = (&outcome.model, &format!("model = roa.load('proved-{states}')"));
    let row = |job, seconds, shell: &str, python| {
        table.print(Row {
            job,
            size,
            library: Some(seconds),
            shell,
            python: [load, python],
            repeats: true,
        })
    };
    row(
        "`verify`",
        fastest(|| model.verify(&())),
        &format!("verify proved-{states}"),
        "model.verify()",
    )?;
    let monitor = fastest(|| roa_export::monitor(model, &Default::default()));
    row("`export`", monitor, &format!("export proved-{states}"), "model.export('monitor')")?;
    row("The report", fastest(|| roa_report::render(&outcome, &Provenance::default())), "", "")?;
    row("`plot`", fastest(|| roa_report::region_figure(model, &[], [0, 1])), "", "model.plot()")
}

fn experiments(table: &Table, problem: &Problem, budget: usize) -> Result<Outcome> {
    let settings = problem.learn_settings();
    let protocol = settings.protocol.map(|protocol| Protocol { budget, ..protocol });
    let mut learner = Learner::new(problem.space(), LearnSettings { protocol, ..settings })?;
    let rig = problem.simulator()?;
    let (outcome, seconds) = timed(|| learner.run(&rig, &()));
    table.print(Row {
        job: "`learn` by experiment",
        size: &format!("Budget of {budget}"),
        library: Some(seconds),
        shell: &format!("learn chain-2.toml --out learned-{budget} --budget {budget}"),
        python: ["", &format!("roa.learn('chain-2.toml', budget={budget}, progress=False)")],
        repeats: false,
    })?;
    Ok(outcome?)
}

/// The shell reads a CSV file, where the others are given arrays.
fn logs(table: &Table, problem: &Problem, runs: usize, rows: usize) -> Result<()> {
    let rig = problem.simulator()?;
    let measure = |run: usize, rows: usize| {
        let start = vec![1.2 * (run as f64).cos(), 0.8 * (run as f64).sin()];
        rig.run(&Experiment { start, dt: 20.0 / rows as f64, horizon: 20.0, seed: run as u64 })
    };
    let measured: Vec<Trajectory> =
        (0..runs).map(|run| measure(run, rows)).collect::<Result<_, _>>()?;
    write_log(table, "log.csv", &measured)?;
    write_log(table, "more.csv", &[measure(runs, 200)?])?;

    let mut learner = Learner::new(problem.space(), LearnSettings::default())?;
    for (run, samples) in measured.into_iter().enumerate() {
        learner.tell(Observation::log(format!("run {run}"), samples))?;
    }
    let (size, out) = (&format!("{runs} × {rows} rows"), format!("logged-{runs}-{rows}"));
    table.print(Row {
        job: "`learn` from logs",
        size,
        library: Some(timed(|| learner.conclude(&())).1),
        shell: &format!("learn chain-2.toml --out {out} --data log.csv"),
        python: [
            "rows = np.loadtxt('log.csv', delimiter=',', skiprows=1)",
            "roa.learn('chain-2.toml', data=rows, progress=False)",
        ],
        repeats: false,
    })?;
    let shell = |job, shell: &str| table.print(Row { job, size, shell, ..Row::default() });
    shell("`init`", "init log.csv --out -")?;
    if runs > 1 {
        shell("`suggest`", &format!("suggest {out}"))?;
        shell("`add`", &format!("add {out} more.csv"))?;
        shell("`void`", &format!("void {out} more.csv"))?;
    }
    Ok(())
}

fn write_log(table: &Table, name: &str, runs: &[Trajectory]) -> Result<()> {
    let mut file = BufWriter::new(File::create(table.path(name))?);
    writeln!(file, "t,x0,x1")?;
    for (time, state) in runs.iter().flat_map(Trajectory::samples) {
        writeln!(file, "{time:.7},{:.6},{:.6}", state[0], state[1])?;
    }
    Ok(file.flush()?)
}

/// The shell's `eval` answers all three questions at once, from CSV to CSV.
fn questions(table: &Table, model: &Model, count: usize) -> Result<()> {
    let points = model.domain().quasi_random(count, 0);
    let text: String =
        points.chunks(2).map(|point| format!("{:.6},{:.6}\n", point[0], point[1])).collect();
    std::fs::write(table.path("points.csv"), format!("x0,x1\n{text}"))?;
    let setup =
        "model = roa.load('learned-70'); x = np.loadtxt('points.csv', delimiter=',', skiprows=1)";
    let size = &format!("Points: {count}");
    let row = |job, seconds, shell, python| {
        table.print(Row {
            job,
            size,
            library: Some(seconds),
            shell,
            python: [setup, python],
            repeats: true,
        })
    };
    row(
        "`contains`, `eval`",
        fastest(|| model.contains(&points)),
        "eval learned-70 points.csv",
        "model.contains(x)",
    )?;
    row("`V`", fastest(|| model.values(&points)), "", "model.V(x)")?;
    row("`field`", fastest(|| model.rates(&points)), "", "model.field(x)")
}

fn prediction(table: &Table, model: &Model, rows: usize) -> Result<()> {
    let dt = 10.0 / rows as f64;
    table.print(Row {
        job: "`predict`",
        size: &format!("{rows} rows"),
        library: Some(fastest(|| model.predict(&[1.0, 0.5], dt, 10.0))),
        shell: &format!("predict learned-70 --from 1,0.5 --dt {dt} --horizon 10"),
        python: ["model = roa.load('learned-70')", &format!("model.predict([1, 0.5], {dt}, 10)")],
        repeats: true,
    })
}

fn validation(table: &Table, problem: &Problem, model: &Model, runs: usize) -> Result<()> {
    let rig = problem.simulator()?;
    let (validation, seconds) = timed(|| {
        let trials = model.trials(&problem.learn_settings(), runs, 0);
        let observe = |trial| Ok(Observation::log(String::new(), rig.run(trial)?));
        let observations: Vec<Observation> = trials.iter().map(observe).collect::<Result<_>>()?;
        anyhow::Ok(model.validate(&observations, &())?)
    });
    validation?;
    // Each has a seed of its own, since a folder would reuse the runs of an earlier one.
    table.print(Row {
        job: "`validate`",
        size: &format!("{runs} runs"),
        library: Some(seconds),
        shell: &format!("validate learned-70 --runs {runs} --outside 0 --seed {runs}"),
        python: [
            "model = roa.load('learned-70')",
            &format!("model.validate(runs={runs}, seed={}, progress=False)", runs + 1),
        ],
        repeats: false,
    })
}

fn threads(problem: &Problem) -> Result<()> {
    let mut times = Vec::new();
    for threads in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let (outcome, whole) = pool.install(|| timed(|| prove(problem)));
        let model = outcome?.model;
        times.push([whole, pool.install(|| fastest(|| model.verify(&())))]);
    }
    let [whole, proof] = [0, 1].map(|job| times[0][job] / times[1][job]);
    println!(
        "\nWith 4 states, two threads are {whole:.2} times as fast as one for `certify`, and {proof:.2} for `verify`."
    );
    Ok(())
}
