//! Progress out, cancellation in.

use std::ops::ControlFlow;

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress<'a> {
    /// What is being done, in a few lower-case words.
    pub activity: &'a str,
    /// The steps done: experiments when learning, rounds when certifying.
    pub done: usize,
    /// The most steps there can be, or 0 when that is not known.
    pub total: usize,
}

/// Watches a job from outside. `()` is the observer that does nothing.
pub trait Observer: Sync {
    /// Called whenever the activity or the count changes.
    fn progress(&self, _progress: Progress<'_>) {}

    /// Polled often. Once it is true, the job ends soon with the best valid result that it has.
    fn cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// Whether to go on, in the form that the trainers' observers answer in.
pub(crate) fn flow(observer: &dyn Observer) -> ControlFlow<()> {
    if observer.cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
