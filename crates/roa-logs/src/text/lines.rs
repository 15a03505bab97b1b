//! Numbered lines of text, with any line ending.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::error::LogFault;
use crate::limits;

/// The lines that are looked at to find the dialect and header, unless they pass `HEAD_BYTES`.
const HEAD_LINES: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

pub(super) struct Lines<'a> {
    source: BufReader<DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>>,
    line: Vec<u8>,
    after_return: bool,
    /// The number of the last line that was read.
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source = decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(source);
        let source = BufReader::with_capacity(1 << 16, source);
        Self { source, line: Vec::new(), after_return: false, number: 0 }
    }

    /// The first lines, from line 1.
    pub fn head(&mut self) -> Result<Vec<String>, LogFault> {
        let (mut head, mut bytes) = (Vec::new(), 0);
        while head.len() < HEAD_LINES
            && bytes < HEAD_BYTES
            && let Some((_, line)) = self.next()?
        {
            bytes += line.len();
            head.push(line.to_owned());
        }
        Ok(head)
    }

    /// The next line, with its number.
    pub fn next(&mut self) -> Result<Option<(usize, &str)>, LogFault> {
        let line = &mut self.line;
        line.clear();
        loop {
            let buffer = self.source.fill_buf()?;
            if std::mem::take(&mut self.after_return) && buffer.first() == Some(&b'\n') {
                self.source.consume(1);
                continue;
            }
            if buffer.is_empty() && line.is_empty() {
                return Ok(None);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let (taken, is_whole) =
                (end.map_or(buffer.len(), |end| end + 1), end.is_some() || buffer.is_empty());
            line.extend_from_slice(&buffer[..end.unwrap_or(taken)]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.source.consume(taken);
            limits::LINE_BYTES.check(line.len())?;
            if is_whole {
                self.number += 1;
                return Ok(Some((self.number, str::from_utf8(line).map_err(io::Error::other)?)));
            }
        }
    }
}
