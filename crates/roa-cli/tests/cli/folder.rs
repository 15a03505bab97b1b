//! What a result folder holds, and what happens to it when a job is run again.

use crate::bench::{Bench, CUBIC, Ran};

#[test]
fn a_learned_folder_is_complete_and_its_region_is_true() {
    let bench = Bench::new();
    bench.run("learn cubic.toml --out out --budget 20").exits(0);
    let summary = bench.json("out/summary.json");
    assert_eq!(summary["evidence"], "proved-for-model");
    assert_eq!(summary["experiments"], bench.files("out/experiments").len());
    assert_eq!(summary["observed"]["runs"][0]["file"], "experiments/0001.csv");
    assert_eq!(summary["level"], bench.json("out/model.json")["level"]);
    assert!(summary["equilibrium"]["x"].as_f64().unwrap().abs() < 0.01);
    assert!((summary["eigenvalues"][0]["real"].as_f64().unwrap() + 1.0).abs() < 0.1);
    assert_eq!(bench.read("out/problem.toml"), CUBIC);
    assert!(
        bench.read("out/report.html").contains("<svg") && !bench.files("out/figures").is_empty()
    );
    bench.write("points.csv", "x\n0.2\n1.01\n-1.01\n");
    let inside: Vec<f64> =
        bench.run("eval out points.csv").rows().iter().map(|row| row[2]).collect();
    assert_eq!(inside, [1.0, 0.0, 0.0]);
}

#[test]
fn the_same_job_again_changes_nothing_on_any_number_of_threads() {
    let bench = Bench::new();
    bench.run("learn cubic.toml --out out --seed 3").finishes();
    let (model, runs) = (bench.read("out/model.json"), bench.files("out/experiments"));
    bench.run("learn cubic.toml --out out --seed 3").finishes().says("Resumed");
    bench.run("RAYON_NUM_THREADS=1 learn cubic.toml --out other --seed 3").finishes();
    for folder in ["out", "other"] {
        assert_eq!(bench.read(&format!("{folder}/model.json")), model);
        assert_eq!(bench.files(&format!("{folder}/experiments")), runs);
    }
}

#[test]
fn another_system_seed_or_noise_sets_simulated_experiments_aside() {
    let bench = Bench::new();
    bench.write("faster.toml", &CUBIC.replace("-x + x^3", "-2*x"));
    bench.write("noisier.toml", &CUBIC.replace("-x + x^3", "-2*x").replace("0.005", "0.01"));
    bench.run("learn cubic.toml --out out --budget 4").finishes();
    for (index, job) in ["cubic.toml", "faster.toml", "noisier.toml"].iter().enumerate() {
        let before = bench.files("out/experiments");
        bench
            .run(&format!("learn {job} --seed 1 --out out --budget 4"))
            .finishes()
            .says("set aside");
        assert_eq!(bench.files(&format!("out/earlier/{}/experiments", index + 1)), before);
        assert!(
            bench
                .files("out/experiments")
                .values()
                .all(|new| before.values().all(|old| old != new))
        );
        assert_eq!(bench.read("out/problem.toml"), bench.read(job));
    }
}

#[test]
fn a_stale_model_or_monitor_never_passes_for_the_new_problem() {
    let bench = Bench::new();
    bench.run("certify cubic.toml --out out").exits(0);
    bench.run("export out").exits(0);
    bench.write("out/problem.toml", &CUBIC.replace("-x + x^3", "x^3"));
    bench.run("predict out --from 0.1").exits(0).says("edited after");
    bench.run("FAULT=crash learn out/problem.toml --out out SIM").exits(2);
    bench.run("predict out --from 0.1").exits(2).says("no model.json");
    assert!(!bench.path("out/monitor").exists() && bench.path("out/earlier/1/monitor").exists());
}

