//! Numbers and users' words as text.

use roa_core::State;

/// `text` as the content or quoted attribute of an HTML or SVG element.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' => escaped.push('\n'),
            // XML cannot hold most of these at all.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// `value` to `digits` significant digits.
pub fn significant(value: f64, digits: i32) -> String {
    to_place(value, decade(value) + 1 - digits)
}

/// `value` to `digits` significant digits, and never more than it is.
pub(crate) fn rounded_down(value: f64, digits: i32) -> String {
    let place = decade(value) + 1 - digits;
    let unit = 10f64.powi(place);
    to_place((value / unit + 1e-9).floor() * unit, place)
}

/// `value` rounded to a multiple of 10^`place`, with an exponent only where zeros would pile up.
pub(crate) fn to_place(value: f64, place: i32) -> String {
    if !value.is_finite() {
        return value.to_string();
    }
    let unit = 10f64.powi(place.max(-300));
    let rounded = (value / unit).round() * unit;
    if rounded == 0.0 {
        return "0".to_owned();
    }
    let digits = (decade(rounded) - place).clamp(0, 15) as usize;
    // Parsing the short form gives the float that prints shortest.
    let short: f64 = format!("{rounded:.digits$e}").parse().unwrap_or(rounded);
    let (plain, scientific) = (short.to_string(), format!("{short:e}"));
    if plain.len() > 6 + usize::from(short < 0.0) && scientific.len() + 1 < plain.len() {
        scientific
    } else {
        plain
    }
}

/// The exponent of the largest power of ten that is no more than |`value`|, or 0 if there is none.
pub(crate) fn decade(value: f64) -> i32 {
    if value.is_normal() { (value.abs().log10() + 1e-12).floor() as i32 } else { 0 }
}

/// A count with its noun, such as "1 run" or "12,000 runs".
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {}", if count == 1 { one } else { many })
}

/// A share as a percentage, which is 100% only for the whole.
pub fn percent(share: f64) -> String {
    let share = if share < 1.0 { share.min(0.999) } else { share };
    format!("{}%", significant(100.0 * share, 3))
}

/// The rate of a state, as it is written on the left of an equation.
pub(crate) fn rate_of(name: &str) -> String {
    if name.chars().count() > 2 { format!("d({name})/dt") } else { format!("d{name}/dt") }
}

/// A state's name, and its unit in brackets if it has one.
pub fn label(state: &State) -> String {
    state.unit.as_ref().map_or(state.name.clone(), |unit| format!("{} ({unit})", state.name))
}

/// The label of an axis of time.
pub(crate) fn time_label(in_seconds: bool) -> &'static str {
    if in_seconds { "time (s)" } else { "time" }
}

/// `amount` followed by the state's unit, if it has one.
pub(crate) fn with_unit(amount: &str, state: &State) -> String {
    state.unit.as_ref().map_or(amount.to_owned(), |unit| format!("{amount} {unit}"))
}

/// The length in bytes of the folder that all these names start with, which tells none apart.
pub(crate) fn shared_folder<'a>(names: impl Iterator<Item = &'a String> + Clone) -> usize {
    let first = names.clone().next().map_or("", String::as_str);
    let mut ends = first.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
    ends.find(|&end| names.clone().all(|name| name.starts_with(&first[..end]))).unwrap_or(0)
}
