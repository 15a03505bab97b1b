//! What a workbook would grow to, found before any of it is held in memory.

use std::io::{self, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::error::{LogFault, damaged};
use crate::limits;

/// Unpacks every part to nowhere, since the sizes that an archive declares may be false.
pub(super) fn check_archive(bytes: &[u8]) -> Result<(), LogFault> {
    let limit = limits::unpacked(bytes.len());
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut spent = 0_usize;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let declared = part.size();
        spent = spent.saturating_add(usize::try_from(declared).unwrap_or(usize::MAX));
        limit.check(spent)?;
        if io::copy(&mut part.take(declared + 1), &mut io::sink()).map_err(damaged)? != declared {
            return Err(damaged("compressed data have another length than they declare"));
        }
    }
    Ok(())
}

/// Counts an OpenDocument file's cells, each of which may say that it is repeated a million times.
pub(super) fn check_repeats(bytes: &[u8]) -> Result<(), LogFault> {
    let limit = limits::unpacked(bytes.len());
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let content = archive.by_name("content.xml").map_err(damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut tally) = (Vec::new(), Tally::default());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) => tally.open(&tag),
            Event::Text(text) => tally.hold(text.len()),
            Event::Eof => return Ok(()),
            _ => continue,
        }
        limits::SHEET_CELLS.check(tally.cells())?;
        limit.check(tally.bytes)?;
    }
}

#[derive(Default)]
struct Tally {
    /// The cells of earlier sheets.
    earlier: usize,
    /// In rows and in columns: where the present cell ends, how often it is repeated, and where the
    /// last one with a value ends. Empty ones past that are how a sheet is filled up.
    end: [usize; 2],
    repeats: [usize; 2],
    used: [usize; 2],
    /// The text that is copied to repeated cells.
    bytes: usize,
}

impl Tally {
    fn cells(&self) -> usize {
        self.earlier.saturating_add(self.used[0].saturating_mul(self.used[1]))
    }

    fn open(&mut self, tag: &BytesStart) {
        let attribute = |name: &str| tag.try_get_attribute(name).ok().flatten();
        let count =
            |name| attribute(name).map_or(1, |count| count.value.parse().unwrap_or(usize::MAX));
        match tag.name().into_inner() {
            "table:table" => {
                *self = Self { earlier: self.cells(), bytes: self.bytes, ..Self::default() };
            }
            "table:table-row" => {
                self.advance(0, count("table:number-rows-repeated"));
                (self.end[1], self.repeats[1]) = (0, 0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.advance(1, count("table:number-columns-repeated"));
                let is_content = |key: &str| key.starts_with("office:") || key == "table:formula";
                let attributes = tag.attributes().flatten();
                for content in attributes.filter(|found| is_content(found.key.into_inner())) {
                    self.used = [0, 1].map(|axis| self.used[axis].max(self.end[axis]));
                    self.hold(content.value.len());
                }
            }
            "text:s" => self.hold(count("text:c")),
            _ => {}
        }
    }

    fn advance(&mut self, axis: usize, repeats: usize) {
        self.repeats[axis] = repeats.max(1);
        self.end[axis] = self.end[axis].saturating_add(self.repeats[axis]);
    }

    fn hold(&mut self, bytes: usize) {
        let copies = self.repeats[0].saturating_mul(self.repeats[1]);
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(copies));
    }
}
