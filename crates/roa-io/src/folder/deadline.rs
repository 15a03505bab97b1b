//! Observers that cancel earlier or later than the user's.

use roa_core::{Learner, Observer, Outcome, Progress};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Long enough to grow and prove a region in a few states, and short enough to wait for.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// An observer that also cancels at a deadline.
pub(super) struct Timed<'a> {
    observer: &'a dyn Observer,
    deadline: Option<Instant>,
}

impl<'a> Timed<'a> {
    pub fn new(observer: &'a dyn Observer, limit: Option<Duration>) -> Self {
        Self { observer, deadline: limit.and_then(|limit| Instant::now().checked_add(limit)) }
    }
}

impl Observer for Timed<'_> {
    fn progress(&self, progress: Progress<'_>) {
        self.observer.progress(progress);
    }

    fn cancelled(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.observer.cancelled()
    }
}

/// An observer that passes a cancellation on late. A learner stopped at once proves only a quadratic.
struct Patient<'a> {
    observer: &'a dyn Observer,
    asked: OnceLock<Instant>,
}

/// The learner's result, for which it gets a few more seconds once `observer` cancels.
pub(super) fn conclude_patiently(learner: &mut Learner, observer: &dyn Observer) -> Outcome {
    let mut outcome = learner.conclude(&Patient { observer, asked: OnceLock::new() });
    outcome.findings.interrupted |= observer.cancelled();
    outcome
}

impl Observer for Patient<'_> {
    fn progress(&self, progress: Progress<'_>) {
        self.observer.progress(progress);
    }

    fn cancelled(&self) -> bool {
        self.observer.cancelled() && self.asked.get_or_init(Instant::now).elapsed() > LAST_WORDS
    }
}
