//! Which column holds which state.
//!
//! A log is laid out as the problem's `column` keys say. Points and a simulator's output may be
//! too, or may be headed with the states' own names, and are refused where both readings fit.

use std::ops::Range;

use crate::clock::{Clock, written_unit};
use crate::column::{TableColumn, is_empty, is_like_time, is_surely_time};
use crate::error::{LogFault, quoted};
use crate::layout::{ColumnChoice, Layout, StateColumn};
use crate::notes::Note;
use crate::table::{Table, find};

/// What `roa eval` and `roa suggest` print after the states.
const PRINTED: [&[&str]; 2] = [&["V", "inside"], &["risk", "dt", "horizon"]];

impl Table {
    /// A log's clock, and each state's column.
    pub(crate) fn match_log(
        &self,
        layout: &Layout,
        notes: &mut Vec<Note>,
    ) -> Result<(Clock, Vec<Option<usize>>), LogFault> {
        let columns = layout.states.iter().map(|state| find(&self.columns, &state.choice()));
        let mut columns = columns.collect::<Result<Vec<_>, _>>()?;
        let taken: Vec<usize> = columns.iter().flatten().copied().collect();
        let clock = Clock::find(self, &layout.options, &taken, notes)?;

        let needed = layout.states.iter().filter(|state| !state.optional).count();
        if taken.is_empty()
            && !layout.states.iter().any(is_numbered)
            && !reorders_matrix(layout)
            && let Some(free) = self.nameless(clock.column)
            && [layout.states.len(), needed].contains(&free.len())
        {
            let has_all = free.len() == layout.states.len();
            let states = columns.iter_mut().zip(&layout.states);
            for ((column, _), at) in
                states.filter(|(_, state)| has_all || !state.optional).zip(free)
            {
                *column = Some(at);
            }
            let text = "the columns have no names, so the states are taken in order";
            notes.push(Note::new(&self.name, text));
            return Ok((clock, columns));
        }
        for (state, &column) in layout.states.iter().zip(&columns) {
            match column {
                // A column that the user named is expected, even for a state that could be computed.
                None if !state.optional || state.column.is_some() => {
                    return Err(self.missing_state(state));
                }
                Some(at) => notes.extend(self.case_note(at, state)),
                None => {}
            }
        }
        Ok((clock, columns))
    }

    /// Each state's column in a table that need not be laid out as the logs are.
    pub(crate) fn match_whole(
        &self,
        layout: &Layout,
        time: Option<usize>,
    ) -> Result<Vec<usize>, LogFault> {
        let columns = self.choose(layout, time)?;
        self.check_states(&columns, time)?;
        for (&at, state) in columns.iter().zip(&layout.states) {
            self.unit_of(at, state)?;
            if layout.keys_unknown
                && self.is_other_case(at, state)
                && let Some(spare) = self.spare(&columns, time)
            {
                let name = quoted(&state.name);
                return Err(LogFault::Ambiguous(format!(
                    "the state {name} matches column {} only in another letter case, and the problem \
                     file, which is not at hand, may mean column {}: head the state's column with {name}",
                    self.label(at),
                    self.label(spare)
                )));
            }
        }
        Ok(columns)
    }

    /// A column of numbers that is none of the `states`, no clock, no row counter and not roa's own.
    fn spare(&self, states: &[usize], time: Option<usize>) -> Option<usize> {
        let is_clock = |column: &TableColumn| {
            column.stamped
                || is_surely_time(column)
                || is_like_time(&column.name) && written_unit(column).is_some()
                || column.header.is_empty() && column.is_counter()
        };
        let printed = self.printed();
        let mut others = (0..self.columns.len())
            .filter(|at| !states.contains(at) && time != Some(*at) && !printed.contains(at));
        others
            .find(|&at| self.columns[at].numbers().next().is_some() && !is_clock(&self.columns[at]))
    }

    /// Says that a state is read from a column whose header has another letter case, if it is.
    pub(crate) fn case_note(&self, at: usize, state: &StateColumn) -> Option<Note> {
        self.is_other_case(at, state).then(|| {
            let (name, column) = (quoted(&state.name), self.label(at));
            let text =
                format!("the state {name} is read from column {column}, in another letter case");
            Note::routine(&self.name, text)
        })
    }

