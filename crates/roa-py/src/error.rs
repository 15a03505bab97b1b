//! roa's errors as Python exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};

pyo3::create_exception!(
    roa,
    Error,
    PyValueError,
    "Bad input. The message names the place and the cause."
);

/// The command's options, as Python spells them.
const SPELLINGS: [(&str, &str); 4] = [
    ("give --fresh", "give fresh=True"),
    ("or --same-system", "or same_system=True"),
    ("with --data FILE", "with data="),
    ("with -- COMMAND", "with simulator="),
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
