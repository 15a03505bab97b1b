//! Spreadsheets. Those in `files` were saved by openpyxl, xlwt and odfpy.

use roa_logs::{ColumnChoice, Table, read_logs, survey};

use super::arrays::expected;
use super::binary::{npz, words};
use super::{assert_noted, assert_refused, folder, layout, read, read_with, rows};

/// A sheet of notes, and one with a title, a margin and dates that pass midnight.
pub const SAVED: [&[u8]; 3] = [
    include_bytes!("files/book.xlsx"),
    include_bytes!("files/book.xls"),
    include_bytes!("files/book.ods"),
];

/// A sheet's XML. A cell is a number, an error, text, or `@` and a number of days.
pub fn sheet(csv: &str) -> String {
    let cell = |cell: &str| match cell.strip_prefix('@') {
        Some(days) => format!("<c s=\"1\"><v>{days}</v></c>"),
        None if cell.is_empty() => "<c/>".to_owned(),
        None if cell.parse::<f64>().is_ok() => format!("<c><v>{cell}</v></c>"),
        None if cell.starts_with('#') => format!("<c t=\"e\"><v>{cell}</v></c>"),
        None => format!("<c t=\"inlineStr\"><is><t>{cell}</t></is></c>"),
    };
    csv.lines()
        .map(|row| format!("<row>{}</row>", row.split(',').map(cell).collect::<String>()))
        .collect()
}

/// A workbook of named sheets, of which one called `old` is hidden.
pub fn xlsx(sheets: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id=\"{id}\" Type=\"{TYPES}/{kind}\" Target=\"{target}\"/>")
    };
    let (mut list, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (name, rows) in sheets {
        let state = if *name == "old" { "hidden" } else { "visible" };
        list += &format!("<sheet name=\"{name}\" state=\"{state}\" r:id=\"{name}\"/>");
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
        let xml = [b"<worksheet><sheetData>", rows.as_ref(), b"</sheetData></worksheet>"];
        parts.push((format!("xl/worksheets/{name}.xml"), xml.concat()));
    }
    let book = link("book", "officeDocument", "xl/workbook.xml");
    let styles = "<cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs>";
    let others = [
        ("_rels/.rels", format!("<Relationships>{book}</Relationships>")),
        (
            "xl/workbook.xml",
            format!("<workbook xmlns:r=\"{TYPES}\"><sheets>{list}</sheets></workbook>"),
        ),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>")),
    ];
    let parts = parts.iter().map(|(name, xml)| (name.as_str(), xml.clone()));
    npz(&parts.chain(others.map(|(name, xml)| (name, xml.into_bytes()))).collect::<Vec<_>>())
}

fn book(csv: &str) -> Vec<u8> {
    xlsx(&[("a", sheet(csv))])
}

pub fn ods(rows: &[u8]) -> Vec<u8> {
    let content = [
        b"<office:document-content><table:table table:name=\"a\">",
        rows,
        b"</table:table></office:document-content>",
    ];
    npz(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet".to_vec()),
        ("META-INF/manifest.xml", b"<manifest:manifest/>".to_vec()),
        ("content.xml", content.concat()),
    ])
}

/// Rows of a duration and one number twice, filled up to the sheet's edges as LibreOffice does.
pub fn ods_rows() -> String {
    let row = |(time, value)| {
        format!(
            "<table:table-row><table:table-cell office:time-value=\"{time}\"/>\
             <table:table-cell office:value=\"{value}\" table:number-columns-repeated=\"2\"/>\
             <table:table-cell table:number-columns-repeated=\"16381\"/></table:table-row>"
        )
    };
    [("PT23H59M59.75S", 3), ("PT24H00M00S", 1)].map(row).concat()
        + "<table:table-row table:number-rows-repeated=\"1048574\">\
           <table:table-cell table:number-columns-repeated=\"16384\"/></table:table-row>"
}

pub const RUN: &str = "t,x,y\n0,4,0.25\n0.5,-3,9\n1,2,-7\n1.5,-1,0";

#[test]
fn every_format_gives_the_same_run() {
    for file in SAVED {
        let logs = read(file, "");
        assert_eq!((rows(&logs), logs.units[0].as_deref()), (vec![expected()], Some("m")));
        assert_noted(&logs, "Notes: skipped: not a log");
        assert_noted(&logs, "Swing: skipped above the data: row 1");
        let problem = survey(&[folder(&[("a.xls", file)]).path()]).unwrap().problem_file().unwrap();
        assert_eq!(problem.matches("\n[[state]]").count(), 2);
    }
    assert_eq!(rows(&read(ods(ods_rows().as_bytes()), "")), [[[0.0, 3.0, 3.0], [0.25, 1.0, 1.0]]]);
}

