//! Excel and OpenDocument workbooks. Each sheet is written out as text, and read as such.

mod sheet;
mod size;

use std::io::Cursor;

use calamine::{Data, Ods, Range, Reader, Sheet, SheetType, SheetVisible, Xls, XlsOptions, Xlsx};
use zip::ZipArchive;

use self::sheet::SheetText;
use crate::error::{LogFault, listed, printable, quoted};
use crate::notes::Note;
use crate::request::Request;
use crate::table::Table;
use crate::{limits, text};

pub(crate) const XLS_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Xls,
    Xlsx,
    Ods,
}

impl Format {
    /// The format of a whole file, if it is a workbook.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if !bytes.starts_with(b"PK") {
            return bytes.starts_with(XLS_SIGNATURE).then_some(Self::Xls);
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
        let parts = [("xl/workbook.xml", Self::Xlsx), ("content.xml", Self::Ods)];
        parts.into_iter().find_map(|(part, format)| archive.index_for_name(part).map(|_| format))
    }
}

/// A table for each sheet that has numbers.
pub(crate) fn read(
    name: &str,
    format: Format,
    bytes: &[u8],
    request: &Request,
    notes: &mut Vec<Note>,
) -> Result<Vec<Table>, LogFault> {
    let text = SheetText::new(limits::unpacked(bytes.len()), request.options.decimal);
    let (mut book, source) = (Book { name, request, notes, text }, Cursor::new(bytes));
    if format != Format::Xls {
        size::check_archive(bytes)?;
    }
    match format {
        Format::Xls => {
            let mut options = XlsOptions::default();
            options.max_cells = limits::SHEET_CELLS.most;
            let file = Xls::new_with_options(source, options).map_err(unreadable)?;
            book.tables("Excel 97 sheet", file, write_range)
        }
        // Cell by cell, since a range would also hold the empty ones between two far corners.
        Format::Xlsx => book.tables(
            "Excel sheet",
            Xlsx::new(source).map_err(unreadable)?,
            |file, name, text| {
                let mut cells = file.worksheet_cells_reader(name).map_err(unreadable)?;
                while let Some(cell) = cells.next_cell().map_err(unreadable)? {
                    let (row, column) = cell.get_position();
                    text.add(row as usize, column as usize, &cell.get_value().clone().into())?;
                }
                Ok(())
            },
        ),
        Format::Ods => {
            size::check_repeats(bytes)?;
            book.tables("OpenDocument sheet", Ods::new(source).map_err(unreadable)?, write_range)
        }
    }
}

type Source<'a> = Cursor<&'a [u8]>;

fn write_range<'a, File>(file: &mut File, name: &str, text: &mut SheetText) -> Result<(), LogFault>
where
    File: Reader<Source<'a>, Error: ToString>,
{
    let range: Range<Data> = file.worksheet_range(name).map_err(unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    let mut cells = range.used_cells();
    cells.try_for_each(|(row, column, cell)| {
        text.add(top as usize + row, left as usize + column, cell)
    })
}

fn unreadable(why: impl ToString) -> LogFault {
    let why = printable(&why.to_string());
    LogFault::Unsupported(format!(
        "the workbook cannot be read ({why}): save it again without a password, or as CSV"
    ))
}

struct Book<'a> {
    name: &'a str,
    request: &'a Request<'a>,
    notes: &'a mut Vec<Note>,
    text: SheetText,
}

impl Book<'_> {
    fn tables<'a, File: Reader<Source<'a>>>(
        &mut self,
        format: &str,
        mut file: File,
        write: impl Fn(&mut File, &str, &mut SheetText) -> Result<(), LogFault>,
    ) -> Result<Vec<Table>, LogFault> {
        let sheets =
            file.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets: Vec<Sheet> = sheets.cloned().collect();
        limits::SHEETS.check(sheets.len())?;
        let wanted = self.request.options.sheets.as_ref();
        let is_there = |name: &&String| sheets.iter().any(|sheet| sheet.name == **name);
        if let Some(name) = wanted.into_iter().flatten().find(|name| !is_there(name)) {
            let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
            let found = format!("the sheets are {names}: correct `sheets` under [data]");
            return Err(LogFault::Missing { wanted: format!("sheet {}", quoted(name)), found });
        }
        let mut tables = Vec::new();
        for sheet in
            sheets.iter().filter(|sheet| wanted.is_none_or(|names| names.contains(&sheet.name)))
        {
            let name = match sheets.len() {
                1 => self.name.to_owned(),
                _ => format!("{}, {}", self.name, printable(&sheet.name)),
            };
            if sheet.visible != SheetVisible::Visible && wanted.is_none() {
                self.notes.push(Note::new(&name, "skipped: hidden"));
                continue;
            }
            write(&mut file, &sheet.name, &mut self.text)?;
            let text = self.text.take();
            match text::read_sheet(name.clone(), format, text.as_bytes(), self.request)? {
                Some(table) => tables.push(table),
                None if text.is_empty() => {}
                None => self.notes.push(Note::new(&name, "skipped: no numbers at its top")),
            }
        }
        if tables.is_empty() {
            return Err(LogFault::NoData("no sheet holds numbers in its first rows".to_owned()));
        }
        Ok(tables)
    }
}
