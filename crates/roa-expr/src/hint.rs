//! What to write in place of a name or notation that equations lack.
//!
//! A function is never guessed from its spelling: `log1p` and `log10` are one letter apart, and
//! whoever takes such a guess certifies another system.

use std::collections::HashMap;

use crate::Term;
use crate::builtin::{self, Builtin};

/// Other languages' functions, in lower case: their names, their arguments, and the same function.
const FORMULAS: &[(&[&str], &str, &str)] = &[
    (&["fabs", "absolute"], "x", "abs(x)"),
    (&["fmin", "minimum"], "a, b", "min(a, b)"),
    (&["fmax", "maximum"], "a, b", "max(a, b)"),
    (&["power"], "x, y", "pow(x, y)"),
    (&["arsinh"], "x", "asinh(x)"),
    (&["arcosh"], "x", "acosh(x)"),
    (&["artanh"], "x", "atanh(x)"),
    (&["expit", "logistic", "logsig"], "x", "sigmoid(x)"),
    (&["saturate", "saturation"], "x, low, high", "sat(x, low, high)"),
    (&["log1p"], "x", "log(1 + x)"),
    (&["expm1"], "x", "(exp(x) - 1)"),
    (&["exp2", "pow2"], "x", "(2^x)"),
    (&["exp10"], "x", "(10^x)"),
    (&["logit"], "x", "log(x/(1 - x))"),
    (&["softplus"], "x", "log(1 + exp(x))"),
    (&["cot"], "x", "(cos(x)/sin(x))"),
    (&["sec"], "x", "(1/cos(x))"),
    (&["csc", "cosec"], "x", "(1/sin(x))"),
    (&["coth"], "x", "(1/tanh(x))"),
    (&["sech"], "x", "(1/cosh(x))"),
    (&["csch"], "x", "(1/sinh(x))"),
    (&["sind"], "x", "sin(x*pi/180)"),
    (&["cosd"], "x", "cos(x*pi/180)"),
    (&["tand"], "x", "tan(x*pi/180)"),
    (&["asind"], "x", "(asin(x)*180/pi)"),
    (&["acosd"], "x", "(acos(x)*180/pi)"),
    (&["atand"], "x", "(atan(x)*180/pi)"),
    (&["atan2d"], "y, x", "(atan2(y, x)*180/pi)"),
    (&["sinpi"], "x", "sin(pi*x)"),
    (&["cospi"], "x", "cos(pi*x)"),
    (&["deg2rad", "radians"], "x", "(x*pi/180)"),
    (&["rad2deg", "degrees"], "x", "(x*180/pi)"),
    (&["deadzone", "deadband"], "x, low, high", "(x - clip(x, low, high))"),
];

/// Functions that have no one formula, and the rest of a sentence about each.
const EXPLANATIONS: &[(&[&str], &str)] = &[
    (
        &["sign", "sgn", "signum", "copysign"],
        "jumps, and a rate must be continuous: use a steep tanh, such as `tanh(v/0.01)`",
    ),
    (
        &["heaviside", "step", "unitstep"],
        "jumps, and a rate must be continuous: use a steep sigmoid, such as `sigmoid(x/0.01)`",
    ),
    (
        &["floor", "ceil", "ceiling", "round", "trunc", "fix", "int"],
        "jumps, and a rate must be continuous",
    ),
    (
        &["mod", "fmod", "rem", "remainder", "wraptopi"],
        "jumps, and a rate must be continuous. To wrap an angle, give its state a `period`",
    ),
    (
        &["sinc"],
        "is not built in. It is `sin(pi*x)/(pi*x)` in NumPy and MATLAB and `sin(x)/x` elsewhere, \
         and neither formula is defined at 0",
    ),
    (
        &["log"],
        "is not built in: write `log` for the natural logarithm, or `log10` for that to base 10",
    ),
    (&["atan2"], "is not built in: write `atan2(y, x)`, with y first, unlike in a spreadsheet"),
    (&["norm"], "is not built in: the length of the vector (a, b) is `hypot(a, b)`"),
];

/// The functions with which other languages choose between two values.
const CONDITIONALS: [&str; 6] = ["if", "ifelse", "iif", "if_else", "where", "piecewise"];

pub(crate) const CONDITION: &str = "a rate must be continuous, so it has no conditions or \
    comparisons. Where the branches meet, use `min`, `max`, `abs`, `relu` or `sat`. Otherwise \
    smooth the jump: `b + (a - b)*sigmoid((x - c)/0.01)` is near a for x > c, and near b for x < c";

