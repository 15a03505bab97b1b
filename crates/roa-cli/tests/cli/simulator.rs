//! The user's simulator: resuming it, and every way that it can misbehave.

use crate::bench::{Bench, wait_until};
#[cfg(unix)]
use crate::bench::{Ran, signal};
use std::collections::BTreeSet;

const LEARN: &str = "learn unknown.toml --out out";

#[test]
fn a_larger_budget_repeats_no_experiment() {
    let bench = Bench::new();
    bench.run(&format!("{LEARN} --budget 4 SIM")).finishes();
    let first = bench.files("out/experiments");
    assert_eq!((first.len(), bench.calls().len()), (4, 4));
    bench.write("unknown.toml", &bench.read("unknown.toml").replace("budget = 10", "budget = 7"));
    bench.run(&format!("{LEARN} SIM")).finishes();
    assert_eq!((bench.calls().iter().collect::<BTreeSet<_>>().len(), bench.calls().len()), (7, 7));
    assert_eq!(
        bench.files("out/experiments").into_iter().take(4).collect::<Vec<_>>(),
        Vec::from_iter(first)
    );
}

#[test]
fn another_simulator_or_seed_is_refused_unless_the_user_decides() {
    let bench = Bench::new();
    bench.run(&format!("{LEARN} --budget 3 SIM")).finishes();
    let (runs, model) = (bench.files("out/experiments"), bench.read("out/model.json"));
    bench.run(&format!("{LEARN} --seed 1 SIM")).exits(2).says("with seed 0");
    bench.run(&format!("{LEARN} SIM other")).exits(2).says("--same-system");
    bench.run("learn cubic.toml --out out").exits(2).says("--fresh");
    bench.run("certify cubic.toml --out out").exits(2);
    bench.write("simulator.py", &(bench.read("simulator.py") + "# edited\n"));
    bench.run(&format!("{LEARN} SIM")).exits(2).says("before simulator.py changed");
    assert_eq!((&bench.files("out/experiments"), bench.read("out/model.json")), (&runs, model));
    bench.run(&format!("{LEARN} --budget 4 --same-system SIM")).finishes();
    assert_eq!(bench.calls().len(), 4);
    bench.run(&format!("{LEARN} --budget 2 --fresh SIM")).finishes();
    assert_eq!(bench.files("out/earlier/1/experiments").len(), 4);
}

#[test]
fn a_job_killed_in_mid_stage_resumes_to_the_result_it_would_have_had() {
    let bench = Bench::new();
    let mut child = bench.start(&format!("FAULT=hang AFTER=2 {LEARN} SIM"));
    bench.wait_for("helper.pid");
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| bench.helper_is_gone());
    assert_eq!(bench.files("out/experiments").len(), 2);
    bench.run(&format!("{LEARN} SIM")).finishes();
    assert_eq!(bench.calls().len(), bench.files("out/experiments").len() + 1);
    bench.run("learn unknown.toml --out whole SIM").finishes();
    assert_eq!(bench.read("out/model.json"), bench.read("whole/model.json"));
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_the_simulator_and_keeps_the_result_so_far() {
    let bench = Bench::new();
    let child = bench.start(&format!("FAULT=hang AFTER=9 {LEARN} SIM"));
    bench.wait_for("helper.pid");
    assert!(signal("INT", &child.id().to_string()));
    Ran::of(child).exits(130);
    wait_until(|| bench.helper_is_gone());
    let summary = bench.json("out/summary.json");
    assert_eq!((&summary["experiments"], &summary["failed_experiments"]), (&9.into(), &0.into()));
    assert_eq!(
        (&summary["stop"], &summary["evidence"]),
        (&"cancelled".into(), &"proved-for-model".into())
    );
}

#[test]
fn a_run_that_hangs_is_killed_with_its_helpers_and_counts_against_the_budget() {
    let bench = Bench::new();
    bench.run(&format!("FAULT=hang AFTER=2 TIMES=1 {LEARN} --budget 5 --timeout 2 SIM")).finishes();
    wait_until(|| bench.helper_is_gone());
    assert!(bench.read("out/failed/0003.txt").contains("time limit of 2 s"));
    assert_eq!((bench.calls().len(), bench.files("out/experiments").len()), (5, 4));
    assert_eq!(bench.json("out/summary.json")["observed"]["runs"][2]["verdict"], "failed");
}

