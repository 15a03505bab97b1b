//! Dialects of delimited text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_logs::{ColumnChoice, Layout, Table};

use super::{assert_noted, assert_refused, layout, read, read_with, rows};

const EXPECTED: [[[f64; 3]; 3]; 1] = [[[0.0, 1.5, -2.0], [0.5, 1250.25, 3.0], [1.0, 0.125, 4.0]]];

/// Ways to save `EXPECTED`.
pub const DIALECTS: [&str; 34] = [
    "2024-03-01,10:00:00\nt,x,y\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4",
    "t,x,y\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4",
    "\u{feff}T,X,Y\r\n0,1.5,-2\r0.5,1250.25,3\r\n\r\n1,0.125,4\r\n,,\r\n",
    "sep=;\nt;x;y\n0;1,5;-2\n0,5;1.250,25;3\n1;0,125;4\n",
    "t\tx\ty\n0\t1,5\t−2\n0,5\t1\u{a0}250,25\t3\n1\t1,25E-1\t4\n",
    "t , \"x\" , \"y\"\n\"0\",\"1,5\",\"-2\"\n\"0,5\",\"1250,25\",3\n1,\"0,125\",4\n",
    "t,x,y\n0,1.5,-2\n0.5,\"1,250.25\",3\n1,1.25D-01,4\n",
    "  t [s]   x [m]  y [m/s]\n-----  -----  ----\n 0    1.5 -2\n 0.5\t1250.25   3\n 1 .125 +4\n",
    "t x y\n0 1,5 -2\n0,5 1250,25 3\n1 0,125 4\n",
    "# made by a script\n# t,x,y\n0 1.5 -2\n0.5 1250.25 3\n# pushed\n1 0.125 4\n",
    "% t,x,y\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n",
    "0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n",
    "Swing 4\n\n0;1,5;-2\n0,5;1250,25;3\n1;0,125;4\n",
    "Rig,B\nRate,1000\nDate,2024-03-01\n\nt,x,y\ns,m,m/s\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\nEnd of data\n",
    ",mass A,,\nt,x,y,\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n",
    "clock,arm,arm\ntime,x,y\n[ms],[mm],[furlong]\n0,1.5,-2\n500,1250.25,3\n1000,0.125,4\n",
    "y,note,x,time_ms\n-2,\"a, \"\"b\"\"\nc\",1.5,0\n3,,1250.25,500\n4,5\" pipe,0.125,1000\n",
    "Time (µs),x,y,spare,more\n0,1.5,-2,7\n500000,1250.25,3\n1000000,0.125,4,7,8,remark\n",
    ",seconds,x,y\n0,0,1.5,-2\n1,0.5,1250.25,3\n2,1,0.125,4\n",
    "theta,torque,x,y,t\n1,1,1.5,-2,0\n2,2,1250.25,3,0.5\n3,3,0.125,4,1\n",
    "Zeit|x|y\n0|1.5|-2\n0.5|1250.25|3\n1|0.125|4\n",
    "t,x,y\n0,1.5,-2\nt,x,y\n0.5,1250.25,3\n1,0.125,4\n",
    "```csv\nt,x,y\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n```\n",
    "stamp,x,y\n2024-02-29T23:59:59.5Z,1.5,-2\n2024-03-01T01:00:00+01:00,1250.25,3\n2024-03-01 00:00:00.5,0.125,4\n",
    "time;x;y\n23:59:59,5;1,5;-2\n00:00:00;1250,25;3\n0:00:00,500;0,125;4\n",
    "time,x,y\n01/02/2024 11:59:59.5 PM,1.5,-2\n01/03/2024 12:00:00 AM,1250.25,3\n01/03/2024 12:00:00.5 AM,0.125,4\n",
    "time,x,y\n01/02/24 23:59:59.5,1.5,-2\n02/02/24 00:00:00,1250.25,3\n02/02/24 00:00:00.5,0.125,4\n",
    "time,x,y\n31.12.2023 23:59:59.5,1.5,-2\n01.01.2024 00:00:00,1250.25,3\n01.01.2024 00:00:00.5,0.125,4\n",
    "time,x,y\n31-Jan-2024 23:59:59.5,1.5,-2\n1 Feb 2024 00:00:00,1250.25,3\n2024/02/01 00:00:00.5,0.125,4\n",
    "Date,Time,x,y\n2024-03-01,59:59.0,1.5,-2\n2024-03-01,59:59.5,1250.25,3\n2024-03-01,60:00.0,0.125,4\n",
    "\"TOA5\",\"rig\",\"a\",\"b\"\n\"t\",\"x\",\"y\"\n\"s\",\"m\",\"\"\n\"\",\"Smp\",\"Smp\"\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n",
    "t;x;y\n0;1.5;-2\n0.5;1'250.25;3\n1;0.125;4\n",
    "\"Time\n[ms]\",\"x\n[m]\",y\n0,1.5,-2\n500,1250.25,3\n1000,0.125,4\n",
    "\"Swing 4\n\"t\",\"x\",\"y\"\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n",
];

