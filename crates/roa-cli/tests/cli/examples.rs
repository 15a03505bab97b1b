//! The files under `examples/`, run as their guides run them.

use crate::bench::{Bench, python, repository};
use std::process::{Command, Stdio};

/// A bench with one example's files.
fn example(name: &str) -> Bench {
    let bench = Bench::new();
    for file in repository().join("examples").join(name).read_dir().unwrap().flatten() {
        if file.path().is_file() {
            std::fs::copy(file.path(), bench.path("").join(file.file_name())).unwrap();
        }
    }
    bench
}

/// What Python prints, given `calls` as its input.
fn script(bench: &Bench, arguments: &str) -> String {
    let mut command = Command::new(python());
    command.args(arguments.split(' ')).current_dir(bench.path("")).stderr(Stdio::inherit());
    let output = command.stdin(std::fs::File::open(bench.path("calls")).unwrap()).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// Checks the learned rates at a state against the true ones.
fn assert_rates(bench: &Bench, point: &str, expected: [f64; 2], tolerance: f64) {
    bench.write("point.csv", point);
    let row = &bench.run("eval out point.csv").exits(0).rows()[0];
    assert_eq!(row[3], 1.0, "{row:?}");
    assert!((row[4] - expected[0]).hypot(row[5] - expected[1]) < tolerance, "{row:?}");
}

#[test]
fn the_python_simulator_teaches_its_dynamics() {
    let bench = example("simulator");
    bench
        .run(&format!(
            "learn problem.toml --out out --budget 16 --jobs 2 -- {} simulator.py",
            python()
        ))
        .exits(0);
    assert_rates(&bench, "x,y\n0.2,0.2\n", [-0.2, 0.008], 0.03);
}

#[test]
#[ignore = "needs fmpy and pythonfmu"]
fn an_fmu_teaches_its_dynamics() {
    let bench = example("fmu");
    script(&bench, "-m pythonfmu build -f pendulum.py");
    bench
        .run(&format!(
            "learn problem.toml --out out --jobs 2 -- {} simulator.py Pendulum.fmu",
            python()
        ))
        .exits(0);
    assert_rates(&bench, "angle,speed\n0.05,0.05\n", [0.05, -0.08], 0.005);
}

#[test]
fn the_rig_is_learned_from_its_angle_alone() {
    let bench = example("rig");
    for _ in 0..2 {
        bench.write("calls", &bench.run("suggest out --problem problem.toml").exits(0).out);
        script(&bench, "rig.py runs");
        bench.run("add out runs").exits(0);
    }
    assert_rates(&bench, "angle,speed\n0.1,0.1\n", [0.1, -1.1], 0.05);
}

#[test]
fn the_generators_clearing_time_is_just_under_that_of_bisection() {
    let bench = example("generator");
    bench.run("certify problem.toml --out out").exits(0);
    bench.write("fault.csv", &script(&bench, "fault.py"));
    let bound: f64 =
        bench.run("eval out fault.csv --clearing-time").exits(0).out.trim().parse().unwrap();
    let critical: f64 = script(&bench, "fault.py bisect").trim().parse().unwrap();
    assert!(0.9 * critical < bound && bound <= critical, "{bound} against {critical}");
}

#[test]
fn init_writes_an_example_from_the_program_itself() {
    let bench = Bench::new();
    bench.run("init --example cubic").exits(0);
    let shipped = std::fs::read_to_string(repository().join("examples/problems/cubic.toml"));
    assert_eq!(bench.read("problem.toml"), shipped.unwrap());
    assert!(bench.run("init --list").out.contains("van-der-pol\n"));
    bench.run("init --example vanderpol --out -").exits(2).says("did you mean `van-der-pol`");
}
