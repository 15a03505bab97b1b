//! `verify`, `eval`, `predict`, `validate`, `export` and the help.

use crate::bench::{Bench, CUBIC, Ran};

fn certified(problem: &str) -> Bench {
    let bench = Bench::new();
    bench.write("p.toml", problem);
    bench.run("certify p.toml --out out").exits(0);
    bench
}

fn inflate_level(bench: &Bench) {
    let mut model = bench.json("out/model.json");
    model["level"] = (3.0 * model["level"].as_f64().unwrap()).into();
    bench.write("out/model.json", &model.to_string());
}

#[test]
fn verify_needs_the_model_alone_and_catches_a_false_claim() {
    let bench = certified(CUBIC);
    bench.write("alone/model.json", &bench.read("out/model.json"));
    bench.run("verify alone").exits(0);
    bench.write("alone/model.json", &bench.read("out/model.json").replace("x^3", "2*x^3"));
    bench.run("verify alone").exits(1);
    bench.write("alone/model.json", &bench.read("out/model.json")[..60]);
    bench.run("verify alone").exits(2).says("model.json").says("line");
    inflate_level(&bench);
    bench.run("verify out").exits(1);
    bench.run("verify nowhere").exits(2).says("no such folder");
}

#[test]
fn eval_prints_numbers_for_any_state() {
    let bench = certified(CUBIC);
    bench.write("points.csv", "label;X\na;0,5\nb;-1,5\nc;NaN\nd;7\n");
    let ran = bench.run("eval out points.csv").exits(0);
    assert!(ran.out.starts_with("x,V,inside,d_x\n"));
    assert_eq!(
        ran.err,
        "points.csv: the state `x` is read from column 2 `X`, in another letter case\n\
         The evidence is `proved`: the region is proved for the equations given.\n"
    );
    let rows = ran.rows();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[2])), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!((rows[0][3], rows[1][3]), (-0.375, -1.875));
    bench.write("points.csv", "y\n1\n");
    bench.run("eval out points.csv").exits(2).says("points.csv").says("`x`");
}

#[test]
fn a_model_without_its_problem_takes_no_voltage_for_a_speed() {
    let bench =
        certified("[[state]]\nname = 'v'\nrange = [-2, 2]\nrate = '-v + v^3'\ncolumn = 'speed'");
    bench.write("points.csv", "V,speed\n0.1,1.5\n");
    assert_eq!(bench.run("eval out points.csv").exits(0).rows()[0][0], 1.5);
    bench.run("eval out/model.json points.csv").exits(2).says("may mean column 2 `speed`");
    bench.write("points.csv", "t,V\n0,0.1\n1,1.5\n");
    for line in ["eval out/model.json points.csv", "eval out/model.json points.csv --clearing-time"]
    {
        bench.run(line).exits(0).says("`v` is read from column 2 `V`");
    }
}

#[test]
fn states_keep_their_names_and_output_columns_give_way() {
    let state =
        |name| format!("[[state]]\nname = \"{name}\"\nrange = [-1, 1]\nrate = \"-{name}\"\n");
    let bench = certified(&(state("V") + &state("t") + "[lyapunov]\ncandidates = []"));
    let run = bench.run("predict out --from 0.5,0.25 --dt 1 --horizon 1").exits(0).out;
    assert!(run.starts_with("t_,V,t\n0,0.5,0.25\n"));
    bench.write("run.csv", &run);
    assert!(bench.run("eval out run.csv").out.starts_with("V,t,V_,inside,d_V,d_t\n0.5,0.25,"));
}

#[test]
fn the_clearing_time_is_that_of_the_first_departure() {
    let bench = certified(CUBIC);
    bench.write("fault.csv", "t,x\n0,0\n0.25,0.9\n0.5,1.2\n0.75,0.5\n1,1.5\n");
    assert_eq!(bench.run("eval out fault.csv").exits(0).says("t = 0.25").rows().len(), 5);
    assert_eq!(bench.run("eval out fault.csv --clearing-time").exits(0).out, "0.25\n");
    bench.write("fault.csv", "t,x\n0,1.5\n1,0\n");
    assert_eq!(
        bench.run("eval out fault.csv --clearing-time").exits(1).says("starts outside").out,
        ""
    );
}

