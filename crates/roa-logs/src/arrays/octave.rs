//! Octave's text format, which its `save` writes by default.
//!
//! A variable is a line `# name: x`, more such lines with its type and shape, and then its numbers.
//! The variables in a cell or a struct follow it.

use std::iter::Peekable;
use std::str::Lines;

use super::array::Place;
use super::element::Element;
use super::found::{COMPLEX, Found, SPARSE, packed};
use super::stack::Stacking;
use crate::error::{LogFault, damaged, quoted};
use crate::limits;

const NAME: &str = "# name: ";
/// How the usual types end.
const KINDS: [&str; 6] = ["matrix", "scalar", "range", "string", "cell", "struct"];

pub(super) fn is_start(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let kind = start.lines().nth(1).and_then(|line| line.strip_prefix("# type: "));
    let is_second = |word: &&str| kind.is_some_and(|kind| kind.ends_with(word));
    // The first line may have been switched off.
    start.starts_with("# Created by Octave")
        || start.starts_with(NAME) && KINDS.iter().any(is_second)
}

pub(super) fn read(bytes: &[u8], found: &mut Found) -> Result<(), LogFault> {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.lines().peekable();
    while let Some(variable) = Variable::next(&mut lines) {
        walk(&Place::default().field(variable.name)?, &variable, &mut lines, 0, found)?;
    }
    Ok(())
}

struct Variable<'a> {
    name: &'a str,
    keys: Vec<(&'a str, &'a str)>,
    body: Vec<&'a str>,
}

impl<'a> Variable<'a> {
    fn next(lines: &mut Peekable<Lines<'a>>) -> Option<Self> {
        let name = lines.find_map(|line| line.strip_prefix(NAME))?.trim();
        let mut variable = Self { name, keys: Vec::new(), body: Vec::new() };
        while let Some(line) = lines.next_if(|line| !line.starts_with(NAME)) {
            match line.strip_prefix("# ") {
                Some(comment) => variable.keys.extend(comment.split_once(": ")),
                None => variable.body.extend(Some(line).filter(|line| !line.trim().is_empty())),
            }
        }
        Some(variable)
    }

    fn key(&self, wanted: &str) -> Option<&'a str> {
        self.keys.iter().find(|(key, _)| *key == wanted).map(|(_, value)| value.trim())
    }

    fn fault(&self, what: &str) -> LogFault {
        damaged(format!("the variable {} {what}", quoted(self.name)))
    }

    fn count(&self, text: Option<&str>) -> Result<usize, LogFault> {
        text.and_then(|text| text.parse().ok()).ok_or_else(|| self.fault("has no size"))
    }

    /// Its shape, and the lines after that.
    fn shape(&self) -> Result<(Vec<usize>, &[&'a str]), LogFault> {
        let Some((first, rest)) = self.body.split_first().filter(|_| self.key("ndims").is_some())
        else {
            return Ok((
                vec![self.count(self.key("rows"))?, self.count(self.key("columns"))?],
                &self.body,
            ));
        };
        limits::AXES.check(first.split_whitespace().count())?;
        let shape = first.split_whitespace().map(|length| self.count(Some(length)));
        Ok((shape.collect::<Result<_, _>>()?, rest))
    }

    fn numbers(&self, lines: &[&str]) -> Result<Vec<f64>, LogFault> {
        let number = |word: &str| match word {
            "NA" => Ok(f64::NAN),
            _ => word.parse().map_err(|_| self.fault(&format!("holds {}", quoted(word)))),
        };
        lines.iter().flat_map(|line| line.split_whitespace()).map(number).collect()
    }
}

fn walk<'a>(
    place: &Place,
    variable: &Variable<'a>,
    lines: &mut Peekable<Lines<'a>>,
    depth: usize,
    found: &mut Found,
) -> Result<(), LogFault> {
    limits::NESTING.check(depth)?;
    let mut member = |place: &dyn Fn(&str) -> Result<Place, LogFault>, found: &mut Found| {
        let member = Variable::next(lines).ok_or_else(|| variable.fault("ends early"))?;
        walk(&place(member.name)?, &member, lines, depth + 1, found)
    };
    let kind = variable.key("type").ok_or_else(|| variable.fault("has no type"))?;
    match kind.trim_start_matches("global ") {
        "cell" => {
            let (shape, _) = variable.shape()?;
            let count = shape.iter().fold(1_usize, |count, &length| count.saturating_mul(length));
            (0..count).try_for_each(|at| member(&|_| Ok(place.cell(at, count, &shape)), found))
        }
        // Each field of a struct array is a cell array.
        "scalar struct" | "struct" | "class" => (0..variable.count(variable.key("length"))?)
            .try_for_each(|_| member(&|name| place.field(name), found)),
        // The variables that it captured follow it, and are no data.
        "function handle" => {
            let kept = found.entries.len();
            for _ in 0..variable.count(variable.key("length")).unwrap_or(0) {
                member(&|_| Ok(place.clone()), found)?;
            }
            found.entries.truncate(kept);
            Ok(())
        }
        "range" | "double_range" => range(place, variable, found),
        kind if kind.ends_with("string") || kind.starts_with("null") => Ok(()),
        kind if kind.contains("sparse") => found.skip(place, SPARSE),
        kind if kind.contains("complex") => found.skip(place, COMPLEX),
        kind if kind.ends_with("scalar") || kind == "bool" => {
            add(place, variable, &variable.numbers(&variable.body)?, vec![1], found)
        }
        kind if kind.ends_with("matrix")
            && !kind.contains("diagonal")
            && !kind.contains("permutation") =>
        {
            let (shape, lines) = variable.shape()?;
            add(place, variable, &variable.numbers(lines)?, shape, found)
        }
        kind => found.skip(place, &format!("is a {}, and no plain array", quoted(kind))),
    }
}

/// `0:0.1:5` is saved as its base, limit and increment.
fn range(place: &Place, variable: &Variable, found: &mut Found) -> Result<(), LogFault> {
    /// The limit is reached although the steps fall short of it by this share, as in 0:0.1:0.3.
    const ROUNDING: f64 = 4.0 * f64::EPSILON;
    let [base, limit, step] = variable.numbers(&variable.body)?[..] else {
        return Err(variable.fault("is no range"));
    };
    let slack = ROUNDING * base.abs().max(limit.abs()) / step.abs();
    // With no step, the second number is the length.
    let count =
        if step == 0.0 { limit } else { ((limit - base) / step + slack).floor() + 1.0 } as usize;
    found.spend(count.saturating_mul(size_of::<f64>()))?;
    let values: Vec<f64> = (0..count).map(|at| base + step * at as f64).collect();
    add(place, variable, &values, vec![count], found)
}

fn add(
    place: &Place,
    variable: &Variable,
    values: &[f64],
    mut shape: Vec<usize>,
    found: &mut Found,
) -> Result<(), LogFault> {
    if shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))
        != Some(values.len())
    {
        return Err(variable.fault("has not as many numbers as its shape needs"));
    }
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    // A matrix is written row by row, and anything with `ndims` column by column.
    let is_by_row = variable.key("ndims").is_none();
    if is_by_row {
        shape.reverse();
    }
    let mut axes = packed(shape.into_iter(), size_of::<f64>(), &bytes)?;
    if is_by_row {
        axes.reverse();
    }
    found.add(place, &bytes, Element::DOUBLE, axes, Stacking::Last)
}
