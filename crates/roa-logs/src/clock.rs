//! Which column is the time, and in what unit.

use crate::column::{TableColumn, increases, is_like_time, is_surely_time};
use crate::error::{LogFault, quoted};
use crate::layout::{DataOptions, TimeUnit};
use crate::notes::Note;
use crate::table::{Table, find};
use crate::timebase::Timebase;

/// Unix times from 2001 to 2096, in seconds.
const UNIX_TIMES: std::ops::Range<f64> = 1e9..4e9;
/// The same years as a spreadsheet counts them, in days.
const SPREADSHEET_DATES: std::ops::Range<f64> = 36_900.0..71_600.0;

/// The source of each row's time. It has a column, a fixed step, or both.
pub(crate) struct Clock {
    pub column: Option<usize>,
    pub dt: Option<f64>,
    unit: TimeUnit,
    /// What turns the samples' numbers into times, where the file has no times.
    timebase: Option<Timebase>,
    /// Whether the file or the options state the unit.
    pub in_seconds: bool,
}

impl Clock {
    /// `taken` holds the columns of states, which are not the time whatever they are called.
    pub fn find(
        table: &Table,
        options: &DataOptions,
        taken: &[usize],
        notes: &mut Vec<Note>,
    ) -> Result<Self, LogFault> {
        Self::new(table, Self::column(table, options, taken, notes)?, options, notes)
    }

    /// The time column, which may be absent if the options or the file give a fixed step.
    pub fn column(
        table: &Table,
        options: &DataOptions,
        taken: &[usize],
        notes: &mut Vec<Note>,
    ) -> Result<Option<usize>, LogFault> {
        let free = || (0..table.columns.len()).filter(|column| !taken.contains(column));
        Ok(if let Some(choice) = &options.time {
            let missing =
                || table.missing(format!("time column {choice}"), "correct `time` under [data]");
            Some(find(&table.columns, choice)?.ok_or_else(missing)?)
        } else if let Some(column) = by_name(&table.columns, free()) {
            Some(column)
        } else if options.dt.is_some() {
            None
        } else if table.timebase.is_some()
            // A state that is read from the samples' numbers is a mistake, and must not go through.
            && !taken.iter().any(|&at| Timebase::is_index(&table.columns[at]))
        {
            let is_clock =
                |column: &TableColumn| is_marked(column) || Timebase::may_be_clock(column);
            by_trend(&table.columns, free().filter(|&at| is_clock(&table.columns[at])))
        } else {
            let remedy = "under [data], name it with `time`, or give the step as `dt`";
            let column = by_trend(&table.columns, free()).ok_or_else(|| {
                table.missing("time column, and none increases".to_owned(), remedy)
            })?;
            notes.push(Note::routine(
                &table.name,
                format!("column {} is taken as the time", table.label(column)),
            ));
            Some(column)
        })
    }

    pub fn new(
        table: &Table,
        column: Option<usize>,
        options: &DataOptions,
        notes: &mut Vec<Note>,
    ) -> Result<Self, LogFault> {
        if let Some(dt) = options.dt.filter(|dt| !(*dt > 0.0 && dt.is_finite())) {
            let cause = format!("`dt` under [data] is {dt}, and must be positive");
            return Err(LogFault::Inconsistent(cause));
        }
        let timebase = timebase(table, column, options, notes)?;
        let mut unit = TimeUnit::SECOND;
        if let Some(column) = column {
            table.certain(column)?;
            if !table.columns[column].stamped && options.dt.is_none() && timebase.is_none() {
                unit = options.time_unit.map_or_else(|| unit_of(table, column, notes), Ok)?;
            }
        }
        let is_stated = |column: &TableColumn| column.stamped || written_unit(column).is_some();
        let in_seconds = unit != TimeUnit::SECOND
            || options.time_unit.is_some()
            || options.dt.is_some()
            || timebase.is_some()
            || column.is_some_and(|at| is_stated(&table.columns[at]));
        Ok(Self { column, dt: options.dt, unit, timebase, in_seconds })
    }

    pub fn seconds(&self, table: &Table, row: usize) -> f64 {
        if let Some(Timebase { start, step, .. }) = self.timebase {
            return start
                + step * self.column.map_or(row as f64, |at| table.columns[at].values[row]);
        }
        match (self.dt, self.column) {
            (None, Some(column)) => self.unit.seconds(table.columns[column].values[row]),
            (dt, _) => dt.unwrap_or(f64::NAN) * row as f64,
        }
    }
}