#[test]
fn bad_input_and_other_peoples_files_are_left_alone() {
    let bench = Bench::new();
    bench.write("typo.toml", &CUBIC.replace("range", "rnage"));
    bench.run("learn typo.toml --out out").exits(2).says("typo.toml:3:1").says("`range`");
    bench.run("learn unknown.toml --out out").exits(2).says("--data");
    bench.run("certify unknown.toml --out out").exits(2).says("has no `rate`");
    bench.run("learn cubic.toml --out out --risk 0.9").exits(2).says("risk");
    bench.write("bad.csv", "t,x\n0,1\n1,oops\n2,0.5\n");
    bench.run("learn unknown.toml --out out --data bad.csv").exits(2).says("bad.csv: line 3");
    assert!(!bench.path("out").exists());
    for name in ["experiments/0001.csv", "problem.toml", "report.html"] {
        let folder = name.replace('/', "-");
        bench.write(&format!("{folder}/{name}"), "mine");
        bench.run(&format!("learn cubic.toml --out {folder}")).exits(2).says("not a result folder");
        assert_eq!(bench.read(&format!("{folder}/{name}")), "mine");
    }
}

#[test]
fn logs_are_kept_exactly_so_that_the_folder_stands_alone() {
    let bench = Bench::new();
    for (name, start) in [("a", 0.9), ("b", -0.9), ("c", 0.5)] {
        bench.log(&format!("logs/{name}.csv"), start);
    }
    bench.run("init logs --out made.toml").exits(0);
    bench.run("init logs --out made.toml").exits(2).says("exists already");
    bench.run("learn made.toml --out out --data logs/a.csv").finishes();
    bench.run("learn made.toml --out out --data logs").exits(0).says("set aside");
    assert_eq!(bench.read("out/experiments/0002.csv"), bench.read("logs/b.csv"));
    let name = format!("logs{}c.csv", std::path::MAIN_SEPARATOR);
    assert_eq!(bench.json("out/summary.json")["files"][3]["name"], name);
    bench.run("validate out --data logs/c.csv").exits(2).says("not held out");
    let model = bench.read("out/model.json");
    std::fs::remove_dir_all(bench.path("logs")).unwrap();
    bench.run("learn out/problem.toml --out out").exits(0);
    assert_eq!(bench.read("out/model.json"), model);
}

#[test]
fn two_jobs_at_once_share_one_set_of_experiments() {
    let bench = Bench::new();
    for child in [0, 1].map(|_| bench.start("learn unknown.toml --out out SIM")) {
        Ran::of(child).finishes();
    }
    assert_eq!(bench.calls().len(), bench.files("out/experiments").len());
    assert!(bench.calls().len() <= 10);
}

#[test]
fn the_lyapunov_table_chooses_the_candidate() {
    let bench = Bench::new();
    bench.write("p.toml", &format!("{CUBIC}[lyapunov]\ncandidates = [\"quadratic\"]\n"));
    bench.run("certify p.toml --out out --seed 5 --time-limit 30").exits(0);
    let summary = bench.json("out/summary.json");
    assert_eq!((&summary["lyapunov"], &summary["seed"]), (&"quadratic".into(), &5.into()));
    bench.write("p.toml", &format!("{CUBIC}[lyapunov]\nstructur = \"additive\"\n"));
    bench.run("certify p.toml --out out").exits(2).says("p.toml:12:1").says("`structure`");
}

#[test]
fn a_result_among_the_logs_is_not_read_as_more_logs() {
    let bench = Bench::new();
    bench.log("logs/a.csv", 0.9);
    bench.run("learn unknown.toml --out logs/out --data logs").finishes();
    bench.write("unknown.toml", &(bench.read("unknown.toml") + "[data]\nwindow = [1, 8]\n"));
    bench.run("learn unknown.toml --out logs/out --data logs").finishes();
    assert_eq!(bench.json("logs/out/summary.json")["experiments"], 1);
}

#[test]
fn held_out_logs_in_another_unit_are_refused() {
    let bench = Bench::new();
    for (name, start, unit) in
        [("logs/a", 0.9, "m"), ("logs/b", -0.9, "m"), ("logs/c", 0.5, "m"), ("other", 0.3, "mm")]
    {
        let name = format!("{name}.csv");
        bench.log(&name, start);
        bench.write(&name, &bench.read(&name).replace("t,x", &format!("t,x [{unit}]")));
    }
    bench.run("learn unknown.toml --out out --data logs").exits(0);
    bench.run("validate out --data other.csv").exits(2).says("`x` is in `mm` here");
}
