//! Why a job could not be done.

use crate::ProblemError;
use roa_logs::LogError;
use std::path::{Path, PathBuf};

/// Why a job could not be done. No finished experiment is lost with any of them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The problem file is wrong, or lacks what the job needs.
    #[error(transparent)]
    Problem(#[from] ProblemError),
    /// A log or a file of points cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
    /// A setting cannot be used.
    #[error(transparent)]
    Setting(#[from] roa_core::SettingError),
    /// A run does not fit the states.
    #[error(transparent)]
    Observation(#[from] roa_core::ObservationError),
    /// No monitor can be generated for this model, or with these settings.
    #[error(transparent)]
    Export(#[from] roa_export::ExportError),
    /// The system refused to read or write a file.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        error: std::io::Error,
    },
    /// A result folder, or a file in one, is not what the job needs.
    #[error("{}: {cause}", path.display())]
    Folder {
        /// The folder or file.
        path: PathBuf,
        /// The fault, and where known its remedy.
        cause: String,
    },
    /// The job needs an executor or logs, since the problem lacks equations.
    #[error("{0}, so there is nothing to simulate")]
    NothingToSimulate(ProblemError),
    /// The job needs to be given a problem, since the folder has none.
    #[error("{}: there is no problem.toml here", .0.display())]
    NoProblem(PathBuf),
    /// The job needs to be given a problem, since the folder's is one that was certified.
    #[error("{}: this is the result of certifying equations, which takes no runs", .0.display())]
    Certified(PathBuf),
    /// The folder holds another job's experiments, which only [`Reuse::Fresh`](crate::Reuse::Fresh) sets aside.
    #[error("{}: it holds {count} experiments that were made {difference}, and nothing was changed", path.display())]
    OtherExperiments {
        /// The folder.
        path: PathBuf,
        /// How many it holds.
        count: usize,
        /// How they differ, as the end of "they were made".
        difference: String,
        /// Whether [`Reuse::SameSystem`](crate::Reuse::SameSystem) would go on with them.
        can_go_on: bool,
    },
    /// The simulator does not start where it is asked to, so this job's runs were voided.
    #[error("{fault}. These runs are now in {}.", voided.display())]
    Starts {
        /// What it does instead.
        fault: roa_core::StartFault,
        /// The folder that they were moved to.
        voided: PathBuf,
    },
    /// The simulator keeps failing, or leaves experiments unanswered.
    #[error("{0}")]
    Simulator(String),
    /// An executor gave up with [`Failure::Fatal`](crate::Failure::Fatal).
    #[error("{name}: {error}")]
    Fatal {
        /// The experiment at which it did.
        name: String,
        /// Its error, untouched.
        error: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The folder's evidence is `none`, and the job needs a region.
    #[error("{}: the result has no region", .0.display())]
    NoRegion(PathBuf),
    /// The observer cancelled the job before it had anything better than the folder holds.
    #[error(
        "interrupted; the folder keeps its finished runs, and its earlier result if it had one"
    )]
    Interrupted,
}

impl Error {
    pub(crate) fn folder(path: &Path, cause: impl ToString) -> Self {
        Self::Folder { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Puts a path to the system's error.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::Io { path: path.to_owned(), error }
}