    /// Whether a column is the state's only if letter case is ignored.
    fn is_other_case(&self, at: usize, state: &StateColumn) -> bool {
        let (column, mut names) = (&self.columns[at], vec![&state.name]);
        match &state.column {
            Some(ColumnChoice::Number(number)) if *number == at + 1 => return false,
            Some(ColumnChoice::Name(key)) => names.push(key),
            _ => {}
        }
        names.iter().any(|name| column.fit(name).is_some())
            && !names.iter().any(|name| column.fits_in_case(name))
    }

    fn choose(&self, layout: &Layout, time: Option<usize>) -> Result<Vec<usize>, LogFault> {
        let (states, printed) = (&layout.states, self.printed());
        let look = |state: &StateColumn, choice| {
            let is_free =
                |at: &usize| !printed.contains(at) || self.columns[*at].name == state.name;
            Ok(find(&self.columns, &choice)?.filter(is_free))
        };
        let own_name = |state: &StateColumn| match look(state, state.own_name()) {
            // Its `column` may be there to tell equal headers apart.
            Err(_) if state.column.is_some() => Ok(None),
            found => found,
        };
        let by_name: Vec<_> = states.iter().map(own_name).collect::<Result<_, LogFault>>()?;
        if let Some(columns) = complete(&by_name).filter(|_| !printed.is_empty()) {
            return Ok(columns);
        }
        let by_key = states.iter().map(|state| look(state, state.choice()));
        let mut by_key: Vec<_> = by_key.collect::<Result<_, LogFault>>()?;
        if time.is_none() && states.iter().any(is_numbered) && !self.may_be_log(layout, &by_key) {
            // Numbers count the logs' time column, so they mean nothing in a file without one.
            let numbered = by_key.iter_mut().zip(states).filter(|(_, state)| is_numbered(state));
            numbered.for_each(|(column, _)| *column = None);
        }
        let readings = Readings { table: self, states, time, by_name, by_key };
        let free = self.nameless(time.or_else(|| self.columns.iter().position(is_surely_time)));
        match free.filter(|free| free.len() == states.len() && !readings.has_headers()) {
            Some(free) if !reorders_matrix(layout) => readings.in_order(free),
            _ => (0..states.len()).map(|state| readings.settle(state)).collect(),
        }
    }

    /// The columns beside the time, if none has a name. Blank ones at the left are a margin.
    pub(crate) fn nameless(&self, time: Option<usize>) -> Option<Vec<usize>> {
        let is_margin = |column: &&TableColumn| {
            column.header.is_empty() && self.rows > 0 && column.values.iter().all(|&v| is_empty(v))
        };
        let first = self.columns.iter().take_while(is_margin).count();
        let free: Vec<usize> = (first..self.columns.len()).filter(|&at| Some(at) != time).collect();
        free.iter().all(|&at| self.columns[at].anonymous).then_some(free)
    }

    /// The columns that show a table to be roa's own output. They hold no state.
    fn printed(&self) -> Range<usize> {
        let place = |own: &[&str]| {
            let is_own = |columns: &[TableColumn]| {
                columns.iter().map(|column| column.header.trim_end_matches('_')).eq(own.to_vec())
            };
            self.columns.windows(own.len()).rposition(is_own).map(|at| at..at + own.len())
        };
        PRINTED.into_iter().find_map(place).unwrap_or_default()
    }

    /// Whether the rows have times, with the states in these columns.
    fn may_be_log(&self, layout: &Layout, states: &[Option<usize>]) -> bool {
        let taken: Vec<usize> = states.iter().flatten().copied().collect();
        let clock = Clock::column(self, &layout.options, &taken, &mut Vec::new());
        clock.is_ok_and(|time| time.is_none_or(|time| !taken.contains(&time)))
            || self.columns.iter().any(|column| is_like_time(&column.name))
            || self.columns.iter().all(|column| column.anonymous)
    }

    /// Whether a one-letter name is found only in its other case, as the speed `v` in a voltage `V`.
    fn is_other_symbol(&self, at: usize, state: &StateColumn) -> bool {
        state.name.chars().count() == 1 && self.columns[at].name != state.name
    }
}

/// Each state's column by its own name, and by its `column` key or else its name, as in a log.
struct Readings<'a> {
    table: &'a Table,
    states: &'a [StateColumn],
    time: Option<usize>,
    by_name: Vec<Option<usize>>,
    by_key: Vec<Option<usize>>,
}

