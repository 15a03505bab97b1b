//! Folders, columns, windows, and where runs start.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_logs::{ColumnChoice, DataOptions, Logs, read_logs};

use super::{assert_noted, assert_refused, folder, layout, read, read_with, rows};

fn log(times: &[f64]) -> String {
    let rows = times.iter().enumerate().map(|(row, time)| format!("{time},{row},0\n"));
    format!("t,x,y\n{}", rows.collect::<String>())
}

fn times(logs: &Logs) -> Vec<&[f64]> {
    logs.runs.iter().map(|run| run.trajectory.times()).collect()
}

#[test]
fn resets_and_pauses_split_runs_and_dropouts_do_not() {
    let logs = read(log(&[0.0, 1.0, 2.0, 5.0, 0.0, 1.0, 900.0, 901.0, 7.0]), "");
    assert_eq!(times(&logs), [&[0.0, 1.0, 2.0, 5.0][..], &[0.0, 1.0], &[900.0, 901.0]]);
    assert!(logs.runs[1].name.ends_with("log.csv, run 2"));
    for note in ["before: line 5", "back: 2 lines (6, 10)", "pause: line 8", "one sample: line 10"]
    {
        assert_noted(&logs, note);
    }
    assert_eq!(times(&read(log(&[3.0, 2.0, 1.0]), "")), [[1.0, 2.0, 3.0]]);
}

#[test]
fn repeated_times_are_dropped_unless_the_clock_is_too_coarse() {
    let logs = read("t,x,y\n0,1,1\n0,1,1\n1,2,2\n1,3,3\n2,4,4\n", "");
    assert_eq!(logs.runs[0].trajectory.component(0), [1.0, 2.0, 4.0]);
    assert_noted(&logs, "copy of the row before: line 3");
    assert_noted(&logs, "time of the row before: line 5");
    let coarse = log(&[7.0, 7.0, 8.0, 8.0, 0.0, 0.0]);
    assert_refused(&coarse, "", "`dt`");
    assert_eq!(times(&read(&coarse, "dt = 0.5")), [&[0.0, 0.5, 1.0, 1.5][..], &[2.0, 2.5]]);
}

#[test]
fn time_comes_from_the_options_first() {
    let text = "t,tick,x,y\n0,10,1,1\n1,30,2,2\n";
    assert_eq!(times(&read(text, "time = 'Tick'\ntime_unit = 'ms'")), [[0.01, 0.03]]);
    assert_eq!(times(&read(text, "time = 2\ntime_unit = 'min'")), [[600.0, 1800.0]]);
    assert_eq!(times(&read("x,y\n1,1\n2,2\n", "dt = 0.1")), [[0.0, 0.1]]);
    assert_eq!(times(&read(log(&[1.7e12, 1.7e12 + 500.0]), "")), [[1.7e9, 1.7e9 + 0.5]]);
    assert_refused(text, "time = 'x'", "both the time and a state");
    assert_refused(text, "time = 0", "no time column 0");
    assert_refused(text, "dt = -1", "must be positive");
    for keys in ["tme = 1", "time_unit = 'weeks'", "window = [1]", "decimal = ';'"] {
        assert!(toml::from_str::<DataOptions>(keys).is_err(), "{keys}");
    }
}

#[test]
fn states_are_chosen_or_absent() {
    let mut layout = layout("");
    layout.states[0].column = Some(ColumnChoice::Number(3));
    layout.states[1].optional = true;
    let logs = read_with("t,a,b [rad]\n0,1,2\n1,3,4\n", &layout).unwrap();
    assert_eq!(rows(&logs), [[[0.0, 2.0], [1.0, 4.0]]]);
    assert_eq!((&logs.runs[0].absent[..], logs.units[0].as_deref()), (&[1][..], Some("rad")));
    layout.states[1].column = Some(ColumnChoice::Name("rate".to_owned()));
    assert!(read_with("t,a,b\n0,1,2\n1,3,4\n", &layout).is_err());
}

