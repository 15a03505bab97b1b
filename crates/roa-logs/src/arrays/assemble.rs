//! Which arrays of a file are columns of one table.
//!
//! Arrays go together when they have the same position in their cells and the same length. Where
//! several time vectors fit, names decide: `Y_test` goes with `Time_test`, and `b.x` with `b.t`.

use std::collections::{BTreeMap, BTreeSet};

use super::array::Array;
use crate::column::{TableColumn, increases, is_like_time};
use crate::error::{LogFault, listed, printable, quoted};
use crate::limits;
use crate::notes::Note;
use crate::table::Table;

pub(super) fn tables(
    file: &str,
    arrays: Vec<Array>,
    notes: &mut Vec<Note>,
) -> Result<Vec<Table>, LogFault> {
    let mut positions: BTreeMap<Vec<usize>, Vec<Array>> = BTreeMap::new();
    let mut unused = BTreeSet::new();
    let mut clocks = arrays.iter().filter(|array| array.is_clock()).map(|array| &array.place.path);
    let has_rivals = clocks.next().is_some_and(|first| clocks.any(|other| other != first));
    let has_series = arrays.iter().any(|array| array.rows() > 1);
    for array in arrays {
        if array.rows() == 1 && has_series {
            unused.insert(array.place.path);
        } else {
            positions.entry(array.place.index.clone()).or_default().push(array);
        }
    }
    // Runs in cells may share one time vector that stands outside them.
    let outside = positions.get(&Vec::new()).into_iter().flatten();
    let shared: Vec<Array> =
        outside.filter(|array| positions.len() > 1 && array.is_clock()).cloned().collect();
    limits::SHARED_CLOCKS.check(shared.len())?;
    let mut groups = Vec::new();
    for (index, mut arrays) in positions {
        limits::COLUMNS.check(arrays.len())?;
        if !index.is_empty() && !arrays.iter().any(Array::is_clock) {
            let fitting =
                shared.iter().filter(|clock| arrays.iter().any(|array| array.fits(clock.rows())));
            arrays.extend(fitting.cloned().collect::<Vec<_>>());
        }
        groups.extend(
            group(arrays, has_rivals, &mut unused).into_iter().map(|group| (index.clone(), group)),
        );
    }
    // Beside timed series, arrays without any time are settings.
    if groups.iter().any(|(_, group)| group.is_timed()) {
        let untimed = groups.extract_if(.., |(_, group)| !group.is_timed());
        let arrays = untimed.flat_map(|(_, group)| group.members).map(|(_, array)| array);
        unused.extend(arrays.filter(|array| !array.is_clock()).map(|array| array.place.path));
    }
    if !unused.is_empty() {
        let names = listed(unused.iter().map(|path| quoted(path)));
        notes.push(Note::new(file, format!("skipped, since no single time vector fits: {names}")));
    }
    groups.sort_by(|a, b| (&a.1.name, &a.0).cmp(&(&b.1.name, &b.0)));
    let several = groups.len() > 1;
    let table = |(index, group): (Vec<usize>, Group)| {
        let index: String = index.iter().map(|position| format!("{{{position}}}")).collect();
        let name = if several {
            format!("{file}, {}{index}", printable(&group.name))
        } else {
            file.to_owned()
        };
        group.into_table(name)
    };
    groups.into_iter().map(table).collect()
}

impl Array {
    pub(super) fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub(super) fn fits(&self, rows: usize) -> bool {
        self.rows() == rows || self.columns.len() == rows
    }

    /// Moves its columns out, turned if need be so that each has this many rows.
    pub(super) fn take_columns(&mut self, rows: usize) -> Vec<Vec<f64>> {
        let columns = std::mem::take(&mut self.columns);
        if columns[0].len() == rows {
            return columns;
        }
        let row = |at: usize| columns.iter().map(|column| column[at]).collect();
        (0..columns[0].len()).map(row).collect()
    }

