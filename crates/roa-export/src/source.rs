//! Puts a monitor's files together.

use crate::lower::lower;
use crate::syntax::Syntax;
use crate::thresholds::{Thresholds, Tier};
use crate::vectors::Vectors;
use crate::{ExportError, Inputs, Language, Settings, elementary};
use roa_core::{Evidence, Model};
use roa_expr::{Function, Graph};
use roa_report::{headline, label, significant};

/// A public function that gives an array.
struct Part {
    name: &'static str,
    /// Lines of comment.
    about: String,
    /// The function as the model has it, and as it is written out.
    original: Function,
    lowered: Function,
}

pub(crate) fn files(
    model: &Model,
    value: &Function,
    inputs: Option<Inputs>,
    thresholds: &Thresholds,
    settings: &Settings,
) -> Result<Vec<(String, String)>, ExportError> {
    let Settings { language, precision, ref name } = *settings;
    let syntax = Syntax { language, precision, overflow: None.into() };
    let parts = parts(model, value, inputs)?;
    let vectors = Vectors::new(model, thresholds, precision);

    let mut computations = wrap(&syntax, model) + "\n" + &syntax.function("compute_value", value);
    let mut tables =
        limit_tables(&syntax, model, thresholds) + &state_tables(&syntax, model, &vectors);
    tables +=
        &expected(&syntax, "VALUE", model.value_function(), &vectors, |_| 2.0 * thresholds.margin);
    // Derivatives have no proved margin. They lose digits where V does, only more.
    let depth =
        thresholds.level().map_or(1.0, |_| model.level() - model.values(model.equilibrium())[0]);
    let share = 0.1 * precision.unit().sqrt() + 10.0 * thresholds.margin / depth;
    let templates = syntax.pick(include_str!("monitor.c.in"), include_str!("monitor.rs.in"));
    let [header, body, declaration, definition, check] = &sections(templates);
    let states = model.space().dimension().to_string();
    let (float, digits) = precision.pick(("DBL", "53"), ("FLT", "24"));
    let one = syntax.number(1.0);
    let common = [
        ("name", &**name),
        ("real", syntax.real()),
        ("states", &states),
        ("FLOAT", float),
        ("digits", digits),
        ("bits", precision.pick("uint64_t", "uint32_t")),
        ("one", &one),
    ];
    let [mut declarations, mut definitions, mut checks] = [const { String::new() }; 3];
    for Part { name, about, original, lowered } in &parts {
        computations += &format!("\n{}", syntax.function(&format!("compute_{name}"), lowered));
        let upper = name.to_uppercase();
        tables += &expected(&syntax, &upper, original, &vectors, |largest| share * largest);
        let count = lowered.outputs().to_string();
        let words = [("part", *name), ("PART", &upper), ("count", &count), ("about", about)];
        let words = [&words[..], &common].concat();
        for (text, template) in
            [(&mut declarations, declaration), (&mut definitions, definition), (&mut checks, check)]
        {
            *text += &fill(template, &words);
        }
    }
    let helpers = elementary::definitions(&syntax, &(computations.clone() + body));
    let own = [
        ("opening", opening(model, thresholds, settings)),
        ("claim", comment(&claim(model))),
        ("evidence", model.evidence().to_string()),
        ("proved", usize::from(model.evidence() == Evidence::Proved).to_string()),
        ("NAME", name.to_uppercase()),
        ("has_region", usize::from(thresholds.level().is_some()).to_string()),
        ("level", syntax.number(thresholds.level().unwrap_or(0.0))),
        ("clear", vectors.inside.to_string()),
        ("code", helpers + &computations),
        ("tables", tables),
        ("declarations", declarations),
        ("definitions", definitions),
        ("checks", checks),
    ];
    if let Some(number) = syntax.overflow.get() {
        return Err(precision.refuse(format!("it needs the number {}", significant(number, 3))));
    }
    let mut words = common.to_vec();
    words.extend(own.iter().map(|(key, text)| (*key, text.as_str())));
    Ok(match language {
        Language::C => vec![
            (format!("{name}.h"), fill(header, &words)),
            (format!("{name}.c"), fill(body, &words)),
        ],
        Language::Rust => vec![(format!("{name}.rs"), fill(&(header.clone() + body), &words))],
    })
}

/// A template's header, its body, and each part's declaration, definition and check. Lines end in
/// a line feed, however the template was checked out.
pub(crate) fn sections(template: &str) -> [String; 5] {
    let text = template.replace("\r\n", "\n");
    let sections: Vec<_> = text.split("%%\n").map(str::to_owned).collect();
    sections.try_into().expect("five sections")
}

/// Replaces each `@key@` in one pass, so that nothing in a user's words is taken for a key.
fn fill(template: &str, words: &[(&str, &str)]) -> String {
    let word = |key| words.iter().find(|word| word.0 == key).expect("every key has a word").1;
    let pieces = template.split('@').enumerate();
    pieces.map(|(index, piece)| if index % 2 == 0 { piece } else { word(piece) }).collect()
}

fn parts(
    model: &Model,
    value: &Function,
    inputs: Option<Inputs>,
) -> Result<Vec<Part>, ExportError> {
    let gradient = |value: &Function| {
        let graph = Graph::new(value.inputs());
        graph.function(&graph.call(&value.with_gradient(), &graph.inputs())[1..])
    };
    let mut parts = vec![Part {
        name: "gradient",
        about: "// The derivative of V by each state.".to_owned(),
        original: gradient(model.value_function()),
        lowered: gradient(value),
    }];
    if let Some(Inputs { function, names }) = inputs {
        parts.push(Part {
            name: "inputs",
            about: format!("// The inputs, in this order: {names:?}."),
            original: function.clone(),
            lowered: lower(function)?,
        });
    }
    Ok(parts)
}

