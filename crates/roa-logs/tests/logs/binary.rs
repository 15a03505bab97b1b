//! Writers of MATLAB and NumPy files.

use std::io::{Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

pub fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn element(kind: u32, data: &[u8]) -> Vec<u8> {
    let length = data.len() as u32;
    let tag = if (1..=4).contains(&length) {
        words(&[kind | length << 16])
    } else {
        words(&[kind, length])
    };
    let mut bytes = [&tag, data].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

pub fn array(class: u32, name: &str, shape: &[u32], contents: &[u8]) -> Vec<u8> {
    let head =
        [element(6, &words(&[class, 0])), element(5, &words(shape)), element(1, name.as_bytes())];
    element(14, &[&head.concat(), contents].concat())
}

pub fn matrix(name: &str, shape: &[u32], values: &[f64]) -> Vec<u8> {
    array(6, name, shape, &element(9, &doubles(values)))
}

pub fn vector(name: &str, values: &[f64]) -> Vec<u8> {
    matrix(name, &[values.len() as u32, 1], values)
}

pub fn characters(text: &str) -> Vec<u8> {
    array(4, "", &[1, text.len() as u32], &element(16, text.as_bytes()))
}

pub fn cell(name: &str, items: &[Vec<u8>]) -> Vec<u8> {
    array(1, name, &[items.len() as u32, 1], &items.concat())
}

/// `values` holds the fields of each struct in turn.
pub fn structs(name: &str, fields: &[&str], values: &[Vec<u8>]) -> Vec<u8> {
    let names: String = fields.iter().map(|field| format!("{field:\0<16}")).collect();
    let contents = [element(5, &words(&[16])), element(1, names.as_bytes()), values.concat()];
    array(2, name, &[1, (values.len() / fields.len()) as u32], &contents.concat())
}

pub fn compressed(variable: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(variable).unwrap();
    let data = encoder.finish().unwrap();
    [words(&[15, data.len() as u32]), data].concat()
}

pub fn mat(variables: &[Vec<u8>]) -> Vec<u8> {
    [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), variables.concat()].concat()
}

pub fn npy(types: &str, fortran_order: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let header = format!("{{'descr': {types}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

pub fn npz(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