    fn own_name(&self) -> &str {
        self.place.path.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn is_clock(&self) -> bool {
        let name = self.own_name();
        let is_named = self.is_time
            || is_like_time(name)
            || ["tout", "ts", "tt"].contains(&name)
            || name.to_lowercase().ends_with("time");
        self.columns.len() == 1
            && is_named
            && (increases(&self.columns[0]) || name == "t" || name.eq_ignore_ascii_case("time"))
    }

    /// What stands before and after the word for time in a clock's path.
    fn affixes(&self) -> (&str, &str) {
        let (path, name) = (&self.place.path, self.own_name());
        let (at, length) = name.to_ascii_lowercase().find("time").map_or((0, 1), |at| (at, 4));
        let start = path.len() - name.len() + at;
        (&path[..start], path.get(start + length..).unwrap_or_default())
    }
}

/// The arrays of one table, each with its column's name.
struct Group {
    name: String,
    clock: Option<Array>,
    members: Vec<(String, Array)>,
}

/// Groups the arrays at one position. `has_rivals` tells that the file has clocks of several names.
fn group(arrays: Vec<Array>, has_rivals: bool, unused: &mut BTreeSet<String>) -> Vec<Group> {
    let (clocks, others): (Vec<Array>, Vec<Array>) = arrays.into_iter().partition(Array::is_clock);
    if clocks.is_empty() {
        return without_clocks(others, unused);
    }
    let alone = |clock| Group { name: String::new(), clock: Some(clock), members: Vec::new() };
    let mut groups: Vec<Group> = clocks.into_iter().map(alone).collect();
    for array in others {
        let claims = groups
            .iter()
            .enumerate()
            .filter_map(|(at, group)| Some((group.claim(&array, has_rivals)?, at)));
        let claims: Vec<((usize, String), usize)> = claims.collect();
        let strongest = claims.iter().map(|((strength, _), _)| *strength).max();
        let mut best = claims.into_iter().filter(|((strength, _), _)| Some(*strength) == strongest);
        match best.next() {
            Some(((_, name), at))
                if best.all(|(_, other)| groups[other].times() == groups[at].times()) =>
            {
                groups[at].add(name, array);
            }
            _ => drop(unused.insert(array.place.path)),
        }
    }
    // Signals that were logged one by one, at the same times, are one table.
    let mut merged: Vec<Group> = Vec::new();
    for group in groups {
        let is_new = |other: &Group| {
            group
                .members
                .iter()
                .all(|(name, _)| other.members.iter().all(|(known, _)| known != name))
        };
        match merged.iter_mut().find(|other| is_new(other) && other.times() == group.times()) {
            Some(other) => {
                group.members.into_iter().for_each(|(name, array)| other.add(name, array))
            }
            None => merged.push(group),
        }
    }
    merged
}

/// Matrices that each hold a time column are runs; otherwise the longest arrays stand side by side.
fn without_clocks(arrays: Vec<Array>, unused: &mut BTreeSet<String>) -> Vec<Group> {
    let together = |arrays: Vec<Array>| {
        let mut group = Group { name: String::new(), clock: None, members: Vec::new() };
        arrays.into_iter().for_each(|array| group.add(array.own_name().to_owned(), array));
        group
    };
    let is_run = |array: &Array| array.columns.len() > 1 && increases(&array.columns[0]);
    if arrays.iter().all(is_run) {
        return arrays.into_iter().map(|array| together(vec![array])).collect();
    }
    let rows = arrays.iter().map(Array::rows).max();
    let (longest, others): (Vec<Array>, Vec<Array>) =
        arrays.into_iter().partition(|array| Some(array.rows()) == rows);
    unused.extend(others.into_iter().map(|array| array.place.path));
    vec![together(longest)]
}

impl Group {
    fn times(&self) -> Option<&Vec<f64>> {
        self.clock.as_ref().map(|clock| &clock.columns[0])
    }

    fn is_timed(&self) -> bool {
        let mut columns = self.members.iter().flat_map(|(_, array)| &array.columns);
        let count = columns.clone().count();
        if self.clock.is_some() {
            count > 0
        } else {
            count > 1 && columns.any(|column| increases(column))
        }
    }

    /// How much of an array's path this clock's explains, and the name that is left.
    fn claim(&self, array: &Array, has_rivals: bool) -> Option<(usize, String)> {
        let clock = self.clock.as_ref().filter(|clock| array.fits(clock.rows()))?;
        let ((before, after), path) = (clock.affixes(), &array.place.path);
        let rest = path.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        Some(match rest.filter(|rest| has_rivals && !rest.is_empty()) {
            _ if before.strip_suffix('.') == Some(path) => {
                (before.len() + 1, array.own_name().to_owned())
            }
            Some(rest) => {
                (before.len() + after.len() + 1, rest.rsplit('.').next().unwrap_or(rest).to_owned())
            }
            None => (0, array.own_name().to_owned()),
        })
    }

    fn add(&mut self, name: String, array: Array) {
        if self.members.is_empty() {
            array.place.path.split('.').next().unwrap_or_default().clone_into(&mut self.name);
        }
        self.members.push((name, array));
    }

    fn into_table(self, name: String) -> Result<Table, LogFault> {
        // The columns of one matrix are in the states' order; of several, there is no telling.
        let matrices = self.members.iter().filter(|(_, array)| array.columns.len() > 1).count();
        let clock = self.clock.map(|clock| (clock.own_name().to_owned(), clock));
        let mut table = Table { name, ..Table::default() };
        for (name, mut array) in clock.into_iter().chain(self.members) {
            if table.columns.is_empty() {
                table.rows = array.rows();
            } else if array.rows() != table.rows {
                limits::COLUMNS.check(array.rows())?;
            }
            let columns = array.take_columns(table.rows);
            let is_matrix = columns.len() > 1;
            limits::COLUMNS.check(table.columns.len() + columns.len())?;
            for (at, values) in columns.into_iter().enumerate() {
                let numbered = |name: &str| {
                    if is_matrix && !name.is_empty() {
                        format!("{name}({})", at + 1)
                    } else {
                        name.to_owned()
                    }
                };
                // np.savez calls an array arr_0 when it was given no name.
                let anonymous =
                    (is_matrix && matrices == 1) || name.is_empty() || name.starts_with("arr_");
                let alias = Some(numbered(&array.place.path));
                table.columns.push(TableColumn {
                    alias,
                    anonymous,
                    stamped: array.is_time,
                    values,
                    ..TableColumn::headed(&numbered(&name))
                });
            }
        }
        Ok(table)
    }
}