#[test]
fn the_clearing_time_is_on_the_file_s_clock_and_not_that_of_the_logs() {
    let bench = certified(CUBIC);
    let cases = [
        ("dt = 2", "t,x\n0,0\n0.25,0.9\n0.5,1.2\n"),
        ("dt = 0.25", "x\n0\n0.9\n1.2\n"),
        ("time_unit = 'min'", "t [s],x\n0,0\n0.25,0.9\n0.5,1.2\n"),
        ("time_unit = 'ms'", "t,x\n0,0\n250,0.9\n500,1.2\n"),
        ("time = 'Elapsed'\ntime_unit = 'min'", "t,x\n0,0\n0.25,0.9\n0.5,1.2\n"),
        ("time = 1", "n,t,x\n1,0,0\n2,0.25,0.9\n3,0.5,1.2\n"),
    ];
    for (data, fault) in cases {
        bench.write("out/problem.toml", &format!("{CUBIC}[data]\n{data}\n"));
        bench.write("fault.csv", fault);
        assert_eq!(
            bench.run("eval out fault.csv --clearing-time").exits(0).out,
            "0.25\n",
            "{data}"
        );
    }
    bench.write("fault.csv", "t,x\n0,0\n0.5,0.9\n0.25,1.2\n");
    bench.run("eval out fault.csv --clearing-time").exits(2).says("line 4");
    bench.write("fault.csv", "t,x\n");
    bench.run("eval out fault.csv --clearing-time").exits(2).says("no rows");
}

#[test]
fn predict_follows_the_closed_form_at_any_interval() {
    let bench = certified(CUBIC);
    let rows = bench.run("predict out --from -0.9 --dt 2.5 --horizon 5").exits(0).rows();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), [0.0, 2.5, 5.0]);
    for row in rows {
        assert!((row[1] + 0.9 / (0.81 + 0.19 * (2.0 * row[0]).exp()).sqrt()).abs() < 1e-6);
    }
    bench.run("predict out --from 1.5").exits(0).says("blows up");
    bench.run("predict out --from 1,2").exits(2).says("one for each of x");
    bench.run("predict out --from 1 --dt -1").exits(2).says("dt must be positive");
    let mut head = bench.start("predict out --from 0.5 --dt 1e-4");
    drop(head.stdout.take());
    assert_eq!(Ran::of(head).exits(0).err, "");
}

#[test]
fn a_folder_without_a_region_is_complete_and_answers() {
    let bench = Bench::new();
    bench.write("p.toml", &CUBIC.replace("-x + x^3", "x"));
    bench.run("certify p.toml --out out").exits(1);
    let summary = bench.json("out/summary.json");
    assert_eq!(
        (&summary["evidence"], &summary["eigenvalues"][0]["real"]),
        (&"none".into(), &1.0.into())
    );
    bench.write("points.csv", "x\n0\n");
    assert_eq!(bench.run("eval out points.csv").exits(0).rows(), [[0.0; 4]]);
    bench.run("predict out --from 0.1").exits(0);
    bench.run("verify out").exits(1);
    bench.run("validate out").exits(1).says("no region");
}

#[test]
fn validation_passes_a_true_region_and_fails_a_false_one() {
    let bench = certified(&CUBIC.replace("horizon = 8", "horizon = 15"));
    let details = |ran: Ran| bench.json(ran.out.trim_end().rsplit("Details: ").next().unwrap());
    let fresh = details(bench.run("validate out --runs 59 --outside 20").exits(0));
    assert_eq!((&fresh["inside"]["returned"], &fresh["outside"]["lost"]), (&59.into(), &20.into()));
    assert!(
        (fresh["failure_bound"].as_f64().unwrap() - (1.0 - 0.05_f64.powf(1.0 / 59.0))).abs() < 1e-9
    );
    for _ in 0..2 {
        bench.run("validate out --runs 5 SIM").exits(0);
        assert_eq!(bench.calls().len(), 5);
    }
    bench.log("logs/in.csv", 0.7);
    bench.log("logs/out.csv", 1.05);
    let held_out = details(bench.run("validate out --data logs").exits(0));
    assert_eq!(
        (&held_out["inside"]["returned"], &held_out["outside"]["lost"]),
        (&1.into(), &1.into())
    );
    inflate_level(&bench);
    assert!(bench.run("validate out").exits(1).out.contains("The region is wrong"));
}

