//! MATLAB, Octave and NumPy files.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_logs::Layout;

use super::binary::*;
use super::{assert_noted, assert_refused, layout, read, read_with, rows};

const T: [f64; 4] = [0.0, 0.5, 1.0, 1.5];
const X: [f64; 4] = [4.0, -3.0, 2.0, -1.0];
const Y: [f64; 4] = [0.25, 9.0, -7.0, 0.0];

pub fn expected() -> Vec<Vec<f64>> {
    (0..4).map(|row| vec![T[row], X[row], Y[row]]).collect()
}

/// Saved by Octave: the run beside other kinds of variable, and seven copies in nested ones.
pub const OCTAVE: [&[u8]; 2] =
    [include_bytes!("files/octave-vectors.txt"), include_bytes!("files/octave-nested.txt")];

/// Ways to save `T`, `X` and `Y`.
pub fn single_runs() -> Vec<Vec<u8>> {
    let (by_column, by_row) = ([T, X, Y].concat(), expected().concat());
    let unnamed = |values: &[f64]| vector("", values);
    let signals = |name, signals: &[Vec<u8>]| {
        structs(
            name,
            &["time", "signals"],
            &[unnamed(&T), structs("", &["values", "label"], signals)],
        )
    };
    let small: Vec<u8> = X.iter().flat_map(|&x| (x as i16).to_le_bytes()).collect();
    let narrow: Vec<u8> = by_row.iter().flat_map(|&value| (value as f32).to_be_bytes()).collect();
    let plain = |values: &[f64]| npy("'<f8'", false, "(4,)", &doubles(values));
    let ticks = |code: &str, first: i64, step: i64| {
        let counts: Vec<u8> = (0..4).flat_map(|row| (first + row * step).to_le_bytes()).collect();
        let clock = npy(code, false, "(4,)", &counts);
        npz(&[("x.npy", plain(&X)), ("y.npy", plain(&Y)), ("when.npy", clock)])
    };
    let records = |types| npy(types, false, "(4,)", &doubles(&by_row));
    let samples: Vec<f64> = (0..4).flat_map(|row| [X[row], Y[row]]).collect();
    let stacked = |shape| {
        npz(&[("t.npy", plain(&T)), ("s.npy", npy("'<f8'", false, shape, &doubles(&samples)))])
    };
    vec![
        mat(&[
            vector("y", &Y),
            matrix("t", &[1, 4], &T),
            array(6, "x", &[4, 1], &element(3, &small)),
            vector("gain", &[2.0]),
        ]),
        mat(&[compressed(&matrix("log", &[4, 3], &by_column))]),
        mat(&[matrix("log", &[3, 4], &by_row)]),
        mat(&[vector("tout", &T), matrix("yout", &[4, 2], &by_column[4..])]),
        mat(&[structs("log", &["Time", "X", "Y"], &[unnamed(&T), unnamed(&X), unnamed(&Y)])]),
        mat(&[signals("scope", &[unnamed(&Y), characters("y"), unnamed(&X), characters("<x>")])]),
        mat(&[
            signals("x", &[unnamed(&X), characters("")]),
            signals("y", &[matrix("", &[1, 1, 4], &Y), characters("")]),
        ]),
        npy("'<f8'", false, "(4, 3)", &doubles(&by_row)),
        npy("'<f8'", true, "(4, 3)", &doubles(&by_column)),
        npy("'>f4'", false, "(4, 3)", &narrow),
        npy("[('t', '<f8'), ('x', '<f8'), ('y', '<f8')]", false, "(4,)", &doubles(&by_row)),
        npz(&[("x.npy", plain(&X)), ("t.npy", plain(&T)), ("y.npy", plain(&Y))]),
        npz(&[("arr_0.npy", plain(&T)), ("arr_1.npy", plain(&X)), ("arr_2.npy", plain(&Y))]),
        ticks("'<m8[ms]'", 0, 500),
        ticks("'<m8[250us]'", 0, 2000),
        ticks("'<M8[ns]'", 1_709_251_199_123_456_789, 500_000_000),
        records("[('t', '<f8'), ('s', '<f8', (2,))]"),
        records("[(('Clock', 't'), '<f8'), (\"arm's\", [('x', '<f8'), ('y', '<f8')])]"),
        stacked("(1, 4, 2)"),
        stacked("(4, 1, 2)"),
        stacked("(4, 2, 1)"),
        stacked("(1, 4, 1, 2)"),
        mat(&[vector("t", &T), matrix("s", &[2, 1, 4], &samples)]),
        mat(&[vector("t", &T), matrix("s", &[1, 2, 4], &samples)]),
        mat(&[signals(
            "scope",
            &[
                unnamed(&X),
                characters("x"),
                matrix("", &[2, 2, 4], &T.repeat(4)),
                characters("P"),
                unnamed(&Y),
                characters("y"),
            ],
        )]),
        mat(&[cell("c", &[unnamed(&T), matrix("", &[4, 2], &by_column[4..])])]),
        OCTAVE[0].to_vec(),
        // SciPy's solvers give the states as the rows of `y`.
        npz(&[
            ("t.npy", plain(&T)),
            ("y.npy", npy("'<f8'", false, "(2, 4)", &doubles(&by_column[4..]))),
        ]),
    ]
}

