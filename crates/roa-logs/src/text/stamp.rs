//! Dates and clock times, as seconds from the first one in a column.

use jiff::civil::Date;

const DAY: i64 = 86_400;
const NANOSECONDS: i64 = 1_000_000_000;
/// Spellings with one meaning. Two-digit years come first, since `%Y` would take them too.
const DATES: [&str; 11] = [
    "%d.%m.%y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%Y-%b-%d",
    "%Y%m%d",
];

/// A stamp's day under the day-first and the month-first reading.
type Days = [Option<i64>; 2];

#[derive(Default)]
pub(super) struct Stamps {
    /// The last date, as written and as read.
    date: (String, Days),
    /// The days from the first stamp to the last.
    day: i64,
    /// The time of day of the first stamp and of the last, in nanoseconds.
    times: Option<(i64, i64)>,
    /// Whether a change of date could be read in two ways.
    pub is_ambiguous: bool,
}

impl Stamps {
    pub fn seconds(&mut self, cell: &str) -> Option<f64> {
        let (date, clock) = match cell.find(':') {
            Some(colon) => {
                cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len())
            }
            None => (cell, ""),
        };
        let date = date.trim_end_matches([' ', 'T', ',', '_']);
        let time = if clock.is_empty() { 0 } else { time_of_day(clock, !date.is_empty())? };
        if date.is_empty() && clock.is_empty()
            || self.times.is_some() && date.is_empty() != self.date.0.is_empty()
        {
            return None;
        }
        if date != self.date.0 {
            self.change_date(date)?;
        }
        let (first, last) = self.times.unwrap_or((time, time));
        // A clock without a date passes midnight from its last hour to its first.
        if date.is_empty() && last < DAY * NANOSECONDS && last - time > (DAY - 7200) * NANOSECONDS {
            self.day += 1;
        }
        self.times = Some((first, time));
        let elapsed =
            i128::from(self.day * DAY) * i128::from(NANOSECONDS) + i128::from(time - first);
        Some(elapsed as f64 / NANOSECONDS as f64)
    }

    fn change_date(&mut self, date: &str) -> Option<()> {
        let mut days = days(date);
        days.iter().flatten().next()?;
        if self.times.is_some() {
            let steps = [0, 1].map(|reading| Some(days[reading]? - self.date.1[reading]?));
            // A log that runs past midnight goes on with the next day, not the next month.
            let step = steps.into_iter().flatten().min_by_key(|step| step.abs())?;
            self.is_ambiguous |=
                step.abs() > 1 && steps.iter().flatten().any(|&other| other != step);
            self.day += step;
            days = [0, 1].map(|reading| days[reading].filter(|_| steps[reading] == Some(step)));
        }
        self.date = (date.to_owned(), days);
        Some(())
    }
}

fn days(date: &str) -> Days {
    let read = |format: &str, date: &str| {
        let date = Date::strptime(format, date).ok()?;
        Some(date.duration_since(Date::ZERO).as_secs() / DAY)
    };
    let digits = date.bytes().filter(u8::is_ascii_digit).count();
    if !(6..=20).contains(&date.len()) || !(3..=8).contains(&digits) {
        return [None; 2];
    }
    if date.split(['-', '/', '.']).next().is_some_and(|year| year.len() == 4)
        && let Some(day) = read("%Y-%m-%d", &date.replace(['/', '.'], "-"))
    {
        return [Some(day); 2];
    }
    if let Some(day) = DATES.iter().find_map(|format| read(format, date)) {
        return [Some(day); 2];
    }
    let date = date.replace('-', "/");
    [["%d/%m/%y", "%d/%m/%Y"], ["%m/%d/%y", "%m/%d/%Y"]]
        .map(|formats| formats.iter().find_map(|format| read(format, &date)))
}

/// The nanoseconds since midnight, in UTC if an offset is given. Hours may pass 24.
fn time_of_day(text: &str, has_date: bool) -> Option<i64> {
    let end = text.find(|c: char| !(c.is_ascii_digit() || ":.,".contains(c))).unwrap_or(text.len());
    let (clock, suffix) = (&text[..end], text[end..].trim());
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, ""));
    let mut fields = clock.split(':').map(|field| field.parse::<u16>().ok().map(i64::from));
    let (hours, minutes, seconds) = match [fields.next()?, fields.next()?]
        .map(|field| field.unwrap_or(-1))
    {
        [first, second] if first < 0 || second < 0 => return None,
        [hours, minutes] if clock.matches(':').count() == 2 => (hours, minutes, fields.next()??),
        _ if fields.next().is_some() => return None,
        [hours, minutes] if has_date && fraction.is_empty() => (hours, minutes, 0),
        // Without a fraction, 12:30 could be hours or minutes.
        [minutes, seconds] if !has_date && !fraction.is_empty() => {
            (minutes / 60, minutes % 60, seconds)
        }
        _ => return None,
    };
    if minutes >= 60 || seconds > 60 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (hours, offset) = match suffix {
        "" | "Z" | "z" | "UTC" | "GMT" => (hours, 0),
        "AM" | "am" => (hours % 12, 0),
        "PM" | "pm" => (hours % 12 + 12, 0),
        _ => (hours, offset(suffix)?),
    };
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    let fraction = digits.fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    Some((3600 * hours + 60 * minutes + seconds - offset) * NANOSECONDS + fraction)
}

/// The seconds in +01, +0100 or +01:00.
fn offset(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok().filter(|_| [2, 4].contains(&digits.len()))?);
    let minutes = if digits.len() == 2 { 60 * number } else { number / 100 * 60 + number % 100 };
    Some(if text.starts_with('-') { -60 } else { 60 } * minutes)
}
