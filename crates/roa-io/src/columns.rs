//! Tables of numbers as CSV, written without loss.

use rayon::prelude::*;
use std::io::{self, Write};

/// Rows formatted by one task.
const CHUNK: usize = 4096;
/// Chunks held in memory at a time.
const ROUND: usize = 16;

/// The headers for the states' `names`, with roa's own columns `before` and `after` them.
///
/// The states keep their names, and an own column that would share one gains underscores.
pub(crate) fn headers(before: &[&str], names: &[&str], after: &[&str]) -> Vec<String> {
    // A spreadsheet would run a header that starts like a formula.
    let text = |name: &&str| match name.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{name}"),
        false => (*name).to_owned(),
    };
    let mut headers: Vec<String> = names.iter().map(text).collect();
    for own in before.iter().chain(after) {
        let mut own = text(own);
        while headers.contains(&own) {
            own.push('_');
        }
        headers.push(own);
    }
    headers[..names.len() + before.len()].rotate_right(before.len());
    headers
}

/// Writes the header, and then `rows` rows whose cells are those of `blocks` side by side.
///
/// Each block is a batch with the same number of values in every row.
pub(crate) fn write(
    out: &mut dyn Write,
    headers: &[String],
    rows: usize,
    blocks: &[&[f64]],
) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(headers)?;
    out.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
    let format = |first: usize| {
        let (mut text, mut digits) = (Vec::with_capacity(CHUNK * 64), zmij::Buffer::new());
        let widths: Vec<usize> = blocks.iter().map(|block| block.len() / rows).collect();
        for row in first..rows.min(first + CHUNK) {
            for (block, width) in blocks.iter().zip(&widths) {
                for &value in &block[row * width..][..*width] {
                    let number = digits.format(value);
                    text.extend_from_slice(number.strip_suffix(".0").unwrap_or(number).as_bytes());
                    text.push(b',');
                }
            }
            text.pop();
            text.push(b'\n');
        }
        text
    };
    let firsts: Vec<usize> = (0..rows).step_by(CHUNK).collect();
    for round in firsts.chunks(ROUND) {
        let texts: Vec<Vec<u8>> = match round {
            [only] => vec![format(*only)],
            _ => round.par_iter().map(|&first| format(first)).collect(),
        };
        texts.iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
