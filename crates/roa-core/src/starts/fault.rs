//! How a simulator fails to keep its starts.

/// Why a simulator's runs are not those that were asked for.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StartFault {
    /// No run has a second sample.
    #[error(
        "every run of the simulator ended at its first row. It must print a row for each time up to `horizon`; if the system leaves its ranges within one step, shorten `dt`"
    )]
    NoMotion,
    /// The first samples of one state do not follow its requests.
    #[error(
        "the simulator ignores the requested start: asked for {name} = {requested}, its first row has {achieved}, and the other runs are no better. It must begin at `start` from its input. If `{name}` cannot be set, give that state its `start` in the problem file"
    )]
    Ignored {
        /// The state.
        name: String,
        /// The request that was missed by the most.
        requested: f64,
        /// That run's first sample.
        achieved: f64,
    },
    /// One state begins as requested, and then goes on from a value of its own.
    #[error(
        "the simulator drops the requested start after its first row: whatever is asked for, {name} goes on from about {value:.3}. It must simulate from `start`, and not only print it. If `{name}` cannot be set, give that state its `start` in the problem file"
    )]
    Dropped {
        /// The state.
        name: String,
        /// That value.
        value: f64,
    },
    /// No state keeps a trace of its start.
    #[error(
        "the simulator's runs are all alike from their second row on. Either it drops the requested start after printing it, and must simulate from `start` instead; or the system settles within one step, and `dt` must be shorter"
    )]
    Alike,
}