#[test]
fn validation_follows_an_edited_horizon_up_to_its_limit() {
    let bench = certified(&CUBIC.replace("horizon = 8", "horizon = 0.5"));
    assert!(bench.run("validate out --runs 20").finishes().out.contains("Undecided runs"));
    bench.write("out/problem.toml", &CUBIC.replace("horizon = 8", "horizon = 15"));
    assert!(bench.run("validate out --runs 20").exits(0).out.contains("20 of 20 runs"));
    bench.write("out/problem.toml", &CUBIC.replace("horizon = 8", "horizon = 5e5"));
    bench.run("validate out").exits(2).says("150 runs of 5000001 rows are too many");
}

#[test]
fn export_writes_the_files_that_it_names() {
    let bench = certified(CUBIC);
    let c = bench.run("export out").exits(0).out;
    assert!(
        c.contains("out/monitor/roa_monitor.h") && c.lines().all(|file| bench.path(file).is_file())
    );
    bench.run("export out --language rust --precision single --name guard --out src").exits(0);
    assert!(bench.read("src/guard.rs").contains("f32"));
    bench.run("export out --name ../up").exits(2).says("cannot be a name");
}

#[test]
fn every_command_has_completions() {
    let bench = Bench::new();
    let (help, script) =
        (bench.run("--help").exits(0).out, bench.run("completions bash").exits(0).out);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"learn"));
    assert!(commands.iter().all(|command| script.contains(command)));
}

#[test]
fn eval_and_export_give_the_controller_s_inputs() {
    let bench = certified(
        &(CUBIC.replace("-x + x^3", "x + u") + "[[input]]\nname = \"u\"\nrange = [-1, 1]\n"),
    );
    bench.write("points.csv", "x\n0.2\n");
    let ran = bench.run("eval out points.csv").exits(0);
    assert!(ran.out.starts_with("x,V,inside,d_x,u\n"));
    let row = &ran.rows()[0];
    assert!(row[3] < 0.0 && (row[3] - 0.2 - row[4]).abs() < 1e-12);
    bench.run("export out").exits(0);
    assert!(bench.read("out/monitor/roa_monitor.h").contains("roa_monitor_inputs"));
    assert!(bench.read("out/report.html").contains("Gain on x"));
}

#[test]
fn a_header_in_another_unit_is_refused() {
    let bench = certified(&CUBIC.replace("range =", "unit = \"mV\"\nrange ="));
    for (header, code) in
        [("x [kV]", 2), ("x [MV]", 2), ("x (mv)", 0), ("x [mVolt]", 0), ("x(t)", 0), ("x", 0)]
    {
        bench.write("points.csv", &format!("t,{header}\n0,0.5\n1,0.2\n"));
        bench.run("eval out points.csv").exits(code);
        bench.run("eval out/model.json points.csv --clearing-time").exits(code);
    }
    bench.write("points.csv", "t,x [kV]\n0,0.5\n1,0.2\n");
    for command in [
        "eval out points.csv",
        "validate out --data points.csv",
        "learn p.toml --data points.csv --out learned",
    ] {
        bench.run(command).exits(2).says("column 2 `x [kV]` is in `kV`").says("is in `mV`");
    }
}

#[test]
fn predict_takes_its_times_from_the_problem_or_the_model() {
    let bench = certified(CUBIC);
    let run = bench.run("predict out --from 0.5").exits(0);
    assert!(run.rows().len() == 81 && run.out.contains("\n0.3,"));
    bench.run("predict out --from 1.5").says("between t = 0.2 and t = 0.3.");
    let fast = certified("[[state]]\nname = \"x\"\nrange = [-1, 1]\nrate = \"-3000*x\"\n");
    let rows = fast.run("predict out --from 0.5").exits(0).rows();
    assert_eq!((rows[1][0], rows[rows.len() - 1][0]), (1e-5, 0.003));
}

#[test]
fn a_point_that_is_no_equilibrium_is_not_shown_as_one() {
    let bench = Bench::new();
    for (rate, reason) in [
        ("5 - x", "outside them, at x = 5."),
        ("1 + x^2", "may be none"),
        ("exp(x)", "may be none"),
    ] {
        bench.write("p.toml", &CUBIC.replace("-x + x^3", rate));
        let out = bench.run("certify p.toml --out out").exits(1).out;
        assert!(out.contains(reason), "{out}");
        let all = out + &bench.read("out/report.html");
        assert!(!all.contains("Eigenvalues") && !all.contains("Equilibrium"), "{rate}");
        assert!(bench.json("out/summary.json")["equilibrium"].is_null());
    }
}

