//! A safety monitor as source code: V, its gradient and `inside`, in C99 or `no_std` Rust.
//!
//! The code needs no library, not even for mathematics, and has no state, heap or recursion.
//! `inside` allows for every rounding on the way, so it accepts no state that the model refuses.

mod elementary;
mod limits;
mod lower;
mod source;
mod syntax;
mod vectors;

use limits::Limits;
use roa_core::Model;
use roa_expr::Function;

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
    /// Further functions of the state. A model's own controller needs no entry: it becomes `inputs`.
    pub outputs: Vec<Outputs>,
}

impl Default for Settings {
    /// C in double precision, called `roa_monitor`.
    fn default() -> Self {
        let name = "roa_monitor".to_owned();
        Self { language: Language::C, precision: Precision::Double, name, outputs: Vec::new() }
    }
}

/// A further function for the monitor. The self-test covers it, but it gets no rounding margin.
#[derive(Debug, Clone)]
pub struct Outputs {
    /// The generated function's name, such as `energy`.
    pub name: String,
    /// The function of a state within the model's domain.
    pub function: Function,
    /// What each of its outputs is, in the user's words.
    pub labels: Vec<String>,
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
    /// A name is no identifier, or is taken.
    #[error(
        "{0:?} cannot be a name in generated code: use a word that the code does not use itself, \
         of lower-case letters, digits and underscores, starting with a letter"
    )]
    Name(String),
    /// Further outputs do not fit the model.
    #[error("`{0}` must be a function of the model's states, with a label for each output")]
    Shape(String),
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
///
/// # Errors
/// If the settings are not usable, or rounding in the chosen precision would leave no region.
pub fn monitor(model: &Model, settings: &Settings) -> Result<Monitor, ExportError> {
    let controller = model.input_function().map(|function| Outputs {
        name: "inputs".to_owned(),
        function: function.clone(),
        labels: model.input_names().into_iter().map(str::to_owned).collect(),
    });
    let outputs = controller.into_iter().chain(settings.outputs.clone()).collect();
    let settings = &Settings { outputs, ..settings.clone() };
    check(model, settings)?;
    let value = lower::lower(model.value_function())?;
    let limits = Limits::new(model, &value, settings.precision)?;
    let files = source::files(model, &value, &limits, settings)?;
    Ok(Monitor { files, level: limits.level(), notes: limits.notes(model) })
}

fn check(model: &Model, settings: &Settings) -> Result<(), ExportError> {
    let is_identifier = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'))
    };
    if !is_identifier(&settings.name) {
        return Err(ExportError::Name(settings.name.clone()));
    }
    let mut taken = source::NAMES.to_vec();
    for Outputs { name, function, labels } in &settings.outputs {
        if !is_identifier(name) || taken.contains(&name.as_str()) {
            return Err(ExportError::Name(name.clone()));
        }
        let fits = function.inputs() == model.space().dimension();
        if !fits || labels.is_empty() || function.outputs() != labels.len() {
            return Err(ExportError::Shape(name.clone()));
        }
        taken.push(name);
    }
    Ok(())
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
