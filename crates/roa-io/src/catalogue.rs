//! The problem files that ship with roa, which examples, tests and benchmarks share.

use crate::problem::nearest;
use crate::{Problem, ProblemError};
use roa_problems::PROBLEMS;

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
