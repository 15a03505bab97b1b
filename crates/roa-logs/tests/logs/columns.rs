//! Which column is read for a state that has a `column`.

use roa_logs::{ColumnChoice, Layout, Samples, Table};

use super::binary::{mat, matrix, vector};
use super::{assert_noted, read_with, rows};

/// The states x and v. A key is a number, a header, or empty.
fn keyed(keys: [&str; 2], data: &str) -> Layout {
    let mut layout = Layout { options: toml::from_str(data).unwrap(), ..Layout::named(["x", "v"]) };
    for (state, key) in layout.states.iter_mut().zip(keys).filter(|(_, key)| !key.is_empty()) {
        state.column =
            Some(key.parse().map_or(ColumnChoice::Name(key.into()), ColumnChoice::Number));
    }
    layout
}

/// One row under a header, in which each cell is its column's number.
fn numbered(header: &str) -> Table {
    let cells: Vec<String> = (1..=header.split(',').count()).map(|at| at.to_string()).collect();
    Table::parse("points", format!("{header}\n{}\n", cells.join(",")).as_bytes()).unwrap()
}

const NAMES: [&str; 2] = ["position", "speed"];

#[test]
fn points_and_a_simulators_output_are_read_where_one_reading_fits() {
    for (keys, header, expected) in [
        (NAMES, "t,position,speed,V", [2, 3]),
        (NAMES, "t,position,v,speed", [2, 4]),
        (NAMES, "t,v,x", [3, 2]),
        (NAMES, "t,X,V", [2, 3]),
        (NAMES, "t,position,v", [2, 3]),
        (["", "speed"], "t,x,V,speed", [2, 4]),
        (["", "4"], "t,x,V,speed", [2, 4]),
        (["3", "2"], "t,a,b", [3, 2]),
        (["3", "2"], "t,x,v", [2, 3]),
        (["2", "1"], "t,x,v,torque", [2, 3]),
        (["3", "4"], "t,x,v,torque", [2, 3]),
        (["3", ""], "t,x,x,v", [3, 4]),
        (["V", ""], "t,V,v", [2, 3]),
        (["V", ""], "t,x,v", [2, 3]),
        (["v", "w"], "t,x,v", [2, 3]),
        (["v", "w"], "t,v,w", [2, 3]),
        (["T1", "speed"], "T1,speed,t_s", [1, 2]),
    ] {
        let (table, layout) = (numbered(header), keyed(keys, ""));
        let expected = expected.map(f64::from);
        assert_eq!(table.points(&layout).unwrap(), expected, "{keys:?}, {header}");
        let run = Samples::from_table(&table, &layout).unwrap().trajectory;
        assert_eq!(run.states(), expected, "{keys:?}, {header}");
    }
}

