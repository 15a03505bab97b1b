#![doc = include_str!("../README.md")]

// The compiling harness of `tests/` serves the unit tests too.
#[cfg(test)]
extern crate self as roa_export;

mod elementary;
mod lower;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod thresholds;
mod vectors;

use roa_core::{Model, Observer, Unproved, Verification};
use roa_expr::Function;
use thresholds::Thresholds;

/// The language of a monitor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// A C99 header and source file, which C++ can call too.
    C,
    /// One Rust module that uses only `core`.
    Rust,
}

/// The floating-point type of a monitor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// `double` or `f64`.
    Double,
    /// `float` or `f32`, with no double-precision operation anywhere.
    Single,
}

/// What to generate.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The language.
    pub language: Language,
    /// The floating-point type.
    pub precision: Precision,
    /// The stem of the files' names, and the prefix of the C functions.
    pub name: String,
}

impl Default for Settings {
    /// C in double precision, called `roa_monitor`.
    fn default() -> Self {
        let name = "roa_monitor".to_owned();
        Self { language: Language::C, precision: Precision::Double, name }
    }
}

/// A controller. The self-test covers it, but it gets no rounding margin.
struct Inputs<'a> {
    /// The function of a state within the model's domain.
    function: &'a Function,
    names: Vec<&'a str>,
}

/// Generated code.
#[derive(Debug, Clone)]
pub struct Monitor {
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// What `inside` compares V with: the model's level, less the margin. `None` without a region.
    pub level: Option<f64>,
    /// What the user should know of it, as sentences.
    pub notes: Vec<String>,
}

/// Why no monitor was generated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ExportError {
    /// The model claims a proof, whose conditions fail at the state described.
    #[error(
        "the model's claim could not be proved again, so it gets no monitor. The conditions fail at {0}."
    )]
    Refuted(String),
    /// The model claims a proof, which was neither repeated nor refuted.
    #[error("the model's claim could not be proved again, so it gets no monitor. {0}")]
    Unproved(Unproved),
    /// The name is no identifier.
    #[error(
        "{0:?} cannot be a name in generated code: use lower-case letters, digits and underscores, \
         starting with a letter"
    )]
    Name(String),
    /// A function has a step that has no exact value.
    #[error("the derivative of a function with a kink cannot be exported")]
    Kink,
    /// The floating-point type is too coarse or too narrow for this model.
    #[error("{precision} precision cannot hold this model: {cause}. {remedy}")]
    Precision {
        /// "single" or "double".
        precision: &'static str,
        /// What goes wrong.
        cause: String,
        /// What to do instead, as a sentence.
        remedy: &'static str,
    },
}

/// Generates the monitor of a model. Without a region, its `inside` is false everywhere.
/// A controller becomes the function `inputs`.
///
/// # Errors
/// If the model claims a proof that cannot be repeated, the settings are not usable, or rounding in
/// the chosen precision would leave no region.
pub fn monitor(model: &Model, settings: &Settings) -> Result<Monitor, ExportError> {
    monitor_observed(model, settings, &())
}

/// [`monitor`], with an observer of the proof, which may take long.
pub fn monitor_observed(
    model: &Model,
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<Monitor, ExportError> {
    match model.verify(observer) {
        Verification::Proved { .. }
        | Verification::Unknown { reason: Unproved::NoProofClaimed(_) } => {}
        Verification::Refuted { state } => {
            return Err(ExportError::Refuted(model.space().describe(&state)));
        }
        Verification::Unknown { reason } => return Err(ExportError::Unproved(reason)),
    }
    let inputs =
        model.input_function().map(|function| Inputs { function, names: model.input_names() });
    generate(model, inputs, settings)
}

fn generate(
    model: &Model,
    inputs: Option<Inputs>,
    settings: &Settings,
) -> Result<Monitor, ExportError> {
    let name = &settings.name;
    let is_identifier = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'));
    if !is_identifier {
        return Err(ExportError::Name(name.clone()));
    }
    let value = lower::lower(model.value_function())?;
    let thresholds = Thresholds::new(model, &value, settings.precision)?;
    let files = source::files(model, &value, inputs, &thresholds, settings)?;
    Ok(Monitor { files, level: thresholds.level(), notes: thresholds.notes(model) })
}

impl Precision {
    fn pick<T>(self, double: T, single: T) -> T {
        if self == Self::Double { double } else { single }
    }

    fn word(self) -> &'static str {
        self.pick("double", "single")
    }

    /// The relative error of one rounding.
    fn unit(self) -> f64 {
        0.5 * self.pick(f64::EPSILON, f32::EPSILON.into())
    }

    fn round(self, value: f64) -> f64 {
        self.pick(value, (value as f32).into())
    }

    /// A number of this type such that whatever rounds to it, or to more, is at least `value`.
    fn above(self, value: f64) -> f64 {
        self.pick(value, (value as f32).next_up().into())
    }

    fn below(self, value: f64) -> f64 {
        -self.above(-value)
    }

    fn refuse(self, cause: String) -> ExportError {
        let remedy = self.pick(
            "Measure the states from a point near the equilibrium, in units near their ranges.",
            "Export in double precision, or measure the states from a point near the equilibrium, \
             in units near their ranges.",
        );
        ExportError::Precision { precision: self.word(), cause, remedy }
    }
}