/// Ways to save that run twice.
pub fn double_runs() -> Vec<Vec<u8>> {
    let (states, all) = (|name| matrix(name, &[4, 2], &[X, Y].concat()), [T, X, Y].concat());
    let [t, x, y] = [T, X, Y].map(|values| vector("", &values));
    let fields = [t.clone(), x, y];
    vec![
        mat(&[cell("T", &[t.clone(), t]), cell("S", &[states(""), states("")])]),
        mat(&[vector("t", &T), cell("S", &[states(""), states("")])]),
        mat(&[vector("Time_a", &T), vector("Time_b", &T), states("S_a"), states("S_b")]),
        mat(&[structs("runs", &["t", "x", "y"], &[fields.clone(), fields.clone()].concat())]),
        mat(&[array(1, "c", &[3, 2], &fields.concat().repeat(2))]),
        mat(&[array(1, "c", &[2, 3], &fields.clone().map(|cell| cell.repeat(2)).concat())]),
        npy(
            "[('t', '<f8', (4,)), ('x', '<f8', (4,)), ('y', '<f8', (4,))]",
            false,
            "(2,)",
            &doubles(&all.repeat(2)),
        ),
        mat(&["a", "b"].map(|name| structs(name, &["t", "x", "y"], &fields))),
        mat(&["a", "b"].map(|name| matrix(name, &[4, 3], &all))),
        mat(&[matrix("runs", &[4, 3, 2], &all.repeat(2)), vector("gains", &[1.0, 2.0, 3.0])]),
        npy("'<f8'", false, "(2, 4, 3)", &doubles(&expected().concat().repeat(2))),
    ]
}

#[test]
fn every_layout_gives_the_same_runs() {
    for (count, files) in [(1, single_runs()), (2, double_runs())] {
        for (index, file) in files.iter().enumerate() {
            let logs = read_with(file, &layout(""))
                .unwrap_or_else(|error| panic!("{count}, {index}: {error}"));
            assert_eq!(rows(&logs), vec![expected(); count], "{count}, {index}");
        }
    }
}

#[test]
fn an_axis_of_length_one_keeps_runs_apart() {
    let (values, clock) = ([X, Y, X].concat(), npy("'<f8'", false, "(4,)", &doubles(&T)));
    let numpy = ["(3, 4, 1)", "(3, 1, 4)", "(3, 1, 4, 1)"].map(|shape| {
        npz(&[("t.npy", clock.clone()), ("x.npy", npy("'<f8'", false, shape, &doubles(&values)))])
    });
    let matlab =
        [[4, 1, 3], [1, 4, 3]].map(|shape| mat(&[vector("t", &T), matrix("x", &shape, &values)]));
    // A row for each run, of its times and then its values.
    let cells = [T, T, T, X, Y, X].map(|values| matrix("", &[1, 4], &values));
    let paired = mat(&[array(1, "data", &[3, 2], &cells.concat())]);
    for file in numpy.iter().chain(&matlab).chain([&paired]) {
        let logs = read_with(file, &Layout::named(["x"])).unwrap();
        let runs: Vec<_> =
            logs.runs.iter().map(|run| (run.trajectory.times(), run.trajectory.states())).collect();
        assert_eq!(runs, [(&T[..], &X[..]), (&T, &Y), (&T, &X)]);
    }
}

