//! The row of totals that a spreadsheet has below its data.

use super::cells::Cells;
use super::fill::Filler;

const LABELS: [&str; 10] =
    ["total", "totals", "subtotal", "sum", "summe", "gesamt", "somme", "suma", "totale", "totaal"];

/// Cells are saved rounded and summed unrounded, so a total may be off by this share of its terms.
const ROUNDING: f64 = 0.01;

/// Whether the last row, with these cells, is labelled as a total and holds a column's sum.
///
/// Neither alone would do: a state may be named so, and 3 follows 1 and 2 in any grid.
pub(super) fn is_total(cells: &Cells, fillers: &[Filler]) -> bool {
    let mut words =
        cells.iter().flat_map(|cell| cell.split(|letter: char| !letter.is_alphabetic()));
    let is_summed = |filler: &Filler| {
        let Some((total, terms)) = filler.values().split_last() else { return false };
        let terms = terms.iter().filter(|term| term.is_finite());
        let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
        (total - sum).abs() < ROUNDING * size
    };
    words.any(|word| LABELS.iter().any(|label| word.eq_ignore_ascii_case(label)))
        && fillers.iter().any(is_summed)
}
