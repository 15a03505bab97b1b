//! An observer that cancels earlier than the user's.

use roa_core::{Observer, Progress};
use std::time::{Duration, Instant};

struct Timed<'a> {
    observer: &'a dyn Observer,
    deadline: Option<Instant>,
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

/// An observer that also cancels at a deadline.
pub(super) fn timed(observer: &dyn Observer, limit: Option<Duration>) -> impl Observer {
    Timed { observer, deadline: limit.and_then(|limit| Instant::now().checked_add(limit)) }
}