#[test]
fn every_dialect_gives_the_same_run() {
    let wrong = DIALECTS.iter().filter_map(|text| match read_with(text, &layout("")) {
        Ok(logs) if rows(&logs) == EXPECTED => None,
        other => Some(format!("{text:?} gave {other:?}\n")),
    });
    assert_eq!(wrong.collect::<String>(), "");
}

#[test]
fn encodings_do_not_matter() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let text: Vec<u8> = DIALECTS[2].encode_utf16().flat_map(bytes).collect();
        assert_eq!(rows(&read(text, "")), EXPECTED);
    }
    assert_eq!(rows(&read(b"t,x [\xb0],y\n0,1.5,-2\n0.5,1250.25,3\n1,0.125,4\n", "")), EXPECTED);
}

#[test]
fn a_bad_cell_is_named_wherever_it_is() {
    for cell in ["n/a", "#DIV/0!", "about 3", "NaN", "inf", "1.2.3", "(4)", "4-"] {
        for (row, column) in (0..3).flat_map(|row| [(row, 0), (row, 1), (row, 2)]) {
            let mut cells = [["0", "1.5", "2"], ["1", "2.5", "3"], ["2", "3.5", "4"]];
            cells[row][column] = cell;
            let text =
                format!("Title\r\n\r\nt,x,y\r\n{}", cells.map(|row| row.join(",")).join("\r\n"));
            let name = ["t", "x", "y"][column];
            assert_refused(
                text,
                "",
                &format!("line {}, column {} `{name}`: `{cell}`", row + 4, column + 1),
            );
        }
    }
}

#[test]
fn doubt_is_an_error_with_a_remedy() {
    let thousands = "t,x,y\n0.5,\"1,200\",1\n1.5,\"13,000\",2\n";
    assert_refused(thousands, "", "line 2, column 2 `x`: `1,200` may be a fraction");
    assert_eq!(rows(&read(thousands, "decimal = '.'"))[0][1], [1.5, 13000.0, 2.0]);
    let points = "t;x;y\n0,5;1.200;1\n1,5;5;2\n";
    assert_refused(points, "", "`1.200` may be a fraction");
    assert_eq!(rows(&read(points, "decimal = ','"))[0][0], [0.5, 1200.0, 1.0]);
    assert_refused("t;x;y\n0;0,5;1\n1;1.200;2\n", "", "line 3, column 2 `x`: `1.200` has another");
    assert_refused("t,x,y\n0,1.5,2\n1,1,234.5,2\n2,1.5,2\n", "", "line 3: 4 cells for 3 columns");
    assert_refused("t,x,y\n0,0,1,5,2,5\n0,1,1,6,2,6\n", "", "line 2: 6 cells for 3 columns");
    assert_refused("t x y z\n0 1 2 3\n1 2 3\n2 1 2 3\n3 1 2 3\n", "", "line 3: 3 cells for 4");
    assert_refused("t,x,y,x\n0,1,2,3\n1,1,2,3\n", "", "could be any of the columns 2 `x`, 4 `x`");
    assert_refused("t,x,y\n01/02/2024,1,2\n01/05/2024,1,2\n", "", "day or the month first");
    assert_refused(b"t [\xb5s],x,y\n0,1,2\n1,1,2\n", "", "not a known unit");
    assert_refused("date,x,y\n45352.5,1,2\n45352.6,1,2\n", "", "`time_unit`");
    assert_refused("t,x,y,n\n0,1,2,\"a\n1,1,2,b\n", "", "line 2: a quote is never closed");
}

#[test]
fn files_without_runs_say_why() {
    assert_refused("\n \n", "", "empty");
    assert_refused("t,x,y\n", "", "no rows");
    assert_refused("t,x,y\n0,1,2\n", "", "a run needs two samples");
    assert_refused("t,x,y\n0,1,\n1,2,\n", "", "column 3 `y` has no values");
    assert_refused(
        "t,x,z\n0,1,2\n1,1,2\n",
        "",
        "no column `y`; the columns are 1 `t`, 2 `x`, 3 `z`",
    );
    assert_refused("x,y\n0,1\n1,2\n", "", "no time column");
    assert_refused(b"\0\x01\x02", "", "export it as CSV");
    assert_refused("1".repeat(2 << 20), "", "bytes in one line");
    assert_refused("1,".repeat(5000), "", "more than 4096 columns");
}

