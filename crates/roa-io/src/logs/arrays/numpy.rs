//! NumPy's .npy arrays, plain or with named fields, and .npz archives of them.

use std::io::Cursor;

use zip::ZipArchive;

use super::element::{Element, Kind, unsigned};
use super::{Found, Place, damaged, packed};
use crate::logs::error::{Cause, quoted};
use crate::logs::limits;

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

pub(super) fn read_archive(bytes: &[u8], found: &mut Found) -> Result<(), Cause> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    limits::ARRAYS.check(archive.len())?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let Some(name) =
            String::from_utf8_lossy(entry.name_raw()).strip_suffix(".npy").map(str::to_owned)
        else {
            let advice = "this is a workbook or a zip archive, not .npz: save the sheet as CSV, or unpack the archive";
            return Err(Cause::Unsupported(advice.to_owned()));
        };
        let size = usize::try_from(entry.size()).unwrap_or(usize::MAX);
        read_array(&found.inflate(entry, size)?, &name, found)?;
    }
    Ok(())
}

pub(super) fn read_array(bytes: &[u8], name: &str, found: &mut Found) -> Result<(), Cause> {
    let place = Place::default().field(name)?;
    let (header, data) = split(bytes).ok_or_else(|| damaged("an array has no whole header"))?;
    limits::LINE_BYTES.check(header.len())?;
    let header = String::from_utf8_lossy(header);
    let unreadable = || damaged(format!("the array header {} cannot be read", quoted(&header)));
    let Header { types, shape, fortran_order } = Header::parse(&header).ok_or_else(unreadable)?;
    limits::AXES.check(shape.len())?;
    let Some(fields) = fields(types) else {
        let what = "holds Python objects or nested records: save plain arrays, as with np.savez(file, t=t, x=x)";
        return found.skip(&place, what);
    };
    let record = fields.iter().fold(0_usize, |sum, field| sum.saturating_add(field.bytes));
    let axes = if fortran_order {
        packed(shape.into_iter(), record, data)?
    } else {
        packed(shape.into_iter().rev(), record, data)?.into_iter().rev().collect()
    };
    let mut offset = 0_usize;
    for field in fields {
        let place = if field.name.is_empty() { place.clone() } else { place.field(field.name)? };
        match field.element {
            Some(element) => {
                found.add(&place, data.get(offset..).unwrap_or_default(), element, axes.clone())?
            }
            None => found.skip(
                &place,
                &format!("has the type {}: convert it to float64", quoted(field.code)),
            )?,
        }
        offset = offset.saturating_add(field.bytes);
    }
    Ok(())
}

/// The header's text and the data after it.
fn split(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (version, rest) = bytes.strip_prefix(SIGNATURE)?.split_at_checked(2)?;
    let (length, rest) = rest.split_at_checked(if version[0] == 1 { 2 } else { 4 })?;
    rest.split_at_checked(unsigned(length, false) as usize)
}

/// The Python dictionary `{'descr': '<f8', 'fortran_order': False, 'shape': (100, 3), }`.
struct Header<'a> {
    types: &'a str,
    shape: Vec<usize>,
    fortran_order: bool,
}

impl<'a> Header<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let value = |key: &str| Some(text.rsplit_once(key)?.1.trim_start());
        let types = value("'descr':")?;
        let types = if types.starts_with('[') {
            &types[..=types.rfind(']')?]
        } else {
            types.split([',', '}']).next()?
        };
        let lengths =
            value("'shape':")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        let shape = lengths
            .filter(|length| !length.is_empty())
            .map(|length| length.trim_end_matches('L').parse().ok());
        Some(Self {
            types,
            shape: shape.collect::<Option<_>>()?,
            fortran_order: value("'fortran_order':")?.starts_with("True"),
        })
    }
}

/// One part of each record. A plain array has one, without a name.
struct Field<'a> {
    name: &'a str,
    code: &'a str,
    bytes: usize,
    element: Option<Element>,
}

/// The fields of `'<f8'` or `[('t', '<f8'), ('x', '<f4')]`.
fn fields(types: &str) -> Option<Vec<Field<'_>>> {
    let parts: Vec<&str> = types.trim().split('\'').collect();
    if let ["", code, ""] = parts[..] {
        return Some(vec![field("", code)?]);
    }
    let (last, records) = parts.split_last()?;
    let is_flat = |between: &str| matches!(between.replace(' ', "").as_str(), "[(" | "),(");
    let records = records.chunks(4).map(|record| match record {
        [before, name, between, code] if is_flat(before) && between.trim() == "," => {
            field(name, code)
        }
        _ => None,
    });
    records.collect::<Option<_>>().filter(|_| last.trim() == ")]")
}

fn field<'a>(name: &'a str, code: &'a str) -> Option<Field<'a>> {
    let (order, letter) = (code.get(..1)?, code.get(1..2)?);
    let size: usize = code[2..].split('[').next()?.parse().ok()?;
    let kind = match letter {
        "f" => Some(Kind::Float),
        "i" => Some(Kind::Signed),
        "u" | "b" => Some(Kind::Unsigned),
        "O" => return None,
        _ => None,
    };
    let bytes = if letter == "U" { size.checked_mul(4)? } else { size };
    Some(Field {
        name,
        code,
        bytes,
        element: kind.and_then(|kind| Element::new(kind, size, order == ">")),
    })
}
