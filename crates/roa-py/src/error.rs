//! roa's errors as Python exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, PyResult};

pyo3::create_exception!(
    roa,
    Error,
    PyValueError,
    "Bad input. The message names the place and the cause."
);

/// The command's options, as Python spells them.
const SPELLINGS: [(&str, &str); 5] = [
    ("give --fresh", "give fresh=True"),
    ("or --same-system", "or same_system=True"),
    ("with --data FILE", "with data="),
    ("with -- COMMAND", "with simulator="),
    ("`roa verify` says", "verify() says"),
];

pub fn bad(error: impl ToString) -> PyErr {
    let respell = |text: String, &(option, keyword): &(&str, &str)| text.replace(option, keyword);
    Error::new_err(SPELLINGS.iter().fold(error.to_string(), respell))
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
        error => bad(error),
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