#[test]
fn a_simulator_that_keeps_failing_ends_the_job_with_its_own_words() {
    let bench = Bench::new();
    bench.run(&format!("FAULT=crash {LEARN} SIM")).exits(2).says("licence server down");
    assert_eq!(bench.calls().len(), 3);
    bench
        .run(&format!("FAULT=crash AFTER=6 {LEARN} --budget 30 SIM"))
        .exits(2)
        .says("8 experiments in a row");
    assert_eq!(bench.files("out/experiments").len(), 3);
    bench.run("learn unknown.toml --out none -- ./absent").exits(2).says("cannot run `./absent`");
}

#[test]
fn bad_output_is_named_and_the_repaired_simulator_goes_on() {
    let bench = Bench::new();
    let ran = bench.run(&format!("FAULT=garbage AFTER=2 {LEARN} SIM"));
    ran.exits(2).says("experiment 3").says("line 3").says("oops");
    assert_eq!(bench.json("out/summary.json")["experiments"], 2);
    bench.run(&format!("FAULT=flood {LEARN} SIM")).exits(2).says("more than 128 MB");
    bench.write("simulator.py", &(bench.read("simulator.py") + "# repaired\n"));
    bench.run(&format!("{LEARN} --budget 4 SIM")).finishes().says("Resumed with the 2");
}

#[test]
fn an_ignored_start_is_caught_and_a_missed_one_is_not() {
    let bench = Bench::new();
    bench.run(&format!("FAULT=ignore {LEARN} SIM")).exits(2).says("ignores the requested start");
    assert!(bench.files("out/experiments").is_empty() && !bench.path("out/model.json").exists());
    bench.run(&format!("FAULT=miss {LEARN} SIM")).finishes();
}

#[test]
fn a_start_that_is_printed_and_then_dropped_is_caught() {
    let bench = Bench::new();
    bench.run("certify cubic.toml --out proved").exits(0);
    for start in [0.5, 0.0] {
        for job in [format!("{LEARN} --fresh"), "validate proved --runs 20".to_owned()] {
            let ran = bench.run(&format!("FAULT=drop START={start} {job} SIM"));
            ran.exits(2).says("drops the requested start");
        }
        assert!(
            bench.files("out/experiments").is_empty() && !bench.path("out/model.json").exists()
        );
    }
}

#[test]
fn a_simulator_that_never_gets_past_its_first_row_is_at_fault() {
    let bench = Bench::new();
    bench.run(&format!("FAULT=row {LEARN} SIM")).exits(2).says("ended at its first row");
    assert!(bench.files("out/experiments").is_empty() && !bench.path("out/model.json").exists());
}

#[test]
fn a_validation_starts_again_with_a_repaired_simulator_and_counts_one_row_as_lost() {
    let bench = Bench::new();
    bench.run("certify cubic.toml --out out").exits(0);
    bench.run("FAULT=row validate out --runs 8 SIM").exits(2).says("ended at its first row");
    bench.run("validate out --runs 8 SIM").exits(0);
    bench.run("FAULT=row AFTER=18 validate out --runs 9 SIM").exits(1);
}

#[test]
#[cfg(unix)]
fn a_validation_that_is_stopped_has_no_verdict_and_resumes() {
    let bench = Bench::new();
    bench.run("certify cubic.toml --out out").exits(0);
    let child = bench.start("FAULT=hang AFTER=3 validate out --runs 5 SIM");
    bench.wait_for("helper.pid");
    assert!(signal("TERM", &child.id().to_string()));
    assert_eq!(Ran::of(child).exits(130).out, "");
    wait_until(|| bench.helper_is_gone());
    assert!(bench.run("validate out --runs 5 SIM").exits(0).out.contains("of 5 runs"));
    assert_eq!(bench.calls().len(), 6);
}

#[test]
fn jobs_run_side_by_side() {
    let bench = Bench::new();
    // The first run waits for the second to begin.
    bench.run(&format!("FAULT=meet {LEARN} --budget 2 --jobs 2 --timeout 20 SIM")).finishes();
    assert_eq!(bench.files("out/experiments").len(), 2);
}
