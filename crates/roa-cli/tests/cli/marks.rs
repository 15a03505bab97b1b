//! Logs that are marked as failed.

use crate::bench::Bench;

const LEARN: &str = "learn unknown.toml --out out --data logs";

/// Two decays, and the beginning of a third.
fn bench() -> Bench {
    let bench = Bench::new();
    bench.log("logs/a.csv", 0.8);
    bench.log("logs/b.csv", -0.8);
    bench.log("whole.csv", 0.7);
    let rows: Vec<String> = bench.read("whole.csv").lines().take(6).map(str::to_owned).collect();
    bench.write("short.csv", &(rows.join("\n") + "\n"));
    bench.write("point.csv", "x\n0.65\n");
    bench
}

fn holds_the_point(bench: &Bench) -> bool {
    let answer = bench.run("eval out point.csv").exits(0);
    let header = answer.out.lines().next().unwrap();
    answer.rows()[0][header.split(',').position(|name| name == "inside").unwrap()] == 1.0
}

#[test]
fn a_mark_on_the_command_line_outlasts_a_refit_and_can_be_changed() {
    let bench = bench();
    bench.run(&format!("{LEARN} --failed short.csv")).exits(0);
    assert!(!holds_the_point(&bench));
    bench.run("learn unknown.toml --out out").exits(0).says("again");
    assert!(!holds_the_point(&bench));
    bench.run(&format!("{LEARN} short.csv")).exits(0).says("no longer marked");
    assert!(holds_the_point(&bench));
    bench.run(&format!("{LEARN} short.csv --failed ./short.csv")).exits(0).says("now marked");
    assert!(!holds_the_point(&bench));
    assert_eq!(bench.json("out/summary.json")["experiments"], 3);
}

#[test]
fn the_problem_file_marks_logs_by_name() {
    let bench = bench();
    let problem = bench.read("unknown.toml");
    bench.write("unknown.toml", &format!("{problem}[data]\nfailed = [\"shrot.csv\"]\n"));
    bench
        .run(&format!("{LEARN} short.csv"))
        .exits(2)
        .says("\"shrot.csv\", which is none of the logs");
    bench.write("unknown.toml", &format!("{problem}[data]\nfailed = [\"Short\"]\n"));
    bench.run(&format!("{LEARN} short.csv")).exits(0);
    assert!(!holds_the_point(&bench));
    bench.log("fresh.csv", 0.3);
    bench.run("validate out --data fresh.csv").exits(0);
    bench.write("out/problem.toml", &problem);
    bench.run("learn out/problem.toml --out out").exits(0);
    assert!(holds_the_point(&bench));
}

#[test]
fn runs_are_marked_by_hand_and_in_a_validation() {
    let bench = bench();
    bench.run("add out logs short.csv --problem unknown.toml").exits(0);
    assert!(holds_the_point(&bench));
    bench.log("fresh/a.csv", 0.3);
    bench.log("fresh/b.csv", -0.3);
    bench.run("validate out --data fresh").exits(0);
    let marked = bench.run("validate out --data fresh --failed fresh/b.csv").exits(1);
    assert!(marked.out.contains("b.csv was lost"), "{}", marked.out);
    bench.run("add out --failed short.csv").exits(0).says("now marked");
    assert!(!holds_the_point(&bench));
}
