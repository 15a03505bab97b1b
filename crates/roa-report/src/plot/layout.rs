//! Frames, ticks and the legend around what was drawn.

use super::{BLACK, Colour, Plot, Style};
use crate::text::escape;

/// A generous width of one character of 12-pixel text, since fonts differ between readers.
const CHARACTER: f64 = 6.7;
/// The least room between ticks on the x and y axis, in pixels.
const TICK_ROOM: [f64; 2] = [52.0, 34.0];
/// The least margin on the left, so that most figures on a page line up.
const LEFT: f64 = 58.0;
const RIGHT: f64 = 20.0;
const BELOW: f64 = 44.0;
const LEGEND_ROW: f64 = 19.0;
/// The room for a legend's sample, before its words.
const SWATCH: f64 = 28.0;

/// What a legend shows of a mark.
#[derive(Debug, Clone)]
pub(super) enum Swatch {
    Line,
    Marker,
    Arrow,
    Area,
    /// The colours of a heat map's bands, and the values between them.
    Ramp(Vec<Colour>, Vec<String>),
}

#[derive(Debug, Clone)]
pub(super) struct Key {
    pub swatch: Swatch,
    pub style: Style,
}

/// One figure of several plots, `columns` in each row, above a legend that they share.
pub fn panels(plots: &[Plot], columns: usize) -> String {
    let (body, corner, width) = arrange(plots, columns);
    let (legend, [legend_width, height]) = legend(plots, corner, width);
    document(&(body + &legend), width.max(legend_width), height)
}

pub(crate) fn without_legend(plot: &Plot) -> String {
    let (body, [_, height], width) = arrange(std::slice::from_ref(plot), 1);
    document(&body, width, height)
}

pub(crate) fn legend_alone(plots: &[Plot], width: f64) -> String {
    let (legend, [width, height]) = legend(plots, [0.0; 2], width);
    document(&legend, width, height)
}

/// The plots in rows, the corner below them at which a legend starts, and their width.
fn arrange(plots: &[Plot], columns: usize) -> (String, [f64; 2], f64) {
    let columns = columns.clamp(1, plots.len().max(1));
    let most = |of: &dyn Fn(&Plot) -> f64| plots.iter().map(of).fold(0.0, f64::max);
    let left = most(&|plot| 30.0 + widest(&ticks(plot, 1).1)).ceil().max(LEFT);
    let pitch = left + most(&|plot| plot.size[0]) + RIGHT;
    let (width, mut height, mut body) = (pitch * columns as f64, 0.0, String::new());
    for row in plots.chunks(columns) {
        height += if row.iter().all(|plot| plot.title.is_empty()) { 10.0 } else { 26.0 };
        for (column, plot) in row.iter().enumerate() {
            let x = left + pitch * column as f64;
            body += &format!(r#"<g transform="translate({x} {height})">{}</g>"#, panel(plot, left));
        }
        height += row.iter().map(|plot| plot.size[1]).fold(0.0, f64::max) + BELOW;
    }
    (body, [left, height], width)
}

fn document(body: &str, width: f64, height: f64) -> String {
    let width = width.ceil();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica,Arial,sans-serif" font-size="12" fill="{BLACK}" stroke-linejoin="round"><rect width="{width}" height="{height}" fill="#fff"/>{body}</svg>"##
    )
}

fn text_width(text: &str) -> f64 {
    // East Asian characters are about twice as wide.
    text.chars().map(|character| if character < '\u{2e80}' { CHARACTER } else { 12.0 }).sum()
}

fn widest(ticks: &[(f64, String)]) -> f64 {
    ticks.iter().map(|tick| text_width(&tick.1)).fold(0.0, f64::max)
}

fn ticks(plot: &Plot, axis: usize) -> (String, Vec<(f64, String)>) {
    plot.scales[axis].ticks(plot.size[axis] / TICK_ROOM[axis])
}