#[test]
fn a_cell_that_rises_is_not_always_the_time() {
    let cells = cell("x", &[vector("", &[0.0, 8.0, 9.0, 9.5]), vector("", &X)]);
    let timed = Layout { options: layout("dt = 0.5").options, ..Layout::named(["x"]) };
    assert_eq!(read_with(mat(std::slice::from_ref(&cells)), &timed).unwrap().runs.len(), 2);
    let file = mat(&[vector("t", &T), cells]);
    assert_eq!(read_with(file, &Layout::named(["x"])).unwrap().runs.len(), 2);
}

#[test]
fn a_matrix_signal_is_numbered_as_its_language_does() {
    let values: Vec<f64> = (0..24).map(f64::from).collect();
    let clock = npy("'<f8'", false, "(4,)", &doubles(&T));
    for file in [
        mat(&[vector("t", &T), matrix("P", &[2, 3, 4], &values)]),
        npz(&[("t.npy", clock), ("P.npy", npy("'<f8'", false, "(4, 2, 3)", &doubles(&values)))]),
    ] {
        let logs = read_with(file, &Layout::named(["P(2)"])).unwrap();
        assert_eq!(rows(&logs), [[[0.0, 1.0], [0.5, 7.0], [1.0, 13.0], [1.5, 19.0]]]);
    }
}

#[test]
fn typed_times_are_seconds_whatever_the_options_say() {
    let times = |code: &str, counts: [i64; 3]| {
        let data =
            counts.map(|count| [count.to_le_bytes().to_vec(), doubles(&[1.0, 2.0])].concat());
        let types = format!("[('t', '{code}'), ('x', '<f8'), ('y', '<f8')]");
        let logs = read(npy(&types, false, "(3,)", &data.concat()), "time_unit = 'ms'");
        logs.runs[0].trajectory.times().to_vec()
    };
    assert_eq!(times("<m8[m]", [1, i64::MIN, 3]), [60.0, 180.0]);
    assert_eq!(times("<m8[ps]", [0, 1, 2]), [0.0, 1e-12, 2e-12]);
    assert_eq!(times("<M8[ns]", [1 << 60, (1 << 60) + 1, (1 << 60) + 2]), [0.0, 1e-9, 2e-9]);
    // January and February of 1972.
    assert_eq!(times("<M8[M]", [24, 25, 26]), [0.0, 31.0 * 86_400.0, 60.0 * 86_400.0]);
}

#[test]
fn headers_are_latin_1_until_version_3() {
    let types = "[('t [?s]', '<f8'), ('x', '<f8'), ('y', '<f8')]";
    let mut old = npy(types, false, "(4,)", &doubles(&expected().concat()));
    let mark = old.iter().position(|&byte| byte == b'?').unwrap();
    old[mark] = 0xb5;
    let new = [
        b"\x93NUMPY\x03\0",
        &words(&[u32::from(old[8]) + 1])[..],
        &old[10..mark],
        b"\xc2",
        &old[mark..],
    ];
    for file in [new.concat(), old] {
        assert_eq!(read(file, "").runs[0].trajectory.times()[2], 1e-6);
    }
}

#[test]
fn octaves_cells_and_structs_are_read() {
    for (name, count) in [("log", 1), ("stack", 2), ("rows", 2), ("runs", 2)] {
        let logs = read(OCTAVE[1], &format!("variables = ['{name}']"));
        assert_eq!(rows(&logs), vec![expected(); count], "{name}");
    }
    let range = |numbers| format!("# name: t\n# type: range\n{numbers}\n");
    let state = |name| format!("# name: {name}\n# type: range\n1 4 1\n");
    assert_eq!(rows(&read(range("0 0.3 0.1") + &state("x") + &state("y"), ""))[0].len(), 4);
    assert_refused(range("0 1e12 1"), "", "bytes once unpacked");
    assert_refused("Octave-1-L\0", "", "'-v7'");
}