#[test]
fn skipped_lines_are_counted() {
    let logs =
        read("Title\nt,x,y\n0,1,2\n\n\n1,,2\n# note\n2,1,2\n3,oops,2\n", "skip_bad_rows = true");
    assert_eq!(rows(&logs), [[[0.0, 1.0, 2.0], [2.0, 1.0, 2.0]]]);
    for note in [
        "data: line 1",
        "empty: 2 lines (4-5)",
        "cell: line 6",
        "comment: line 7",
        "number: line 9",
    ] {
        assert_noted(&logs, note);
    }
}

#[test]
fn points_need_no_time_and_may_be_nan() {
    let points =
        |text: &str, layout: &Layout| Table::parse("points", text.as_bytes())?.points(layout);
    let (one, two) = (Layout::named(["x"]), layout(""));
    assert_eq!(
        format!("{:?}", points("Y,x\nnan,1\n-inf,2\n", &two).unwrap()),
        "[1.0, NaN, 2.0, -inf]"
    );
    assert_eq!(points("1,2\n3,4\n", &two).unwrap(), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(points("x,y\n", &two).unwrap(), [0.0; 0]);
    for text in ["x\n1.5\n-2\n", "1.5\n-2", "x\n1,5\n-2\n", "x [m]\n1.5\n-2\n"] {
        assert_eq!(points(text, &one).unwrap(), [1.5, -2.0], "{text}");
    }
    for (text, layout) in [("x,y\n1,\n", &two), ("x,y\na,b\n", &two), ("x\n1\nb\n", &one)] {
        assert!(
            points(text, layout).unwrap_err().to_string().contains("is not a number"),
            "{text}"
        );
    }
    let mut numbered = layout("");
    numbered.states[0].column = Some(ColumnChoice::Number(2));
    assert!(points("a,b,y\n1,2,3\n", &numbered).is_err());
}

#[test]
fn a_whole_table_is_one_run_or_an_error() {
    let run = |text: &str| Table::parse("output", text.as_bytes())?.trajectory(&layout(""));
    assert_eq!(run("t,y,x\n0,1,2\n").unwrap().states(), [2.0, 1.0]);
    assert!(run("t,x,y\n0,1,2\n0,1,2\n").unwrap_err().to_string().contains("line 3, column 1"));
    assert_eq!(run("t,x,y\n0,1,2\n1,1,nan\n2,inf,1\n").unwrap().times(), [0.0]);
    assert!(
        run("t,x,y\n0,1,2\n1,1,nan\n2,1,2\n").unwrap_err().to_string().contains("line 3, column 3")
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn numbers_survive_any_way_of_saving(
        values in prop::collection::vec((prop::num::f64::NORMAL, -1e4..1e4), 2..40),
        separator in prop::sample::select(&[",", ";", "\t", "  ", ", ", "|"][..]),
        ending in prop::sample::select(&["\n", "\r\n", "\r", "\n\n"][..]),
        title in prop::sample::select(&["", "Test 12 of 30\n", "# gain: 1.5, rate 100\n", "Rate;100\n\n"][..]),
        (has_commas, has_quotes, has_header, is_reversed) in any::<(bool, bool, bool, bool)>(),
    ) {
        let has_commas = has_commas && (has_quotes || !separator.contains(','));
        let line = |mut cells: [String; 3]| {
            if is_reversed && has_header {
                cells.reverse();
            }
            let cells = cells.map(|cell| if has_commas { cell.replace('.', ",") } else { cell });
            cells.map(|cell| if has_quotes { format!("\"{cell}\"") } else { cell }).join(separator) + ending
        };
        let expected: Vec<Vec<f64>> = (0..).zip(&values).map(|(row, &(x, y))| vec![0.25 * f64::from(row), x, y]).collect();
        let header = if has_header { line(["t", "x", "y"].map(String::from)) } else { String::new() };
        let body = expected.iter().map(|row| line([row[0].to_string(), format!("{:e}", row[1]), row[2].to_string()]));
        let text = format!("{title}{header}{}", body.collect::<String>());
        let logs = read_with(&text, &layout("")).map_err(|error| TestCaseError::fail(format!("{error}: {text:?}")))?;
        prop_assert_eq!(rows(&logs), [expected], "{:?}", text);
    }
}