#[test]
fn a_sheet_is_read_as_text_is() {
    for csv in [
        RUN,
        ",,t,x,y\n,,ms,m,m/s\n,,0,4,0.25\n,,500,-3,9\n,,1000,2,-7\n,,1500,-1,0",
        "\n,,0,4,0.25\n,,0.5,-3,9\n,,1,2,-7\n,,1.5,-1,0",
        "t,x,y,note\n0,4,0.25,5\" pipe\n0.5,-3,9,a&#9;b&#10;c\n1,2,-7,#REF!\n1.5,-1,0\nTotal,2,2.25",
    ] {
        assert_eq!(rows(&read(book(csv), "")), [expected()], "{csv}");
    }
    assert_eq!(rows(&read(book("t,x,y\n0,1.125,0\n1,2,0"), "decimal = ','"))[0][0][1], 1.125);
    let mut numbered = layout("");
    numbered.states[0].column = Some(ColumnChoice::Number(3));
    assert_eq!(rows(&read_with(book(",t,a,y\n,0,1,2\n,1,3,4"), &numbered).unwrap())[0][0][1], 1.0);
    for error in ["#DIV/0!", "#SPILL!", "#N/A"] {
        let file = book(&format!("Title\n\nx,y,t\n1,1,0\n{error},2,1\n3,3,2"));
        assert_refused(file, "", &format!("row 5, column 1 `x`: `{error}`"));
    }
}

#[test]
fn dates_and_times_keep_their_fractions() {
    for (first, step) in [(45_352.5, 0.001), (45_352.5, 0.0025), (0.999_999_99, 1e-4), (1.5, 60.0)]
    {
        let row = |row| format!("@{},1,2\n", first + f64::from(row) * step / 86_400.0);
        let logs = read(book(&format!("t,x,y\n{}", (0..20).map(row).collect::<String>())), "");
        for (row, time) in (0..).zip(logs.runs[0].trajectory.times()) {
            assert!((time - f64::from(row) * step).abs() < 2e-6, "{time} in steps of {step}");
        }
    }
}

#[test]
fn each_sheet_is_a_log_unless_it_is_hidden_or_not_chosen() {
    let (run, other) = (sheet(RUN), sheet("t,x,y\n0,1,1\n1,2,2"));
    let file =
        xlsx(&[("a", &run), ("old", &other), ("b", &run), ("c", &sheet("n,peak\n1,4\n2,5"))]);
    let logs = read(&file, "");
    assert_eq!(rows(&logs), [expected(), expected()]);
    assert_noted(&logs, "old: skipped: hidden");
    assert_eq!(rows(&read(&file, "sheets = ['old']")), [[[0.0, 1.0, 1.0], [1.0, 2.0, 2.0]]]);
    assert_refused(&file, "sheets = ['d']", "no sheet `d`; the sheets are `a`, `old`");
    assert_refused(&file, "sheets = ['c']", "no column `x`");
    assert!(Table::parse("points", &file[..]).unwrap_err().to_string().contains("3 tables"));
}

#[test]
fn a_folder_gives_its_workbooks_but_not_the_notes_beside_its_logs() {
    let (run, notes) = (book(RUN), book("run,mass\n1,4\n2,5"));
    let files = folder(&[
        ("a.csv", RUN.as_bytes()),
        ("b.xlsx", &run),
        ("c.xlsx", &notes),
        ("~$b.xlsx", b"x"),
    ]);
    let logs = read_logs(&[files.path()], &layout("")).unwrap();
    assert_eq!(rows(&logs), [expected(), expected()]);
    assert_noted(&logs, "c.xlsx: skipped: not a log");
    assert!(survey(&[files.path()]).unwrap().problem_file().is_ok());
    assert!(
        read_logs(&[files.path().join("a.csv"), files.path().join("c.xlsx")], &layout("")).is_err()
    );
}

#[test]
fn limits_are_met_before_memory_is() {
    let declaring = |size: u32| {
        let mut file = book(RUN);
        let directory = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        file[directory + 24..][..4].copy_from_slice(&words(&[size]));
        file
    };
    assert_refused(declaring(1 << 30), "", "bytes once unpacked");
    assert_refused(declaring(8), "", "damaged");
    let corner = sheet(RUN) + "<row r=\"1000000\"><c r=\"XFD1000000\"><v>1</v></c></row>";
    assert_refused(xlsx(&[("a", corner)]), "", "more than 4096 columns");
    let repeated = |rows: usize, cell: &str| {
        let row = format!(
            "<table:table-row table:number-rows-repeated=\"{rows}\">\
             <table:table-cell table:number-columns-repeated=\"99\" {cell}/></table:table-row>"
        );
        ods(row.as_bytes())
    };
    assert_refused(repeated(1_000_000, "office:value=\"1\""), "", "cells in a workbook");
    let long = format!("office:string-value=\"{}\"", "a".repeat(10_000));
    assert_refused(repeated(1000, &long), "", "bytes once unpacked");
    assert_refused(&SAVED[1][..600], "", "the workbook cannot be read");
}