#[test]
fn each_file_has_its_windows() {
    let (first, second) = (log(&[0.0, 1.0, 2.0, 3.0, 4.0]) + "5,bad,0\n", log(&[0.0, 1.0, 2.0]));
    let files = folder(&[("a.csv", first.as_bytes()), ("b.csv", second.as_bytes())]);
    let data = "window = [1, inf]\nwindows = { 'A.csv' = [[0, 1], [3, 4]], 'c.csv' = [0, 1] }";
    let logs = read_logs(&[files.path()], &layout(data)).unwrap();
    assert_eq!(times(&logs), [[0.0, 1.0], [3.0, 4.0], [1.0, 2.0]]);
    assert_noted(&logs, "a.csv: outside the time window: 2 lines (4, 7)");
    assert_noted(&logs, "c.csv: has a time window");
    assert_refused(&second, "window = [8, 9]", "outside the time window: 3 lines");
    assert_refused(&second, "window = [2, 1]", "must start before it ends");
}

#[test]
fn folders_give_their_logs_in_order_and_once() {
    let [one, two, ten] = [1.0, 2.0, 10.0].map(|end| log(&[0.0, end]));
    let files = folder(&[
        ("run-10.CSV", ten.as_bytes()),
        ("run-2.txt", two.as_bytes()),
        ("day/run-1.csv", one.as_bytes()),
        ("same.csv", one.as_bytes()),
        ("._run-2.csv", b"\0"),
        ("notes.txt", b"Released the arm at 3 pm, 2 times."),
        ("README.md", b"1 2"),
        ("empty/problem.toml", b""),
    ]);
    let logs = read_logs(&[files.path()], &layout("")).unwrap();
    assert_eq!(times(&logs), [[0.0, 1.0], [0.0, 2.0], [0.0, 10.0]]);
    assert_eq!(logs.notes.len(), 5, "{:?}", logs.notes);
    assert_noted(&logs, "same.csv: skipped: the same as");
    let error = read_logs(&[files.path().join("empty")], &layout("")).unwrap_err();
    assert!(error.to_string().contains("holds no logs"));
}

#[test]
fn the_hash_is_the_whole_files() {
    use sha2::{Digest, Sha256};
    let text = log(&(0..20_000).map(f64::from).collect::<Vec<_>>());
    let expected: String = Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(read(&text, "").runs[0].sha256, expected);
}

#[test]
fn logs_in_other_units_are_refused() {
    let [a, b, c] = ["rad", "radians", "deg"].map(|unit| format!("t,x [{unit}],y\n0,1,1\n1,1,1\n"));
    let files =
        folder(&[("a.csv", a.as_bytes()), ("b.csv", b.as_bytes()), ("c.csv", c.as_bytes())]);
    let message = read_logs(&[files.path()], &layout("")).unwrap_err().to_string();
    assert!(message.contains("c.csv: `x` is in `deg` here"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_line_is_in_a_run_or_in_a_note(lines in prop::collection::vec((0..14, 0..3), 0..60)) {
        let mut time = 1;
        let mut text = "t,x,y\n0,0,0\n1,0,0\n".to_owned();
        for (kind, value) in &lines {
            time = match kind { 0 => 0, 1 => time, 2 => time + 500, _ => time + 1 };
            text += &match kind {
                3 => "\n".to_owned(),
                4 => "# remark\n".to_owned(),
                5 => format!("{time},,1\n"),
                6 => format!("{time},n/a,1\n"),
                _ => format!("{time},{value},1\n"),
            };
        }
        let logs = read_with(&text, &layout("skip_bad_rows = true"));
        prop_assume!(!logs.as_ref().is_err_and(|error| error.to_string().contains("repeat the time")));
        let logs = logs.unwrap();
        let skipped = logs.notes.iter().filter(|note| note.text.starts_with("skipped")).map(|note| {
            let count = note.text.split(": ").nth(1).unwrap().split(' ').next().unwrap();
            count.parse().unwrap_or(1)
        });
        let kept = logs.runs.iter().map(|run| run.trajectory.count());
        prop_assert_eq!(kept.chain(skipped).sum::<usize>(), lines.len() + 2, "{:?}", logs.notes);
    }
}

#[test]
fn a_pause_is_not_the_usual_step_of_a_short_log() {
    let logs = read("t,x,y\n0,1,1\n1,2,2\n500,3,3\n", "");
    assert_eq!(logs.runs[0].trajectory.times(), [0.0, 1.0]);
}
