//! roa's errors as Python exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, PyResult};

pyo3::create_exception!(
    roa,
    Error,
    PyValueError,
    "Bad input. The message names the place and the cause."
);

pub fn bad(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

/// The arguments that overcome an error, as the rest of its message.
fn remedy(error: &roa_io::Error) -> &'static str {
    use roa_io::Error::{NothingToSimulate, OtherExperiments};
    match error {
        NothingToSimulate(_) => ". Give logs with data=, or a simulator with simulator=",
        OtherExperiments { can_go_on: false, .. } => {
            ". Choose another folder, or give fresh=True to move them to earlier/"
        }
        OtherExperiments { can_go_on: true, .. } => {
            ". Choose another folder, or give fresh=True to move them to earlier/, or same_system=True to go on with them"
        }
        _ => "",
    }
}

/// A simulator's exception comes back as the object that it raised.
pub fn raise(error: roa_io::Error) -> PyErr {
    match error {
        roa_io::Error::Fatal { name, error } => match error.downcast::<PyErr>() {
            Ok(exception) => *exception,
            Err(error) => bad(format_args!("{name}: {error}")),
        },
        roa_io::Error::Io { path, error } if let Some(number) = error.raw_os_error() => {
            PyOSError::new_err((number, error.kind().to_string(), path.into_os_string()))
        }
        error => bad(format_args!("{error}{}", remedy(&error))),
    }
}

/// What `word`, which was given as the argument `key`, stands for.
pub fn choice<T>(key: &str, word: &str, choices: [(&str, T); 2]) -> PyResult<T> {
    let [first, second] = [choices[0].0, choices[1].0];
    let chosen = choices.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    let (_, value) = chosen
        .ok_or_else(|| bad(format_args!("{key} must be {first:?} or {second:?}, not {word:?}")))?;
    Ok(value)
}
