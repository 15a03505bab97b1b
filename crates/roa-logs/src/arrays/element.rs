//! Binary numbers.

use super::ticks::Ticks;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How one number is stored.
#[derive(Clone, Copy)]
pub(super) struct Element {
    kind: Kind,
    pub bytes: usize,
    big_endian: bool,
    /// For a time, what its integer counts.
    pub ticks: Option<Ticks>,
}

impl Element {
    pub const DOUBLE: Self = Self { kind: Kind::Float, bytes: 8, big_endian: false, ticks: None };

    pub fn new(kind: Kind, bytes: usize, big_endian: bool) -> Option<Self> {
        let sizes: &[usize] = if kind == Kind::Float { &[4, 8] } else { &[1, 2, 4, 8] };
        sizes.contains(&bytes).then_some(Self { kind, bytes, big_endian, ticks: None })
    }

    /// The number at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = unsigned(&bytes[..self.bytes], self.big_endian);
        let unused = 64 - 8 * self.bytes;
        match self.kind {
            _ if let Some(ticks) = self.ticks => ticks.seconds(bits.cast_signed()),
            Kind::Float if self.bytes == 8 => f64::from_bits(bits),
            Kind::Float => f64::from(f32::from_bits(bits as u32)),
            Kind::Unsigned => bits as f64,
            Kind::Signed => ((bits << unused).cast_signed() >> unused) as f64,
        }
    }
}

/// Up to eight bytes as an integer.
pub(super) fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
}
