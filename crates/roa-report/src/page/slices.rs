//! Slices of a region of more than two states, which the reader ticks to show and print.

use super::html::Page;
use crate::figures::plane::{Detail, Plane, ranked};
use crate::plot::{self, Plot};
use crate::text::escape;
use rayon::prelude::*;
use roa_core::{Model, RunSummary};

/// Every plane of twelve states.
const MOST_PLANES: usize = 66;
/// Up to this many planes are all shown at first: they fill one page.
const PAGEFUL: usize = 6;
const SHOWN: Detail = Detail { size: [290.0, 220.0], cells: 96, samples: 2000, motion: true };
/// The planes that start hidden are many, so they have the runs' starts without their lines.
const HIDDEN: Detail = Detail { cells: 64, samples: 0, motion: false, ..SHOWN };
/// The most starts in a hidden plane, besides those of lost runs.
const HIDDEN_STARTS: usize = 150;

pub(super) fn write(page: &mut Page, model: &Model, runs: &[RunSummary], caption: &str) {
    let (mut planes, telling) = ranked(model);
    let shown = if planes.len() <= PAGEFUL { planes.len() } else { telling };
    planes.truncate(MOST_PLANES);
    let stride = runs.len().div_ceil(HIDDEN_STARTS).max(1);
    let few = runs.iter().enumerate().filter(|(at, run)| at % stride == 0 || run.verdict.is_lost());
    let few: Vec<_> = few.map(|(_, run)| run.clone()).take(2 * HIDDEN_STARTS).collect();
    let plot = |(index, &states): (usize, &[usize; 2])| {
        let (runs, detail) = if index < shown { (runs, SHOWN) } else { (&few[..], HIDDEN) };
        Plane { model, states }.plot(runs, detail)
    };
    let plots: Vec<Plot> = planes.par_iter().enumerate().map(plot).collect();

    picker(page, model, &planes, shown);
    page.markup("<figure><div class=slices>\n");
    for (index, plot) in plots.iter().enumerate() {
        page.markup(&format!("<div id=slice{index}>{}</div>\n", plot::without_legend(plot)));
    }
    page.markup(&format!("</div>{}", plot::legend_alone(&plots, 700.0)));
    page.element("figcaption", caption);
    page.markup("</figure>\n");
    page.save("region", plot::panels(&plots[..shown], 2));
    for ([x, y], plot) in planes.iter().zip(&plots) {
        page.save(&format!("slice-{}-{}", x + 1, y + 1), plot.svg());
    }
}

/// A box to tick for each plane. Style rules do the showing, so the page needs no script.
fn picker(page: &mut Page, model: &Model, planes: &[[usize; 2]], shown: usize) {
    let names: Vec<String> = model.space().names().into_iter().map(escape).collect();
    let rule = |index| format!("main:has(#pick{index}:not(:checked)) #slice{index}");
    let rules: Vec<_> = (0..planes.len()).map(rule).collect();
    page.markup(&format!("<style>{}{{display:none}}</style>\n", rules.join(",")));
    page.markup("<div class=\"picker wide\"><p>Tick the slices to show and print.<table><tr><td>");
    names[..names.len() - 1].iter().for_each(|name| page.markup(&format!("<th>{name}")));
    for (y, name) in names.iter().enumerate().skip(1) {
        page.markup(&format!("\n<tr><th>{name}"));
        for (x, other) in names[..y].iter().enumerate() {
            page.markup("<td>");
            if let Some(index) = planes.iter().position(|plane| *plane == [x, y]) {
                let checked = if index < shown { " checked" } else { "" };
                page.markup(&format!(
                    "<input type=checkbox id=pick{index} title=\"{other} and {name}\"{checked}>"
                ));
            }
        }
    }
    page.markup("</table></div>\n");
}
