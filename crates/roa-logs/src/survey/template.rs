//! The problem file that a survey suggests.

use std::path::Path;

use super::display::shown;
use super::summary::{ColumnSurvey, Survey};
use crate::error::printable;
use roa_math::median;

/// The ranges reach past the data by this share of their span, so that no run touches a face.
const MARGIN: f64 = 0.1;

/// A range narrower than this share of its ends has too few digits to compute in.
const NARROWEST: f64 = 1e-9;

const OPENING: &str = "\
# One [[state]] for each quantity that the system's future depends on.
# Delete those that are inputs, such as a torque, or that the others determine.
# A state may also have:
#   period = 6.283185307179586   if a full turn is the same state
#   derivative_of = \"x\"          if it is the rate of the state x, whether or not it was logged
";

pub(super) fn problem_file(survey: &Survey) -> Option<String> {
    let first = &survey.tables[0];
    let mut lines = vec![OPENING.trim_end().to_owned()];
    let mut names = vec!["t".to_owned()];
    for (index, column) in first.columns.iter().enumerate() {
        let all: Option<Vec<&ColumnSurvey>> = survey.counterparts(index).collect();
        let Some(all) = all
            .filter(|all| all.iter().any(|column| column.is_signal) && first.time != Some(index))
        else {
            continue;
        };
        let name = identifier(&column.name, &names);
        let is_renamed = names.contains(&column.name);
        let why = if is_renamed {
            format!("  # {} is taken", string(&column.name))
        } else {
            String::new()
        };
        lines.extend(["\n[[state]]".to_owned(), format!("name = {}{why}", string(&name))]);
        if !first.has_own_name(index) {
            lines.push(format!("column = {}", index + 1));
        } else if column.name != name {
            lines.push(format!("column = {}", string(&column.name)));
        }
        lines.extend(extent(&all));
        names.push(name);
    }
    if let [_, only] = &names[..] {
        lines.push(format!(
            "\n# A motion that swings needs its rate as a second state.\n# [[state]]\n# name = \"{only}_rate\"\n\
             # derivative_of = \"{only}\"\n# range = [-1, 1]"
        ));
    }
    lines.extend(data_table(survey));
    (names.len() > 1).then(|| lines.join("\n") + "\n")
}

/// The lines with a state's range and resting value.
fn extent(columns: &[&ColumnSurvey]) -> Vec<String> {
    let ends = columns.iter().filter_map(|column| column.range).flatten();
    let (low, high) =
        ends.fold((f64::MAX, f64::MIN), |(low, high), end| (low.min(end), high.max(end)));
    let margin = (MARGIN * high - MARGIN * low).max(NARROWEST * high.abs());
    let show = |value: f64| shown(value.clamp(-1e308, 1e308), high - low);
    let unit = columns
        .iter()
        .find_map(|column| column.unit.as_deref())
        .map(|unit| format!(" {}", printable(unit)));
    let mut lines = vec![format!(
        "range = [{}, {}]  # the logs span {} to {}{}",
        show(low - margin),
        show(high + margin),
        show(low),
        show(high),
        unit.unwrap_or_default()
    )];
    if let Some(rest) = median(columns.iter().filter_map(|column| column.rest)) {
        lines.push(format!(
            "# equilibrium = {}  # where the logs end; without it, it is found from them",
            show(rest)
        ));
    }
    lines
}

fn data_table(survey: &Survey) -> Vec<String> {
    let first = &survey.tables[0];
    let time = first.time.map(|index| match first.has_own_name(index) {
        true => string(&first.columns[index].header),
        false => (index + 1).to_string(),
    });
    let file = Path::new(first.name.split(", ").next().unwrap_or_default())
        .file_name()
        .unwrap_or_default();
    vec![
        "\n[data]".to_owned(),
        match time {
            Some(time) => format!("# time = {time}  # the column that was found"),
            None if first.step.is_some() => {
                "# dt = 0.01  # the seconds from row to row, in place of the file's own".to_owned()
            }
            None => "# dt = 0.01  # no time column was found: give the seconds from row to row"
                .to_owned(),
        },
        "# time_unit = \"ms\"  # if the times are not seconds and their header does not say so"
            .to_owned(),
        format!(
            "# windows = {{ {} = [0, 10] }}  # the seconds to keep of a file",
            string(&file.to_string_lossy())
        ),
    ]
}

/// A TOML string on one line, so that it can stand in a comment too.
fn string(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A name that equations can use, and that differs from those taken.
fn identifier(header: &str, taken: &[String]) -> String {
    let words = header
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("_");
    if stem.is_empty() {
        stem = format!("x{}", taken.len());
    } else if stem.starts_with(|letter: char| letter.is_ascii_digit()) {
        stem.insert(0, 'x');
    }
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    names.find(|name| !taken.contains(name)).expect("the numbers do not end")
}
