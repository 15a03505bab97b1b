//! Observers that cancel earlier or later than the user's.

use roa_core::{Learner, Observer, Outcome, Progress};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Long enough to grow and prove a region in a few states, and short enough to wait for.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// An observer that passes progress on, and has a rule of its own for when to cancel.
struct Ruled<'a, F> {
    observer: &'a dyn Observer,
    cancelled: F,
}

impl<F: Fn() -> bool + Sync> Observer for Ruled<'_, F> {
    fn progress(&self, progress: Progress<'_>) {
        self.observer.progress(progress);
    }

    fn cancelled(&self) -> bool {
        (self.cancelled)()
    }
}

/// An observer that also cancels at a deadline.
pub(super) fn timed(observer: &dyn Observer, limit: Option<Duration>) -> impl Observer {
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let is_late = move || deadline.is_some_and(|deadline| Instant::now() >= deadline);
    Ruled { observer, cancelled: move || is_late() || observer.cancelled() }
}

/// The learner's result, for which it gets a few more seconds once `observer` cancels.
///
/// A learner stopped at once proves only a quadratic.
pub(super) fn conclude_patiently(learner: &mut Learner, observer: &dyn Observer) -> Outcome {
    let asked = OnceLock::new();
    let cancelled =
        || observer.cancelled() && asked.get_or_init(Instant::now).elapsed() > LAST_WORDS;
    let mut outcome = learner.conclude(&Ruled { observer, cancelled });
    outcome.findings.interrupted |= observer.cancelled();
    outcome
}