#[test]
fn a_temperature_keeps_its_name_and_its_report_is_in_seconds() {
    let bench = Bench::new();
    for run in 1..=3 {
        let row =
            |at: i32| format!("{at},{}\n", 20.0 + f64::from(run) * (-0.1 * f64::from(at)).exp());
        bench.write(
            &format!("logs/{run}.csv"),
            &format!("t [min],T [°C]\n{}", String::from_iter((0..80).map(row))),
        );
    }
    bench.run("init logs --out p.toml").exits(0);
    assert!(bench.read("p.toml").contains("name = \"T\"\nrange"));
    let learned = bench.run("learn p.toml --data logs --out out").finishes();
    assert_eq!(learned.err.matches("times are converted").count(), 1, "{}", learned.err);
    let report = bench.read("out/report.html");
    assert!(report.contains("time (s)") && report.contains("<td>model.json"));
    bench.write("points.csv", "t\n20\n");
    bench.run("eval out points.csv").exits(2).says("`T`");
}

#[test]
fn a_number_with_a_unit_is_explained() {
    let bench = Bench::new();
    for text in ["[parameters]\nL = 1mH\n", "[[state]]\nrange = [0, 90 V]\n"] {
        bench.write("p.toml", text);
        bench.run("certify p.toml --out out").exits(2).says("plain number");
    }
}

#[test]
fn every_answer_names_its_evidence_and_verify_its_claim() {
    let bench = certified(&CUBIC.replace("-x + x^3", "-x^3 + x^5"));
    bench.write("run.csv", "t,x\n0,0.1\n1,0.5\n2,1.5\n");
    for line in ["eval out run.csv", "eval out run.csv --clearing-time", "export out"] {
        bench.run(line).exits(0).says("`sampled`: the region is NOT proved");
    }
    bench.run("validate out --runs 3").finishes().says("`sampled`");

    let verified = |name: &str| {
        let path = crate::bench::repository().join("tests/released/0.1.0").join(name);
        bench.write("m/model.json", &std::fs::read_to_string(path.join("model.json")).unwrap());
        bench.run("verify m").exits(0).out
    };
    assert!(verified("quadratic").contains("converges to the equilibrium at x = 0"));
    let inner = verified("logs");
    assert!(inner.contains("reaches the inner set V <= 0.0034") && !inner.contains("converges"));
}

#[test]
fn the_summary_says_how_good_the_region_is() {
    let bench = certified(&format!("{}[lyapunov]\ncandidates = []", CUBIC.replace("x^3", "x^2")));
    // The basin is (-2, 1), and a quadratic holds (-1, 1).
    let summary = bench.json("out/summary.json");
    assert!((summary["coverage"].as_f64().unwrap() - 2.0 / 3.0).abs() < 0.01, "{summary}");
    assert_eq!(
        (&summary["limited_by"], &summary["interrupted"]),
        (&"candidates".into(), &false.into())
    );
    let report = bench.read("out/report.html");
    assert!(
        report.contains("holds about 67% of the basin") && report.contains("Basin, by simulating")
    );

    bench.run("certify cubic.toml --out late --time-limit 1e-9").exits(0);
    assert_eq!(bench.json("late/summary.json")["interrupted"], true);
    assert!(bench.read("late/report.html").contains("The job was interrupted"));

    let state =
        |name, rate| format!("[[state]]\nname = '{name}'\nrange = [-1, 1]\nrate = '{rate}'\n");
    let one_sided = state("x", "v") + &state("v", "-x - max(v, 0)");
    bench.write("speck.toml", &format!("{one_sided}[lyapunov]\ncandidates = []"));
    assert!(bench.run("certify speck.toml --out speck").exits(1).out.contains("too small to use"));
}

#[test]
fn a_solver_that_gives_up_is_not_called_a_blow_up() {
    let bench = Bench::new();
    bench.write("m/model.json", r#"{"format": 1, "evidence": "none", "level": 0, "target_level": null,
        "states": [{"name": "x", "range": [-2, 2]}, {"name": "y", "range": [-2, 2]}], "equilibrium": [0, 0],
        "dynamics": {"equations": {"rates": ["1e9*y", "-1e9*x"]}}, "core": null,
        "lyapunov": {"quadratic": {"centre": [0, 0], "matrix": [1, 0, 0, 1]}}}"#);
    let ran =
        bench.run("predict m --from 1,0 --dt 1 --horizon 9").exits(1).says("the solver gave up");
    assert!(!ran.err.contains("blows up"));
}