#[test]
fn they_are_refused_where_two_do() {
    for (keys, header, cause) in [
        (NAMES, "t,position,speed,x,v", "column 2 `position`, by its `column`, or column 4 `x`"),
        (NAMES, "t,x,v,speed", "column 4 `speed`, by its `column`, or column 3 `v`"),
        (NAMES, "t,position,V", "column 3 `V` may be another quantity"),
        (["", "speed"], "t,x,V", "column 3 `V` may be another quantity"),
        (["v", "x"], "t,x,v", "column 3 `v`, by its `column`"),
        (["2", "4"], "t,x,v,filtered", "column 4 `filtered`, by its `column`"),
        (["3", "2"], "t,x,V", "by its `column`"),
        (["a", "A"], "t,a", "for two states"),
        (NAMES, "t,position,rate", "no column `v`, nor its `column` `speed`"),
    ] {
        let (table, layout) = (numbered(header), keyed(keys, ""));
        for error in [table.points(&layout).err(), Samples::from_table(&table, &layout).err()] {
            let message = error.unwrap_or_else(|| panic!("{keys:?}, {header}")).to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}

#[test]
fn roas_own_output_is_read_by_name() {
    for header in ["x,v,V,inside,d_x,d_v", "x,v,risk,dt,horizon"] {
        for keys in [NAMES, ["V", "dt"], ["v", "x"], ["3", "4"], ["2", "1"], ["", "dx"]] {
            assert_eq!(numbered(header).points(&keyed(keys, "dt = 1")).unwrap(), [1.0, 2.0]);
        }
    }
    assert!(numbered("x,w,V,inside,d_x,d_w").points(&keyed(["", ""], "")).is_err());
}

#[test]
fn numbers_are_not_overridden_in_a_table_with_no_header() {
    let table = |text: &str| Table::parse("points", text.as_bytes()).unwrap();
    let (two, three) = (table("5,6\n"), table("0,5,6\n1,4,3\n"));
    let swapped = keyed(["2", "1"], "dt = 0.1");
    let message = two.points(&swapped).unwrap_err().to_string();
    assert!(message.contains("`x` could be column 2, by its `column`, or column 1"), "{message}");
    assert_eq!(table("x,v\n5,6\n").points(&swapped).unwrap(), [5.0, 6.0]);
    assert_eq!(table("a,b\n5,6\n").points(&swapped).unwrap(), [6.0, 5.0]);
    for keys in [["1", "2"], ["2", "3"], NAMES] {
        assert_eq!(two.points(&keyed(keys, "")).unwrap(), [5.0, 6.0]);
    }
    assert_eq!(three.points(&keyed(["3", "2"], "")).unwrap(), [6.0, 5.0, 3.0, 4.0]);
    assert!(Samples::from_table(&three, &keyed(["3", "2"], "")).is_err());
    assert!(Samples::from_table(&three, &keyed(["2", "3"], "")).is_ok());
    let message = read_with("0,5,6\n1,4,3\n", &keyed(["5", "4"], "")).unwrap_err().to_string();
    assert!(message.contains("no column 5 for the state `x`"), "{message}");
}

#[test]
fn nor_are_the_columns_of_a_matrix() {
    let file = |name| {
        mat(&[
            vector("t", &[0.0, 1.0, 2.0]),
            matrix(name, &[3, 2], &[1.0, 1.0, 1.0, 2.0, 2.0, 2.0]),
        ])
    };
    let points = |name, layout| Table::parse("points", &file(name)[..]).unwrap().points(layout);
    let (swapped, plain) = (keyed(["Y(2)", "Y(1)"], ""), keyed(["", ""], ""));
    assert_eq!(points("Y", &swapped).unwrap()[..2], [2.0, 1.0]);
    assert_eq!(points("Y", &plain).unwrap()[..2], [1.0, 2.0]);
    assert!(points("Z", &swapped).is_err() && read_with(file("Z"), &swapped).is_err());
}

#[test]
fn a_unit_is_no_name_and_another_case_is_said() {
    let mut layout = keyed(["", ""], "");
    layout.states[1].optional = true;
    let logs = read_with("t,x,supply\ns,m,V\n0,1,12\n1,2,12\n", &layout).unwrap();
    assert_eq!(rows(&logs), [[[0.0, 1.0], [1.0, 2.0]]]);
    let logs = read_with("t,x,V\n0,1,12\n1,2,12\n", &layout).unwrap();
    assert_noted(&logs, "the state `v` is read from column 3 `V`");
}

#[test]
fn a_labelled_total_is_no_state() {
    let points = |last: &str| {
        let table =
            Table::parse("points", format!("x,v,case\n1,0.5,a\n2,0.25,b\n{last}\n\n").as_bytes());
        let table = table.unwrap();
        let is_noted = table.notes().iter().any(|note| note.text.ends_with("rows above: line 4"));
        (table.points(&keyed(["", ""], "")).unwrap().len() / 2, is_noted)
    };
    assert_eq!(points("3,0.75,Total"), (2, true));
    assert_eq!(points("3,,Grand total:"), (2, true));
    assert_eq!(points("3,0.75,c"), (3, false));
    assert_eq!(points("9,9,total loss"), (3, false));
}

#[test]
fn the_times_are_never_read_from_a_states_column() {
    let times = |text: &str, layout| Table::parse("fault", text.as_bytes()).unwrap().times(&layout);
    let text = "T1,V,speed,clock\n0,0,0,10\n0.1,0,0.1,20\n0.2,0,5,30\n";
    assert_eq!(times(text, keyed(["T1", "speed"], "")).unwrap(), [10.0, 20.0, 30.0]);
    assert_eq!(times("0,0\n0.1,0\n0.2,5\n", keyed(["", ""], "dt = 2")).unwrap(), [0.0, 2.0, 4.0]);
    assert!(times("0,0\n0.1,0\n0.2,5\n", keyed(["", ""], "")).is_err());
}

#[test]
fn each_state_that_is_found_only_in_another_case_is_noted() {
    for (keys, header, count) in [
        (["", ""], "x,v,V", 0),
        (["", ""], "x,V [m/s]", 1),
        (["", ""], "X,V", 2),
        (["", "V"], "x,V", 0),
        (["", "3"], "t,x,V", 0),
        (["", "shaft speed"], "x,shaft_speed", 0),
        (["", "shaft speed"], "x,Shaft_Speed", 1),
    ] {
        let (table, layout) = (numbered(header), keyed(keys, ""));
        table.points(&layout).unwrap();
        assert_eq!(table.case_notes(&layout).len(), count, "{keys:?}, {header}");
    }
}

#[test]
fn without_the_keys_another_case_is_refused_beside_a_spare_column_of_numbers() {
    let layout = Layout { keys_unknown: true, ..keyed(["", ""], "") };
    for header in ["x,V", "t,x,V", "t_ms,x,V", ",x,V", "x,v,speed"] {
        assert!(numbered(header).points(&layout).is_ok(), "{header}");
    }
    let labelled = Table::parse("points", &b"x,V,case\n1,2,a\n"[..]).unwrap();
    assert_eq!(labelled.points(&layout).unwrap(), [1.0, 2.0]);
    for header in ["x,V,speed", "X,V,speed", "x,V,T1"] {
        let message = numbered(header).points(&layout).unwrap_err().to_string();
        assert!(
            message.contains("another letter case") && message.contains("column 3"),
            "{message}"
        );
    }
}
