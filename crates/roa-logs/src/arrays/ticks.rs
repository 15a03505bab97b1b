//! NumPy's `timedelta64` and `datetime64`, which count ticks of some unit.

use jiff::civil::{Date, date};

use crate::column::EMPTY;

const NOT_A_TIME: i64 = i64::MIN;

/// Each unit's length in seconds as a fraction. As durations, years and months are average ones.
const UNITS: [(&str, f64, f64); 13] = [
    ("Y", 31_556_952.0, 1.0),
    ("M", 2_629_746.0, 1.0),
    ("W", 604_800.0, 1.0),
    ("D", 86_400.0, 1.0),
    ("h", 3600.0, 1.0),
    ("m", 60.0, 1.0),
    ("s", 1.0, 1.0),
    ("ms", 1.0, 1e3),
    ("us", 1.0, 1e6),
    ("ns", 1.0, 1e9),
    ("ps", 1.0, 1e12),
    ("fs", 1.0, 1e15),
    ("as", 1.0, 1e18),
];

/// How counts of ticks become seconds.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    numerator: f64,
    denominator: f64,
    /// The calendar months in a tick, for dates that count years or months.
    months: Option<i64>,
    /// The count that is 0 s. It is taken off first, since a float cannot hold a date in ns.
    origin: i64,
}

impl Ticks {
    /// Durations in a unit such as `ms` or `25us`.
    pub fn of_durations(unit: &str) -> Option<Self> {
        let (count, unit) = split(unit)?;
        let &(_, numerator, denominator) = UNITS.iter().find(|(name, ..)| *name == unit)?;
        Some(Self { numerator: numerator * f64::from(count), denominator, months: None, origin: 0 })
    }

    /// Dates in such a unit, as seconds from the first of `counts`.
    pub fn of_dates(unit: &str, mut counts: impl Iterator<Item = i64>) -> Option<Self> {
        let months = match split(unit)? {
            (count, "Y") => Some(12 * i64::from(count)),
            (count, "M") => Some(i64::from(count)),
            _ => None,
        };
        let origin = counts.find(|&count| count != NOT_A_TIME).unwrap_or(0);
        Some(Self { months, origin, ..Self::of_durations(unit)? })
    }

    pub fn seconds(self, count: i64) -> f64 {
        if count == NOT_A_TIME {
            return EMPTY;
        }
        let Some(months) = self.months else {
            let ticks = i128::from(count) - i128::from(self.origin);
            return ticks as f64 * self.numerator / self.denominator;
        };
        let day = |count: i64| -> Option<Date> {
            let span = jiff::Span::new().try_months(count.checked_mul(months)?).ok()?;
            date(1970, 1, 1).checked_add(span).ok()
        };
        let days = day(count).zip(day(self.origin));
        days.map_or(f64::NAN, |(day, first)| day.duration_since(first).as_secs_f64())
    }
}

fn split(unit: &str) -> Option<(u32, &str)> {
    let (count, unit) = unit.split_at(unit.find(|letter: char| !letter.is_ascii_digit())?);
    Some((if count.is_empty() { 1 } else { count.parse().ok()? }, unit))
}