/// Advice that is right for the names in a scope.
pub(crate) struct Hints<'s, 'g>(pub &'s HashMap<String, Term<'g>>);

impl Hints<'_, '_> {
    /// For a function of another language.
    pub fn foreign_function(&self, name: &str) -> Option<String> {
        let lower = name.to_lowercase();
        let is_among = |names: &[&str]| names.contains(&lower.as_str());
        if let Some((_, rest)) = EXPLANATIONS.iter().find(|entry| is_among(entry.0)) {
            Some(format!("`{name}` {rest}"))
        } else if let Some((_, of, formula)) = FORMULAS.iter().find(|entry| is_among(entry.0)) {
            let formula = formula.replace("pi", self.spelling("pi"));
            Some(format!("unknown function `{name}`: for `{name}({of})`, write `{formula}`"))
        } else if is_among(&CONDITIONALS) {
            Some(CONDITION.to_owned())
        } else {
            Builtin::named(&lower)
                .map(|_| format!("unknown function `{name}`; did you mean `{lower}`?"))
        }
    }

    pub fn unknown_function(&self, name: &str) -> String {
        self.foreign_function(name).unwrap_or_else(|| {
            let known = Builtin::names().collect::<Vec<_>>().join(", ");
            format!("unknown function `{name}`; the functions are {known}")
        })
    }

    pub fn unknown_value(&self, name: &str) -> String {
        match name {
            _ if Builtin::named(name).is_some() => {
                format!("`{name}` is a function: write `{name}(...)`")
            }
            "t" | "time" => format!("unknown name `{name}`: a rate cannot depend on time"),
            "if" => CONDITION.to_owned(),
            _ => match self.nearest(name) {
                Some(other) => format!("unknown name `{name}`; did you mean `{other}`?"),
                None => format!("unknown name `{name}`"),
            },
        }
    }

    /// For `name` after a `prefix` such as `np.`. It is a function if it is `called`.
    pub fn qualified(&self, prefix: &str, name: &str, called: bool) -> String {
        let lower = name.to_lowercase();
        let plain = match called {
            true if Builtin::named(name).is_some() => name,
            true => return format!("leave out `{prefix}`; {}", self.unknown_function(name)),
            false if builtin::constant(&lower).is_some() && is_library(prefix) => {
                self.spelling(&lower)
            }
            false if self.0.contains_key(name) => name,
            false => return format!("leave out `{prefix}`; unknown name `{name}`"),
        };
        format!("write `{plain}` in place of `{prefix}{name}`")
    }

    /// For `x[0]` and `x(1)`. Which state is meant depends on where the user's language counts from.
    pub fn index(&self) -> String {
        let named = self.0.iter().filter(|(name, _)| crate::is_name(name));
        let mut inputs: Vec<_> =
            named.filter_map(|(name, term)| Some((term.input_index()?, name))).collect();
        inputs.sort();
        let names: Vec<_> = inputs.iter().map(|(_, name)| format!("`{name}`")).collect();
        let such = if names.is_empty() { String::new() } else { format!(": {}", names.join(", ")) };
        format!("there are no vectors to index, so write each value by its own name{such}")
    }

    /// How to write a built-in constant, whose name the scope may have taken.
    fn spelling<'n>(&self, constant: &'n str) -> &'n str {
        match constant {
            _ if !self.0.contains_key(constant) => constant,
            "e" => "exp(1)",
            _ => "acos(-1)",
        }
    }

    /// The known name that `name` is a slip for. `x3` is no slip for `x1`, nor `phi` for `pi`.
    fn nearest(&self, name: &str) -> Option<&str> {
        let lower = name.to_lowercase();
        let allowed = name.chars().count() / 3;
        let digits = |name: &str| name.replace(|c: char| !c.is_numeric(), "");
        let known = self.0.keys().map(String::as_str);
        known
            .filter(|other| other.len().abs_diff(name.len()) <= 2 * allowed && other.len() <= 100)
            .filter(|other| digits(other) == digits(name))
            .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other))
            .filter(|&(distance, _)| distance <= allowed)
            .min()
            .map(|(_, other)| other)
            .or(matches!(&*lower, "pi" | "m_pi").then(|| self.spelling("pi")))
    }
}

/// Whether `e` after `prefix` is Euler's number, as it is not in `params.e`.
fn is_library(prefix: &str) -> bool {
    const LIBRARIES: [&str; 9] =
        ["np", "numpy", "jnp", "math", "sp", "scipy", "sympy", "torch", "std"];
    LIBRARIES.contains(&&*prefix.split(['.', ':']).next().unwrap_or_default().to_lowercase())
}