/// The comment at the top. Users' words are quoted with escapes, so they cannot end their line.
fn opening(model: &Model, thresholds: &Thresholds, settings: &Settings) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let mut lines = vec![
        format!(
            "A safety monitor in {} precision, written by roa {version}.",
            settings.precision.word()
        ),
        String::new(),
    ];
    lines.extend(claim(model));
    if let Some(level) = thresholds.level() {
        let margin = significant(model.level() - level, 3);
        lines.push(format!(
            "The region is V <= {:?}. The margin for rounding is {margin}.",
            model.level()
        ));
    }
    lines.extend(thresholds.notes(model));
    lines.extend([String::new(), "The states, in order:".to_owned()]);
    for (index, (state, axis)) in
        model.space().states().iter().zip(model.domain().axes()).enumerate()
    {
        let period = state.period.map_or(String::new(), |period| format!(", period {period:?}"));
        lines.push(format!(
            "  [{index}] {:?}: from {:?} to {:?}, equilibrium {:?}{period}",
            label(state),
            axis.low,
            axis.high,
            model.equilibrium()[index]
        ));
    }
    comment(&lines)
}

/// What is claimed of a state that `inside` accepts. Every file says it, since each may be read alone.
fn claim(model: &Model) -> Vec<String> {
    let caution = match model.evidence() {
        Evidence::Proved | Evidence::None => None,
        Evidence::ProvedForModel => Some("the real system may differ from the learned model"),
        Evidence::Sampled => Some("only samples of the region were checked"),
        Evidence::Estimated => Some("the region is only a fit to the runs"),
    };
    let caution = caution.map(|cause| {
        format!("NOT PROVED SAFE: {cause}, so a state that is inside may not return.")
    });
    [format!("Evidence: {}", model.evidence()), headline(model)]
        .into_iter()
        .chain(caution)
        .collect()
}

fn comment(lines: &[String]) -> String {
    lines.iter().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect()
}

/// `wrap`, which moves periodic states into their ranges, and `turns_of`, which says how far.
fn wrap(syntax: &Syntax, model: &Model) -> String {
    let (mut moves, mut most) = (String::new(), syntax.number(0.0));
    for (index, (state, middle)) in
        model.space().states().iter().zip(model.domain().middle()).enumerate()
    {
        let back = state.period.map_or(String::new(), |period| {
            let [middle, period] = [middle, period].map(|number| syntax.number(number));
            let turns = format!("own_nearest((x[{index}] - ({middle})) / {period})");
            most = format!("own_max(own_abs({turns}),\n        {most})");
            format!(" - {period} * {turns}")
        });
        moves += &format!("    y[{index}] = x[{index}]{back};\n");
    }
    let turns = syntax.vector("turns_of", 1, &format!("    y[0] = {most};\n"));
    format!("{}\n{turns}", syntax.vector("wrap", model.space().dimension(), &moves))
}

fn limit_tables(syntax: &Syntax, model: &Model, thresholds: &Thresholds) -> String {
    let ranges = thresholds.ranges.iter().map(|range| syntax.numbers(range)).collect();
    // C has no empty arrays, and no state is fewer than no turns away.
    let never = [Tier { turns: -1.0, level: 0.0 }];
    let tiers = if thresholds.tiers.is_empty() { &never } else { &thresholds.tiers[..] };
    let tiers = tiers.iter().map(|tier| syntax.numbers(&[tier.turns, tier.level])).collect();
    let reaches = thresholds.reaches(model).into_iter().map(|reach| syntax.number(reach)).collect();
    let reaches = format!(
        "// A state that is larger than this is outside, before any wrapping.\n{}\n",
        syntax.table("REACH", None, reaches)
    );
    // Rust has no option that changes what a comparison with NaN gives.
    syntax.pick(reaches, String::new())
        + &format!(
            "// A box around the region and within the ranges: the least and most of each state.\n{}\n\
         // The most turns by which a state was wrapped, and the level that allows for that.\n{}\n",
            syntax.table("BOX", Some(2), ranges),
            syntax.table("LEVELS", Some(2), tiers)
        )
}

fn state_tables(syntax: &Syntax, model: &Model, vectors: &Vectors) -> String {
    let dimension = model.space().dimension();
    let table = |name, states: &[f64]| {
        let rows = states.chunks_exact(dimension).map(|state| syntax.numbers(state));
        syntax.table(name, Some(dimension), rows.collect())
    };
    // A state that is too many turns away, or out of range, is outside every region.
    let far = vec![syntax.precision.pick(1e300, 1e38); dimension];
    format!(
        "// Test vectors: states that are outside, other states, and the model's values at those.\n{}{}",
        table("TEST_OUTSIDE", &[&vectors.outside[..], &far].concat()),
        table("TEST_STATES", &vectors.values)
    )
}

/// The tables of a function's outputs at the test states, and of each output's tolerance, which
/// follows from its largest size.
fn expected(
    syntax: &Syntax,
    name: &str,
    function: &Function,
    vectors: &Vectors,
    tolerance: impl Fn(f64) -> f64,
) -> String {
    let (values, width) = (function.values(&vectors.values), function.outputs());
    let rows = values.chunks_exact(width).map(|row| syntax.numbers(row));
    let largest =
        |output| values.iter().skip(output).step_by(width).fold(0.0, |most, x| x.abs().max(most));
    let tolerances = (0..width).map(|output| syntax.number(tolerance(largest(output))));
    syntax.table(&format!("EXPECTED_{name}"), Some(width), rows.collect())
        + &syntax.table(&format!("TOLERANCE_{name}"), None, tolerances.collect())
}