#[test]
fn variables_are_chosen() {
    let file = mat(&[vector("a", &Y), vector("b", &X), vector("c", &T), vector("d", &X)]);
    let file = [file, matrix("s", &[4, 2], &[X, Y].concat())].concat();
    assert_eq!(rows(&read(&file, "variables = ['c', 's']")), [expected()]);
    assert_eq!(read(&file, "variables = [['c', 's'], ['s', 'c']]").runs.len(), 2);
    assert_refused(&file, "variables = ['e']", "no variable `e`; the arrays are `a`, `b`");
    assert_refused(&file, "", "no column `x`");
    assert_noted(&read(&single_runs()[0], ""), "`gain`");
}

#[test]
fn several_matrices_are_not_taken_in_order() {
    let [angles, rates] = ["q", "dq"].map(|name| matrix(name, &[4, 2], &[X, Y].concat()));
    let file = mat(&[vector("t", &T), angles, rates]);
    assert!(read_with(&file, &Layout::named(["a", "b", "c", "d"])).is_err());
    assert_eq!(rows(&read_with(&file, &Layout::named(["q(1)", "dq(2)"])).unwrap()), [expected()]);
}

#[test]
fn what_cannot_be_read_says_how_to_save_it() {
    let head = [
        element(6, &words(&[17, 0])),
        element(1, b"data"),
        element(1, b"MCOS"),
        element(1, b"timeseries"),
    ];
    let object = element(14, &head.concat());
    assert_refused(mat(std::slice::from_ref(&object)), "", "`data` is a `timeseries` object");
    assert_refused(mat(std::slice::from_ref(&object)), "", "inside the object `out`");
    assert_noted(&read([single_runs().remove(0), object].concat(), ""), "only MATLAB can open");
    assert_refused(format!("{:512}", "MATLAB 7.3 MAT-file"), "", "'-v7'");
    assert_refused(npy("'|O'", false, "(2,)", b"pickle"), "", "Python objects");
    assert_refused(npy("'<c16'", false, "(1,)", &[0; 16]), "", "`<c16`");
    assert_refused(npz(&[("log.csv", Vec::new())]), "", "unpack it");
    let gap = [T, [1.0, f64::NAN, 1.0, 1.0], Y].concat();
    assert_refused(npy("'<f8'", true, "(4, 3)", &doubles(&gap)), "", "row 2, column 2: `NaN`");
}

#[test]
fn limits_are_met_before_memory_is() {
    assert_refused(mat(&[compressed(&words(&[14, 1 << 30]))]), "", "bytes once unpacked");
    assert_refused(
        mat(&[compressed(&[words(&[14, 8]), vec![0; 1 << 20]].concat())]),
        "",
        "another length",
    );
    assert_refused(npy("'<f8'", false, "(99999999999, 99999999999)", &[0; 8]), "", "fewer numbers");
    assert_refused(mat(&[array(1, "c", &[1 << 30, 1 << 30], &[])]), "", "arrays in one file");
    let nested = (0..40).fold(vector("", &T), |inner, _| cell("c", &[inner]));
    assert_refused(mat(&[nested]), "", "levels of cells");
    let mut archive = npz(&[("x.npy", vec![0; 100])]);
    let directory = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[directory + 24..][..4].copy_from_slice(&words(&[1 << 30]));
    assert_refused(archive, "", "bytes once unpacked");
}

#[test]
fn a_file_cut_short_never_gives_other_numbers() {
    for file in single_runs() {
        for length in (0..file.len()).step_by(7) {
            if let Ok(logs) = read_with(&file[..length], &layout("")) {
                assert_eq!(rows(&logs), [expected()]);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn numbers_survive_either_orientation(values in prop::collection::vec([prop::num::f64::NORMAL; 2], 4..50)) {
        let expected: Vec<Vec<f64>> = (0..).zip(&values).map(|(row, &[x, y])| vec![f64::from(row), x, y]).collect();
        let (count, flat) = (values.len(), expected.concat());
        for file in [
            mat(&[compressed(&matrix("log", &[3, count as u32], &flat))]),
            npy("'<f8'", true, &format!("(3, {count})"), &doubles(&flat)),
            npz(&[("log.npy", npy("'<f8'", false, &format!("({count}, 3)"), &doubles(&flat)))]),
        ] {
            prop_assert_eq!(&rows(&read(file, ""))[0], &expected);
        }
    }
}
