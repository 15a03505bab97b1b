//! Cell arrays in which each row, or each column, is a run: its times, and then its values.

use super::array::Array;
use crate::column::is_even;

/// Makes one matrix of each such run. `has_step` tells that the options give the times.
pub(super) fn join_runs(arrays: Vec<Array>, has_step: bool) -> Vec<Array> {
    // Beside a time vector, a cell that rises is a state.
    if arrays.iter().any(Array::is_clock) {
        return arrays;
    }
    let mut joined = Vec::new();
    let mut arrays = arrays.into_iter().peekable();
    while let Some(first) = arrays.next() {
        let mut cells = vec![first];
        while let Some(next) = arrays.next_if(|next| are_siblings(&cells[0], next)) {
            cells.push(next);
        }
        match runs(&cells, has_step) {
            Some(runs) => joined.extend(join(cells, &runs)),
            None => joined.extend(cells),
        }
    }
    joined
}

fn are_siblings(first: &Array, second: &Array) -> bool {
    let [first, second] = [&first.place, &second.place];
    let [outer, other] =
        [first, second].map(|place| place.index.split_last().map(|(_, rest)| rest));
    first.grid.is_some() && (first.grid, &first.path, outer) == (second.grid, &second.path, other)
}

/// The cells of each run, if the first of each is a time vector that the others fit.
fn runs(cells: &[Array], has_step: bool) -> Option<Vec<Vec<usize>>> {
    let [rows, columns] = cells[0].place.grid.filter(|grid| grid[0] * grid[1] == cells.len())?;
    let is_run = |run: &Vec<usize>| {
        let [times] = &cells[run[0]].columns[..] else { return false };
        // A solver's uneven times could as well be a state that rises, unless more speaks for them.
        let is_likely = !has_step && (rows.min(columns) > 1 || times[0] == 0.0);
        run.len() > 1
            && times.len() > 1
            && run.iter().all(|&at| cells[at].fits(times.len()))
            && (is_even(times) || is_likely && times.is_sorted_by(|a, b| a < b))
    };
    let by_row = (0..rows).map(|row| (0..columns).map(|at| row + at * rows).collect()).collect();
    let by_column = (0..columns).map(|at| (at * rows..(at + 1) * rows).collect()).collect();
    [by_row, by_column].into_iter().find(|runs: &Vec<Vec<usize>>| runs.iter().all(is_run))
}

fn join(mut cells: Vec<Array>, runs: &[Vec<usize>]) -> Vec<Array> {
    let mut place = cells[0].place.clone();
    place.index.pop();
    let array = |(position, run): (usize, &Vec<usize>)| {
        let rows = cells[run[0]].rows();
        let columns = run.iter().flat_map(|&at| cells[at].take_columns(rows)).collect();
        Array { place: place.item(position, runs.len()), columns, is_time: false }
    };
    runs.iter().enumerate().map(array).collect()
}
