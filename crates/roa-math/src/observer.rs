//! Progress out, cancellation in.

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress<'a> {
    /// What is being done, in a few lower-case words.
    pub activity: &'a str,
    /// The steps done: experiments when learning, and steps when training.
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

impl dyn Observer + '_ {
    /// Says what is being done when there is nothing to count, and returns whether to go on.
    pub fn announce(&self, activity: &str) -> bool {
        self.progress(Progress { activity, done: 0, total: 0 });
        !self.cancelled()
    }
}