impl Readings<'_> {
    fn has_headers(&self) -> bool {
        let mut keys = self.by_key.iter().zip(self.states);
        self.by_name.iter().any(Option::is_some)
            || keys.any(|(column, state)| column.is_some() && !is_numbered(state))
    }

    /// The columns of a table with no header, unless the keys could as well number them otherwise.
    fn in_order(&self, free: Vec<usize>) -> Result<Vec<usize>, LogFault> {
        let keys = || (0..free.len()).filter(|&state| is_numbered(&self.states[state]));
        let all_fit = keys().all(|state| self.by_key[state].is_some());
        match keys().find(|&state| all_fit && self.by_key[state] != Some(free[state])) {
            Some(state) => Err(LogFault::Ambiguous(format!(
                "the columns have no names, so the state {} could be column {}, by its `column`, or \
                 column {}, by the order of the states: head the columns with the states' names",
                quoted(&self.states[state].name),
                self.states[state].choice(),
                free[state] + 1
            ))),
            None => Ok(free),
        }
    }

    fn settle(&self, index: usize) -> Result<usize, LogFault> {
        let (table, state) = (self.table, &self.states[index]);
        let name = quoted(&state.name);
        match (self.by_key[index], self.by_name[index]) {
            (None, None) => {
                let key = state.column.iter().map(|key| format!(", nor its `column` {key}"));
                let wanted = format!("column {name}{}", key.collect::<String>());
                Err(table.missing(wanted, "head a column with each state's name"))
            }
            (Some(keyed), None) => Ok(keyed),
            (Some(keyed), Some(named)) if keyed == named => Ok(keyed),
            (None, Some(named)) if self.is_firm(index) => Ok(named),
            (None, Some(named)) => Err(LogFault::Ambiguous(format!(
                "the state {name} has the `column` {}, which is not there, and column {} may be \
                 another quantity: head its column with {name}",
                state.choice(),
                table.label(named)
            ))),
            (Some(keyed), Some(named)) => self.arbitrate(index, keyed, named).ok_or_else(|| {
                LogFault::Ambiguous(format!(
                    "the state {name} could be column {}, by its `column`, or column {}, by its \
                     name: delete or rename the one that is not meant, or rename the state",
                    table.label(keyed),
                    table.label(named)
                ))
            }),
        }
    }

    /// One of two columns for a state, if the rest of the table rules out the other.
    fn arbitrate(&self, index: usize, keyed: usize, named: usize) -> Option<usize> {
        let (is_log, is_named) =
            (complete(&self.by_key).is_some(), complete(&self.by_name).is_some());
        let is_other = |at: usize| {
            self.by_name.contains(&Some(at))
                || self.time == Some(at)
                || is_surely_time(&self.table.columns[at])
        };
        // Numbers find some column in any file. Those that find other states are not meant for it.
        let numbers_cross = (0..self.states.len()).any(|state| {
            is_numbered(&self.states[state])
                && self.by_key[state] != self.by_name[state]
                && self.by_key[state].is_some_and(is_other)
        });
        let key_is_void = match is_numbered(&self.states[index]) {
            true => numbers_cross || !is_log,
            false => is_other(keyed) && !is_log,
        };
        if is_named && key_is_void {
            (0..self.states.len()).all(|state| self.is_firm(state)).then_some(named)
        } else {
            (!self.is_firm(index) || is_log && !is_named).then_some(keyed)
        }
    }

    /// Whether the header that matches a state's name can stand against its `column`.
    fn is_firm(&self, index: usize) -> bool {
        let is_other = |state: usize| {
            self.by_name[state]
                .is_some_and(|at| self.table.is_other_symbol(at, &self.states[state]))
        };
        // Where every header is in the other case, that is the file's style.
        let count = self.states.len();
        self.states[index].column.is_none()
            || !is_other(index)
            || count > 1 && (0..count).all(is_other)
    }
}

/// The columns of a reading that gives each state one of its own.
fn complete(columns: &[Option<usize>]) -> Option<Vec<usize>> {
    let is_shared = (0..columns.len()).any(|at| columns[..at].contains(&columns[at]));
    columns.iter().copied().collect::<Option<_>>().filter(|_| !is_shared)
}

pub(crate) fn is_numbered(state: &StateColumn) -> bool {
    matches!(state.column, Some(ColumnChoice::Number(_)))
}

/// Whether keys such as `Y(2)` and `Y(1)` say that a matrix is not in the states' order.
fn reorders_matrix(layout: &Layout) -> bool {
    let position = |state: &StateColumn| match &state.column {
        Some(ColumnChoice::Name(name)) => {
            name.strip_suffix(')')?.rsplit_once('(')?.1.parse::<usize>().ok()
        }
        _ => None,
    };
    !layout.states.iter().filter_map(position).is_sorted()
}