/// The file's timebase, unless the options or the column say more about the times.
fn timebase(
    table: &Table,
    column: Option<usize>,
    options: &DataOptions,
    notes: &mut Vec<Note>,
) -> Result<Option<Timebase>, LogFault> {
    let counts_samples = |column: &TableColumn| {
        Timebase::is_index(column)
            && !is_like_time(&column.name)
            && written_unit(column).is_none()
            && options.time_unit.is_none()
    };
    let applies =
        || options.dt.is_none() && column.is_none_or(|at| counts_samples(&table.columns[at]));
    let Some(Timebase { step, line, .. }) = table.timebase.filter(|_| applies()) else {
        return Ok(None);
    };
    if !(step > 0.0 && step.is_finite()) {
        let problem = "the time between samples is no positive number of seconds: give it as `dt` under [data]";
        return Err(LogFault::Line { line, problem: problem.to_owned() });
    }
    let text = format!("the samples are {step:e} s apart, as {} {line} says", table.line_word());
    notes.push(Note::routine(&table.name, text));
    Ok(table.timebase)
}

fn by_name(columns: &[TableColumn], free: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let runs_on = |column: &TableColumn| column.stamped || increases(&column.values);
    let rank = |column: &TableColumn| match (is_surely_time(column), is_like_time(&column.name)) {
        (true, _) => Some(if increases(&column.values) { 0 } else { 2 }),
        (_, true) if runs_on(column) => Some(if increases(&column.values) { 1 } else { 3 }),
        // A single row shows no trend.
        (_, true) if column.values.len() < 2 => Some(4),
        _ => None,
    };
    free.filter_map(|at| Some((rank(&columns[at])?, at))).min().map(|(_, at)| at)
}

/// The first column that increases, unless its header or cells mark a later one as the time.
fn by_trend(columns: &[TableColumn], free: impl Iterator<Item = usize>) -> Option<usize> {
    let rising: Vec<usize> = free.filter(|&at| increases(&columns[at].values)).collect();
    rising.iter().find(|&&at| is_marked(&columns[at])).or(rising.first()).copied()
}

/// Whether its header or cells suggest a time.
pub(crate) fn is_marked(column: &TableColumn) -> bool {
    let name = column.name.to_lowercase();
    column.stamped
        || name.starts_with('t')
        || name.contains("time")
        || written_unit(column).is_some()
}

/// The unit in `time [ms]`, `time_ms`, `t/ms`, `timeMs` or `millis`.
pub(crate) fn written_unit(column: &TableColumn) -> Option<TimeUnit> {
    if let Some(unit) = &column.unit {
        return TimeUnit::parse(unit);
    }
    let name = column.name.to_lowercase();
    let word = name.rsplit(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty())?;
    let word =
        ["timestamp", "time"].iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word);
    // In `t_d` or `h` one letter is a subscript or a name.
    TimeUnit::parse(word).filter(|_| word != "d" && name != "h" && !name.contains("of"))
}

fn unit_of(table: &Table, index: usize, notes: &mut Vec<Note>) -> Result<TimeUnit, LogFault> {
    let column = &table.columns[index];
    let mut numbers = column.numbers();
    let (first, second) = (numbers.next().unwrap_or(0.0), numbers.next().unwrap_or(0.0));
    let mut fine_units = ["ms", "us", "ns"].into_iter().filter_map(TimeUnit::parse);
    let unix = || fine_units.find(|unit| UNIX_TIMES.contains(&unit.seconds(first)));

    if let Some(unit) = written_unit(column).or_else(unix) {
        if unit != TimeUnit::SECOND {
            let text = format!("times are converted from {} to seconds", unit.name());
            notes.push(Note::routine(&table.name, text));
        }
        return Ok(unit);
    }
    let name = column.name.to_lowercase();
    let is_dated = name.contains("date") || name.contains("stamp");
    // Under another header only a step of about a second, counted in days, is suspect.
    if SPREADSHEET_DATES.contains(&first)
        && (second - first).abs() < if is_dated { 1.0 } else { 2e-5 }
    {
        return Err(LogFault::Ambiguous(format!(
            "the times in column {} start at {first}, which may be a spreadsheet's date in days: \
             set `time_unit` under [data] to \"d\" or \"s\"",
            table.label(index)
        )));
    }
    let means_seconds =
        |unit: &str| ["utc", "unix", "epoch", "-"].contains(&unit.to_lowercase().as_str());
    match column.unit.as_deref().filter(|unit| !means_seconds(unit)) {
        Some(unit) => Err(LogFault::Ambiguous(format!(
            "the times are in {}, which is not a known unit: set `time_unit` under [data], \
             to \"s\" if they are to stay as they are",
            quoted(unit)
        ))),
        None => Ok(TimeUnit::SECOND),
    }
}
