//! Numbers and users' words as text.

/// `text` as the content or quoted attribute of an HTML or SVG element.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML cannot hold these at all.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// `value` to `digits` significant digits.
pub(crate) fn significant(value: f64, digits: i32) -> String {
    to_place(value, decade(value) + 1 - digits)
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
