//! NumPy's .npy arrays, plain or with named fields, and .npz archives of them.

use std::borrow::Cow;
use std::io::Cursor;

use zip::ZipArchive;

use super::array::{Axis, Place};
use super::element::{Element, Kind, unsigned};
use super::found::{Found, packed};
use super::literal::Literal;
use super::stack::Stacking;
use super::ticks::Ticks;
use crate::error::{LogFault, damaged, quoted};
use crate::limits;

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

pub(super) fn read_archive(bytes: &[u8], found: &mut Found) -> Result<(), LogFault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    limits::ARRAYS.check(archive.len())?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let Some(name) =
            String::from_utf8_lossy(entry.name_raw()).strip_suffix(".npy").map(str::to_owned)
        else {
            let advice = "this zip archive is no .npz, .xlsx or .ods file: unpack it, or save the sheet as CSV";
            return Err(LogFault::Unsupported(advice.to_owned()));
        };
        let size = usize::try_from(entry.size()).unwrap_or(usize::MAX);
        read_array(&found.inflate(entry, size)?, &name, found)?;
    }
    Ok(())
}

pub(super) fn read_array(bytes: &[u8], name: &str, found: &mut Found) -> Result<(), LogFault> {
    let place = Place::default().field(name)?;
    let (header, data) = split(bytes).ok_or_else(|| damaged("an array has no whole header"))?;
    limits::LINE_BYTES.check(header.len())?;
    let unreadable = || damaged(format!("the array header {} cannot be read", quoted(&header)));
    let literal = Literal::parse(&header).ok_or_else(unreadable)?;
    let shape = literal.get("shape").and_then(Literal::shape).ok_or_else(unreadable)?;
    limits::AXES.check(shape.len())?;
    let (Some(types), Some(Literal::Word(fortran_order))) =
        (literal.get("descr"), literal.get("fortran_order"))
    else {
        return Err(unreadable());
    };
    let mut fields = Vec::new();
    let Some(record) = gather(types, &place, &mut fields) else {
        let what = "holds Python objects: save plain arrays, as with np.savez(file, t=t, x=x)";
        return found.skip(&place, what);
    };
    let axes = if *fortran_order == "True" {
        packed(shape.into_iter(), record, data)?
    } else {
        packed(shape.into_iter().rev(), record, data)?.into_iter().rev().collect()
    };
    // Where every field is a vector, the records may be runs.
    let has_vectors = fields.iter().all(|field| !field.axes.is_empty());
    for field in fields {
        let mut axes = [&axes[..], &field.axes].concat();
        axes.extend((has_vectors && axes.len() == 2).then_some((1, 0)));
        let data = data.get(field.offset..).unwrap_or_default();
        match element(field.code, data.chunks(record.max(1))) {
            Some(element) => found.add(&field.place, data, element, axes, Stacking::First)?,
            None => {
                let what = format!("has the type {}: convert it to float64", quoted(field.code));
                found.skip(&field.place, &what)?;
            }
        }
    }
    Ok(())
}

/// The header's text and the data after it.
fn split(bytes: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let (version, rest) = bytes.strip_prefix(SIGNATURE)?.split_at_checked(2)?;
    let (length, rest) = rest.split_at_checked(if version[0] == 1 { 2 } else { 4 })?;
    let (header, data) = rest.split_at_checked(unsigned(length, false) as usize)?;
    let decode =
        if version[0] < 3 { encoding_rs::mem::decode_latin1 } else { String::from_utf8_lossy };
    Some((decode(header), data))
}

/// One part of each record. A plain array has one, without a name.
struct Field<'a> {
    place: Place,
    code: &'a str,
    /// Its first byte in the record.
    offset: usize,
    /// Its own axes, if it is an array within the record.
    axes: Vec<Axis>,
}

/// Adds the fields of `'<f8'` or `[('t', '<f8'), ('x', '<f4', (2,))]`, and gives their bytes.
fn gather<'a>(types: &Literal<'a>, place: &Place, fields: &mut Vec<Field<'a>>) -> Option<usize> {
    let members = match *types {
        Literal::Items(ref members) => members,
        Literal::Word(_) => return None,
        Literal::Text(code) => {
            let (letter, size, _) = parts(code)?;
            // Raw bytes pad the records of an aligned type.
            if letter != "V" {
                fields.push(Field { place: place.clone(), code, offset: 0, axes: Vec::new() });
            }
            return size.checked_mul(if letter == "U" { 4 } else { 1 });
        }
    };
    let mut offset = 0_usize;
    for member in members {
        let Literal::Items(member) = member else { return None };
        let ([name, types], shape) = member.split_first_chunk()?;
        // A field with a title has the pair of that and its name.
        let name = if let Literal::Items(pair) = name { pair.last()? } else { name };
        let Literal::Text(name) = name else { return None };
        let first = fields.len();
        let mut size = gather(types, &place.field(name).ok()?, fields)?;
        let shape = shape.first().map_or(Some(Vec::new()), Literal::shape)?;
        limits::AXES.check(shape.len()).ok()?;
        let mut axes = Vec::new();
        for &length in shape.iter().rev() {
            axes.insert(0, (length, size));
            size = size.checked_mul(length)?;
        }
        for field in &mut fields[first..] {
            field.offset = field.offset.checked_add(offset)?;
            field.axes.splice(..0, axes.iter().copied());
        }
        offset = offset.checked_add(size)?;
    }
    Some(offset)
}

/// The letter, size and unit in a code such as `<m8[ms]`. Python objects have no size.
fn parts(code: &str) -> Option<(&str, usize, Option<&str>)> {
    let (letter, rest) = (code.get(1..2).filter(|&letter| letter != "O")?, code.get(2..)?);
    let timed = rest.strip_suffix(']').and_then(|rest| rest.split_once('['));
    let (size, unit) = timed.map_or((rest, None), |(size, unit)| (size, Some(unit)));
    Some((letter, size.parse().ok()?, unit))
}

/// How to read a field, which starts each of `records`.
fn element<'a>(code: &str, records: impl Iterator<Item = &'a [u8]>) -> Option<Element> {
    let ((letter, size, unit), big_endian) = (parts(code)?, code.starts_with('>'));
    let kind = match letter {
        "f" => Kind::Float,
        "i" => Kind::Signed,
        "m" | "M" if size == 8 => Kind::Signed,
        "u" | "b" => Kind::Unsigned,
        _ => return None,
    };
    let mut element = Element::new(kind, size, big_endian)?;
    let counts =
        records.filter_map(|record| Some(unsigned(record.get(..8)?, big_endian).cast_signed()));
    element.ticks = match (letter, unit) {
        ("m", Some(unit)) => Some(Ticks::of_durations(unit)?),
        ("M", unit) => Some(Ticks::of_dates(unit?, counts)?),
        _ => None,
    };
    Some(element)
}
