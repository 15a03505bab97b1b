//! A rig run by hand: `suggest`, `add` and `void`.

use crate::bench::{Bench, Ran};

#[test]
fn suggestions_stand_until_runs_answer_them() {
    let bench = Bench::new();
    bench.run("suggest rig").exits(2).says("--problem");
    let first = bench.run("suggest rig --problem unknown.toml").exits(0);
    assert!(first.out.starts_with("x,risk,dt,horizon\n"));
    assert_eq!(bench.run("suggest rig").out, first.out);
    let starts: Vec<f64> = first.rows().iter().map(|row| row[0]).collect();
    for (index, start) in starts.iter().enumerate() {
        bench.log(&format!("runs/{index}.csv"), start * (1.01 + 0.001 * index as f64));
    }
    bench.run("add rig runs/0.csv").exits(0);
    assert_eq!(bench.run("suggest rig").rows().len(), starts.len() - 1);
    bench.write("copy.csv", &bench.read("runs/0.csv").replace(',', ";"));
    bench.run("add rig copy.csv").exits(2).says("the same run as rig/experiments/");
    bench.run("add rig runs").exits(0).says("runs/0.csv: skipped");
    assert_eq!(bench.json("rig/summary.json")["experiments"], starts.len());
    let next = bench.run("suggest rig").exits(0).rows();
    assert!(!next.is_empty() && next.iter().all(|row| !starts.contains(&row[0])));
}

#[test]
fn starts_keep_to_what_the_rig_can_do() {
    let bench = Bench::new();
    let problem = crate::bench::repository().join("examples/rig/problem.toml");
    bench.write("rig/problem.toml", &std::fs::read_to_string(problem).unwrap());
    let rows = bench.run("suggest rig").exits(0).rows();
    assert!(!rows.is_empty() && rows.iter().all(|row| row[0] != 0.0 && row[1] == 0.0));
}

#[test]
fn a_voided_run_leaves_no_trace_in_the_result_and_can_come_back() {
    let bench = Bench::new();
    bench.log("good/a.csv", 0.8);
    bench.log("good/b.csv", -0.8);
    bench.write("botched.csv", "t,x\n0,0.3\n0.1,0.6\n0.2,1\n0.3,1.4\n0.4,1.9\n0.5,2.5\n");
    bench.run("add rig good --problem unknown.toml").exits(0);
    let clean = bench.read("rig/model.json");
    bench.run("add rig botched.csv").exits(0).says("withdrawn");
    let spoiled = bench.read("rig/model.json");
    assert_ne!(spoiled, clean);
    bench.run("void rig botched.csv").exits(0);
    assert_eq!(bench.read("rig/model.json"), clean);
    assert_eq!(
        Vec::from_iter(bench.files("rig/voided").into_values()),
        [bench.read("botched.csv")]
    );
    bench.run("add rig botched.csv").exits(2).says("voided");
    bench.run("void rig 99").exits(2).says("no run in use `99`");
    let number = &bench.json("rig/summary.json")["observed"]["voided"][0]["number"];
    bench.run(&format!("void rig {number} --undo")).exits(0);
    assert_eq!(bench.read("rig/model.json"), spoiled);
    bench.run("learn cubic.toml --out rig").exits(2).says("by hand");
}

#[test]
fn adding_at_once_or_being_killed_loses_no_run() {
    let bench = Bench::new();
    bench.run("suggest rig --problem unknown.toml").exits(0);
    let add = |index: u32| {
        bench.log(&format!("runs/{index}.csv"), 0.07 * f64::from(index) - 0.4);
        bench.start(&format!("add rig runs/{index}.csv"))
    };
    for child in [0, 1, 2].map(add) {
        Ran::of(child).exits(0);
    }
    assert_eq!(bench.files("rig/experiments").len(), 3);
    for index in 3..12 {
        let mut child = add(index);
        std::thread::sleep(std::time::Duration::from_millis(u64::from(index - 2).pow(2)));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    bench.log("runs/last.csv", 0.7);
    bench.run("add rig runs").exits(0);
    let [mut kept, mut given] =
        ["rig/experiments", "runs"].map(|at| Vec::from_iter(bench.files(at).into_values()));
    kept.sort();
    given.sort();
    assert_eq!((kept, &bench.json("rig/summary.json")["experiments"]), (given, &13.into()));
}

#[test]
fn what_a_log_showed_outlives_the_day_that_it_was_added() {
    let bench = Bench::new();
    let log = |name: &str, start, header| {
        bench.log(name, start);
        bench.write(
            name,
            &bench.read(name).replace("t,x", header).replace("\n0.1,", "\n# tap\n0.1,"),
        );
    };
    log("monday.csv", 0.5, "t,x [rad]");
    log("tuesday.csv", 0.6, "t,x [deg]");
    log("friday.csv", 0.7, "t,x");
    bench.run("add rig monday.csv --problem unknown.toml").exits(0).says("monday.csv: skipped");
    bench.run("add rig tuesday.csv").exits(2).says("save them in one unit");
    bench.run("add rig friday.csv").exits(0);
    assert!(bench.json("rig/summary.json")["notes"].to_string().contains("monday.csv: skipped"));
    assert_eq!(bench.json("rig/model.json")["states"][0]["unit"], "rad");
}
