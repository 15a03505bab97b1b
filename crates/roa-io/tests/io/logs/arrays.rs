//! MATLAB and NumPy files.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_io::logs::Layout;

use super::binary::*;
use super::{assert_noted, assert_refused, layout, read, read_with, rows};

const T: [f64; 4] = [0.0, 0.5, 1.0, 1.5];
const X: [f64; 4] = [4.0, -3.0, 2.0, -1.0];
const Y: [f64; 4] = [0.25, 9.0, -7.0, 0.0];

fn expected() -> Vec<Vec<f64>> {
    (0..4).map(|row| vec![T[row], X[row], Y[row]]).collect()
}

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
    assert_noted(&read([single_runs().remove(0), object].concat(), ""), "only MATLAB can open");
    assert_refused(format!("{:512}", "MATLAB 7.3 MAT-file"), "", "'-v7'");
    assert_refused(npy("'|O'", false, "(2,)", b"pickle"), "", "Python objects");
    assert_refused(npy("'<c16'", false, "(1,)", &[0; 16]), "", "`<c16`");
    assert_refused(npz(&[("xl/workbook.xml", Vec::new())]), "", "save the sheet as CSV");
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
