//! The problem files that ship with roa, which examples, tests and benchmarks share.

use crate::problem::nearest;
use crate::{Problem, ProblemError};

macro_rules! problems {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../problems/", $name, ".toml")))),*] };
}

/// Each problem's name, and the text of its file.
const PROBLEMS: &[(&str, &str)] = problems![
    "acrobot",
    "cubic",
    "degenerate",
    "double-pendulum",
    "gruene",
    "hahn",
    "hauser-lai",
    "no-polynomial",
    "parrilo",
    "pendubot",
    "pendulum",
    "planar-quadrotor",
    "quadrotor",
    "saturated-pendulum",
    "shifted-cubic",
    "three-machines",
    "two-machine",
    "two-saddles",
    "van-der-pol-1",
    "van-der-pol",
    "wells",
];

/// The problems' names.
pub fn names() -> Vec<&'static str> {
    PROBLEMS.iter().map(|(name, _)| *name).collect()
}

/// The text of a problem's file.
pub fn text(name: &str) -> Option<&'static str> {
    PROBLEMS.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// A problem, by name.
pub fn problem(name: &str) -> Result<Problem, ProblemError> {
    let unknown = || {
        let hint = nearest(name, &names()).map(|near| format!("did you mean `{near}`? "));
        let (hint, all) = (hint.unwrap_or_default(), names().join(", "));
        let cause = format!("there is no such example; {hint}They are: {all}");
        ProblemError { file: name.to_owned(), place: None, cause }
    };
    Problem::parse(text(name).ok_or_else(unknown)?, name)
}
