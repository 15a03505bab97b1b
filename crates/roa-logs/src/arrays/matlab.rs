//! MATLAB's level 5 format, which `save -v6` and `save -v7` write.
//!
//! A file is a list of tagged elements. An array is an element that holds a list of them: its
//! class, shape and name, and then its numbers, its cells or its fields.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::array::Place;
use super::element::{Element, Kind, unsigned};
use super::found::{Found, packed};
use super::stack::Stacking;
use crate::error::{LogFault, damaged, quoted};
use crate::limits;

pub(super) const HEADER_BYTES: u64 = 128;

const ARRAY: usize = 14;
const COMPRESSED: usize = 15;
const UTF8: usize = 16;

const CELL: usize = 1;
const STRUCT: usize = 2;
const CHARACTERS: usize = 4;
const SPARSE: usize = 5;
const NUMERIC: std::ops::RangeInclusive<usize> = 6..=15;
const OPAQUE: usize = 17;
const COMPLEX_FLAG: usize = 0x800;

const EXPORT_AGAIN: &str = "which only MATLAB can open. There, copy the times and values into plain arrays \
    (t = signal.Time; x = signal.Data; in a Dataset, signal is data{1}.Values) and run \
    save('log.mat', 't', 'x', '-v7'), or have Simulink log as \"Structure with time\". By default Simulink \
    puts even that inside the object `out`, so take it out first: log = out.simout; \
    save('log.mat', 'log', '-v7')";

pub(super) fn read(bytes: &[u8], found: &mut Found) -> Result<(), LogFault> {
    let (header, rest) = bytes.split_at_checked(HEADER_BYTES as usize).ok_or_else(cut_short)?;
    let mut file = Elements { rest, big_endian: header.ends_with(b"MI") };
    while !file.rest.is_empty() {
        let (tag, data) = file.next()?;
        if tag == COMPRESSED {
            let (mut source, mut tag) = (ZlibDecoder::new(data), [0; 8]);
            source.read_exact(&mut tag).map_err(damaged)?;
            let data = found.inflate(source, file.integer(&tag[4..]))?;
            variable(file.within(&data), found)?;
        } else if tag == ARRAY {
            variable(file.within(data), found)?;
        } else {
            return Err(damaged(format!("a variable has the unknown type {tag}")));
        }
    }
    Ok(())
}

fn cut_short() -> LogFault {
    damaged("a variable ends early")
}

#[derive(Clone, Copy)]
struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    fn within<'b>(self, rest: &'b [u8]) -> Elements<'b> {
        Elements { rest, big_endian: self.big_endian }
    }

    fn integer(self, bytes: &[u8]) -> usize {
        unsigned(&bytes[..bytes.len().min(4)], self.big_endian) as usize
    }

    /// The next element's type and data.
    fn next(&mut self) -> Result<(usize, &'a [u8]), LogFault> {
        let (tag, rest) = self.rest.split_at_checked(8).ok_or_else(cut_short)?;
        let (kind, length) = (self.integer(tag), self.integer(&tag[4..]));
        // Up to four bytes of data share the tag's eight.
        if kind >> 16 != 0 {
            self.rest = rest;
            return Ok((kind & 0xffff, tag[4..].get(..kind >> 16).ok_or_else(cut_short)?));
        }
        let data = rest.get(..length).ok_or_else(cut_short)?;
        let padded = if kind == COMPRESSED { length } else { length.next_multiple_of(8) };
        self.rest = rest.get(padded..).unwrap_or_default();
        Ok((kind, data))
    }

    fn name(&mut self) -> Result<String, LogFault> {
        let (_, bytes) = self.next()?;
        limits::NAME_BYTES.check(bytes.len())?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    /// The next element as an array, or `None` for an empty one.
    fn array(&mut self) -> Result<Option<Value<'a>>, LogFault> {
        let (_, data) = self.next()?;
        Value::new(self.within(data))
    }
}

/// An array whose contents are still to be read.
#[derive(Clone)]
struct Value<'a> {
    flags: usize,
    shape: Vec<usize>,
    name: String,
    contents: Elements<'a>,
}

type Fields<'a> = Vec<(String, Value<'a>)>;

impl<'a> Value<'a> {
    fn new(mut contents: Elements<'a>) -> Result<Option<Self>, LogFault> {
        if contents.rest.is_empty() {
            return Ok(None);
        }
        let (_, flags) = contents.next()?;
        let flags = contents.integer(flags);
        let shape = if flags & 0xff == OPAQUE { &[] } else { contents.next()?.1 };
        limits::AXES.check(shape.len() / 4)?;
        let shape = shape.chunks(4).map(|length| contents.integer(length)).collect();
        Ok(Some(Self { flags, shape, name: contents.name()?, contents }))
    }

    fn class(&self) -> usize {
        self.flags & 0xff
    }

    fn is_real(&self) -> bool {
        NUMERIC.contains(&self.class()) && self.flags & COMPLEX_FLAG == 0
    }

    fn count(&self) -> Result<usize, LogFault> {
        let count = self.shape.iter().fold(1_usize, |count, &length| count.saturating_mul(length));
        limits::ARRAYS.check(count).map(|()| count)
    }