/// Centred text, in smaller letters if it would not fit in `room`.
fn caption(text: &str, room: f64, attributes: &str) -> String {
    let size = (12.0 * room / text_width(text)).clamp(6.0, 13.0);
    format!(r#"<text font-size="{size:.1}" {attributes}>{}</text>"#, escape(text))
}

fn panel(plot: &Plot, left: f64) -> String {
    let [width, height] = plot.size;
    let [(x_label, x_ticks), (y_label, y_ticks)] = [ticks(plot, 0), ticks(plot, 1)];
    let (mut rules, mut notches, mut words) = (String::new(), String::new(), String::new());
    for (value, text) in x_ticks {
        let x = plot.scales[0].fraction(value) * width;
        rules += &format!("M{x:.1} 0v{height}");
        notches += &format!("M{x:.1} {height}v4");
        words += &format!(r#"<text x="{x:.1}" y="{}">{text}</text>"#, height + 17.0);
    }
    for (value, text) in y_ticks {
        let y = (1.0 - plot.scales[1].fraction(value)) * height;
        rules += &format!("M0 {y:.1}h{width}");
        notches += &format!("M0 {y:.1}h-4");
        words += &format!(r#"<text x="-7" y="{:.1}" text-anchor="end">{text}</text>"#, y + 4.0);
    }
    let middle = 0.5 * width;
    words += &caption(&x_label, width + RIGHT, &format!(r#"x="{middle}" y="{}""#, height + 35.0));
    let upright = format!(r#"transform="translate({} {})rotate(-90)""#, 16.0 - left, 0.5 * height);
    words += &caption(&y_label, height + RIGHT, &upright);
    if !plot.title.is_empty() {
        let above = format!(r#"x="{middle}" y="-9" font-weight="bold""#);
        words += &caption(&plot.title, width + RIGHT, &above);
    }
    format!(
        r##"<path d="{rules}" stroke="#eceef0"/><svg width="{width}" height="{height}">{}</svg><path d="M0 0h{width}v{height}H0z{notches}" fill="none" stroke="#555"/><g text-anchor="middle">{words}</g>"##,
        plot.marks
    )
}

/// The legend in rows from `corner`, and the width and height that the figure then needs.
fn legend(plots: &[Plot], corner: [f64; 2], width: f64) -> (String, [f64; 2]) {
    let (mut svg, mut seen, mut right) = (String::new(), Vec::new(), 0.0f64);
    let [mut x, mut y] = corner;
    let mut bottom = y;
    for key in plots.iter().flat_map(|plot| &plot.keys) {
        let (entry, [entry_width, entry_height]) = entry(key);
        // Heat maps share a key only if their bands are the same.
        let identity = if let Swatch::Ramp(..) = key.swatch { &entry } else { &key.style.label };
        if seen.contains(identity) {
            continue;
        }
        seen.push(identity.clone());
        if x > corner[0] && x + entry_width > width {
            (x, y) = (corner[0], bottom);
        }
        svg += &format!(r#"<g transform="translate({x:.0} {})">{entry}</g>"#, y + 9.0);
        (right, bottom) = (right.max(x + entry_width), bottom.max(y + entry_height));
        x += entry_width + 10.0;
    }
    (svg, [right, bottom + 4.0])
}

fn entry(Key { swatch, style }: &Key) -> (String, [f64; 2]) {
    let words = |x: f64| format!(r#"<text x="{x}" y="4">{}</text>"#, escape(&style.label));
    let style = &style.clone().opacity(1.0);
    let (data, paint) = match swatch {
        Swatch::Line => ("M0 0h22".to_owned(), style.stroke()),
        Swatch::Arrow => ("M5 0h12m-4-2.5l4 2.5-4 2.5".to_owned(), style.stroke()),
        Swatch::Area => ("M1-5h20v10H1z".to_owned(), style.tinted()),
        Swatch::Marker => (format!("M11 0{}", style.marker_path()), style.marker_paint()),
        Swatch::Ramp(colours, edges) => {
            let band = edges.iter().map(|edge| text_width(edge) + 2.0).fold(24.0, f64::max).ceil();
            let (mut svg, mut x) = (words(0.0), (text_width(&style.label) + 8.0).ceil());
            for (colour, edge) in colours.iter().zip(edges.iter().chain([&String::new()])) {
                svg += &format!(
                    r##"<path d="M{x}-5h{band}v10H{x}z" fill="{colour}" stroke="#999" stroke-width=".5"/><text x="{}" y="17" font-size="10" text-anchor="middle">{edge}</text>"##,
                    x + band
                );
                x += band;
            }
            return (svg, [x + 4.0, LEGEND_ROW + 12.0]);
        }
    };
    let svg = format!(r#"<path d="{data}" {paint}/>{}"#, words(SWATCH));
    (svg, [SWATCH + text_width(&style.label), LEGEND_ROW])
}
