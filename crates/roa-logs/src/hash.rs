//! The hashes that tell files, and runs, from their copies.

use std::io::{self, Read};

use roa_sim::Trajectory;
use sha2::{Digest, Sha256};

/// The SHA-256 of all that `source` holds, in hexadecimal.
pub fn sha256(source: impl Read) -> io::Result<String> {
    let mut source = Hashing::new(source);
    io::copy(&mut source, &mut io::sink())?;
    Ok(source.finish())
}

/// The SHA-256 of a run's numbers, which is the same in whatever file they are saved.
pub fn fingerprint(run: &Trajectory) -> String {
    let mut hash = Sha256::new();
    for chunk in run.times().chunks(1024).chain(run.states().chunks(1024)) {
        hash.update(chunk.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>());
    }
    hexadecimal(hash)
}

fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Hashes what passes through, so that a long text file is never whole in memory.
pub(crate) struct Hashing<R> {
    source: R,
    hash: Sha256,
}

impl<R> Hashing<R> {
    pub fn new(source: R) -> Self {
        Self { source, hash: Sha256::new() }
    }

    pub fn finish(self) -> String {
        hexadecimal(self.hash)
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}