    /// The fields of each struct in a struct array.
    fn structs(mut self) -> Result<Vec<Fields<'a>>, LogFault> {
        let (_, width) = self.contents.next()?;
        let width = self.contents.integer(width).max(1);
        limits::NAME_BYTES.check(width)?;
        let names = self.contents.next()?.1.chunks(width);
        limits::ARRAYS.check(self.count()?.saturating_mul(names.len()))?;
        let mut structs = Vec::new();
        for _ in 0..if names.len() == 0 { 0 } else { self.count()? } {
            let mut fields = Vec::new();
            for name in names.clone() {
                let name =
                    String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or(name));
                fields.extend(self.contents.array()?.map(|value| (name.into_owned(), value)));
            }
            structs.push(fields);
        }
        Ok(structs)
    }

    fn text(mut self) -> Option<String> {
        let (kind, bytes) = self.contents.next().ok().filter(|_| self.class() == CHARACTERS)?;
        let text = if kind == UTF8 || kind <= 2 {
            String::from_utf8_lossy(bytes).into_owned()
        } else {
            let units = bytes.chunks(2).map(|unit| self.contents.integer(unit) as u16);
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        };
        Some(text.trim_matches(['<', '>', ' ']).to_owned()).filter(|text| !text.is_empty())
    }
}

fn variable(contents: Elements, found: &mut Found) -> Result<(), LogFault> {
    // The one variable without a name is the private storage of objects.
    match Value::new(contents)?.filter(|value| !value.name.is_empty()) {
        Some(value) => walk(&Place::default().field(&value.name)?, value, 0, found),
        None => Ok(()),
    }
}

fn walk(place: &Place, mut value: Value, depth: usize, found: &mut Found) -> Result<(), LogFault> {
    limits::NESTING.check(depth)?;
    match value.class() {
        CELL => {
            let count = value.count()?;
            for position in 0..count {
                if let Some(cell) = value.contents.array()? {
                    walk(&place.cell(position, count, &value.shape), cell, depth + 1, found)?;
                }
            }
            Ok(())
        }
        STRUCT => {
            let structs = value.structs()?;
            let count = structs.len();
            for (position, mut fields) in structs.into_iter().enumerate() {
                let place = place.item(position, count);
                let signals = take_signals(&mut fields);
                for (name, field) in fields {
                    walk(&place.field(&name)?, field, depth + 1, found)?;
                }
                if let Some(signals) = signals {
                    walk_signals(&place, signals, depth + 1, found)?;
                }
            }
            Ok(())
        }
        CHARACTERS => Ok(()),
        SPARSE => found.skip(place, super::found::SPARSE),
        _ if value.flags & COMPLEX_FLAG != 0 => found.skip(place, super::found::COMPLEX),
        _ if value.is_real() => numbers(place, value, Stacking::Last, found),
        OPAQUE => {
            value.contents.next()?;
            found.skip(
                place,
                &format!("is a {} object, {EXPORT_AGAIN}", quoted(&value.contents.name()?)),
            )
        }
        _ => found.skip(place, &format!("is an object, {EXPORT_AGAIN}")),
    }
}

/// The `signals` of a Simulink structure, whose elements are columns and not runs.
fn take_signals<'a>(fields: &mut Fields<'a>) -> Option<Value<'a>> {
    let has_values = |value: &Value| {
        let structs = value.clone().structs().unwrap_or_default();
        structs.iter().flatten().any(|(name, _)| name == "values")
    };
    let at = fields.iter().position(|(name, value)| {
        name == "signals" && value.class() == STRUCT && has_values(value)
    })?;
    Some(fields.remove(at).1)
}

/// A signal is named by its label, or else by its variable.
fn walk_signals(
    place: &Place,
    signals: Value,
    depth: usize,
    found: &mut Found,
) -> Result<(), LogFault> {
    let signals = signals.structs()?;
    for (position, fields) in signals.iter().enumerate() {
        let field = |wanted: &str| {
            fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone())
        };
        let place = match field("label").and_then(Value::text) {
            Some(label) => place.field(&label)?,
            None if signals.len() == 1 => place.clone(),
            None => place.field(&format!("signal{}", position + 1))?,
        };
        match field("values") {
            Some(values) if values.is_real() => numbers(&place, values, Stacking::Samples, found)?,
            Some(values) => walk(&place, values, depth + 1, found)?,
            None => {}
        }
    }
    Ok(())
}

/// Numbers may be stored in a smaller type than their class.
fn numbers(
    place: &Place,
    mut value: Value,
    stacking: Stacking,
    found: &mut Found,
) -> Result<(), LogFault> {
    let (stored, bytes) = value.contents.next()?;
    let (kind, size) = match stored {
        1 | 3 | 5 => (Kind::Signed, 1 << (stored / 2)),
        2 | 4 | 6 => (Kind::Unsigned, 1 << (stored / 2 - 1)),
        7 => (Kind::Float, 4),
        9 => (Kind::Float, 8),
        12 => (Kind::Signed, 8),
        13 => (Kind::Unsigned, 8),
        _ => (Kind::Float, 0),
    };
    let element = Element::new(kind, size, value.contents.big_endian)
        .ok_or_else(|| damaged(format!("numbers have the unknown type {stored}")))?;
    found.add(place, bytes, element, packed(value.shape.into_iter(), size, bytes)?, stacking)
}
