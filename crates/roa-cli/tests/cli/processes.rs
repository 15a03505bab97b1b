//! No simulator outlives its run or roa, and none waits for what cannot come.

use crate::bench::{Bench, wait_until};

const LEARN: &str = "learn unknown.toml --out out";

#[test]
fn a_child_left_in_the_background_ends_with_its_run() {
    let bench = Bench::new();
    bench.run(&format!("FAULT=leave TIMES=1 {LEARN} --budget 2 SIM")).finishes();
    wait_until(|| bench.helper_is_gone());
    assert_eq!(bench.files("out/experiments").len(), 2);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::bench::{Ran, python, signal};

    /// Runs a command on a terminal of its own, and prints what it shows.
    const TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

    #[test]
    fn however_roa_ends_a_deaf_grandchild_is_asked_and_then_killed() {
        for name in ["KILL", "QUIT", "TERM"] {
            let bench = Bench::new();
            let child = bench.start(&format!("FAULT=deaf {LEARN} SIM"));
            bench.wait_for("helper.pid");
            assert!(signal(name, &child.id().to_string()));
            Ran::of(child);
            wait_until(|| bench.helper_is_gone());
            assert!(bench.path("asked").exists(), "{name}");
        }
    }

    #[test]
    fn a_deaf_grandchild_is_killed_if_roa_dies_while_it_waits_for_it() {
        let bench = Bench::new();
        let mut child = bench.start(&format!("FAULT=deaf TIMES=1 {LEARN} --timeout 3 SIM"));
        bench.wait_for("asked");
        child.kill().unwrap();
        child.wait().unwrap();
        wait_until(|| bench.helper_is_gone());
    }

    #[test]
    fn a_helper_may_finish_passing_the_output_on() {
        let bench = Bench::new();
        bench.run(&format!("FAULT=relay {LEARN} --budget 1 SIM")).finishes();
        assert_eq!(bench.read("out/experiments/0001.csv").lines().count(), 82);
    }

    #[test]
    fn a_job_away_from_a_terminal_survives_the_logout() {
        let bench = Bench::new();
        let child = bench.start(&format!("FAULT=hang TIMES=1 {LEARN} --budget 3 SIM"));
        bench.wait_for("helper.pid");
        assert!(signal("HUP", &child.id().to_string()));
        assert!(signal("KILL", &bench.read("helper.pid")));
        Ran::of(child).finishes();
        assert_eq!(bench.files("out/experiments").len(), 3);
    }

    #[test]
    fn a_simulator_hears_the_hangup_that_roa_passes_over() {
        let bench = Bench::new();
        bench.run(&format!("FAULT=hangup {LEARN} --budget 3 SIM")).exits(2).says("SIGHUP");
    }

    #[test]
    fn a_question_at_the_terminal_is_reported() {
        // The launcher is not stopped with the program that asks.
        for fault in ["question", "password", "launcher"] {
            let bench = Bench::new();
            let line = format!("FAULT={fault} {LEARN} --budget 1 --timeout 20 SIM");
            let ran = Ran::of(bench.start_under(&[&python(), "-c", TERMINAL], &line)).exits(2);
            assert!(ran.out.contains("stopped to ask at the terminal"), "{fault}: {}", ran.out);
            assert!(bench.files("out/failed").is_empty());
        }
    }
}
